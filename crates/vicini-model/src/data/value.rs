//! One cell of a table.

use super::frame::{Cells, Kind};

/// One cell, in its own unit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An empty cell.
    Missing,
    /// A number.
    Number(f64),
    /// True or false.
    Boolean(bool),
    /// Seconds since 1970-01-01 00:00 UTC.
    Date(f64),
    /// Text.
    Text(String),
    /// A list of this many numbers, which are too many to show.
    Vector(usize),
}

impl Value {
    /// One of `cells`. Panics if there is no such row.
    pub fn of(cells: &Cells, row: usize) -> Self {
        match cells {
            Cells::Text(texts) => {
                texts.get(row).map_or(Self::Missing, |text| Self::Text(text.to_owned()))
            }
            Cells::Vector(vectors) => {
                vectors.get(row).map_or(Self::Missing, |vector| Self::Vector(vector.len()))
            }
            _ => Self::from_number(
                cells.kind(),
                cells.numbers().map_or(f64::NAN, |values| values[row]),
            ),
        }
    }

    pub(crate) fn from_number(kind: Kind, value: f64) -> Self {
        match kind {
            _ if value.is_nan() => Self::Missing,
            Kind::Boolean => Self::Boolean(value != 0.0),
            Kind::Date => Self::Date(value),
            _ => Self::Number(value),
        }
    }
}

/// A number for people to read: to six significant digits, but with every digit before the point.
pub fn readable(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1e5..1e15 => format!("{value:.0}"),
        1e-4..1e5 => format!("{value:.5e}").parse().unwrap_or(value).to_string(),
        _ if value.is_nan() => "-".into(),
        _ => format!("{value:.4e}"),
    }
}
