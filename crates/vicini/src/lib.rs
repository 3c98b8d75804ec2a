//! Exact, fast k-nearest-neighbours regression and classification.
//!
//! To predict, find the k most similar rows and average their targets:
//!
//! ```
//! use vicini::Knn;
//!
//! let rows = [[1.0, 1.0], [2.0, 1.0], [4.0, 1.0], [8.0, 7.0], [9.0, 8.0], [7.0, 9.0]];
//! let targets = [10.0, 20.0, 35.0, 80.0, 90.0, 85.0];
//! let model = Knn::new(3).fit_regressor(&rows, &targets)?;
//!
//! assert_eq!(model.predict_one(&[2.0, 2.0])?, 65.0 / 3.0);
//! assert_eq!(model.neighbours(&[[2.0, 2.0]])?.rows(0), [1, 0, 2]);
//! # Ok::<(), vicini::Error>(())
//! ```
//!
//! - [`Knn`] fits a [`KnnRegressor`] or a [`KnnClassifier`].
//! - [`Index`] is the search alone. Its [`Search`] gives neighbours, means or votes, for any k.
//! - [`table::Model`] takes tables as people keep them, tunes itself, and can be saved.
//! - [`Runtime`] sets the threads and the instruction set, and can interrupt a long call.
//!
//! # Exact
//!
//! Every answer equals that of a full scan in `f64`, bit for bit, with neighbours ordered by
//! distance and then by training row. It does not depend on the CPU, the thread count, the batch
//! or the search [`Path`].

mod error;
mod frame;
mod model;
mod named;
mod predict;
mod rows;
mod runtime;
mod search;
pub mod table;
pub mod trace;
mod value;

pub use error::{Error, FileFault, Input, Result};
pub use frame::{Cells, Column, Frame, Kind, Texts};
pub use model::{Knn, KnnClassifier, KnnRegressor, Scale, Target};
pub use predict::{Labels, Mean, Probabilities, Summary, Targets, Vote, Weights};
pub use rows::{Element, Rows, Values};
pub use runtime::{Runtime, SimdLevel};
pub use search::{
    BooleanMetric, Index, IndexBuilder, Metric, Neighbour, Neighbours, Path, Queries, Search,
    SparseIndex, SparseRows, Wanted, shards,
};

// Runs the readme's examples. Packaging moves that file, so Cargo has to say where it is.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
