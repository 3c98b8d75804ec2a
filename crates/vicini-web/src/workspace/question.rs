//! One query put to the open model, and how its answer moves along one column.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use vicini::table::{Extras, Model, Predictions, Task, Value};
use vicini::{Error, Frame};
use vicini_report::{cell, cells_json, explanation_json, explanation_rows};

use super::fitted::Fitted;
use crate::http::{Refusal, cause};

const COVERAGE: f64 = 0.9;
/// How many classes get a line.
const MOST_LINES: usize = 4;

#[derive(Deserialize)]
pub struct Question {
    pub serial: u64,
    /// The inputs, in order.
    cells: Vec<Json>,
    /// The position of the input to slide.
    slide: usize,
}

pub fn answer(fitted: &Fitted, Question { cells, slide, .. }: Question) -> Result<Json, Refusal> {
    let model = &fitted.loaded.model;
    // The form is one row, so its number says nothing.
    let unnumbered = |error: Error| Refusal::invalid(cause(&error));
    let row = [fitted.with_vectors(cells.clone())?];
    let (query, _) = fitted.loaded.convert(&row)?.map_err(unnumbered)?;
    let explanations = model.explain(&query).map_err(unnumbered)?;
    let mut json = json!({"coverage": COVERAGE});
    if let Some(explanation) = explanations.first() {
        json["explanation"] = explanation_json(explanation);
        json["table"] = explanation_rows(explanation, model.target().0).into();
    }
    json["interval"] = predict(model, &query)?
        .interval
        .map(|ends| json!(ends.map(|end| cells_json(&end)[0].take())))
        .into();

    let input = fitted
        .inputs
        .get(slide)
        .ok_or_else(|| Refusal::invalid(format!("there is no input {slide}")))?;
    let moved = |stop: &Json| {
        let mut row = cells.clone();
        row[slide] = stop.clone();
        fitted.with_vectors(row)
    };
    let rows = input.stops.iter().map(moved).collect::<vicini::Result<Vec<Json>>>()?;
    json["slide"] = lines(model, predict(model, &fitted.loaded.frame(&rows)?.0)?);
    Ok(json)
}

/// With probabilities, or with an interval if there are enough rows for one.
fn predict(model: &Model, queries: &Frame) -> vicini::Result<Predictions> {
    let is_vote = model.task() == Task::Classify;
    let extras = Extras {
        coverage: (!is_vote).then_some(COVERAGE),
        probabilities: is_vote,
        ..Extras::default()
    };
    match model.predict_with(queries, extras) {
        Err(Error::TooFewForCoverage { .. }) => model.predict(queries),
        outcome => outcome,
    }
}

fn lines(model: &Model, Predictions { values, interval, probabilities, .. }: Predictions) -> Json {
    let (Some(shares), Some(classes)) = (probabilities, model.classes()) else {
        let band = interval.map(|ends| ends.map(|end| cells_json(&end)));
        return json!({"lines": [{"name": model.target().0, "values": cells_json(&values)}], "band": band});
    };
    let line =
        |class: usize| (class, shares.iter().copied().skip(class).step_by(classes.len()).collect());
    let mut lines: Vec<(usize, Vec<f64>)> = (0..classes.len()).map(line).collect();
    let peak = |shares: &[f64]| shares.iter().copied().fold(0.0, f64::max);
    lines.sort_by(|a, b| peak(&b.1).total_cmp(&peak(&a.1)));
    lines.truncate(MOST_LINES);
    lines.sort_by_key(|&(class, _)| class);
    let named =
        |(class, shares)| json!({"name": cell(&Value::of(&classes, class)), "values": shares});
    json!({"lines": lines.into_iter().map(named).collect::<Json>(), "band": null})
}
