//! Writes rows in the format that the output's name asks for.

mod delimited;
mod destination;
mod format;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod rows;
#[cfg(feature = "excel")]
mod workbook;

use std::path::Path;

use vicini_model::Note;
use vicini_model::data::Column;

pub use self::destination::Destination;
use self::format::FileFormat;
use self::rows::Rows;
use crate::batch::Batch;
use crate::error::{Error, Result};
use crate::names::make_distinct;
use crate::notes::Notes;

/// Writes one table. A file appears, or replaces the old one, only in [`finish`](Self::finish).
pub struct Writer {
    destination: Destination,
    format: Box<dyn FileFormat>,
    /// The number of columns, once the header is written.
    width: Option<usize>,
    notes: Notes,
}

impl Writer {
    /// Prepares to write `path` or, for `None` or `-`, CSV on standard output. Refuses a path that
    /// is one of the `inputs`. Call it before any long work, so that a bad name fails early.
    pub fn create(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let extension = path.and_then(Path::extension).unwrap_or_default().to_string_lossy();
        let format: Box<dyn FileFormat> = match &*extension.to_lowercase() {
            "" | "csv" | "txt" => Box::new(delimited::Delimited::new(b',')),
            "tsv" | "tab" => Box::new(delimited::Delimited::new(b'\t')),
            "jsonl" | "ndjson" => Box::<json::JsonLines>::default(),
            #[cfg(feature = "parquet")]
            "parquet" | "pq" => Box::<parquet::Parquet>::default(),
            #[cfg(feature = "excel")]
            "xlsx" => Box::<workbook::Workbook>::default(),
            #[cfg(not(feature = "parquet"))]
            "parquet" | "pq" => return Err(Error::FeatureOff("parquet")),
            #[cfg(not(feature = "excel"))]
            "xlsx" => return Err(Error::FeatureOff("excel")),
            other => return Err(Error::UnknownExtension(other.into())),
        };
        Ok(Self {
            destination: Destination::open(path, inputs)?,
            format,
            width: None,
            notes: Notes::default(),
        })
    }

    /// Writes a batch's rows as they came, each followed by its cells of `added`. Every call must
    /// have the same columns.
    pub fn write(&mut self, batch: &Batch, added: &[Column]) -> Result<()> {
        self.write_rows(&Rows::new(Some(batch), added)?)
    }

    /// Writes plain columns, such as a frame's.
    pub fn write_columns(&mut self, columns: &[Column]) -> Result<()> {
        self.write_rows(&Rows::new(None, columns)?)
    }

    /// Completes the output. Returns what to tell the user.
    pub fn finish(mut self) -> Result<Vec<Note>> {
        if self.width.is_none() {
            self.write_columns(&[])?;
        }
        self.format.finish(&mut self.destination)?;
        self.destination.commit()?;
        Ok(self.notes.all())
    }

    fn write_rows(&mut self, rows: &Rows<'_>) -> Result<()> {
        let mut names = rows.names();
        match self.width.replace(names.len()) {
            None => {
                make_distinct(&mut names, &mut self.notes);
                self.format.start(&names, rows)?;
            }
            Some(expected) if expected != names.len() => {
                return Err(vicini_core::Error::ColumnCount { expected, found: names.len() }.into());
            }
            Some(_) => {}
        }
        self.format.write(rows, &mut self.destination)
    }
}
