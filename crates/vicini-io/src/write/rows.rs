//! The rows to write: a batch's own cells, then the added columns.

use vicini_model::data::{Column, RawCell, RawTable};

use crate::batch::{Batch, PassThrough};
use crate::chunk::{Chunk, Data, Type};
use crate::error::Result;
use crate::fills::Fill;
use crate::grid::{Grid, Row};

pub struct Rows<'a> {
    batch: Option<&'a Batch>,
    added: &'a [Column],
    pub count: usize,
}

/// One of the [`Rows`].
pub struct Record<'a> {
    rows: &'a Rows<'a>,
    at: usize,
    /// Its chunk, and its position there.
    own: Option<(&'a Chunk, usize)>,
}

impl<'a> Rows<'a> {
    pub fn new(batch: Option<&'a Batch>, added: &'a [Column]) -> Result<Self> {
        let first_len = || added.first().map_or(0, |column| column.cells.len());
        let count = batch.map_or_else(first_len, Batch::row_count);
        match added.iter().find(|column| column.cells.len() != count) {
            Some(Column { name, cells }) => Err(vicini_core::Error::ColumnLength {
                name: name.clone(),
                expected: count,
                found: cells.len(),
            }
            .into()),
            None => Ok(Self { batch, added, count }),
        }
    }

    fn pass_through(&self) -> Option<&'a PassThrough> {
        self.batch.map(|batch| &*batch.pass_through)
    }

    pub fn names(&self) -> Vec<String> {
        let own = self.pass_through().into_iter().flat_map(|own| &own.labels);
        own.chain(self.added.iter().map(|column| &column.name)).cloned().collect()
    }

    pub fn types(&self) -> Vec<Type> {
        let own = self.pass_through().into_iter().flat_map(|own| &own.types).map(|&(kind, _)| kind);
        own.chain(self.added.iter().map(|column| column.cells.kind().into())).collect()
    }

    /// The number of the batch's own columns. They are the first.
    pub fn own_width(&self) -> usize {
        self.pass_through().map_or(0, |own| own.types.len())
    }

    pub fn width(&self) -> usize {
        self.own_width() + self.added.len()
    }

    /// The file that the batch came from, if that is Parquet.
    #[cfg(feature = "parquet")]
    pub fn original(&self) -> Option<&'a std::sync::Arc<crate::parquet::Original>> {
        self.pass_through()?.original.as_ref()
    }

    /// The cells that take the place of some of one column's own.
    pub fn fills(&self, column: usize) -> &'a [Fill] {
        self.pass_through().and_then(|own| own.fills.get(column)).map_or(&[], |fills| fills)
    }

    /// The number of rows before these in their file, if that has types.
    pub fn rows_before(&self) -> Option<usize> {
        match self.batch?.chunks.first()?.data {
            Data::Stored { rows_before, .. } => Some(rows_before),
            Data::Text { .. } => None,
        }
    }

    pub fn records(&'a self) -> impl Iterator<Item = Record<'a>> {
        let chunks = self.batch.into_iter().flat_map(|batch| &batch.chunks);
        let mut own = chunks.flat_map(|chunk| (0..chunk.row_count()).map(move |row| (chunk, row)));
        (0..self.count).map(move |at| Record { rows: self, at, own: own.next() })
    }
}

impl<'a> Record<'a> {
    fn fill(&self, column: usize) -> Option<&'a Fill> {
        let fills = self.rows.fills(column);
        fills.binary_search_by_key(&self.at, |fill| fill.row).ok().map(|at| &fills[at])
    }

    /// Whether any of its cells was filled in.
    pub fn is_filled(&self) -> bool {
        let columns = self.rows.pass_through().map_or(0, |own| own.fills.len());
        (0..columns).any(|column| self.fill(column).is_some())
    }

    fn estimate(&self, column: usize) -> Option<RawCell<'a>> {
        Some(self.fill(column)?.estimate.as_ref()?.cell())
    }

    /// The chunk and the position there of one of its cells, or of the one that it is a copy of.
    fn place(&self, column: usize) -> Option<(&'a Chunk, usize)> {
        let Some(&Fill { source_place: (chunk, row), .. }) = self.fill(column) else {
            return self.own;
        };
        Some((&self.rows.batch?.chunks[chunk], row))
    }

    /// One of its own cells as it was typed, or filled in, if they came as text.
    pub fn text_cell(&self, column: usize) -> RawCell<'a> {
        self.estimate(column).unwrap_or(match self.place(column) {
            Some((Chunk { data: Data::Text { grid, .. }, .. }, row)) => {
                RawCell::Text(grid.cell(grid.rows[row], column))
            }
            _ => RawCell::Missing,
        })
    }

    /// Its own cells as they were typed, if they came as text.
    pub fn text(&self) -> Option<(&'a Grid, Row)> {
        match self.own? {
            (Chunk { data: Data::Text { grid, .. }, .. }, row) => Some((grid, grid.rows[row])),
            _ => None,
        }
    }

    /// The date that a cell of [`Type::DateText`] spells, if it has only one reading.
    pub fn date(&self, column: usize) -> Option<RawCell<'a>> {
        let ((chunk, row), own) = (self.place(column)?, self.rows.pass_through()?);
        match &chunk.data {
            Data::Text { grid, .. } => {
                let seconds =
                    own.types[column].1.parse(grid.raw(grid.rows[row], column), &own.missing);
                seconds.ok().filter(|seconds| !seconds.is_nan()).map(RawCell::Date)
            }
            Data::Stored { columns, .. } => Some(columns[column].as_ref()?.cell(row)),
        }
    }

    #[inline]
    pub fn cell(&self, column: usize) -> RawCell<'a> {
        match (
            column.checked_sub(self.rows.own_width()),
            self.place(column),
            self.rows.pass_through(),
        ) {
            (Some(added), ..) => RawCell::of(&self.rows.added[added].cells, self.at),
            (None, Some((chunk, row)), Some(own)) => match &chunk.data {
                Data::Text { grid, .. } => own.typed(
                    column,
                    self.estimate(column).unwrap_or_else(|| grid.raw(grid.rows[row], column)),
                ),
                Data::Stored { columns, .. } => {
                    let given = || Some(columns[column].as_ref()?.given(row));
                    self.estimate(column).or_else(given).unwrap_or(RawCell::Missing)
                }
            },
            _ => RawCell::Missing,
        }
    }
}
