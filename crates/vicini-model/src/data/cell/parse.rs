//! Turns the cells of one column into values.

use std::borrow::Cow;

use vicini_core::CellFault;

use super::amount::Amount;
use super::date::Date;
use super::text::with_ascii_digits;
use super::{Faults, NaValues, duration, number, tidy};
use crate::data::frame::{Cells, Kind};
use crate::data::raw::{RawCell, RawColumn};
use crate::data::schema::{DateOrder, Decimal, Format, Percent};
use crate::data::vectors::Vectors;

impl Format {
    /// Appends a column to `out`, which is of this format's kind. A cell with a fault is missing.
    pub(crate) fn extend(
        &self,
        out: &mut Cells,
        column: &RawColumn<'_>,
        missing: &NaValues,
        faults: &mut Faults,
    ) {
        let end = out.len() + column.len();
        match (out, column) {
            (Cells::Text(texts), _) => column
                .cells()
                .iter()
                .for_each(|&cell| texts.push(self.level(cell, missing).as_deref())),
            (Cells::Vector(vectors), _) => {
                if let Err((row, fault)) = vectors.extend(column, missing) {
                    faults.add(row, &column.cells()[row].text(), fault);
                    (vectors.len()..end).for_each(|_| _ = vectors.push(None));
                }
            }
            (Cells::Number(values), RawColumn::Typed(Kind::Number, given)) => {
                values.extend(given.iter().map(|&value| missing.filter(value)));
            }
            (Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values), _) => {
                for (row, &cell) in column.cells().iter().enumerate() {
                    values.push(self.parse(cell, missing).unwrap_or_else(|fault| {
                        faults.add(row, &cell.text(), fault);
                        f64::NAN
                    }));
                }
            }
        }
    }

    /// One cell of a column of categories.
    #[inline]
    fn level<'a>(&self, cell: RawCell<'a>, missing: &NaValues) -> Option<Cow<'a, str>> {
        if matches!(cell, RawCell::Number(value) if missing.filter(value).is_nan()) {
            return None;
        }
        let text = match (self, cell.text()) {
            (Self::Label, given) => return Some(given).filter(|given| !missing.has_own(given)),
            (_, Cow::Borrowed(given)) => tidy(given),
            (_, written) => written,
        };
        match *self {
            Self::Ordered { ref levels } if missing.has_among_text(&text, false) => Some(text)
                .filter(|text| levels.iter().any(|own| own == text) && !missing.has_own(text)),
            _ if missing.has_among_text(&text, *self == Self::Text { na_is_code: true }) => None,
            // A program that took the codes for numbers writes 1001 or 1001.0.
            Self::Code { digits } => match text.strip_suffix(".0").unwrap_or(&text) {
                code if code.bytes().all(|byte| byte.is_ascii_digit()) => Some(
                    ["0".repeat(digits.min(20).saturating_sub(code.len())), code.into()]
                        .concat()
                        .into(),
                ),
                _ => Some(text),
            },
            _ => Some(text),
        }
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
        if let RawCell::Text(text) = cell
            && let Cow::Owned(narrow) = with_ascii_digits(text)
        {
            return self.parse(RawCell::Text(&narrow), missing);
        }
        let wrong = match self {
            Self::Boolean { .. } => CellFault::WrongType("true, false, yes or no"),
            Self::Date { .. } => CellFault::WrongType("a date, such as 2024-03-31"),
            Self::Duration { .. } => CellFault::NoNumber("a time or a duration, such as 1:25:00"),
            _ => CellFault::NoNumber("a number"),
        };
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
            (Self::Number { .. } | Self::Duration { .. }, RawCell::Number(value))
            | (Self::Boolean { .. }, RawCell::Number(value @ (0.0 | 1.0)))
            | (Self::Date { .. }, RawCell::Date(value)) => Ok(value),
            (Self::Number { unit, .. }, RawCell::Percent(value)) => match unit.as_deref() {
                None | Some("%") => Ok(percentage(value)),
                _ => Err(CellFault::OtherUnit),
            },
            (Self::Number { .. } | Self::Boolean { .. }, RawCell::Boolean(truth)) => {
                Ok(truth.into())
            }
            (Self::Number { decimal, unit, has_multipliers, .. }, RawCell::Text(text)) => {
                let mut amount = Amount::split(text.trim()).ok_or(wrong)?;
                if *has_multipliers {
                    amount = amount.multiplied_by_letter().unwrap_or(amount);
                }
                let faults = [wrong, CellFault::OtherDecimal, CellFault::AmbiguousNumber];
                let value = one_way(*decimal, Decimal::ALL, |way| amount.value(way), faults);
                match unit {
                    _ if !amount.has_unit() || value == Err(wrong) => {}
                    Some(unit) if amount.is_in(unit) => {}
                    Some(_) => return Err(CellFault::OtherUnit),
                    None => return Err(wrong),
                }
                let value = missing.filter(value?);
                Ok(if amount.suffix == "%" || amount.prefix == "%" {
                    percentage(value)
                } else {
                    value
                })
            }
            (&Self::Duration { is_minutes_first }, RawCell::Text(text)) => {
                duration::parse(text.trim(), is_minutes_first).ok_or(wrong)
            }
            (&Self::Date { order }, RawCell::Text(text)) => {
                let faults = [wrong, CellFault::OtherDateOrder, CellFault::AmbiguousDate];
                let date = Date::split(text.trim()).ok_or(wrong)?;
                one_way(order, DateOrder::ALL, |way| date.value(way), faults)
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
    ways: &[Way],
    parse: impl Fn(Way) -> Option<f64>,
    [neither, other, ambiguous]: [CellFault; 3],
) -> Result<f64, CellFault> {
    if let Some(value) = chosen.and_then(&parse) {
        return Ok(value);
    }
    match [ways[0], ways[1]].map(parse) {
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

impl Vectors {
    /// Appends a raw column. A fault comes with its row.
    pub(crate) fn extend(
        &mut self,
        column: &RawColumn<'_>,
        missing: &NaValues,
    ) -> Result<(), (usize, CellFault)> {
        if let RawColumn::Vectors(vectors) = column {
            return self.append_exactly(vectors);
        }
        for (row, &cell) in column.cells().iter().enumerate() {
            match cell {
                RawCell::Vector(vector) => self.push(Some(vector)),
                _ if missing.has_among_values(cell.text().trim()) => self.push(None),
                _ => self.push_text(cell.text().trim()),
            }
            .map_err(|fault| (row, fault))?;
        }
        Ok(())
    }
}
