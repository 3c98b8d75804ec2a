//! The cells of a table that could not be read.

use super::message::{Message, Setting, counted, excerpt, quoted};

/// A message lists no more kinds of fault than this.
const MOST_LISTED: usize = 8;

/// Why a cell of a table could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CellFault {
    /// It is not the kind of number that its column holds, such as "a duration".
    NoNumber(&'static str),
    /// It is not what any other column holds, such as "a date".
    WrongType(&'static str),
    /// Its mark could start a fraction or group thousands.
    AmbiguousNumber,
    /// Its decimal mark is not the column's.
    OtherDecimal,
    /// Its day and month could be swapped.
    AmbiguousDate,
    /// Its day and month are not in the column's order.
    OtherDateOrder,
    /// It is a number, but not in the column's unit.
    OtherUnit,
    /// It is a list of another length than the column's.
    OtherLength {
        /// The length of the column's lists.
        expected: usize,
        /// Its own.
        found: usize,
    },
}

/// The cells of one column that have the same fault.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreadable {
    /// The column's name.
    pub name: String,
    /// The column's unit.
    pub unit: Option<String>,
    /// What is wrong with them.
    pub fault: CellFault,
    /// The row of the first, from 0.
    pub row: usize,
    /// How many there are.
    pub count: usize,
    /// The first few that differ.
    pub examples: Vec<String>,
    /// Whether they are in a training table, where it may be the column's type that is wrong.
    pub is_training: bool,
}

impl Unreadable {
    /// With no cells yet, and no column.
    pub fn new(row: usize, fault: CellFault) -> Self {
        Self {
            name: String::new(),
            unit: None,
            fault,
            row,
            count: 0,
            examples: Vec::new(),
            is_training: false,
        }
    }

    /// One cell of a column.
    pub fn one(name: &str, row: usize, cell: &str, fault: CellFault) -> Self {
        Self { name: name.into(), count: 1, examples: vec![excerpt(cell)], ..Self::new(row, fault) }
    }

    /// A note that they were taken as missing.
    pub fn as_missing(&self) -> Message {
        let (name, cells) = (&self.name, counted(self.count, "cell"));
        let why = match (self.fault, &self.unit) {
            (CellFault::OtherUnit, Some(unit)) => format!("in another unit than {unit:?}"),
            (CellFault::OtherDecimal, _) => "with another decimal mark".into(),
            _ => "with no number".into(),
        };
        let examples = quoted(&self.examples);
        let note = Message::new(format!(
            "column {name:?}: took {cells} {why} as missing, such as {examples}"
        ));
        match self.fault {
            CellFault::OtherUnit => note.hint_value("for categories", Setting::Text, name),
            _ => note,
        }
    }

    fn describe(&self) -> String {
        let Self { name, unit, count, examples, .. } = self;
        let (first, others) = examples.split_at(examples.len().min(1));
        let fault = match self.fault {
            CellFault::NoNumber(what) | CellFault::WrongType(what) => format!("is not {what}"),
            CellFault::OtherUnit => {
                format!("is not in the column's unit, {}", quoted(unit.as_slice()))
            }
            CellFault::OtherLength { expected, found } => {
                format!(
                    "has {}, but the column's vectors have {expected}",
                    counted(found, "number")
                )
            }
            CellFault::AmbiguousNumber => {
                "could have a decimal mark or a thousands separator".into()
            }
            CellFault::OtherDecimal => "does not fit the column's decimal mark".into(),
            CellFault::AmbiguousDate => {
                "could have the day or the month first, unlike 2024-03-31".into()
            }
            CellFault::OtherDateOrder => "does not fit the column's order of day and month".into(),
        };
        let more = match (count, others) {
            (..=1, _) => String::new(),
            (_, []) => format!(" ({count} such cells)"),
            _ => format!(" ({count} such cells, also {})", quoted(others)),
        };
        format!("column {name:?}: {} {fault}{more}", quoted(first))
    }

    fn advise(&self, message: Message, is_alone: bool) -> Message {
        let (name, as_missing) = (&self.name, "to take such cells as missing");
        let as_numbers = |message: Message| message.hint_value(as_missing, Setting::Number, name);
        let as_text = |message: Message| match self.is_training && is_alone {
            true => message.hint_value("if the column holds categories", Setting::Text, name),
            false => message,
        };
        match self.fault {
            CellFault::NoNumber(_) => as_text(as_numbers(message)),
            CellFault::WrongType(_) => {
                as_text(self.examples.iter().fold(message, |message, cell| {
                    message.hint_value(as_missing, Setting::Missing, cell)
                }))
            }
            CellFault::OtherUnit if !self.is_training => message,
            CellFault::OtherUnit | CellFault::OtherDecimal => as_numbers(message),
            CellFault::OtherLength { .. } if !self.is_training => message,
            CellFault::OtherLength { .. } => {
                message.hint_value("to leave it out", Setting::Ignore, name)
            }
            CellFault::AmbiguousNumber => message
                .hint_value("for 1,234.5", Setting::Decimal, "point")
                .hint_value("for 1.234,5", Setting::Decimal, "comma"),
            CellFault::AmbiguousDate | CellFault::OtherDateOrder => message
                .hint_value("if the day comes first", Setting::DateOrder, "dmy")
                .hint_value("if the month does", Setting::DateOrder, "mdy"),
        }
    }
}

pub(super) fn describe(all: &[Unreadable]) -> String {
    let mut parts: Vec<String> = all.iter().take(MOST_LISTED).map(Unreadable::describe).collect();
    parts.extend(
        (all.len() > MOST_LISTED).then(|| format!("{} more faults", all.len() - MOST_LISTED)),
    );
    parts.join("; and ")
}

/// Adds the first row, and each setting that would settle some of the cells.
pub(super) fn advise(message: Message, all: &[Unreadable]) -> Message {
    let message = Message { row: all.first().map(|first| first.row), ..message };
    all.iter()
        .take(MOST_LISTED)
        .fold(message, |message, cells| cells.advise(message, all.len() == 1))
}
