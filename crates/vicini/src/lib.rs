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
//! - [`Index`] is the search alone. It gives the neighbours for any k, or within a radius.
//! - `table::Model` takes tables as people keep them, tunes itself, and can be saved.
//! - [`Runtime`] sets the threads and the instruction set, and can interrupt a long call.
//!
//! # Exact
//!
//! Every answer equals that of a full scan in `f64`, bit for bit, with neighbours ordered by
//! distance and then by training row. It does not depend on the CPU, the thread count, the batch
//! or the search [`Path`].
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `table` (default) | The table model, in `table` and `trace` |
//! | `io` | Files of tables, in `io`. `csv` gives the same for delimited text and ARFF alone |
//! | `ndarray` | Views and arrays as rows, queries and targets |
//! | `serde` | `Serialize` and `Deserialize` for [`Index`] and the models |

#[cfg(feature = "csv")]
pub mod io;
#[cfg(feature = "table")]
pub mod table;
#[cfg(feature = "table")]
pub mod trace;

pub use vicini_core::{
    Aggregate, BooleanMetric, CellFault, Element, Error, FileFault, Hint, Index, IndexBuilder,
    Input, IntoColumn, IntoQueries, IntoRows, Knn, KnnClassifier, KnnRegressor, Message, Metric,
    Neighbour, Neighbours, Path, Queries, Result, Rows, Runtime, Scale, Search, Setting, SimdLevel,
    SparseIndex, SparseRows, Target, Ties, Unreadable, Values, Wanted, Weights, shards,
};
#[cfg(feature = "table")]
pub use vicini_model::data::{Cells, Column, Frame, Kind, Texts, Vectors};

// Runs the readme's examples. Packaging moves that file, so Cargo has to say where it is.
#[cfg(all(doctest, feature = "io", feature = "ndarray", feature = "serde"))]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
