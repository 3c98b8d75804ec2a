//! A model that is open in the page, with what is worked out once for it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde_json::{Map, Value as Json, json};
use vicini::table::{Field, Value};
use vicini::{Cells, Frame, Kind};
use vicini_report::cell_json;

use super::overview::overview;
use crate::http::Refusal;
use crate::queries::Loaded;

/// How many of a text column's commonest values are offered.
const MOST_LEVELS: usize = 30;
/// How many values of a number or a date are tried when it is slid.
const STOPS: usize = 81;

pub struct Fitted {
    /// Tells it from the models that were open before, which another tab may still be showing.
    pub serial: u64,
    pub loaded: Loaded,
    pub inputs: Vec<Input>,
    rows: Frame,
    ids: Vec<u64>,
    overview: OnceLock<Json>,
}

pub struct Input {
    pub name: String,
    kind: Kind,
    /// The median, or the commonest text.
    typical: Json,
    /// Values across its range, or its commonest texts.
    pub stops: Vec<Json>,
}

impl Fitted {
    pub fn new(loaded: Loaded) -> vicini::Result<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let (model, rows) = (&loaded.model, loaded.model.rows()?);
        let columns = || model.schema().fields.iter().zip(rows.columns());
        let find = |(name, _): (&str, Kind)| columns().find(|(field, _)| field.name == name);
        let inputs = model.inputs().into_iter().filter_map(find);
        Ok(Self {
            serial: OPENED.fetch_add(1, Relaxed),
            inputs: inputs.map(|(field, column)| Input::new(field, &column.cells)).collect(),
            ids: model.ids(),
            rows,
            loaded,
            overview: OnceLock::new(),
        })
    }

    pub fn overview(&self) -> Result<Json, Refusal> {
        if let Some(known) = self.overview.get() {
            return Ok(known.clone());
        }
        let mut json = overview(&self.loaded.model)?;
        let describe = |Input { name, kind, typical, stops }: &Input| json!({"name": name, "type": kind.name(), "typical": typical, "stops": stops});
        json["inputs"] = self.inputs.iter().map(describe).collect();
        json["serial"] = self.serial.into();
        Ok(self.overview.get_or_init(|| json).clone())
    }

    /// A training row's cells, by name.
    pub fn row(&self, id: u64) -> vicini::Result<Map<String, Json>> {
        let at = self.ids.binary_search(&id).map_err(|_| vicini::Error::NoSuchRow { id })?;
        let columns = self.loaded.model.schema().fields.iter().zip(self.rows.columns());
        let cell = |field: &Field, cells| cell_json(&field.format.show(Value::of(cells, at)));
        Ok(columns
            .map(|(field, column)| (field.name.clone(), cell(field, &column.cells)))
            .collect())
    }
}

impl Input {
    fn new(Field { name, format, .. }: &Field, cells: &Cells) -> Self {
        let (typical, stops) = match cells {
            Cells::Text(texts) => {
                let mut counts: Vec<(usize, &String)> =
                    texts.levels().iter().map(|level| (0, level)).collect();
                for &code in texts.codes() {
                    if let Some((count, _)) = counts.get_mut(code as usize) {
                        *count += 1;
                    }
                }
                counts.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
                let stops: Vec<Json> = counts
                    .iter()
                    .take(MOST_LEVELS)
                    .map(|&(_, level)| level.as_str().into())
                    .collect();
                (stops.first().cloned().into(), stops)
            }
            _ => {
                let mut values = cells.numbers().unwrap_or_default().to_vec();
                values.retain(|value| !value.is_nan());
                values.sort_unstable_by(f64::total_cmp);
                let json = |value: f64| match cells.kind() {
                    Kind::Date => cell_json(&Value::Date(value)),
                    Kind::Boolean => cell_json(&format.show(Value::Boolean(value != 0.0))),
                    _ => value.into(),
                };
                let median = values.get(values.len() / 2).copied().map(json);
                (median.into(), stops(values, cells.kind()).into_iter().map(json).collect())
            }
        };
        Self { name: name.into(), kind: cells.kind(), typical, stops }
    }
}

/// Round values, evenly spaced across the column's range; or its own, if it has a few dates.
fn stops(mut sorted: Vec<f64>, kind: Kind) -> Vec<f64> {
    sorted.dedup();
    let &[low, .., high] = &sorted[..] else { return sorted };
    let is_whole = sorted.iter().all(|value| value.fract() == 0.0);
    if kind == Kind::Date && sorted.len() <= STOPS {
        return sorted;
    } else if is_whole && high - low < STOPS as f64 {
        return (0..=(high - low) as usize).map(|stop| low + stop as f64).collect();
    }
    let step = (high - low) / (STOPS - 1) as f64;
    let round = |value: f64| match kind {
        Kind::Date if step >= 86_400.0 => (value / 86_400.0).round() * 86_400.0,
        Kind::Date => value.round(),
        _ if is_whole => value.round(),
        _ => {
            let decimals = (1.0 - step.log10().floor()).clamp(0.0, 300.0) as usize;
            format!("{value:.decimals$}").parse().unwrap_or(value)
        }
    };
    (0..STOPS).map(|stop| round(low + step * stop as f64)).collect()
}
