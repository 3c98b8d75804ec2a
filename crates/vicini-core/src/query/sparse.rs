//! The searches that a [`SparseIndex`] offers.

use std::ops::Range;

use super::search::Search;
use super::source::{Emit, Found, NeighbourSource};
use crate::error::Result;
use crate::index::{SparseIndex, SparseSearcher};
use crate::rows::Queries;
use crate::runtime::Executor;
use crate::topk::{Goal, Wanted};

impl SparseIndex {
    /// Prepares a search for each query's neighbours.
    pub fn search<'a>(
        &'a self,
        queries: impl Into<Queries<'a>>,
        wanted: impl Into<Wanted<'a>>,
    ) -> Result<Search<'a>> {
        self.prepare(queries.into(), wanted.into(), None)
    }

    /// Prepares a search for each training row's neighbours among the other rows.
    pub fn leave_one_out<'a>(&'a self, wanted: impl Into<Wanted<'a>>) -> Result<Search<'a>> {
        self.prepare(self.rows().into(), wanted.into(), Some(0))
    }

    fn prepare<'a>(
        &'a self,
        queries: Queries<'a>,
        wanted: Wanted<'a>,
        own_row: Option<usize>,
    ) -> Result<Search<'a>> {
        queries.check_columns(self.rows().columns())?;
        Search::new(Box::new(SparseSource { index: self, queries }), wanted, own_row, &self.runtime)
    }
}

struct SparseSource<'a> {
    index: &'a SparseIndex,
    queries: Queries<'a>,
}

impl NeighbourSource for SparseSource<'_> {
    fn row_count(&self) -> usize {
        self.index.rows().len()
    }

    fn query_count(&self) -> usize {
        self.queries.len()
    }

    fn nanos(&self, k: usize) -> f64 {
        self.index.nanos(k)
    }

    fn check(&self, executor: &Executor) -> Result<()> {
        self.queries.check(self.index.formula.allowed, executor)
    }

    fn run(&self, chunk: Range<usize>, goal: &Goal, executor: &Executor, emit: Emit) -> Result<()> {
        let distance = |reduced| self.index.formula.distance(reduced);
        let (worst, mut searcher) =
            (goal.worst_distances(distance), SparseSearcher::new(self.index, goal)?);
        let (mut values, mut best, mut found) = (Vec::new(), Vec::new(), Found::default());
        for query in chunk {
            executor.check()?;
            values.clear();
            self.queries.append_nonzeros(query, &mut values);
            searcher.search(&values, worst(query), &mut best)?;
            found.push(query, &best, distance);
            emit(&mut found);
        }
        Ok(())
    }
}
