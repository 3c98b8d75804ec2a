//! Queries, which may be dense or sparse.

use super::allowed::AllowedValues;
use super::dense::{Rows, with_matrix};
use super::input::{CowRows, IntoRows};
use super::sparse::SparseRows;
use crate::error::{Error, Input, Result};
use crate::runtime::Executor;

/// Dense or sparse rows to search for. Anything that converts to [`Rows`] converts to this.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Queries<'a> {
    /// Every value is stored.
    Dense(Rows<'a>),
    /// Values that are not stored are 0.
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
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.len(),
            Self::Sparse(rows) => rows.len(),
        }
    }

    pub(crate) fn columns(&self) -> usize {
        match self {
            Self::Dense(rows) => rows.columns(),
            Self::Sparse(rows) => rows.columns(),
        }
    }

    pub(crate) fn check_columns(&self, expected: usize) -> Result<()> {
        let found = self.columns();
        // An empty `Vec` of rows has no column count.
        if found == expected || (found, self.len()) == (0, 0) {
            Ok(())
        } else {
            Err(Error::ColumnCount { expected, found })
        }
    }

    pub(crate) fn check(&self, allowed: AllowedValues, executor: &Executor) -> Result<()> {
        match self {
            Self::Dense(rows) => rows.check(Input::Queries, allowed, executor).map(drop),
            Self::Sparse(rows) => rows.check(Input::Queries, allowed).map(drop),
        }
    }

    /// Appends the (column, value) pairs of one query that are not 0 to `out`.
    pub(crate) fn append_nonzeros(&self, query: usize, out: &mut Vec<(u32, f64)>) {
        let is_nonzero = |&(_, value): &(u32, f64)| value != 0.0;
        match *self {
            Self::Dense(rows) => with_matrix!(rows, matrix => {
                let pair = |column: usize| (column as u32, matrix.value(query, column));
                out.extend((0..matrix.columns).map(pair).filter(is_nonzero));
            }),
            Self::Sparse(rows) => out.extend(rows.row(query).filter(is_nonzero)),
        }
    }
}
