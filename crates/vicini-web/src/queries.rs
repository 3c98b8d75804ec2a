//! Rows of JSON to the frame that a model takes, and cells back to JSON.

use serde_json::Value as Json;
use vicini::table::{Model, Value, find_column};
use vicini::{Cells, Column, Frame, Kind, Texts};
use vicini_report::cell_json;
use vicini_table::{Conventions, Options, excerpt};

use crate::http::Refusal;

/// A model, with the conventions by which text in a query is read.
pub struct Loaded {
    pub model: Model,
    training: Option<Conventions>,
    reading: Options,
}

impl Loaded {
    pub fn new(model: Model) -> Self {
        let training = Conventions::of(&model);
        let missing = training.iter().flat_map(|training| training.missing.clone()).collect();
        Self { model, training, reading: Options { missing, ..Options::default() } }
    }

    /// Each row is an object with every input as a key, or a list of the inputs in order.
    pub fn frame(&self, rows: &[Json]) -> Result<Frame, Refusal> {
        let inputs = self.model.inputs();
        let column = |(at, &(name, kind)): (usize, &(&str, Kind))| {
            let cells = rows.iter().enumerate().map(|(number, row)| {
                find_cell(row, at, &inputs)
                    .map_err(|cause| Refusal::invalid(format!("row {number}: {cause}")))
            });
            let cells = self.convert(name, kind, &cells.collect::<Result<Vec<_>, _>>()?)?;
            Ok(Column { name: name.into(), cells })
        };
        Ok(Frame::new(inputs.iter().enumerate().map(column).collect::<Result<_, Refusal>>()?)?)
    }

    /// Strings are read as the cells of a file would be.
    fn convert(&self, name: &str, kind: Kind, cells: &[&Json]) -> Result<Cells, Refusal> {
        let direct = |cell: &Json| match (cell, kind) {
            (_, Kind::Text) => None,
            (Json::Null, _) => Some(f64::NAN),
            (Json::Number(number), Kind::Number | Kind::Boolean) => number.as_f64(),
            (&Json::Bool(truth), Kind::Number | Kind::Boolean) => Some(f64::from(truth)),
            _ => None,
        };
        if kind == Kind::Number
            && let Some(numbers) = cells.iter().map(|cell| direct(cell)).collect()
        {
            return Ok(Cells::Number(numbers));
        }
        let mut texts = Texts::default();
        for &cell in cells {
            match cell {
                Json::String(text) => texts.push(Some(text)),
                _ if cell.is_null() || direct(cell).is_some() => texts.push(None),
                _ => texts.push(Some(&cell.to_string())),
            }
        }
        let read = |texts: &Texts| {
            vicini_table::convert(name, texts, kind, &self.reading, self.training.as_ref())
        };
        let mut converted = read(&texts).map_err(|error| match error {
            // Rows count from 0 here, as in every other message about a request.
            vicini_table::Error::Cell { cell, .. } => {
                let row = (0..cells.len())
                    .find(|&row| texts.get(row).map(str::trim) == Some(cell.trim()));
                let place = row.map_or(String::new(), |row| format!("row {row}: "));
                let example = if kind == Kind::Date { ", such as \"2024-03-31\"" } else { "" };
                let cell = excerpt(&cell);
                Refusal::invalid(format!("{place}{name:?} must be a {kind}{example}, not {cell:?}"))
            }
            other => other.into(),
        })?;
        if let Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) = &mut converted
        {
            for (value, cell) in values.iter_mut().zip(cells) {
                *value = direct(cell).unwrap_or(*value);
            }
        }
        Ok(converted)
    }
}

fn find_cell<'a>(row: &'a Json, at: usize, inputs: &[(&str, Kind)]) -> Result<&'a Json, String> {
    let name = inputs[at].0;
    let needs = || {
        let names: Vec<&str> = inputs.iter().map(|&(name, _)| name).collect();
        format!("the model needs {}", names.join(", "))
    };
    let cell = match row {
        Json::Array(cells) if cells.len() == inputs.len() => &cells[at],
        Json::Array(cells) => return Err(format!("found {} values; {}", cells.len(), needs())),
        Json::Object(cells) => match cells.get(name) {
            Some(cell) => cell,
            None => {
                let keys: Vec<&String> = cells.keys().collect();
                let key = find_column(&keys, name, "the row").map_err(|_| {
                    format!("{name:?} has no value (null marks a missing one); {}", needs())
                })?;
                &cells[keys[key]]
            }
        },
        _ => return Err("a row must be an object or a list".into()),
    };
    match cell {
        Json::Array(_) | Json::Object(_) => Err(format!("{name:?} must be a single value")),
        _ => Ok(cell),
    }
}

pub fn cells_json(cells: &Cells) -> Json {
    (0..cells.len()).map(|row| cell_json(&Value::of(cells, row))).collect()
}

pub fn numbers(name: &str, values: Vec<f64>) -> Column {
    Column { name: name.into(), cells: Cells::Number(values) }
}
