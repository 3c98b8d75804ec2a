//! Everything that can go wrong. One type serves arrays and tables, so that `?` works across both.

mod cells;
mod message;
mod wording;

use std::path::PathBuf;
use std::{fmt, io};

pub use self::cells::{CellFault, Unreadable};
pub use self::message::{Hint, Message, Setting, counted, excerpt, quoted};

/// A result whose error is vicini's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The input that an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// The training rows.
    Rows,
    /// The rows to predict for.
    Queries,
    /// The training targets.
    Targets,
}

/// Why a call was refused. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it, and `Error::message` at length")]
pub enum Error {
    NoRows,
    NoColumns,
    Ragged { values: usize, columns: usize },
    RowLength { row: usize, expected: usize, found: usize },
    TooMany { what: &'static str, count: usize, limit: usize },
    NotFinite { input: Input, row: usize, column: usize, value: f64 },
    TooLarge { input: Input, row: usize, column: usize, value: f64, limit: f64 },
    TooSmall { input: Input, row: usize, column: usize, value: f64, limit: f64 },
    ColumnCount { expected: usize, found: usize },
    TargetCount { rows: usize, targets: usize },
    ZeroK,
    KTooLarge { k: usize, available: usize },
    NoNeighbours { query: usize },
    MedianOfClasses,
    Parameter { name: &'static str, expected: String, found: String },
    OutOfMemory { bytes: usize },
    Interrupted,

    // The rest come only from the table model.
    ColumnLength { name: String, expected: usize, found: usize },
    NoSuchColumn { input: &'static str, name: String, available: Vec<String> },
    AmbiguousColumn { name: String, matches: Vec<String> },
    UnnamedColumns { found: usize, needed: Vec<String> },
    ColumnKind { name: String, expected: &'static str, found: &'static str },
    BadCell { name: String, row: usize, value: f64, expected: &'static str },
    UnreadableCells(Vec<Unreadable>),
    MixedTarget(Vec<Unreadable>),
    PaddedTarget { name: String, example: String },
    TooManyClasses { name: String, classes: usize, rows: usize, examples: Vec<String> },
    NoTargets,
    NoFeatures { reasons: String },
    TargetAsFeature { name: String },
    TargetAsFilter { name: String },
    NoPlaceToFilter,
    FiltersPassNothing,
    HorizonWithoutTime,
    TextNotMeasurable { name: String, metric: &'static str },
    NoCoordinates,
    NoProbabilities,
    NoIntervals,
    NothingToValidate,
    TooFewForCoverage { coverage: f64, needed: usize, rows: usize },
    NoSuchRow { id: u64 },
    NoSuchId { name: String, ids: Vec<String> },
    NoIdColumn { candidates: Vec<String> },
    RepeatedRows { row: usize, id: u64, count: usize },
    TooFewRowsLeft { left: usize, needed: usize },
    ModelFile { path: PathBuf, fault: FileFault },
}

/// What is wrong with a model file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum FileFault {
    Io { kind: io::ErrorKind, message: String },
    NotAModel,
    NewerVersion(u32),
    Damaged,
    Invalid(String),
}

impl From<io::Error> for FileFault {
    fn from(error: io::Error) -> Self {
        Self::Io { kind: error.kind(), message: error.to_string() }
    }
}

impl Error {
    /// An [`Error::UnreadableCells`], with the earliest row first, if there are any.
    pub fn unless_empty(mut cells: Vec<Unreadable>) -> Result<()> {
        cells.sort_by_key(|cells| cells.row);
        if cells.is_empty() { Ok(()) } else { Err(Self::UnreadableCells(cells)) }
    }

    /// An [`Error::Parameter`].
    pub fn parameter(
        name: &'static str,
        expected: impl fmt::Display,
        found: impl fmt::Display,
    ) -> Self {
        Self::Parameter { name, expected: expected.to_string(), found: found.to_string() }
    }
}

impl std::error::Error for Error {}
