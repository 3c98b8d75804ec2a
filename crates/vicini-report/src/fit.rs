//! What fitting chose, and how well the model should do.

use serde_json::Value as Json;
use vicini::Error;
use vicini::table::{Model, Score, Scores, Validation};

use crate::format::{number, printable, shares};
use crate::scores::scores_json;
use crate::settings::{settings_json, settings_lines};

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
