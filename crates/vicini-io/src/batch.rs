//! Some rows of a table of queries: the values to predict from, and the cells to give back.

use std::sync::Arc;

use vicini_model::data::cell::NaValues;
use vicini_model::data::{Column, Format, Frame, RawCell, RawTable, TableReader, find_column};

use crate::chunk::{Chunk, Type};
use crate::error::Result;
use crate::fills::Fill;
use crate::options::Options;
use crate::place::Places;

/// Consecutive rows from [`Queries`](crate::Queries).
pub struct Batch {
    /// The columns that the model needs, read as its training table was.
    pub frame: Frame,
    /// Where each row is in its file.
    pub places: Places,
    pub(crate) chunks: Vec<Chunk>,
    pub(crate) pass_through: Arc<PassThrough>,
}

impl Batch {
    /// The number of rows that it gives back.
    pub fn row_count(&self) -> usize {
        self.chunks.iter().map(Chunk::row_count).sum()
    }

    /// Any one of the table's columns. One that the model does not need is read as a training table's is.
    pub fn column(&self, name: &str, options: &Options) -> Result<Column> {
        let first = self.chunks.first().ok_or(vicini_core::Error::NoRows)?;
        let at = find_column(first.names(), name, "the table")?;
        if let Some(needed) = self.frame.columns().iter().find(|own| own.name == first.names()[at])
        {
            return Ok(needed.clone());
        }
        let mut reader = TableReader::new(
            first,
            self.chunks.len() == 1,
            &[at],
            &options.cells,
            &options.runtime,
        )?;
        let pushed = self.chunks.iter().try_for_each(|chunk| reader.push(chunk));
        let table = pushed
            .and_then(|()| reader.finish())
            .and_then(|table| table.check(None).map(|()| table));
        Ok(table.map_err(|error| self.places.locate(error))?.frame.into_columns().remove(0))
    }
}

/// How a table's own columns are given back.
pub struct PassThrough {
    /// The names as they were typed.
    pub labels: Vec<String>,
    /// Each column's type in an output that has types, and how its text is read as that.
    pub types: Vec<(Type, Format)>,
    pub missing: NaValues,
    /// For each column, the cells that take the place of its own, in order. Empty if none has any.
    pub fills: Vec<Vec<Fill>>,
    /// A Parquet file, whose columns go back to Parquet as they were stored.
    #[cfg(feature = "parquet")]
    pub original: Option<Arc<crate::parquet::Original>>,
}

impl PassThrough {
    /// A cell of text or of a sheet, as its column's type. One that does not fit stays as it is.
    pub fn typed<'a>(&self, column: usize, cell: RawCell<'a>) -> RawCell<'a> {
        let (kind, format) = &self.types[column];
        let text = if let RawCell::Text(text) = cell { text } else { "" };
        if cell == RawCell::Text("") {
            return RawCell::Missing;
        }
        match (kind, (!kind.is_text()).then(|| format.parse(cell, &self.missing))) {
            (_, None | Some(Err(_))) => cell,
            (_, Some(Ok(value))) if value.is_nan() => RawCell::Missing,
            // Past 2^53, as with a long identifier, the number would not be the one typed.
            (_, Some(Ok(value)))
                if value.abs() > 9e15 && text.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
                cell
            }
            (Type::Integer, Some(Ok(value))) => RawCell::Integer(value as i64),
            (Type::Number, Some(Ok(value)))
                if text.ends_with('%') || matches!(cell, RawCell::Percent(_)) =>
            {
                RawCell::Percent(value)
            }
            (_, Some(Ok(value))) => RawCell::typed(format.kind(), value),
        }
    }
}
