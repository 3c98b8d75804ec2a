//! A traced prediction, recorded so that it can be printed or played back.

mod listing;
mod recorder;
mod sheet;

use std::collections::HashSet;

use serde_json::Value as Json;
use vicini::table::{Model, Value};
use vicini::trace::Step;
use vicini::{Frame, Result};

use self::recorder::Recorder;
use crate::{cell, cell_json, number, printable, settings_json, settings_lines};

/// A loop of more passes is folded.
const MOST_PASSES: usize = 40;
/// How many passes a folded loop shows at its start.
const FIRST_PASSES: usize = 3;
/// How many of the nearest rows a folded loop shows.
const NEAREST_PASSES: usize = 10;

/// The steps of one prediction, from a real run of [`Model::trace`].
pub struct Replay<'a> {
    recorder: Recorder<'a>,
    query: Vec<Value>,
    prediction: Value,
}

impl<'a> Replay<'a> {
    /// `query` is one row, with the model's inputs in order.
    pub fn record(model: &'a Model, query: &Frame) -> Result<Self> {
        // Which passes are worth showing is known only at the end of a run, so it takes two.
        let mut nearest = HashSet::new();
        model.trace(query, &mut |step| {
            if let Step::Sorted(order) = step {
                nearest.extend(order.iter().take(NEAREST_PASSES).map(|measured| measured.row));
            }
        })?;
        let mut recorder = Recorder::new(model, nearest)?;
        let prediction = model.trace(query, &mut |step| recorder.observe(step))?;
        let query = query.columns().iter().map(|column| Value::of(&column.cells, 0)).collect();
        Ok(Self { recorder, query, prediction })
    }

    /// For a terminal. The last line is the result.
    pub fn text(&self) -> String {
        let Recorder { model, sheets, .. } = &self.recorder;
        let pairs = model.inputs().into_iter().zip(&self.query);
        let query: Vec<_> =
            pairs.map(|((name, _), value)| format!("{name} = {}", cell(value))).collect();
        let mut heading = settings_lines(model);
        heading.push(printable(&format!("Query:    {}", query.join(", "))));
        let mut parts = vec![heading.join("\n")];
        parts.extend(
            sheets.iter().zip(1..).map(|(sheet, number)| format!("{number}. {}", sheet.text())),
        );
        let result = match self.prediction {
            Value::Number(value) if model.classes().is_none() && value.abs() >= 0.1 => {
                format!("{value:.4}")
            }
            _ => cell(&self.prediction),
        };
        parts.push(printable(&format!("{}. {}", sheets.len() + 1, self.recorder.conclusion)));
        parts.push(printable(&format!("RESULT: {result}")));
        parts.join("\n\n")
    }

    /// Everything that the page plays, at full precision.
    pub fn json(&self) -> Json {
        let mut json = self.recorder.json();
        json["model"] = settings_json(self.recorder.model);
        json["query"] = self.query.iter().map(cell_json).collect();
        json["result"] = cell_json(&self.prediction);
        json
    }
}

/// To four decimals, as one would work by hand.
fn figure(value: f64) -> String {
    match value.abs() {
        1e-3..1e9 => format!("{value:.4}").trim_end_matches('0').trim_end_matches('.').into(),
        _ => number(value),
    }
}

/// A recorded value, for people to read.
fn written(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        Json::Number(value) => figure(value.as_f64().unwrap_or(f64::NAN)),
        Json::String(text) => text.clone(),
        Json::Array(values) => {
            format!("[{}]", values.iter().map(written).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}
