//! Rows of JSON, as raw columns for a model.

use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use vicini::table::{Model, Note, Purpose, RawCell, RawColumn, RawFrame, ReadOptions, Vector};
use vicini::{Cells, Column, Frame, Kind};
use vicini_model::data::Names;

use crate::http::Refusal;

/// A model, with the options under which text in a query is read.
pub struct Loaded {
    pub model: Model,
    pub reading: ReadOptions,
}

impl Loaded {
    /// Each row is an object with a key for every input and for every column that a filter reads, or
    /// a list of those in order. It may leave
    /// out the inputs that are not used.
    pub fn frame(&self, rows: &[Json]) -> Result<(Frame, Vec<Note>), Refusal> {
        Ok(self.convert(rows)??)
    }

    /// The same, with the model's own refusal kept apart from that of the rows' shape.
    pub fn convert(&self, rows: &[Json]) -> Result<vicini::Result<(Frame, Vec<Note>)>, Refusal> {
        let inputs = Purpose::Predict.needed_names(&self.model);
        let used = Purpose::Predict.required_names(&self.model);
        let column = |(at, (name, kind)): (usize, (&str, Kind))| {
            let used = (used.iter().position(|own| own == name), used.len());
            let cell = |(number, row)| {
                let cell =
                    find_cell(row, at, &inputs, used).and_then(|json| Cell::new(json, name, kind));
                cell.map_err(|cause| Refusal::invalid(format!("row {number}: {cause}")))
            };
            rows.iter().enumerate().map(cell).collect::<Result<Vec<_>, _>>()
        };
        let columns = self.model.needed_columns().into_iter().enumerate().map(column);
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let raw =
            columns.iter().map(|cells| RawColumn::Cells(cells.iter().map(Cell::raw).collect()));
        let optional = Purpose::Predict.optional_names(&self.model).into_iter().map(|name| {
            let cell = |row| match by_name(row, name).map(|json| Cell::new(json, name, Kind::Text))
            {
                Some(Ok(Cell::Single(cell))) => cell,
                _ => RawCell::Missing,
            };
            (name, RawColumn::Cells(rows.iter().map(cell).collect()))
        });
        let raw: RawFrame<'_> =
            inputs.iter().map(String::as_str).zip(raw).chain(optional).collect();
        Ok(self.model.convert(&raw, Purpose::Predict, &self.reading))
    }
}

enum Cell<'a> {
    Single(RawCell<'a>),
    List(Vec<f64>),
}

impl<'a> Cell<'a> {
    fn new(json: &'a Json, name: &str, kind: Kind) -> Result<Self, String> {
        Ok(Self::Single(match json {
            Json::Null => RawCell::Missing,
            Json::String(text) => RawCell::Text(text),
            &Json::Bool(truth) => RawCell::Boolean(truth),
            Json::Number(number) => number
                .as_i64()
                .map_or(RawCell::Number(number.as_f64().unwrap_or(f64::NAN)), RawCell::Integer),
            _ if kind != Kind::Vector => return Err(format!("{name:?} must be a single value")),
            _ => {
                let number = |item: &Json| item.as_f64().or(item.is_null().then_some(f64::NAN));
                let numbers = json.as_array().and_then(|items| items.iter().map(number).collect());
                return numbers
                    .map(Self::List)
                    .ok_or_else(|| format!("{name:?} must be a list of numbers"));
            }
        }))
    }

    fn raw(&self) -> RawCell<'_> {
        match self {
            Self::Single(cell) => *cell,
            Self::List(numbers) => RawCell::Vector(Vector::F64(numbers)),
        }
    }
}

fn by_name<'a>(row: &'a Json, name: &str) -> Option<&'a Json> {
    let cells = row.as_object()?;
    cells
        .get(name)
        .or_else(|| cells.values().nth(Names::new(cells.keys(), "the row").find(name).ok()?))
}

/// `used` is the input's position among those that are used, and their number.
fn find_cell<'a>(
    row: &'a Json,
    at: usize,
    inputs: &[String],
    used: (Option<usize>, usize),
) -> Result<&'a Json, String> {
    let (name, needs) = (&inputs[at], || format!("the model needs {}", inputs.join(", ")));
    Ok(match row {
        Json::Array(cells) if cells.len() == inputs.len() => &cells[at],
        Json::Array(cells) if cells.len() == used.1 => used.0.map_or(&Json::Null, |at| &cells[at]),
        Json::Object(_) if used.0.is_none() => by_name(row, name).unwrap_or(&Json::Null),
        Json::Array(cells) => return Err(format!("found {} values; {}", cells.len(), needs())),
        Json::Object(_) => by_name(row, name).ok_or_else(|| {
            format!("{name:?} has no value (null marks a missing one); {}", needs())
        })?,
        _ => return Err("a row must be an object or a list".into()),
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
