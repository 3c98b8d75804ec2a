//! Some rows of a table of queries: the values to predict from, and the cells to give back.

use std::fmt::Write;
use std::sync::Arc;

use vicini::{Cells, Frame, Texts};

use crate::cell::{Marks, Reading, format_date, push_number};
use crate::grid::Grid;
use crate::place::Places;

/// Consecutive rows from [`Queries`](crate::Queries).
#[derive(Debug)]
pub struct Batch {
    /// The wanted columns, named and ordered as they were asked for.
    pub frame: Frame,
    /// Where each row is in its file.
    pub places: Places,
    pub(crate) row_count: usize,
    pub(crate) echo: Arc<Echo>,
    /// The rows' own cells, if they came as text.
    pub(crate) grids: Vec<Grid>,
    /// The rows' own cells, if they came with types.
    pub(crate) stored: Vec<Stored>,
}

/// How a table's own columns are given back.
#[derive(Debug, Default)]
pub struct Echo {
    pub labels: Vec<String>,
    /// For cells that came as text, their type in a format that has types.
    pub types: Vec<(Type, Reading)>,
    pub marks: Marks,
}

impl Echo {
    /// A cell that does not fit its column's type stays text.
    pub fn value<'a>(&self, column: usize, cell: &'a str) -> Value<'a> {
        let (kind, reading) = self.types[column];
        match (kind, reading.value(cell, &self.marks)) {
            _ if cell.is_empty() => Value::Missing,
            (Type::Text, _) | (_, Err(_)) => Value::Text(cell),
            // Past 2^53, as with a long identifier, the number would not be the one typed.
            (_, Ok(value)) if value.abs() > 9e15 && cell.bytes().all(|b| b.is_ascii_digit()) => {
                Value::Text(cell)
            }
            (kind, Ok(value)) => Value::of(kind, value),
        }
    }
}

/// The type of a column in a format that has types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Integer,
    Number,
    Boolean,
    Date,
    Text,
}

impl Type {
    pub fn of(cells: &Cells) -> Self {
        match cells {
            Cells::Number(_) => Self::Number,
            Cells::Boolean(_) => Self::Boolean,
            Cells::Date(_) => Self::Date,
            Cells::Text(_) => Self::Text,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Missing,
    Integer(i64),
    Number(f64),
    Boolean(bool),
    Date(f64),
    Text(&'a str),
}

impl<'a> Value<'a> {
    fn of(kind: Type, value: f64) -> Self {
        match kind {
            _ if value.is_nan() => Self::Missing,
            Type::Integer => Self::Integer(value as i64),
            Type::Boolean => Self::Boolean(value != 0.0),
            Type::Date => Self::Date(value),
            Type::Number | Type::Text => Self::Number(value),
        }
    }

    pub fn at(cells: &'a Cells, row: usize) -> Self {
        match cells {
            Cells::Text(texts) => texts.get(row).map_or(Self::Missing, Self::Text),
            Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => {
                Self::of(Type::of(cells), values[row])
            }
        }
    }

    pub fn push_to(self, out: &mut String) {
        match self {
            Self::Missing => {}
            Self::Integer(value) => _ = write!(out, "{value}"),
            Self::Number(value) => push_number(out, value),
            Self::Boolean(value) => _ = write!(out, "{value}"),
            Self::Date(seconds) => out.push_str(&format_date(seconds)),
            Self::Text(text) => out.push_str(text),
        }
    }

    pub fn text(self) -> String {
        let mut text = String::new();
        self.push_to(&mut text);
        text
    }
}

/// A column from a file with types. Integers are kept whole, since an id may not fit an `f64`.
#[derive(Clone, Debug)]
pub enum Stored {
    Integers(Vec<Option<i64>>),
    Cells(Cells),
}

impl Stored {
    pub fn kind(&self) -> Type {
        match self {
            Self::Integers(_) => Type::Integer,
            Self::Cells(cells) => Type::of(cells),
        }
    }

    pub fn value(&self, row: usize) -> Value<'_> {
        match self {
            Self::Integers(values) => values[row].map_or(Value::Missing, Value::Integer),
            Self::Cells(cells) => Value::at(cells, row),
        }
    }

    pub fn into_cells(self, marks: &Marks) -> Cells {
        let number =
            |value: Option<i64>| value.map_or(f64::NAN, |value| marks.filter(value as f64));
        match self {
            Self::Integers(values) => Cells::Number(values.iter().copied().map(number).collect()),
            Self::Cells(Cells::Number(values)) => {
                Cells::Number(values.into_iter().map(|value| marks.filter(value)).collect())
            }
            Self::Cells(cells) => cells,
        }
    }

    pub fn to_texts(&self, rows: usize) -> Texts {
        if let Self::Cells(Cells::Text(texts)) = self {
            return texts.clone();
        }
        let mut texts = Texts::default();
        (0..rows).for_each(|row| texts.push(Some(&self.value(row).text())));
        texts
    }
}
