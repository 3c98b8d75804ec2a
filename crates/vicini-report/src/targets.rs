//! Puts the results for several targets together. Those for one target stay as they are.

use serde_json::{Value as Json, json};
use vicini::Column;
use vicini::table::Model;

/// From one value for each of the model's targets: an object whose `targets` lists them, each with its name.
pub fn json_by_target(model: &Model, each: impl IntoIterator<Item = Json>) -> Json {
    let (names, mut each) = (model.targets(), each.into_iter());
    if names.len() == 1 {
        return each.next().unwrap_or_default();
    }
    let named = |(mut json, name): (Json, &str)| {
        json["target"] = name.into();
        json
    };
    json!({"targets": each.zip(names).map(named).collect::<Json>()})
}

/// From some columns for each of the model's targets: all of them, each with the target after its name.
pub fn columns_by_target(
    model: &Model,
    each: impl IntoIterator<Item = Vec<Column>>,
) -> Vec<Column> {
    let (names, mut all) = (model.targets(), Vec::new());
    for (columns, target) in each.into_iter().zip(&names) {
        all.extend(columns.into_iter().map(|Column { name, cells }| match names.len() {
            1 => Column { name, cells },
            _ => Column { name: format!("{name}_{target}"), cells },
        }));
    }
    all
}
