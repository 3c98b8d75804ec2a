//! A traced prediction, recorded so that it can be printed or played back.

mod listing;
mod recorder;
mod sheet;
mod words;

use std::collections::HashSet;

use serde_json::Value as Json;
use vicini::table::{Model, Value};
use vicini::trace::Step;
use vicini::{Frame, Result};

use self::recorder::{NEAREST_PASSES, Recorder};
use crate::{cell, cell_json, printable, settings_json, settings_lines};

/// The steps of one prediction, from a real run of [`Model::trace`].
pub struct Replay<'a> {
    recorder: Recorder<'a>,
    query: Vec<Value>,
    prediction: Value,
}

impl<'a> Replay<'a> {
    /// `query` is one row, with the model's own names for its columns.
    pub fn record(model: &'a Model, query: &Frame) -> Result<Self> {
        let model = model.answering(query)?;
        // Which passes are worth showing is known only at the end of a run, so it takes two.
        let mut nearest = HashSet::new();
        model.trace(query, &mut |step| {
            if let Step::Sorted(order) = step {
                nearest.extend(order.iter().take(NEAREST_PASSES).map(|measured| measured.row));
            }
        })?;
        let mut recorder = Recorder::new(model, nearest)?;
        let prediction = model.trace(query, &mut |step| recorder.observe(step))?;
        let cell = |(name, _): (&str, _)| {
            let column = query.columns().iter().find(|column| column.name == name);
            column.map_or(Value::Missing, |column| model.schema().show(column, 0))
        };
        let query = model.inputs().into_iter().map(cell).collect();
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
