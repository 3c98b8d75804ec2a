//! Queries in either form.

use super::sparse::SparseRows;
use crate::error::{Error, Input, Result};
use crate::rows::{Cell, CowRows, IntoRows, Rows};
use crate::runtime::Executor;

/// Dense or sparse rows to search for. Anything that converts to [`Rows`] converts to this.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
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

/// Dense or sparse rows to search for: anything that is [`IntoRows`], or [`SparseRows`].
pub trait IntoQueries<'a> {
    #[doc(hidden)]
    fn into_queries(self) -> Result<CowQueries<'a>>;
}

pub enum CowQueries<'a> {
    Dense(CowRows<'a>),
    Borrowed(Queries<'a>),
}

impl CowQueries<'_> {
    #[inline]
    pub(crate) fn view(&self) -> Queries<'_> {
        match self {
            Self::Dense(rows) => Queries::Dense(rows.view()),
            Self::Borrowed(queries) => *queries,
        }
    }
}

impl<'a, Dense: IntoRows<'a>> IntoQueries<'a> for Dense {
    fn into_queries(self) -> Result<CowQueries<'a>> {
        self.into_rows().map(CowQueries::Dense)
    }
}

impl<'a> IntoQueries<'a> for SparseRows<'a> {
    fn into_queries(self) -> Result<CowQueries<'a>> {
        Queries::Sparse(self).into_queries()
    }
}

impl<'a> IntoQueries<'a> for Queries<'a> {
    fn into_queries(self) -> Result<CowQueries<'a>> {
        Ok(CowQueries::Borrowed(self))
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
        // An empty `Vec` of rows has no column count.
        if found == expected || (found, self.len()) == (0, 0) {
            Ok(())
        } else {
            Err(Error::ColumnCount { expected, found })
        }
    }

    pub(crate) fn check(&self, allowed: Cell, executor: &Executor) -> Result<()> {
        match self {
            Self::Dense(rows) => rows.check(Input::Queries, allowed, executor).map(drop),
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
