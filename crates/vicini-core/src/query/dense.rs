//! The searches that an [`Index`] offers.

use super::batches::{DenseSource, Report};
use super::neighbours::{Neighbour, Neighbours};
use super::search::Search;
use crate::error::Result;
use crate::index::Index;
use crate::rows::{CowQueries, Element, IntoQueries, Rows};
use crate::topk::Wanted;

impl Index {
    /// The `k` nearest rows to each query, ordered by distance and then by row.
    pub fn nearest<'a>(&self, queries: impl IntoQueries<'a>, k: usize) -> Result<Neighbours> {
        self.search(queries.into_queries()?.view(), k)?.neighbours()
    }

    /// The `k` nearest rows to one query.
    pub fn nearest_one<T: Element>(&self, query: &[T], k: usize) -> Result<Vec<Neighbour>> {
        Ok(self.nearest(Rows::one(query), k)?.of(0).collect())
    }

    /// Prepares a search for each query's neighbours, to be run by one of its methods.
    ///
    /// ```
    /// # use vicini_core as vicini;
    /// use vicini::{Index, Wanted};
    ///
    /// let index = Index::new(&[[0.0], [1.0], [5.0]])?;
    /// let found = index.search(&[[0.9], [3.0]], Wanted::Within(1.0))?.neighbours()?;
    /// assert_eq!((found.rows(0), found.rows(1)), (&[1, 0][..], &[][..]));
    /// # Ok::<(), vicini::Error>(())
    /// ```
    pub fn search<'a>(
        &'a self,
        queries: impl IntoQueries<'a>,
        wanted: impl Into<Wanted<'a>>,
    ) -> Result<Search<'a>> {
        self.prepare(Some(queries.into_queries()?), wanted.into(), Report::Distance)
    }

    /// Prepares a search for each training row's neighbours among the *other* rows.
    ///
    /// A row is left out by its number, so a duplicate of it is still a neighbour, at distance 0.
    pub fn leave_one_out<'a>(&'a self, wanted: impl Into<Wanted<'a>>) -> Result<Search<'a>> {
        self.prepare(None, wanted.into(), Report::Distance)
    }

    /// With no queries, leave-one-out.
    pub(super) fn prepare<'a>(
        &'a self,
        queries: Option<CowQueries<'a>>,
        wanted: Wanted<'a>,
        report: Report,
    ) -> Result<Search<'a>> {
        queries.iter().try_for_each(|queries| queries.view().check_columns(self.columns()))?;
        let own_row = queries.is_none().then_some(0);
        let source = DenseSource { index: self, queries, report };
        Search::new(Box::new(source), wanted, own_row, &self.builder.runtime)
    }

    /// The `k` nearest distinct points and any that tie with the last, with their reduced
    /// distances. Each is named by its first row, and [`Index::copies`] gives the rest.
    pub(crate) fn nearest_distinct(&self, queries: Rows<'_>, k: usize) -> Result<Neighbours> {
        let wanted = Wanted::NearestAndTied(k.min(self.row_count()));
        self.prepare(Some(queries.into_queries()?), wanted, Report::ReducedOfFirstCopy)?
            .neighbours()
    }
}
