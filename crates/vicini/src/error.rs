//! Everything that can go wrong, with its cause.

use std::path::PathBuf;
use std::{fmt, io};

use crate::frame::Kind;

/// A result whose error is vicini's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The input that an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The training rows.
    Rows,
    /// The rows to predict for.
    Queries,
    /// The training targets.
    Targets,
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Rows => "the training rows",
            Self::Queries => "the queries",
            Self::Targets => "the targets",
        })
    }
}

/// Why a call was refused. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum Error {
    #[error("there are no training rows; at least one is needed")]
    NoRows,

    #[error("the rows have no columns; at least one is needed")]
    NoColumns,

    #[error("{values} values do not divide into rows of {columns} columns")]
    Ragged { values: usize, columns: usize },

    #[error("{count} {what} are more than the limit of {limit}")]
    TooMany { what: &'static str, count: usize, limit: usize },

    #[error(
        "row {row}, column {column} of {input} is {}; only finite numbers can be used",
        if value.is_nan() { "NaN" } else { "infinity" }
    )]
    NotFinite { input: Input, row: usize, column: usize, value: f64 },

    #[error(
        "row {row}, column {column} of {input} is {value:e}, too large to measure distances \
         from (the limit is {limit:.0e})"
    )]
    TooLarge { input: Input, row: usize, column: usize, value: f64, limit: f64 },

    #[error(
        "row {row}, column {column} of {input} is {value:e}, too small to measure distances by \
         while the training rows hold a value over 1e200 times as large; correct or remove that one"
    )]
    TooSmall { input: Input, row: usize, column: usize, value: f64, limit: f64 },

    #[error("the queries have {found} columns, but the training rows have {expected}")]
    ColumnCount { expected: usize, found: usize },

    #[error("there are {targets} targets for {rows} training rows")]
    TargetCount { rows: usize, targets: usize },

    #[error("column \"{name}\" has {found} cells, but the first column has {expected}")]
    ColumnLength { name: String, expected: usize, found: usize },

    #[error("k is 0; at least one neighbour is needed")]
    ZeroK,

    #[error("k is {k}, but there are only {available} training rows to choose from")]
    KTooLarge { k: usize, available: usize },

    #[error("query {query} cannot be compared with any training row")]
    NoNeighbours { query: usize },

    #[error("{name} must be {expected}, not {found}")]
    Parameter { name: &'static str, expected: String, found: String },

    #[error("there is no column \"{name}\" in {input}; its columns are {}", quoted(available))]
    NoSuchColumn { input: &'static str, name: String, available: Vec<String> },

    #[error("\"{name}\" could mean any of the columns {}", quoted(matches))]
    AmbiguousColumn { name: String, matches: Vec<String> },

    #[error("column \"{name}\" must be of type {expected}, but is of type {found}")]
    ColumnKind { name: String, expected: Kind, found: Kind },

    #[error("row {row}, column \"{name}\" is {value:?}, but must be {expected}")]
    BadCell { name: String, row: usize, value: f64, expected: &'static str },

    #[error("no row has both a target and a weight above 0")]
    NoTargets,

    #[error("no column is left to measure distance by ({reasons}); name some as features")]
    NoFeatures { reasons: String },

    #[error("no training row can be predicted from the others, so there is no error to estimate")]
    NothingToValidate,

    #[error(
        "the model has no row {id}; a row's id is its position from 0, which explanations show as \"row\""
    )]
    NoSuchRow { id: u64 },

    #[error(
        "an interval of coverage {coverage} needs at least {needed} rows to check against, and there are {rows}"
    )]
    TooFewForCoverage { coverage: f64, needed: usize, rows: usize },

    #[error("{0}")]
    Conflict(String),

    #[error("{}: {fault}", path.display())]
    ModelFile { path: PathBuf, fault: FileFault },

    #[error("could not allocate {bytes} bytes")]
    OutOfMemory { bytes: usize },

    #[error("interrupted")]
    Interrupted,
}

/// What is wrong with a model file.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant and fields")]
pub enum FileFault {
    #[error("{message}")]
    Io { kind: io::ErrorKind, message: String },

    #[error("this is not a vicini model")]
    NotAModel,

    #[error("the model has format version {0}, which needs a newer vicini")]
    NewerVersion(u32),

    #[error("the model is cut short or has been altered; restore it from a copy, or fit it again")]
    Damaged,

    #[error("the model does not hold together: {0}")]
    Invalid(String),
}

impl From<io::Error> for FileFault {
    fn from(error: io::Error) -> Self {
        Self::Io { kind: error.kind(), message: error.to_string() }
    }
}

/// The first few names, in quotes.
pub(crate) fn quoted(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let shown: Vec<_> =
        names.iter().take(SHOWN).map(|name| format!("{:?}", name.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

impl Error {
    pub(crate) fn parameter(
        name: &'static str,
        expected: impl fmt::Display,
        found: impl fmt::Display,
    ) -> Self {
        Self::Parameter { name, expected: expected.to_string(), found: found.to_string() }
    }
}
