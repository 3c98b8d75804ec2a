//! What the user should know about a table that was read or written all the same.

use std::fmt;

use crate::excerpt::{excerpt, list};
use crate::place::Place;

/// Something to tell the user. Its `Display` is the message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Note {
    Rows { oddity: Oddity, first: Place, count: usize },
    StraySeparators,
    NoHeader { names: Vec<String> },
    NumbersAsHeader(Place),
    Renamed { from: String, to: String },
    Encoding(&'static str),
    Malformed(&'static str),
    Sheet { chosen: String, others: Vec<String> },
    UnreadableColumn(String),
    Thousands { column: String },
    Percent { column: String },
    ReadAsText { column: String, cell: String },
    MissingMark { value: f64, columns: Vec<String> },
}

/// What sets some rows apart from plain rows of data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    /// Skipped: above the table.
    Title,
    /// Skipped: a second row of headings.
    Units,
    /// Skipped: nothing in any cell.
    Blank,
    /// Skipped: starts with `#`.
    Comment,
    /// Skipped: a total or a remark below the table.
    Footer,
    /// Kept, with the absent cells missing.
    Short,
}

impl Note {
    /// Adds one row to the note on its oddity.
    pub(crate) fn count(notes: &mut Vec<Note>, oddity: Oddity, place: Place) {
        for note in notes.iter_mut() {
            if let Self::Rows { oddity: noted, count, .. } = note
                && *noted == oddity
            {
                *count += 1;
                return;
            }
        }
        notes.push(Self::Rows { oddity, first: place, count: 1 });
    }

    pub(crate) fn add_once(self, notes: &mut Vec<Note>) {
        if !notes.contains(&self) {
            notes.push(self);
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows { oddity, first, count } => {
                let rows = match count {
                    1 => first.to_string(),
                    _ => format!("{first} and {} more", count - 1),
                };
                match oddity {
                    Oddity::Title => write!(out, "skipped {rows}, above the table"),
                    Oddity::Units => write!(out, "skipped {rows}: units or headings, not data"),
                    Oddity::Blank => write!(out, "skipped {rows}: every cell is empty"),
                    Oddity::Comment => write!(out, "skipped {rows}: a comment"),
                    Oddity::Footer => write!(out, "skipped {rows}: a total or remark at the end"),
                    Oddity::Short => write!(out, "too few cells in {rows}; the last are missing"),
                }
            }
            Self::StraySeparators => write!(out, "ignored separators at the ends of the rows"),
            Self::NoHeader { names } => write!(
                out,
                "found no header, so the columns are {}; if there is one, pass --header",
                list(names)
            ),
            Self::NumbersAsHeader(place) => {
                write!(out, "took the numbers in {place} for names; if not, pass --no-header")
            }
            Self::Renamed { from, to } if from.is_empty() => {
                write!(out, "a column has no name, so it is called {to:?}")
            }
            Self::Renamed { from, to } => {
                write!(out, "there is already a column {from:?}, so the next is called {to:?}")
            }
            Self::Encoding(name) => {
                write!(out, "read the text as {name}; if letters look wrong, pass --encoding")
            }
            Self::Malformed(name) => {
                write!(out, "bytes that are not {name} became \u{fffd}; to mend, pass --encoding")
            }
            Self::Sheet { chosen, others } => {
                write!(out, "read the sheet {chosen:?}; for {}, pass --sheet", list(others))
            }
            Self::UnreadableColumn(column) => {
                write!(out, "left out column {column:?}: it holds lists or binary data")
            }
            Self::Thousands { column } => write!(
                out,
                "column {column:?}: commas group thousands; if not, pass --decimal comma"
            ),
            Self::Percent { column } => write!(out, "column {column:?}: 12% is read as 12"),
            Self::ReadAsText { column, cell } => write!(
                out,
                "column {column:?} mixes values with text such as {:?}, so it is read as \
                 categories; if not meant, remove the text or pass it to --missing",
                excerpt(cell)
            ),
            Self::MissingMark { value, columns } => write!(
                out,
                "{value} is frequent and far from the other values in {}; if it marks a gap, pass \
                 --missing {value}",
                list(columns)
            ),
        }
    }
}
