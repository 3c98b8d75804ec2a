//! How the cells of one column are read.

use vicini::{Cells, Kind, Texts};

use super::{date, number, tidy};
use crate::error::Fault;
use crate::options::{DateOrder, Decimal};

/// Gaps in any column, in any case.
const GAPS: [&str; 13] = [
    "?", "n/a", "#n/a", "<na>", "null", "\\n", "#div/0!", "#value!", "#ref!", "#name?", "#num!",
    "#null!", "***",
];
/// Gaps among values, in any case. Among text they may be real: "None" is a kind of garage.
const GAPS_AMONG_VALUES: [&str; 9] =
    ["na", "n.a.", "nan", "-nan", "nat", "none", "nil", "missing", "$-"];
/// The spellings of those that programs write for a gap among text.
const GAPS_AMONG_TEXT: [&str; 3] = ["NA", "NaN", "nan"];

/// The marks for a missing cell: the usual ones and the user's.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    texts: Vec<String>,
    numbers: Vec<f64>,
}

impl Marks {
    pub fn new(marks: &[String]) -> Self {
        let texts: Vec<String> = marks.iter().map(|mark| mark.trim().to_owned()).collect();
        let number = |mark: &String| {
            number::parse(mark, Decimal::Point).or_else(|| number::parse(mark, Decimal::Comma))
        };
        Self { numbers: texts.iter().filter_map(number).collect(), texts }
    }

    fn is_gap(&self, cell: &str) -> bool {
        cell.is_empty()
            || GAPS.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
            || self.texts.iter().any(|mark| mark == cell)
    }

    pub fn is_gap_among_values(&self, cell: &str) -> bool {
        self.is_gap(cell)
            || GAPS_AMONG_VALUES.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
            || cell.chars().all(|letter| matches!(letter, '-' | '–' | '—' | '.' | '*'))
    }

    /// NaN in place of a marked number, however it was spelt.
    #[inline]
    pub fn filter(&self, value: f64) -> f64 {
        if self.numbers.contains(&value) { f64::NAN } else { value }
    }
}

/// A kind, and how it is spelt. Where that is `None`, a cell that reads two ways is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Number(Option<Decimal>),
    Boolean,
    Date(Option<DateOrder>),
    Text { na_is_code: bool },
}

impl Reading {
    pub fn no_cells(self) -> Cells {
        match self {
            Self::Number(_) => Cells::Number(Vec::new()),
            Self::Boolean => Cells::Boolean(Vec::new()),
            Self::Date(_) => Cells::Date(Vec::new()),
            Self::Text { .. } => Cells::Text(Texts::default()),
        }
    }

    /// Appends cells to `out`, which started as [`no_cells`](Self::no_cells). A fault comes with
    /// the position of its cell in `cells`.
    pub fn extend<'a>(
        self,
        out: &mut Cells,
        cells: impl Iterator<Item = &'a str>,
        marks: &Marks,
    ) -> Result<(), (usize, Fault)> {
        match out {
            Cells::Text(texts) => {
                let na_is_code = self == Self::Text { na_is_code: true };
                for cell in cells.map(tidy) {
                    let is_gap = marks.is_gap(&cell)
                        || (GAPS_AMONG_TEXT.contains(&&*cell) && !(na_is_code && cell == "NA"));
                    texts.push((!is_gap).then_some(&cell));
                }
            }
            Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => {
                for (position, cell) in cells.enumerate() {
                    values.push(self.value(cell, marks).map_err(|fault| (position, fault))?);
                }
            }
        }
        Ok(())
    }

    /// One cell's value, or NaN for a gap.
    #[inline]
    pub fn value(self, cell: &str, marks: &Marks) -> Result<f64, Fault> {
        let plain = match self {
            Self::Number(Some(Decimal::Point)) => number::plain(cell),
            Self::Number(Some(Decimal::Comma)) => number::plain_with_comma(cell),
            Self::Number(None) if !cell.contains('.') => number::plain(cell),
            _ => None,
        };
        if let Some(value) = plain {
            return Ok(marks.filter(value));
        }
        self.spelt_value(cell.trim(), marks)
    }

    fn spelt_value(self, cell: &str, marks: &Marks) -> Result<f64, Fault> {
        if marks.is_gap_among_values(cell) {
            return Ok(f64::NAN);
        }
        match self {
            Self::Number(decimal) => {
                let faults =
                    [Fault::Not(Kind::Number), Fault::OtherDecimal, Fault::AmbiguousNumber];
                let ways = [Decimal::Point, Decimal::Comma];
                one_way(decimal, ways, |way| number::parse(cell, way), faults)
                    .map(|value| marks.filter(value))
            }
            Self::Date(order) => {
                let faults = [Fault::Not(Kind::Date), Fault::OtherDateOrder, Fault::AmbiguousDate];
                let ways = [DateOrder::DayFirst, DateOrder::MonthFirst];
                one_way(order, ways, |way| date::parse(cell, way), faults)
            }
            Self::Boolean => {
                boolean(cell).or_else(|| short_boolean(cell)).ok_or(Fault::Not(Kind::Boolean))
            }
            Self::Text { .. } => Err(Fault::Not(Kind::Text)),
        }
    }
}

/// Reads a cell the `chosen` way or, with none chosen, the only way that it can be read.
fn one_way<Way: Copy>(
    chosen: Option<Way>,
    ways: [Way; 2],
    parse: impl Fn(Way) -> Option<f64>,
    [neither, other, ambiguous]: [Fault; 3],
) -> Result<f64, Fault> {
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
