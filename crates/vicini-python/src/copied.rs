//! A column that has been copied out of Python, so that it can be read without the GIL.

use std::borrow::Cow;

use vicini::table::{RawCell, RawColumn, RawTable};
use vicini::{CellFault, Error, Unreadable};

pub enum Copied {
    /// It holds no text.
    Ready(RawColumn<'static>),
    /// Its cells, and the kind of raw column that they make.
    Cells(CopiedCells, for<'a> fn(Vec<RawCell<'a>>) -> RawColumn<'a>),
}

#[derive(Default)]
pub struct CopiedCells {
    pub cells: Vec<CopiedCell>,
    text: String,
    /// If they are lists of numbers that differ in length, the first that differs and its row.
    pub ragged: Option<(usize, CellFault)>,
    /// If they are ordered categories, their levels from the lowest.
    pub order: Option<Vec<String>>,
}

#[derive(Clone, Copy)]
pub enum CopiedCell {
    Value(RawCell<'static>),
    /// Where it starts and ends in the column's text.
    Text(usize, usize),
}

impl CopiedCells {
    pub fn push(&mut self, cell: RawCell<'static>) {
        self.cells.push(CopiedCell::Value(cell));
    }

    pub fn push_text(&mut self, text: &str) {
        self.cells.push(CopiedCell::Text(self.text.len(), self.text.len() + text.len()));
        self.text.push_str(text);
    }

    fn raw(&self) -> impl Iterator<Item = RawCell<'_>> {
        self.cells.iter().map(|&cell| match cell {
            CopiedCell::Value(value) => value,
            CopiedCell::Text(start, end) => RawCell::Text(&self.text[start..end]),
        })
    }

    /// Each cell as text.
    pub fn texts(&self) -> Vec<String> {
        self.raw().map(|cell| cell.text().into_owned()).collect()
    }
}

/// A table of which only the columns in use have been copied.
pub struct CopiedTable {
    pub names: Vec<String>,
    pub columns: Vec<Option<Copied>>,
}

impl CopiedTable {
    /// For each column of lists that differ in length, its name and why it holds no vectors.
    pub fn ragged(&self) -> impl Iterator<Item = (&String, Error)> {
        self.columns.iter().zip(&self.names).enumerate().filter_map(|(at, (column, name))| {
            let &Some(Copied::Cells(CopiedCells { ragged: Some((row, fault)), .. }, _)) = column
            else {
                return None;
            };
            let cell = Unreadable::one(name, row, &self.column(at).cells()[row].text(), fault);
            Some((name, Error::UnreadableCells(vec![cell])))
        })
    }
}

impl RawTable for CopiedTable {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn row_count(&self) -> usize {
        self.columns.iter().flatten().next().map_or(0, |column| match column {
            Copied::Ready(column) => column.len(),
            Copied::Cells(copied, _) => copied.cells.len(),
        })
    }

    fn column(&self, position: usize) -> Cow<'_, RawColumn<'_>> {
        match &self.columns[position] {
            None => Cow::Owned(RawColumn::Cells(Vec::new())),
            Some(Copied::Ready(column)) => Cow::Borrowed(column),
            Some(Copied::Cells(cells, declare)) => Cow::Owned(declare(cells.raw().collect())),
        }
    }

    fn order(&self, position: usize) -> Option<&[String]> {
        let Some(Copied::Cells(cells, _)) = &self.columns[position] else { return None };
        cells.order.as_deref()
    }
}
