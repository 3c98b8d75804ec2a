//! Turns the cells of one column into values.

use vicini_core::CellFault;

use super::{NaValues, date, number, tidy};
use crate::data::frame::{Cells, Kind};
use crate::data::raw::{RawCell, RawColumn};
use crate::data::schema::{DateOrder, Decimal, Format, Percent};

impl Format {
    /// Appends a column to `out`, which is of this format's kind. A fault comes with its row.
    pub(crate) fn extend(
        &self,
        out: &mut Cells,
        column: &RawColumn<'_>,
        missing: &NaValues,
    ) -> Result<(), (usize, CellFault)> {
        match (out, column) {
            (Cells::Text(texts), _) => {
                for &cell in &*column.cells() {
                    let is_marked =
                        matches!(cell, RawCell::Number(value) if missing.filter(value).is_nan());
                    let given = cell.text();
                    let text = match *self {
                        Self::Text { na_is_code } => Some(tidy(&given))
                            .filter(|text| !missing.has_among_text(text, na_is_code)),
                        _ => Some(given[..].into()).filter(|_| !missing.has_own(&given)),
                    };
                    texts.push(text.as_deref().filter(|_| !is_marked));
                }
            }
            (Cells::Vector(vectors), _) => {
                for (row, &cell) in column.cells().iter().enumerate() {
                    match cell {
                        RawCell::Vector(vector) => vectors.push(Some(vector)),
                        RawCell::Missing => vectors.push(None),
                        _ if missing.has_among_values(cell.text().trim()) => vectors.push(None),
                        _ => vectors.push_text(cell.text().trim()),
                    }
                    .map_err(|fault| (row, fault))?;
                }
            }
            (Cells::Number(values), RawColumn::Typed(Kind::Number, given)) => {
                values.extend(given.iter().map(|&value| missing.filter(value)));
            }
            (Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values), _) => {
                for (row, &cell) in column.cells().iter().enumerate() {
                    values.push(self.parse(cell, missing).map_err(|fault| (row, fault))?);
                }
            }
        }
        Ok(())
    }

    /// One cell of a column of numbers, booleans or dates. NaN if it is missing.
    #[inline]
    pub fn parse(&self, cell: RawCell<'_>, missing: &NaValues) -> Result<f64, CellFault> {
        let plain = match (self, cell) {
            (Self::Number { decimal, .. }, RawCell::Text(text)) => match decimal {
                Some(Decimal::Point) => number::plain(text),
                Some(Decimal::Comma) => number::plain_with_comma(text),
                None => number::plain(text).filter(|_| !text.contains('.')),
            },
            _ => None,
        };
        plain.map_or_else(|| self.parse_slowly(cell, missing), |value| Ok(missing.filter(value)))
    }

    fn parse_slowly(&self, cell: RawCell<'_>, missing: &NaValues) -> Result<f64, CellFault> {
        let wrong = CellFault::WrongType(match self.kind() {
            Kind::Boolean => "true, false, yes or no",
            Kind::Date => "a date, such as 2024-03-31",
            _ => "a number",
        });
        let percentage = |value: f64| match self {
            Self::Number { percent: Some(Percent::Fraction), .. } => number::shifted(value, -2),
            _ => value,
        };
        match (self, cell) {
            (_, RawCell::Missing) => Ok(f64::NAN),
            (_, RawCell::Text(text)) if missing.has_among_values(text.trim()) => Ok(f64::NAN),
            (_, RawCell::Integer(value)) => self.parse(RawCell::Number(value as f64), missing),
            (_, RawCell::Number(value) | RawCell::Percent(value))
                if missing.filter(value).is_nan() =>
            {
                Ok(f64::NAN)
            }
            (Self::Number { .. }, RawCell::Number(value))
            | (Self::Boolean { .. }, RawCell::Number(value @ (0.0 | 1.0)))
            | (Self::Date { .. }, RawCell::Date(value)) => Ok(value),
            (Self::Number { .. }, RawCell::Percent(value)) => Ok(percentage(value)),
            (Self::Number { .. } | Self::Boolean { .. }, RawCell::Boolean(truth)) => {
                Ok(truth.into())
            }
            (&Self::Number { decimal, .. }, RawCell::Text(text)) => {
                let faults = [wrong, CellFault::OtherDecimal, CellFault::AmbiguousNumber];
                let ways = [Decimal::Point, Decimal::Comma];
                let value = one_way(decimal, ways, |way| number::parse(text.trim(), way), faults)?;
                let value = missing.filter(value);
                Ok(if text.contains('%') { percentage(value) } else { value })
            }
            (&Self::Date { order }, RawCell::Text(text)) => {
                let faults = [wrong, CellFault::OtherDateOrder, CellFault::AmbiguousDate];
                let ways = [DateOrder::DayFirst, DateOrder::MonthFirst];
                one_way(order, ways, |way| date::parse(text.trim(), way), faults)
            }
            (Self::Boolean { .. }, RawCell::Text(text)) => {
                boolean(text.trim()).or_else(|| short_boolean(text.trim())).ok_or(wrong)
            }
            _ => Err(wrong),
        }
    }
}

/// Reads a cell the `chosen` way or, with none chosen, the only way that it can be read.
fn one_way<Way: Copy>(
    chosen: Option<Way>,
    ways: [Way; 2],
    parse: impl Fn(Way) -> Option<f64>,
    [neither, other, ambiguous]: [CellFault; 3],
) -> Result<f64, CellFault> {
    if let Some(value) = chosen.and_then(&parse) {
        return Ok(value);
    }
    match ways.map(parse) {
        [None, None] => Err(neither),
        _ if chosen.is_some() => Err(other),
        [Some(first), Some(second)] if first != second => Err(ambiguous),
        [Some(value), _] | [_, Some(value)] => Ok(value),
    }
}

pub fn boolean(cell: &str) -> Option<f64> {
    let words = [("true", 1.0), ("yes", 1.0), ("false", 0.0), ("no", 0.0)];
    words.iter().find(|(word, _)| word.eq_ignore_ascii_case(cell)).map(|&(_, value)| value)
}

/// Spellings that do not make a column boolean, but are clear in one that is.
fn short_boolean(cell: &str) -> Option<f64> {
    match cell {
        "1" | "1.0" | "y" | "Y" | "t" | "T" => Some(1.0),
        "0" | "0.0" | "n" | "N" | "f" | "F" => Some(0.0),
        _ => None,
    }
}
