//! Everything that can go wrong with a file, with its cause and its mend.

use std::{fmt, io};

use vicini_core::{Message, Setting, excerpt, quoted};

use crate::place::{Place, Places};

const FORMATS: &str = "CSV, Parquet, xlsx, xls, xlsb, ods, JSON, ARFF and .npy tables";

/// A result whose error is this module's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a table could not be read or written.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it, and `Error::message` at length")]
pub enum Error {
    Io(io::Error),
    /// Whoever read the output has stopped, as `head` does. End quietly.
    ClosedPipe,
    Empty,
    NotText,
    Unsupported(&'static str),
    /// JSON or an array, in a shape that is no table.
    NotTable(String),
    Password,
    /// The format needs this feature of the crate.
    FeatureOff(&'static str),
    Damaged {
        format: &'static str,
        cause: String,
    },
    TooLarge {
        what: &'static str,
        limit: usize,
    },
    UnknownEncoding(String),
    NoSheet {
        name: String,
        sheets: Vec<String>,
    },
    SeveralTables(Vec<String>),
    OpenQuote(Place),
    Truncated(Place),
    CellCount {
        place: Place,
        expected: usize,
        found: usize,
    },
    UnknownExtension(String),
    OutputIsInput,
    XlsxLimit(&'static str),
    MixedColumn {
        column: String,
        cell: String,
    },
    Encode {
        format: &'static str,
        cause: String,
    },
    /// The table model refused the table. If that is for one row, `place` says where it is.
    Model {
        error: vicini_core::Error,
        place: Option<Place>,
    },
}

impl Error {
    /// The cause, and the settings that would mend it.
    pub fn message(&self) -> Message {
        let message = Message::new(self.cause());
        match self {
            Self::NotText => message.hint_value("if it is UTF-16", Setting::Encoding, "utf-16le"),
            Self::CellCount { .. } => message.hint("to name the right one", Setting::Separator),
            Self::SeveralTables(_) => message.hint("to choose one", Setting::Sheet),
            Self::Truncated(_) => {
                message.hint_value("to read it all the same", Setting::AllowTruncated, "true")
            }
            Self::MixedColumn { column, .. } => {
                message.hint_value("to write it as text", Setting::Text, column)
            }
            Self::Model { error: vicini_core::Error::NoRows, .. } => message,
            Self::Model { error, place } => {
                let mut message = error.message();
                if let Some(place) = place {
                    (message.row, message.text) = (None, format!("{place}, {}", message.text));
                }
                match error {
                    vicini_core::Error::NoSuchColumn { available, .. } => {
                        suggest_layout(message, available)
                    }
                    _ => message,
                }
            }
            _ => message,
        }
    }

    fn cause(&self) -> String {
        match self {
            Self::Io(error) => error.to_string(),
            Self::ClosedPipe => "the output was closed".into(),
            Self::Empty => "there is no table here: it is empty".into(),
            Self::NotText => format!("this is not text, nor any of {FORMATS}"),
            Self::Unsupported(what) => format!("this is {what}; vicini reads {FORMATS}"),
            Self::NotTable(cause) => format!("this cannot be read as a table: {cause}"),
            Self::Password => "this file has a password; save a copy without one".into(),
            Self::FeatureOff(name) => format!("this format needs vicini's `{name}` feature"),
            Self::Damaged { format, cause } => {
                format!("this {format} file is damaged or cut short ({cause}); save it again")
            }
            Self::TooLarge { what, limit } => {
                format!("there are more than {limit} {what}, which is the limit")
            }
            Self::UnknownEncoding(name) => {
                format!("{name:?} is not an encoding, such as utf-8 or windows-1252")
            }
            Self::NoSheet { name, sheets } => {
                format!("there is no sheet {name:?}; the sheets are {}", quoted(sheets))
            }
            Self::SeveralTables(names) => {
                format!("this file holds several tables: {}", quoted(names))
            }
            Self::Truncated(place) => {
                format!("the file stops in the middle of {place}, so it seems to be cut off")
            }
            Self::OpenQuote(place) => format!(
                "{place} opens a quote that does not close at the end of a cell; close or remove it"
            ),
            Self::CellCount { place, expected, found } => format!(
                "{place} has {found} cells, but the table has {expected} columns; correct the row, \
                 or put quotes around cells that hold the separator"
            ),
            Self::UnknownExtension(extension) => format!(
                "cannot write .{extension} files; end the name in .csv, .tsv, .parquet, .xlsx or .jsonl"
            ),
            Self::OutputIsInput => {
                "this is also an input, and writing would destroy it; choose another name".into()
            }
            Self::XlsxLimit(what) => {
                format!("xlsx holds at most {what}; write .csv or .parquet instead")
            }
            Self::MixedColumn { column, cell } => format!(
                "column {column:?} changes its type at {:?}, which Parquet cannot hold",
                excerpt(cell)
            ),
            Self::Encode { format, cause } => format!("could not write {format}: {cause}"),
            Self::Model { .. } => "there are no rows below the header".into(),
        }
    }

    pub(crate) fn damaged(format: &'static str, cause: impl fmt::Display) -> Self {
        Self::Damaged { format, cause: cause.to_string() }
    }
}

impl Places {
    /// An error of the table model, with the place of the row that it is about.
    pub fn locate(&self, error: vicini_core::Error) -> Error {
        Error::Model { place: error.message().row.map(|row| self.of(row)), error }
    }
}

/// A column that is not found may show that the file's layout was misread.
fn suggest_layout(message: Message, names: &[String]) -> Message {
    match names {
        [first, ..] if first == "1" => {
            message.hint_value("if the first row holds names", Setting::Header, "true")
        }
        [_] => message.hint("if there should be more", Setting::Separator),
        _ => message,
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(formatter)
    }
}

impl std::error::Error for Error {}

impl From<vicini_core::Error> for Error {
    fn from(error: vicini_core::Error) -> Self {
        Self::Model { error, place: None }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            // A decoder that reads an archive carries its error in one.
            _ => error.downcast().unwrap_or_else(Self::Io),
        }
    }
}
