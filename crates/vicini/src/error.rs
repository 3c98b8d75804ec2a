//! Everything that can go wrong, with its cause.

use std::fmt;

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

    #[error("could not allocate {bytes} bytes")]
    OutOfMemory { bytes: usize },

    #[error("interrupted")]
    Interrupted,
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
