//! How well a model predicts a test table, or its own rows.

use serde_json::Value as Json;
use vicini::table::{Evaluation, Filter, Metrics, Model, Score, Segment, Task};
use vicini::{Column, Error};

use crate::confusion::Confusion;
use crate::format::{cell_json, printable};
use crate::metrics::{metrics_json, metrics_text, segments_text};
use crate::scores::{scores_json, scores_text};

/// The scores of an evaluation, beside those to compare them with.
pub struct EvaluationReport {
    /// The target, the validation and the number of rows.
    pub title: String,
    /// Set for classes.
    pub confusion: Option<Confusion>,
    validation: String,
    metrics: Metrics,
    others: Vec<Comparison>,
    /// The name of a column, and its segments.
    by: Option<(String, Vec<Segment>)>,
}

struct Comparison {
    key: &'static str,
    name: String,
    score: Score,
}

impl EvaluationReport {
    /// From [`Model::evaluate_each`]. Unless it `is_test`, that is by the model's own validation, and others
    /// are run.
    pub fn of_targets(
        model: &Model,
        evaluations: &[Evaluation],
        is_test: bool,
        by: Option<&Column>,
    ) -> vicini::Result<Vec<Self>> {
        let each = model.each_target()?.into_iter().zip(evaluations);
        each.map(|(model, evaluation)| Self::new(model, evaluation, is_test, by)).collect()
    }

    fn new(
        model: &Model,
        evaluation: &Evaluation,
        is_test: bool,
        by: Option<&Column>,
    ) -> vicini::Result<Self> {
        let by = by
            .map(|column| Ok::<_, Error>((column.name.clone(), evaluation.by(column)?)))
            .transpose()?;
        let (validation, mut others) = match is_test {
            true => ("test".into(), Vec::new()),
            false => (model.validation().to_string(), other_validations(model)?),
        };
        let has_classes = model.task() == Task::Classify;
        let name = if has_classes { "always the commonest class" } else { "always the mean" };
        others.push(Comparison {
            key: "baseline",
            name: name.into(),
            score: evaluation.scores.baseline,
        });
        Ok(Self {
            title: format!("{}: {validation}, {} rows", model.target().0, evaluation.scores.rows),
            confusion: has_classes
                .then(|| Confusion::of(&evaluation.actual, &evaluation.predicted)),
            validation,
            metrics: evaluation.metrics(),
            others,
            by,
        })
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let mut scores = vec![(self.validation.clone(), self.metrics.scores.model)];
        scores.extend(self.others.iter().map(|other| (other.name.clone(), other.score)));
        let mut parts =
            vec![printable(&self.title), scores_text(&scores), metrics_text(&self.metrics)];
        parts.extend(self.confusion.as_ref().map(Confusion::text));
        parts.extend(self.by.as_ref().map(|(column, segments)| segments_text(column, segments)));
        parts.join("\n\n")
    }

    /// The same as JSON.
    pub fn json(&self) -> Json {
        let mut json = metrics_json(&self.metrics);
        json["validation"] = self.validation.as_str().into();
        self.others.iter().for_each(|other| json[other.key] = scores_json(other.score));
        if let Some(confusion) = &self.confusion {
            json["confusion"] = confusion.json();
        }
        if let Some((column, segments)) = &self.by {
            let entry = |Segment { name, metrics, .. }: &Segment| {
                let mut entry = metrics_json(metrics);
                entry["segment"] = cell_json(name);
                entry
            };
            (json["by"], json["segments"]) =
                (column.as_str().into(), segments.iter().map(entry).collect());
        }
        json
    }
}

fn other_validations(model: &Model) -> vicini::Result<Vec<Comparison>> {
    let mut others = Vec::new();
    let mut add =
        |key, name: &str, score| others.push(Comparison { key, name: name.into(), score });
    if model.is_tuned() {
        add("expected", "expected on new rows", model.expected()?.model);
    }
    if let Some(forward) = model.forward_validation() {
        match model.validate(Some(&forward), 20_000) {
            Err(Error::NothingToValidate) => {}
            evaluation => add("forward", &forward.to_string(), evaluation?.scores.model),
        }
    }
    // No row passes these filters for itself.
    let hides_own_row =
        |filter: &Filter| matches!(filter, Filter::Before(_) | Filter::Different(_));
    let name = match model.filters().iter().any(hides_own_row) {
        true => "training (under the filters)",
        false => "training (each row sees itself)",
    };
    add("training", name, model.validate(None, usize::MAX)?.scores.model);
    Ok(others)
}
