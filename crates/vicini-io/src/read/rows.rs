//! What every format gives the readers.

use crate::chunk::Data;
use crate::error::Result;
use crate::notes::Notes;

/// What each format provides.
pub trait Rows: Send {
    /// The names of the columns: distinct, and never empty.
    fn names(&self) -> &[String];

    /// The names as they were typed.
    fn labels(&self) -> &[String] {
        self.names()
    }

    /// Whether the names come from the file.
    fn has_header(&self) -> bool {
        true
    }

    /// The number of rows if the file says it beforehand, or else 0.
    fn declared_rows(&self) -> usize {
        0
    }

    /// The file, if it is Parquet.
    #[cfg(feature = "parquet")]
    fn original(&self) -> Option<crate::parquet::Original> {
        None
    }

    /// Whether the table ends there, and its next rows, with at least the `used` columns.
    fn read(&mut self, used: &[usize], notes: &mut Notes) -> Result<(bool, Data)>;
}
