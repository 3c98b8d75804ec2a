//! What each output format provides.

use super::destination::Destination;
use super::rows::Rows;
use crate::error::Result;

pub trait FileFormat {
    /// Called once, before any `write`, with the rows that are about to be written.
    fn start(&mut self, names: &[String], rows: &Rows<'_>) -> Result<()>;

    /// Adds to `out` whatever bytes are ready.
    fn write(&mut self, rows: &Rows<'_>, out: &mut Destination) -> Result<()>;

    fn finish(&mut self, _out: &mut Destination) -> Result<()> {
        Ok(())
    }
}
