//! The rows to write: a batch's own cells, then the added columns.

use vicini::Column;

use crate::batch::{Batch, Echo, Stored, Type, Value};
use crate::error::Result;
use crate::grid::{Grid, Row};

pub struct Rows<'a> {
    echo: Option<&'a Echo>,
    grids: &'a [Grid],
    stored: &'a [Stored],
    added: &'a [Column],
    pub count: usize,
}

/// One of the [`Rows`].
pub struct Record<'a> {
    rows: &'a Rows<'a>,
    at: usize,
    /// Its cells, if they came as text.
    pub typed: Option<(&'a Grid, Row)>,
}

impl<'a> Rows<'a> {
    pub fn new(batch: Option<&'a Batch>, added: &'a [Column]) -> Result<Self> {
        let first_len = || added.first().map_or(0, |column| column.cells.len());
        let count = batch.map_or_else(first_len, |batch| batch.row_count);
        if let Some(Column { name, cells }) =
            added.iter().find(|column| column.cells.len() != count)
        {
            let (name, found) = (name.clone(), cells.len());
            return Err(vicini::Error::ColumnLength { name, expected: count, found }.into());
        }
        Ok(match batch {
            Some(Batch { echo, grids, stored, .. }) => {
                Self { echo: Some(echo), grids, stored, added, count }
            }
            None => Self { echo: None, grids: &[], stored: &[], added, count },
        })
    }

    pub fn names(&self) -> Vec<String> {
        let own = self.echo.iter().flat_map(|echo| &echo.labels);
        own.chain(self.added.iter().map(|column| &column.name)).cloned().collect()
    }

    pub fn types(&self) -> Vec<Type> {
        let typed = self.echo.iter().flat_map(|echo| &echo.types).map(|&(kind, _)| kind);
        let added = self.added.iter().map(|column| Type::of(&column.cells));
        typed.chain(self.stored.iter().map(Stored::kind)).chain(added).collect()
    }

    /// The number of columns that came as text. They are the first.
    pub fn typed_width(&self) -> usize {
        self.echo.map_or(0, |echo| echo.types.len())
    }

    pub fn width(&self) -> usize {
        self.typed_width() + self.stored.len() + self.added.len()
    }

    pub fn records(&'a self) -> impl Iterator<Item = Record<'a>> {
        let mut typed =
            self.grids.iter().flat_map(|grid| grid.rows.iter().map(move |&row| (grid, row)));
        (0..self.count).map(move |at| Record { rows: self, at, typed: typed.next() })
    }
}

impl<'a> Record<'a> {
    pub fn value(&self, column: usize) -> Value<'a> {
        let rows = self.rows;
        match (column.checked_sub(rows.typed_width()), rows.echo, self.typed) {
            (None, Some(echo), Some((grid, row))) => echo.value(column, grid.cell(row, column)),
            (None, ..) => Value::Missing,
            (Some(column), ..) => match rows.stored.get(column) {
                Some(stored) => stored.value(self.at),
                None => Value::at(&rows.added[column - rows.stored.len()].cells, self.at),
            },
        }
    }
}
