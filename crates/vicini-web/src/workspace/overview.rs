//! A fit's report and charts.

use std::collections::HashMap;

use serde_json::{Value as Json, json};
use vicini::table::{HeldOut, Model, Task, Value, Weighting};
use vicini::{Error, Result};
use vicini_report::{FitReport, cell, curves_json};

use crate::queries::cells_json;

/// More dots would only hide each other.
const MOST_DOTS: usize = 3000;
const MOST_CLASSES: usize = 26;
const CURVE_K: usize = 50;
const WEIGHTINGS: [Weighting; 3] = [Weighting::Uniform, Weighting::Distance, Weighting::Triangular];

pub fn overview(model: &Model) -> Result<Json> {
    let report = FitReport::new(model)?;
    let curves = match model.curves(CURVE_K, &WEIGHTINGS) {
        Err(Error::NothingToValidate) => Vec::new(),
        curves => curves?,
    };
    let held_out = model.held_out(MOST_DOTS)?;
    let mut json = json!({
        "report": report.json(),
        "text": report.text(),
        "notes": model.notes().iter().map(ToString::to_string).collect::<Json>(),
        "target_type": model.target().1,
        // A list, since a browser would reorder an object's keys that look like numbers.
        "importance": model.importance()?,
        "curves": curves_json(&curves),
        "checked": held_out.ids.len(),
    });
    match model.task() {
        Task::Regress => {
            let HeldOut { ids, actual, predicted, .. } = &held_out;
            json["dots"] = json!({"rows": ids, "actual": cells_json(actual), "predicted": cells_json(predicted)});
        }
        Task::Classify => json["confusion"] = confusion(&held_out),
    }
    Ok(json)
}

/// For the commonest classes: how many rows of each were predicted as each, and one such row.
fn confusion(HeldOut { ids, actual, predicted, .. }: &HeldOut) -> Json {
    let (mut sizes, mut pairs) = (HashMap::new(), HashMap::new());
    for (at, id) in ids.iter().enumerate() {
        let [actual, predicted] = [actual, predicted].map(|cells| cell(&Value::of(cells, at)));
        *sizes.entry(actual.clone()).or_insert(0) += 1;
        pairs.entry((actual, predicted)).or_insert((0, id)).0 += 1;
    }
    let mut classes: Vec<&String> = sizes.keys().collect();
    classes.sort_by_key(|&class| (std::cmp::Reverse(sizes[class]), class));
    classes.truncate(MOST_CLASSES);
    classes.sort_by_key(|&class| (class.parse::<i64>().ok(), class));
    let square = |actual: &String, predicted: &String| {
        pairs
            .get(&(actual.clone(), predicted.clone()))
            .map(|(count, row)| json!({"count": count, "row": row}))
    };
    let row = |actual: &&String| {
        classes.iter().map(|predicted| square(actual, predicted)).collect::<Json>()
    };
    json!({"squares": classes.iter().map(row).collect::<Json>(), "classes": classes})
}
