//! Rows of JSON, as raw columns for a model.

use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use vicini::table::{Model, Note, Purpose, RawCell, RawColumn, RawFrame, ReadOptions};
use vicini::{Cells, Column, Frame};
use vicini_model::data::Names;

use crate::http::Refusal;

/// A model, with the options under which text in a query is read.
pub struct Loaded {
    pub model: Model,
    pub reading: ReadOptions,
}

impl Loaded {
    /// Each row is an object with every input as a key, or a list of the inputs in order.
    pub fn frame(&self, rows: &[Json]) -> Result<(Frame, Vec<Note>), Refusal> {
        Ok(self.model.convert(&self.raw(rows)?, Purpose::Predict, &self.reading)?)
    }

    pub fn raw<'a>(&self, rows: &'a [Json]) -> Result<RawFrame<'a>, Refusal> {
        let inputs = Purpose::Predict.needed_names(&self.model);
        let column = |(at, name): (usize, &String)| {
            let cell = |(number, row)| {
                find_cell(row, at, &inputs)
                    .map_err(|cause| Refusal::invalid(format!("row {number}: {cause}")))
            };
            let cells = rows.iter().enumerate().map(cell).collect::<Result<_, _>>()?;
            Ok((name.clone(), RawColumn::Cells(cells)))
        };
        inputs.iter().enumerate().map(column).collect()
    }
}

fn find_cell<'a>(row: &'a Json, at: usize, inputs: &[String]) -> Result<RawCell<'a>, String> {
    let (name, needs) = (&inputs[at], || format!("the model needs {}", inputs.join(", ")));
    let cell = match row {
        Json::Array(cells) if cells.len() == inputs.len() => &cells[at],
        Json::Array(cells) => return Err(format!("found {} values; {}", cells.len(), needs())),
        Json::Object(cells) => {
            let alike = || cells.values().nth(Names::new(cells.keys(), "the row").find(name).ok()?);
            let absent =
                || format!("{name:?} has no value (null marks a missing one); {}", needs());
            cells.get(name).or_else(alike).ok_or_else(absent)?
        }
        _ => return Err("a row must be an object or a list".into()),
    };
    Ok(match cell {
        Json::Null => RawCell::Missing,
        Json::String(text) => RawCell::Text(text),
        &Json::Bool(truth) => RawCell::Boolean(truth),
        Json::Number(number) => number
            .as_i64()
            .map_or(RawCell::Number(number.as_f64().unwrap_or(f64::NAN)), RawCell::Integer),
        _ => return Err(format!("{name:?} must be a single value")),
    })
}

/// Deserialises one of the library's named choices, such as a weighting.
pub fn named<'de, D, T>(input: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: std::str::FromStr<Err = vicini::Error>,
{
    String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
}

pub fn numbers(name: &str, values: Vec<f64>) -> Column {
    Column { name: name.into(), cells: Cells::Number(values) }
}
