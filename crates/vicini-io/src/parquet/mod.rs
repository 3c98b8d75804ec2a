//! What the reader and the writer of Parquet share.

pub mod arrow_schema;
mod leaf;
mod original;
mod refill;

pub use self::leaf::{Leaf, Physical, Scalar};
pub use self::original::{Original, Storage};
