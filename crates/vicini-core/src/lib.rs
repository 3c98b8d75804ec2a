//! Exact neighbour search, and prediction from neighbours, on arrays of numbers.
//!
//! Depend on the `vicini` crate, which re-exports the stable part of this one. The public modules
//! here serve vicini's other crates, and may change in any release.

mod error;
pub mod knn;
mod named;
pub mod neighbours;
pub mod predict;
mod rows;
pub mod runtime;
pub mod search;
pub mod statistics;

pub use error::{
    CellFault, Error, FileFault, Hint, Input, Message, Result, Setting, counted, excerpt, quoted,
};
pub use knn::{Knn, KnnClassifier, KnnRegressor, Scale, Target};
pub use predict::{Aggregate, Ties, Weights};
pub use rows::{Element, IntoColumn, IntoRows, Rows, Values};
pub use runtime::{Runtime, SimdLevel};
pub use search::{
    BooleanMetric, Index, IndexBuilder, IntoQueries, Metric, Neighbour, Neighbours, Path, Queries,
    Search, SparseIndex, SparseRows, Wanted, shards,
};
