//! A model's filters.

use serde_json::{Map, Value as Json, json};
use vicini::Kind;
use vicini::table::{Filter, Model};

use crate::format::number;

/// A tolerance as its option takes it, and whether that is in days.
fn tolerance(model: &Model, name: &str, most: f64) -> (f64, bool) {
    let is_date = model.columns().contains(&(name, Kind::Date));
    (if is_date { most / 86_400.0 } else { most }, is_date)
}

/// What a neighbour must be, if it has any filter.
pub(crate) fn filter_words(model: &Model) -> Option<String> {
    let words = |filter: Filter| match filter {
        Filter::Same(name) => format!("the same {name}"),
        Filter::Different(name) => format!("a different {name}"),
        Filter::Before(name) => format!("{name} before the query's"),
        Filter::Within(name, most) => match (tolerance(model, &name, most), model.unit(&name)) {
            ((1.0, true), _) => format!("{name} within 1 day"),
            ((days, true), _) => format!("{name} within {} days", number(days)),
            (_, Some(unit)) => format!("{name} within {} {unit}", number(most)),
            _ => format!("{name} within {}", number(most)),
        },
        Filter::WithinKm(_, most) => format!("within {} km", number(most)),
        other => format!("{other:?}"),
    };
    let all: Vec<String> = model.filters().into_iter().map(words).collect();
    (!all.is_empty()).then(|| all.join(", "))
}

/// The same under the names of their options. A tolerance for dates is in days.
pub(crate) fn filters_json(model: &Model) -> Option<Json> {
    let (mut same, mut different, mut within) = (Vec::new(), Vec::new(), Map::new());
    let mut json = Map::new();
    for filter in model.filters() {
        match filter {
            Filter::Same(name) => same.push(name),
            Filter::Different(name) => different.push(name),
            Filter::Before(name) => _ = json.insert("before".into(), name.into()),
            Filter::Within(name, most) => {
                _ = within.insert(name.clone(), tolerance(model, &name, most).0.into())
            }
            Filter::WithinKm(_, most) => _ = json.insert("within_km".into(), most.into()),
            _ => {}
        }
    }
    json.extend((!same.is_empty()).then(|| ("same".into(), json!(same))));
    json.extend((!different.is_empty()).then(|| ("different".into(), json!(different))));
    json.extend((!within.is_empty()).then(|| ("within".into(), within.into())));
    (!json.is_empty()).then(|| json.into())
}
