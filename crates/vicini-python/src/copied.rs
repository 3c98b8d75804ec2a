//! A column that has been copied out of Python, so that it can be read without the GIL.

use std::borrow::Cow;

use vicini::table::{RawCell, RawColumn, RawTable};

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
}

/// A table of which only the columns in use have been copied.
pub struct CopiedTable {
    pub names: Vec<String>,
    pub columns: Vec<Option<Copied>>,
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
            Some(Copied::Cells(CopiedCells { cells, text }, declare)) => {
                let raw = |&cell: &CopiedCell| match cell {
                    CopiedCell::Value(value) => value,
                    CopiedCell::Text(start, end) => RawCell::Text(&text[start..end]),
                };
                Cow::Owned(declare(cells.iter().map(raw).collect()))
            }
        }
    }
}
