//! What a model is, and how well it should do.

use serde_json::{Value as Json, json};
use vicini::Error;
use vicini::table::{Aggregate, Curve, Model, Recipe, Score, Scores, Task, Validation};

use super::{aligned, number, printable, scores_json, shares};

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

/// What fitting chose, and the error to expect.
pub struct FitReport<'a> {
    model: &'a Model,
    importance: Vec<(String, f64)>,
    /// The model's own validation, and one forward in time if a date takes part.
    checks: Vec<(Validation, Scores)>,
}

impl<'a> FitReport<'a> {
    /// Runs the validations.
    pub fn new(model: &'a Model) -> vicini::Result<Self> {
        const FORWARD_ROWS: usize = 5000;
        let forward = |validation: Validation| {
            let scores =
                model.validate(Some(&validation), FORWARD_ROWS).map(|evaluation| evaluation.scores);
            (validation, scores)
        };
        let mut checks = Vec::new();
        for (validation, scores) in [(model.validation(), model.expected())]
            .into_iter()
            .chain(model.forward_validation().map(forward))
        {
            match scores {
                Err(Error::NothingToValidate) => {}
                scores => checks.push((validation, scores?)),
            }
        }
        Ok(Self { model, importance: model.importance()?, checks })
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let mut lines = settings_lines(self.model);
        if self.model.scale().is_none() {
            lines.insert(2, format!("Columns:  {}", shares(self.importance.iter().cloned())));
        }
        for (validation, Scores { model, baseline, .. }) in &self.checks {
            let rows =
                if matches!(validation, Validation::ForwardInTime(_)) { "later" } else { "new" };
            lines.push(printable(&match (*model, *baseline) {
                (Score::Errors { rmse, mae, r2 }, Score::Errors { rmse: baseline, .. }) => format!(
                    "Expect:   RMSE {}, MAE {}, R2 {} on {rows} rows ({validation}); always the mean gives RMSE {}",
                    number(rmse), number(mae), if r2.is_nan() { "-".into() } else { format!("{r2:.3}") }, number(baseline),
                ),
                (Score::Accuracy(right), Score::Accuracy(baseline)) => format!(
                    "Expect:   {:.1}% right on {rows} rows ({validation}); always the commonest class gives {:.1}%",
                    100.0 * right, 100.0 * baseline,
                ),
                _ => continue,
            }));
        }
        if self.checks.is_empty() {
            lines.push("Expect:   unknown, since no row can be predicted from the others".into());
        }
        lines.join("\n")
    }

    /// The same as JSON.
    pub fn json(&self) -> Json {
        let mut json = settings_json(self.model);
        json["importance"] = self.importance.iter().cloned().collect();
        for (validation, scores) in &self.checks {
            let entry = &mut json
                [if *validation == self.model.validation() { "expected" } else { "forward" }];
            *entry = scores_json(scores.model);
            entry["validation"] = validation.to_string().into();
            entry["baseline"] = scores_json(scores.baseline);
        }
        json
    }
}

/// The error of each k, for each weighting. The least is marked.
pub fn curves_text(curves: &[Curve], task: Task) -> String {
    let least =
        curves.iter().flat_map(|curve| &curve.errors).copied().fold(f64::INFINITY, f64::min);
    let mut rows = vec![
        ["k".to_owned()]
            .into_iter()
            .chain(curves.iter().map(|curve| curve.weights.to_string()))
            .collect(),
    ];
    for k in 0..curves.first().map_or(0, |curve| curve.errors.len()) {
        let mut row = vec![(k + 1).to_string()];
        row.extend(curves.iter().map(|curve| number(curve.errors[k])));
        row.extend(
            curves
                .iter()
                .find(|curve| curve.errors[k] == least)
                .map(|curve| format!("<- least ({})", curve.weights)),
        );
        rows.push(row);
    }
    let measure = if task == Task::Regress {
        "RMSE of the plain weighted mean"
    } else {
        "Share wrong of the plain weighted vote"
    };
    format!("{measure}, by k:\n{}", aligned(&rows))
}

/// Each weighting's errors, from k = 1.
pub fn curves_json(curves: &[Curve]) -> Json {
    curves.iter().map(|curve| (curve.weights.name(), curve.errors.clone())).collect()
}
