//! Reads a whole training table.

use std::io::Read;
use std::path::Path;

use vicini_core::Unreadable;
use vicini_model::data::{RawTable, Table, TableReader};
use vicini_model::{Model, Resources};

use super::footer::drop_sums;
use super::input::Input;
use super::source::Source;
use crate::chunk::Chunk;
use crate::error::{Error, Result};
use crate::limits;
use crate::options::Options;
use crate::place::Places;

/// A training table that has been read from a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableFile {
    /// Its columns, how they were written, and what to tell the user.
    pub table: Table,
    /// Where each row is in the file.
    pub places: Places,
}

impl TableFile {
    /// Each of the table's doubts that would stop a fit, as its error.
    pub fn doubts(&self) -> impl Iterator<Item = Error> {
        let error = |doubt: &Unreadable| vicini_core::Error::UnreadableCells(vec![doubt.clone()]);
        self.table.stopping(None).map(move |doubt| self.places.locate(error(doubt)))
    }

    /// [`Model::fit_table`], with errors that say where in the file a faulty row is.
    pub fn fit(&self, options: &vicini_model::Options, resources: Resources) -> Result<Model> {
        Model::fit_table(&self.table, options, resources).map_err(|error| self.places.locate(error))
    }
}

/// A table whose header has been read.
pub struct Reader {
    pub(super) source: Source,
    pub(super) options: Options,
}

impl Reader {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::new(Input::open(path.as_ref())?, options)
    }

    /// Opens the bytes of a table in any of the formats.
    pub fn from_stream(stream: impl Read + Send + 'static, options: &Options) -> Result<Self> {
        Self::new(Input::Stream(Box::new(stream)), options)
    }

    fn new(input: Input, options: &Options) -> Result<Self> {
        Ok(Self { source: Source::open(input, options, None)?, options: options.clone() })
    }

    /// The names of the columns: distinct, and never empty.
    pub fn names(&self) -> &[String] {
        &self.source.names
    }

    /// Reads every column.
    pub fn read(self) -> Result<TableFile> {
        self.read_for(&vicini_model::Options::default())
    }

    /// Reads the columns that a fit with these options uses. A fault in any other does not matter.
    pub fn read_for(self, fit: &vicini_model::Options) -> Result<TableFile> {
        let file = self.inspect(fit)?;
        file.table.check(None).map_err(|error| file.places.locate(error))?;
        Ok(file)
    }

    /// The same, but cells that cannot be read are only listed, in [`Table::doubts`].
    pub fn inspect(mut self, fit: &vicini_model::Options) -> Result<TableFile> {
        let used = fit.used_columns(self.names())?;
        self.read_columns(&used, &fit.order, None)
    }

    /// Reads those at the `used` positions. `kept` gets the chunks, with the cells of every column.
    pub(super) fn read_columns(
        &mut self,
        used: &[usize],
        order: &[(String, Vec<String>)],
        mut kept: Option<&mut Vec<Chunk>>,
    ) -> Result<TableFile> {
        let Self { source, options } = self;
        let held =
            if kept.is_some() { Vec::from_iter(0..source.names.len()) } else { used.to_vec() };
        limits::CELLS.check(source.rows.declared_rows().saturating_mul(held.len().max(1)))?;
        let mut chunk = source.next_chunk(&held)?;
        let mut reader = TableReader::with_order(
            &chunk,
            chunk.is_last,
            used,
            order,
            &options.cells,
            &options.runtime,
        )?;
        let (mut places, mut rows) = (Places::default(), 0);
        loop {
            chunk.locate(rows, &mut places);
            rows += chunk.row_count();
            limits::CELLS.check(rows.saturating_mul(held.len()))?;
            reader.push(&chunk).map_err(|error| places.locate(error))?;
            if chunk.is_last {
                break;
            }
            let done = std::mem::replace(&mut chunk, source.next_chunk(&held)?);
            if let Some(kept) = &mut kept {
                kept.push(done);
            }
        }
        let mut table = reader.finish().map_err(|error| places.locate(error))?;
        drop_sums(&mut table.frame, &places, &mut source.notes);
        // Text shows its encoding only at its first letter that is not ASCII.
        table.schema.dialect = chunk.dialect();
        table.notes.splice(..0, source.notes.all());
        if let Some(kept) = kept {
            kept.push(chunk);
        }
        Ok(TableFile { table, places })
    }
}
