//! A fit's report and charts.

use serde_json::{Value as Json, json};
use vicini::table::{HeldOut, Model, Task, Weights};
use vicini::{Error, Message, Result};
use vicini_report::{Confusion, FitReport, Square, cell, cells_json, curves_json, flag};

/// More dots would only hide each other.
const MOST_DOTS: usize = 3000;
const MOST_CLASSES: usize = 26;
const CURVE_K: usize = 50;
const WEIGHTINGS: [Weights; 3] = [Weights::Uniform, Weights::Distance, Weights::Triangular];

/// The page's options are the flags of the command that serves it.
pub fn worded(message: &Message) -> String {
    message.worded(|hint| Some(format!("start vicini explore with {}", flag(hint))))
}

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
        "notes": model.notes().iter().map(worded).collect::<Json>(),
        "target_type": model.target().1.name(),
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
        _ => json["confusion"] = confusion(&held_out),
    }
    Ok(json)
}

/// For the commonest classes: how many rows of each were predicted as each, and one such row.
fn confusion(HeldOut { ids, actual, predicted, .. }: &HeldOut) -> Json {
    let Confusion { classes, counts } = Confusion::of(actual, predicted);
    let mut sizes = vec![0; classes.len()];
    counts.iter().for_each(|(&(actual, _), square)| sizes[actual] += square.count);
    let mut shown: Vec<usize> = (0..classes.len()).filter(|&class| sizes[class] > 0).collect();
    shown.sort_by_key(|&class| std::cmp::Reverse(sizes[class]));
    shown.truncate(MOST_CLASSES);
    shown.sort_unstable();
    let square = |&Square { count, first }: &Square| json!({"count": count, "row": ids[first]});
    let row = |&actual: &usize| {
        shown
            .iter()
            .map(|&predicted| counts.get(&(actual, predicted)).map(square))
            .collect::<Json>()
    };
    let names: Json = shown.iter().map(|&class| cell(&classes[class])).collect();
    json!({"squares": shown.iter().map(row).collect::<Json>(), "classes": names})
}
