//! Neighbours from distances that were computed elsewhere.

use std::ops::Range;

use super::batch::{Emit, Found, Search, Source};
use super::collector::Collector;
use super::goal::{Goal, Wanted};
use super::index::check_size;
use super::queries::Queries;
use crate::error::Result;
use crate::rows::with_matrix;
use crate::runtime::{Executor, Runtime};

impl<'a> Search<'a> {
    /// A search among given distances, with a row for each query and a column for each training row.
    ///
    /// NaN counts as infinitely far. In sparse distances, only the stored cells can be neighbours.
    ///
    /// ```
    /// let search = vicini::Search::precomputed(&[[0.5, 3.0, 0.2]], 2)?;
    /// assert_eq!(search.neighbours()?.rows(0), [2, 0]);
    /// # Ok::<(), vicini::Error>(())
    /// ```
    pub fn precomputed(
        distances: impl Into<Queries<'a>>,
        wanted: impl Into<Wanted<'a>>,
    ) -> Result<Self> {
        among(distances.into(), wanted.into(), None)
    }
}

/// Like [`Search::precomputed`], where the queries are the training rows from `first_row` on, and
/// none may be its own neighbour.
pub fn precomputed_leave_one_out<'a>(
    distances: Queries<'a>,
    wanted: Wanted<'a>,
    first_row: usize,
) -> Result<Search<'a>> {
    among(distances, wanted, Some(first_row))
}

fn among<'a>(distances: Queries<'a>, wanted: Wanted<'a>, own: Option<usize>) -> Result<Search<'a>> {
    check_size(distances.columns(), 1, 1)?;
    Search::new(Box::new(Precomputed(distances)), wanted, own, &Runtime::default())
}

struct Precomputed<'a>(Queries<'a>);

impl Source for Precomputed<'_> {
    fn row_count(&self) -> usize {
        self.0.columns()
    }

    fn query_count(&self) -> usize {
        self.0.len()
    }

    fn nanos(&self, k: usize) -> f64 {
        let cells = match self.0 {
            Queries::Dense(rows) => rows.columns(),
            Queries::Sparse(rows) => rows.stored() / rows.len().max(1),
        };
        0.5 * cells as f64 + 100.0 * k.min(cells) as f64
    }

    fn offers_every_row(&self) -> bool {
        matches!(self.0, Queries::Dense(_))
    }

    fn check(&self, _: &Executor) -> Result<()> {
        Ok(())
    }

    fn search(
        &self,
        slab: Range<usize>,
        goal: &Goal<'_>,
        executor: &Executor,
        emit: Emit<'_>,
    ) -> Result<()> {
        let (mut collector, limits) = (Collector::for_any_sign(goal), goal.limits(|key| key));
        let (mut best, mut found) = (Vec::new(), Found::default());
        let mut offer = |collector: &mut Collector, distance: f64, row: u32| {
            // Adding 0 turns -0 into 0.
            collector
                .offer_one(if distance.is_nan() { f64::INFINITY } else { distance + 0.0 }, row);
        };
        let queries_per_emit =
            (50_000.0 / self.nanos(goal.typical_count())).clamp(1.0, 64.0) as usize;
        for query in slab {
            collector.lower_limit(limits(query));
            match self.0 {
                Queries::Dense(rows) => with_matrix!(rows, matrix => {
                    offer_dense(matrix.row(query), &mut collector, &mut offer);
                }),
                Queries::Sparse(rows) => {
                    rows.cells(query)
                        .for_each(|(row, distance)| offer(&mut collector, distance, row));
                }
            }
            collector.finish(&mut best);
            found.push(query, &best, |key| key);
            if query % queries_per_emit == 0 {
                executor.check()?;
                emit(&mut found);
            }
        }
        emit(&mut found);
        Ok(())
    }
}

fn offer_dense<T: Copy + Into<f64>>(
    distances: &[T],
    collector: &mut Collector,
    offer: &mut impl FnMut(&mut Collector, f64, u32),
) {
    const CHUNK: usize = 16;
    for (chunk, first) in distances.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
        let limit = collector.limit();
        if !chunk.iter().fold(true, |beyond, &distance| beyond & (distance.into() > limit)) {
            chunk
                .iter()
                .zip(first..)
                .for_each(|(&distance, row)| offer(collector, distance.into(), row));
        }
    }
}
