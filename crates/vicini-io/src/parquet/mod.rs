//! Parquet's own form of a table, in which queries pass unchanged from the reader to the writer.

pub mod arrow_schema;
mod leaf;

use parquet::file::metadata::KeyValue;
use parquet::schema::types::TypePtr;

pub use self::leaf::{Leaf, Physical, Scalar};

/// The schema of a file that was read.
#[derive(Clone, Default)]
pub struct Schema {
    /// The top-level fields, whose leaves are the table's columns.
    pub fields: Vec<TypePtr>,
    pub metadata: Vec<KeyValue>,
}
