//! Exact neighbour search, and prediction from neighbours, on arrays of numbers.
//!
//! Depend on the `vicini` crate, which re-exports the stable part of this one. The public modules
//! here serve vicini's other crates, and may change in any release.

mod error;
mod index;
pub mod knn;
mod metric;
mod named;
pub mod neighbours;
pub mod predict;
pub mod query;
pub mod rows;
pub mod runtime;
pub mod statistics;
pub mod topk;

pub use error::{
    CellFault, Error, FileFault, Hint, Input, Message, Result, Setting, Unreadable, counted,
    excerpt, quoted,
};
pub use index::{Index, IndexBuilder, Path, SparseIndex};
pub use knn::{Knn, KnnClassifier, KnnRegressor, Scale, Target};
pub use metric::{BooleanMetric, Metric};
pub use predict::{Aggregate, Ties, Weights};
pub use query::{Neighbour, Neighbours, Search, shards};
pub use rows::{Element, IntoColumn, IntoQueries, IntoRows, Queries, Rows, SparseRows, Values};
pub use runtime::{Runtime, SimdLevel};
pub use topk::Wanted;
