//! What a model is.

use serde_json::{Value as Json, json};
use vicini::table::{Aggregate, Model, Recipe, Task};

use crate::format::printable;

fn recipe_words(recipe: &Recipe, task: Task) -> String {
    let what = match (recipe.aggregate, task) {
        (Aggregate::Mean, Task::Classify) => "the vote of",
        (Aggregate::Mean, Task::Regress) => "the mean of",
        (Aggregate::Median, _) => "the median of",
        (Aggregate::Linear, _) => "a linear fit to",
        (Aggregate::Kriging, _) => "kriging on",
    };
    if recipe.k == 1 {
        return "the nearest row".into();
    }
    format!("{what} the {} nearest ({} weights)", recipe.k, recipe.weights)
}

/// The settings, in a few plain lines.
pub fn settings_lines(model: &Model) -> Vec<String> {
    let scaling = match model.scale() {
        _ if model.metric() == vicini::table::Metric::Haversine => "in kilometres".into(),
        Some(scale) => format!("scale {scale}"),
        None => "with learned column weights".into(),
    };
    let method = match model.recipes() {
        [only] => recipe_words(only, model.task()),
        blend => {
            let part = |recipe: &Recipe| {
                format!("{:.0}% {}", 100.0 * recipe.share, recipe_words(recipe, model.task()))
            };
            blend.iter().map(part).collect::<Vec<_>>().join(" + ")
        }
    };
    let inputs = model.inputs().len();
    let columns = if inputs == 1 { "column" } else { "columns" };
    vec![
        printable(&format!(
            "Predicts: {} ({}), from {inputs} {columns} of {} rows",
            model.target().0,
            model.task(),
            model.row_count()
        )),
        format!("Distance: {}, {scaling}", model.metric()),
        format!("Method:   {method}{}", if model.is_tuned() { ", chosen by tuning" } else { "" }),
    ]
}

/// The same as JSON. `k`, `weights` and `aggregate` are those of the largest part of a blend.
pub fn settings_json(model: &Model) -> Json {
    let main = model.recipes()[0];
    json!({
        "target": model.target().0,
        "task": model.task(),
        "rows": model.row_count(),
        "features": model.inputs().iter().map(|&(name, _)| name).collect::<Json>(),
        "tuned": model.is_tuned(),
        "k": main.k,
        "weights": main.weights,
        "aggregate": main.aggregate,
        "blend": model.recipes(),
        "metric": model.metric(),
        "scale": model.scale().map_or("learned", vicini::Scale::name),
        "ties": model.ties(),
    })
}
