//! Everything that can go wrong, with its cause and its mend.

use std::{fmt, io};

use vicini::Kind;

use crate::excerpt::{excerpt, list};
use crate::place::Place;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a table could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Io(io::Error),

    /// Whoever read the output has stopped, as `head` does. End quietly.
    #[error("the output was closed")]
    ClosedPipe,

    #[error("there is no table here: it is empty")]
    Empty,

    #[error("this is {0}; give a CSV, TSV, Parquet or xlsx table")]
    Unsupported(&'static str),

    #[error("this {format} file is damaged or cut short ({cause}); save it again")]
    Damaged { format: &'static str, cause: String },

    #[error("there are more than {limit} {what}, which is the limit")]
    TooLarge { what: &'static str, limit: usize },

    #[error("{0:?} is not an encoding; give --encoding a name such as utf-8 or windows-1252")]
    UnknownEncoding(String),

    #[error("there is no sheet {name:?}; give --sheet one of {}", list(sheets))]
    NoSheet { name: String, sheets: Vec<String> },

    #[error("{0} opens a quote that does not close at the end of a cell; close or remove it")]
    OpenQuote(Place),

    #[error(
        "{place} has {found} cells, but the table has {expected} columns; correct the row, put \
         quotes around cells that hold the separator, or name the right one with --separator"
    )]
    CellCount { place: Place, expected: usize, found: usize },

    #[error("{place}, column {column:?}: {:?} {}", excerpt(cell), fault.explain(column, cell))]
    Cell { place: Place, column: String, cell: String, fault: Fault },

    #[error("{cause}{}", header_hint(names))]
    NoColumn { cause: Box<vicini::Error>, names: Vec<String> },

    #[error(
        "there are {found} columns and no header; add a header, or give the {} columns {} in order",
        wanted.len(), list(wanted)
    )]
    Headerless { found: usize, wanted: Vec<String> },

    #[error("cannot write .{0} files; end the name in .csv, .tsv, .parquet, .xlsx or .jsonl")]
    UnknownExtension(String),

    #[error("this is also an input, and writing would destroy it; choose another name")]
    OutputIsInput,

    #[error("xlsx holds at most {0}; write .csv or .parquet instead")]
    XlsxLimit(&'static str),

    #[error(
        "column {column:?} changes its type at {:?}, which Parquet cannot hold; pass --text \
         {column:?}, or write another format",
        excerpt(cell)
    )]
    MixedColumn { column: String, cell: String },

    #[error("could not write {format}: {cause}")]
    Encode { format: &'static str, cause: String },

    #[error(transparent)]
    Frame(#[from] vicini::Error),
}

/// Why a cell could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It is not of the column's kind.
    Not(Kind),
    /// Its mark could start a fraction or group thousands.
    AmbiguousNumber,
    /// Its decimal mark is not the column's.
    OtherDecimal,
    /// Its day and month could be swapped.
    AmbiguousDate,
    /// Its day and month are not in the column's order.
    OtherDateOrder,
}

impl Fault {
    fn explain(self, column: &str, cell: &str) -> String {
        let what = match self {
            Self::Not(Kind::Number) => "a number",
            Self::Not(Kind::Boolean) => "true, false, yes or no",
            Self::Not(Kind::Date) => "a date",
            Self::Not(Kind::Text) => "text",
            Self::AmbiguousNumber => {
                return "could have a decimal mark or a thousands separator; name the decimal \
                        mark with --decimal point or --decimal comma"
                    .into();
            }
            Self::AmbiguousDate => {
                return "could have the day or the month first; pass --date-order dmy or \
                        --date-order mdy"
                    .into();
            }
            Self::OtherDecimal => {
                return "does not fit the column's decimal mark; correct it, or check --decimal"
                    .into();
            }
            Self::OtherDateOrder => {
                return "does not fit the column's order of day and month; correct it, or check \
                        --date-order"
                    .into();
            }
        };
        format!(
            "is not {what}; correct it, or pass --missing {:?} if it marks a gap, or fit with --text \
             {column:?} if the column holds categories",
            excerpt(cell)
        )
    }

    pub(crate) fn at(self, place: Place, column: &str, cell: &str) -> Error {
        Error::Cell { place, column: column.into(), cell: cell.trim().into(), fault: self }
    }
}

fn header_hint(names: &[String]) -> &'static str {
    match names {
        [first, ..] if first == "1" => " (if the first row holds names, pass --header)",
        [_] => " (if there should be more, pass --separator)",
        _ => "",
    }
}

impl Error {
    pub(crate) fn damaged(format: &'static str, cause: impl fmt::Display) -> Self {
        Self::Damaged { format, cause: cause.to_string() }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Io(error),
        }
    }
}
