//! Some consecutive rows of a file, as raw columns for the table model.

use std::borrow::Cow;
use std::sync::Arc;

use vicini_model::data::{Cells, Dialect, RawCell, RawColumn, RawTable};

use crate::grid::{Grid, Origin};
use crate::place::{Place, Places};

pub struct Chunk {
    pub names: Arc<[String]>,
    pub data: Data,
    /// Whether the table ends here.
    pub is_last: bool,
}

pub enum Data {
    /// From a text file or a sheet.
    Text { grid: Grid, origin: Origin, has_header: bool },
    /// From a file with types. Columns that were not asked for are `None`.
    Stored { columns: Vec<Option<Stored>>, rows: usize, rows_before: usize },
}

/// A column from a file with types.
pub struct Stored {
    pub values: Values,
    /// Whether the file says that it holds categories.
    pub is_category: bool,
}

pub enum Values {
    /// Kept whole, since an id may not fit an `f64`.
    Integers(Vec<Option<i64>>),
    Cells(Cells),
}

impl Stored {
    pub fn cell(&self, row: usize) -> RawCell<'_> {
        match &self.values {
            Values::Integers(values) => values[row].map_or(RawCell::Missing, RawCell::Integer),
            Values::Cells(cells) => RawCell::of(cells, row),
        }
    }

    fn raw(&self, rows: usize) -> RawColumn<'_> {
        match &self.values {
            _ if self.is_category => {
                RawColumn::Categories((0..rows).map(|row| self.cell(row)).collect())
            }
            Values::Integers(values) => RawColumn::integers(values.iter().copied()),
            Values::Cells(Cells::Text(texts)) => RawColumn::texts(texts),
            Values::Cells(cells) => {
                RawColumn::Typed(cells.kind(), cells.numbers().unwrap_or_default().into())
            }
        }
    }
}

impl Chunk {
    /// Records the places of its rows, which follow `before` others.
    pub fn locate(&self, before: usize, places: &mut Places) {
        match &self.data {
            Data::Text { grid, origin, .. } => (before..)
                .zip(&grid.rows)
                .for_each(|(at, &row)| places.record(at, origin.place(row))),
            Data::Stored { rows_before, .. } => {
                places.record(before, Place::Row(*rows_before as u64 + 1))
            }
        }
    }
}

impl RawTable for Chunk {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn row_count(&self) -> usize {
        match &self.data {
            Data::Text { grid, .. } => grid.rows.len(),
            Data::Stored { rows, .. } => *rows,
        }
    }

    fn column(&self, position: usize) -> Cow<'_, RawColumn<'_>> {
        Cow::Owned(match &self.data {
            Data::Text { grid, .. } => {
                RawColumn::Cells(grid.rows.iter().map(|&row| grid.raw(row, position)).collect())
            }
            Data::Stored { columns, rows, .. } => columns[position]
                .as_ref()
                .map_or(RawColumn::Cells(Vec::new()), |stored| stored.raw(*rows)),
        })
    }

    fn dialect(&self) -> Dialect {
        let Data::Text { grid, origin, has_header } = &self.data else { return Dialect::default() };
        let encoding = grid.encoding.map(str::to_owned);
        Dialect { separator: origin.separator(), encoding, lacks_header: !has_header }
    }
}
