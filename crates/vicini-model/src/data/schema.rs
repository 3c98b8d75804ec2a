//! How a training table was written. A model keeps this, to read its queries in the same way.

use vicini_core::{CellFault, named};

use super::frame::{Cells, Column, Frame, Kind};
use super::print::format_duration;
use super::value::Value;

named! {
    /// The mark before a number's fraction. The other one may group thousands.
    pub enum Decimal as "the decimal mark" {
        /// 1,234.5
        Point = "point" | "dot" | ".",
        /// 1.234,5
        Comma = "comma" | ",",
    }
}

impl Decimal {
    pub(super) fn mark(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    pub(super) fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

named! {
    /// How to read a date such as 01/02/2024.
    pub enum DateOrder as "the date order" {
        /// 1 February.
        DayFirst = "dmy",
        /// 2 January.
        MonthFirst = "mdy",
        /// For a date such as 24-02-01: 1 February 2024.
        YearFirst = "ymd",
    }
}

/// What a cell such as 12% means in a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Percent {
    /// 12.
    Points,
    /// 0.12.
    Fraction,
}

/// The type of a column, and how its cells are spelt. A spelling that is `None` was not shown by
/// any cell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Format {
    /// Numbers. `unit` is the text around them, such as "km" or "$/mo". If the column
    /// `has_multipliers`, 1.2m is 1,200,000 and not metres.
    Number {
        decimal: Option<Decimal>,
        unit: Option<String>,
        has_multipliers: bool,
        percent: Option<Percent>,
    },
    /// Times of day and durations, as numbers of seconds. 6:15 is in hours and minutes, unless the
    /// column `is_minutes_first`.
    Duration { is_minutes_first: bool },
    /// True or false. `words` are the column's own for false and true, such as "no" and "yes".
    Boolean { words: Option<[String; 2]> },
    /// Dates.
    Date { order: Option<DateOrder> },
    /// Categories. Among short codes such as EU and APAC, NA is one more code and not a missing cell.
    Text { na_is_code: bool },
    /// Categories with an order. `levels` has the lowest first.
    Ordered { levels: Vec<String> },
    /// Categories that are exactly as given, whatever their case and spaces.
    Label,
    /// Categories made of digits, such as postal codes. A shorter one has lost its leading zeros.
    Code { digits: usize },
    /// Lists of numbers.
    Vector,
}

impl Format {
    /// With no spelling known.
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Number => {
                Self::Number { decimal: None, unit: None, has_multipliers: false, percent: None }
            }
            Kind::Boolean => Self::Boolean { words: None },
            Kind::Date => Self::Date { order: None },
            Kind::Text => Self::Text { na_is_code: false },
            Kind::Vector => Self::Vector,
        }
    }

    /// What its cells become.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Number { .. } | Self::Duration { .. } => Kind::Number,
            Self::Boolean { .. } => Kind::Boolean,
            Self::Date { .. } => Kind::Date,
            Self::Text { .. } | Self::Ordered { .. } | Self::Label | Self::Code { .. } => {
                Kind::Text
            }
            Self::Vector => Kind::Vector,
        }
    }

    /// What its numbers are in, such as "km".
    pub fn unit(&self) -> Option<&str> {
        match self {
            Self::Number { unit, .. } => unit.as_deref(),
            Self::Duration { .. } => Some("seconds"),
            _ => None,
        }
    }

    /// One of a column's cells, with a boolean in the column's own words and a duration as 1:25:00.
    pub fn show(&self, value: Value) -> Value {
        match (self, value) {
            (Self::Boolean { words: Some(words) }, Value::Boolean(truth)) => {
                Value::Text(words[usize::from(truth)].clone())
            }
            (Self::Duration { .. }, Value::Number(seconds)) => {
                Value::Text(format_duration(seconds))
            }
            (_, value) => value,
        }
    }
}

named! {
    /// What becomes of the cells of a column of numbers that are not numbers in its unit.
    pub enum Strays as "the treatment of stray cells" {
        /// They are errors.
        Refused = "refused",
        /// Words are missing cells, and a number in another unit is an error.
        Words = "words",
        /// They are errors, but the training column had some in another unit.
        Units = "units",
        /// Both are missing cells.
        All = "all",
    }
}

impl Strays {
    /// `is_forced` if the user asked for the column to be read as numbers.
    pub(crate) fn of(is_forced: bool, has_other_units: bool) -> Self {
        [[Self::Refused, Self::Units], [Self::Words, Self::All]][usize::from(is_forced)]
            [usize::from(has_other_units)]
    }

    /// The same, once the user asks for numbers.
    pub(crate) fn forced(self) -> Self {
        Self::of(true, matches!(self, Self::Units | Self::All))
    }

    /// Whether a cell with this fault is a missing one.
    pub(crate) fn are_missing(self, fault: CellFault) -> bool {
        match fault {
            CellFault::NoNumber(_) | CellFault::OtherDecimal => {
                matches!(self, Self::Words | Self::All)
            }
            CellFault::OtherUnit => self == Self::All,
            _ => false,
        }
    }
}

/// A column that was read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type and spelling.
    pub format: Format,
    /// Which of the cells that do not fit that format count as missing.
    pub strays: Strays,
}

/// What divides the cells of a row of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Separator {
    /// One ASCII character.
    Byte(u8),
    /// Any run of spaces and tabs.
    Whitespace,
}

/// How a file lays out its cells. The default suits a table in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// `None` for one column, or a table that is not a text file.
    pub separator: Option<Separator>,
    /// `None` for a table that is not a text file.
    pub encoding: Option<String>,
    /// Whether the columns had no names.
    pub lacks_header: bool,
}

/// The columns of a training table, and how they were written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Schema {
    /// Every column's name in order, used or not.
    pub names: Vec<String>,
    /// The columns that were read or, in a model, those that it keeps.
    pub fields: Vec<Field>,
    /// The user's own marks for a missing cell.
    pub missing: Vec<String>,
    /// The layout of its file.
    pub dialect: Dialect,
}

impl Schema {
    /// One cell of a column, as [`Format::show`] gives it for the field of that name.
    pub fn show(&self, column: &Column, row: usize) -> Value {
        let (value, field) = (
            Value::of(&column.cells, row),
            self.fields.iter().find(|field| field.name == column.name),
        );
        match field {
            Some(field) => field.format.show(value),
            None => value,
        }
    }

    /// That of a frame whose values were never text.
    pub fn of(frame: &Frame) -> Self {
        let field = |Column { name, cells }: &Column| Field {
            name: name.clone(),
            format: Format::of(Cells::kind(cells)),
            strays: Strays::Refused,
        };
        let fields: Vec<Field> = frame.columns().iter().map(field).collect();
        let names = fields.iter().map(|field| field.name.clone()).collect();
        Self { names, fields, ..Self::default() }
    }
}
