//! Neighbours from distances that were computed elsewhere.

use std::ops::Range;

use super::search::Search;
use super::source::{Emit, Found, NeighbourSource};
use crate::error::Result;
use crate::rows::{Element, Queries, check_size, with_matrix};
use crate::runtime::{Executor, Runtime};
use crate::topk::{Collector, Goal, Threshold, Wanted};

impl<'a> Search<'a> {
    /// A search among given distances, with a row for each query and a column for each training
    /// row.
    ///
    /// NaN counts as infinitely far. In sparse distances, only the stored ones can be neighbours.
    ///
    /// ```
    /// # use vicini_core as vicini;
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

impl NeighbourSource for Precomputed<'_> {
    fn row_count(&self) -> usize {
        self.0.columns()
    }

    fn query_count(&self) -> usize {
        self.0.len()
    }

    fn nanos(&self, k: usize) -> f64 {
        let stored = match self.0 {
            Queries::Dense(rows) => rows.columns(),
            Queries::Sparse(rows) => rows.stored() / rows.len().max(1),
        };
        0.5 * stored as f64 + 100.0 * k.min(stored) as f64
    }

    fn offers_every_row(&self) -> bool {
        matches!(self.0, Queries::Dense(_))
    }

    fn run(&self, chunk: Range<usize>, goal: &Goal, executor: &Executor, emit: Emit) -> Result<()> {
        let mut collector = Collector::with_threshold(goal, Threshold::for_any_sign);
        let worst = goal.worst_distances(|distance| distance);
        let (mut best, mut found) = (Vec::new(), Found::default());
        let per_emit = (50_000.0 / self.nanos(goal.typical_count())).clamp(1.0, 64.0) as usize;
        for query in chunk {
            collector.lower_worst(worst(query));
            match self.0 {
                Queries::Dense(rows) => {
                    with_matrix!(rows, matrix => offer_dense(&mut collector, matrix.row(query)))
                }
                Queries::Sparse(rows) => {
                    rows.row(query).for_each(|(row, distance)| offer(&mut collector, distance, row))
                }
            }
            collector.finish(&mut best);
            found.push(query, &best, |distance| distance);
            if query % per_emit == 0 {
                executor.check()?;
                emit(&mut found);
            }
        }
        emit(&mut found);
        Ok(())
    }
}

#[inline]
fn offer(collector: &mut Collector, distance: f64, row: u32) {
    // Adding 0 turns -0 into 0.
    collector.offer_one(if distance.is_nan() { f64::INFINITY } else { distance + 0.0 }, row);
}

/// Most distances are beyond the worst, so they are first tested 16 at a time, without a branch.
fn offer_dense<T: Element>(collector: &mut Collector, distances: &[T]) {
    const TOGETHER: usize = 16;
    for (group, first) in distances.chunks(TOGETHER).zip((0..).step_by(TOGETHER)) {
        let worst = collector.worst();
        if !group.iter().fold(true, |beyond, &distance| beyond & (distance.into() > worst)) {
            for (&distance, row) in group.iter().zip(first..) {
                offer(collector, distance.into(), row);
            }
        }
    }
}
