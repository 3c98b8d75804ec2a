//! Queries in either form.

use super::sparse::SparseRows;
use crate::error::{Error, Input, Result};
use crate::rows::{Cell, Rows};
use crate::runtime::Crew;

/// Dense or sparse rows to search for. Anything that converts to [`Rows`] converts to this.
#[derive(Clone, Copy, Debug)]
pub enum Queries<'a> {
    /// Every cell is stored.
    Dense(Rows<'a>),
    /// Cells that are not stored are 0.
    Sparse(SparseRows<'a>),
}

impl<'a, Dense: Into<Rows<'a>>> From<Dense> for Queries<'a> {
    fn from(rows: Dense) -> Self {
        Self::Dense(rows.into())
    }
}

impl<'a> From<SparseRows<'a>> for Queries<'a> {
    fn from(rows: SparseRows<'a>) -> Self {
        Self::Sparse(rows)
    }
}

impl Queries<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.len(),
            Self::Sparse(rows) => rows.len(),
        }
    }

    pub(super) fn columns(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.columns(),
            Self::Sparse(rows) => rows.columns(),
        }
    }

    pub(super) fn check_columns(&self, expected: usize) -> Result<()> {
        let found = self.columns();
        if found == expected { Ok(()) } else { Err(Error::ColumnCount { expected, found }) }
    }

    pub(super) fn check(&self, allowed: Cell, crew: &Crew) -> Result<()> {
        match self {
            Self::Dense(rows) => rows.check(Input::Queries, allowed, crew).map(drop),
            Self::Sparse(rows) => rows.check(Input::Queries, allowed).map(drop),
        }
    }

    /// Appends the chosen queries to `out`, as dense rows.
    pub(super) fn gather(&self, chosen: impl Iterator<Item = usize>, out: &mut Vec<f64>) {
        match self {
            Self::Dense(rows) => rows.gather(chosen, out),
            Self::Sparse(rows) => chosen.for_each(|query| {
                let start = out.len();
                out.resize(start + rows.columns(), 0.0);
                rows.cells(query).for_each(|(column, value)| out[start + column as usize] = value);
            }),
        }
    }

    /// Appends the cells of one query that are not 0 to `out`.
    pub(super) fn gather_sparse(&self, query: usize, out: &mut Vec<(u32, f64)>) {
        let stored = |&(_, value): &(u32, f64)| value != 0.0;
        match *self {
            Self::Dense(rows) => crate::rows::with_matrix!(rows, matrix => {
                out.extend((0..).zip(matrix.row(query).iter().map(|&value| f64_of(value))).filter(stored));
            }),
            Self::Sparse(rows) => out.extend(rows.cells(query).filter(stored)),
        }
    }
}

fn f64_of(value: impl Into<f64>) -> f64 {
    value.into()
}
