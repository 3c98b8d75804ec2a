//! Tables of numbers as callers give them, dense or sparse, and the checks on their values.

mod allowed;
mod dense;
mod floats;
mod input;
mod queries;
mod sample;
mod sparse;

pub(crate) use allowed::{AllowedValues, LARGEST_VALUE, MOST_COLUMNS, check_size};
pub use dense::{Element, Rows, Values};
pub(crate) use dense::{Matrix, OwnedRows, with_matrix};
pub use floats::Floats;
pub use input::{IntoColumn, IntoRows};
pub(crate) use queries::CowQueries;
pub use queries::{IntoQueries, Queries};
pub use sample::sample_rows;
pub use sparse::SparseRows;
