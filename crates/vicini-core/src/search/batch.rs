//! Runs a batch of queries on threads, handing each query's neighbours on as they are found.

use std::fmt;
use std::ops::Range;

use super::collector::Candidate;
use super::goal::{Goal, Wanted};
use super::neighbours::{Layout, Neighbour, Neighbours, starts};
use crate::error::Result;
use crate::runtime::{Executor, Runtime, memory};

/// The neighbours of some queries, on their way from a [`Source`].
#[derive(Default)]
pub(crate) struct Found {
    /// Each query's number, and where its neighbours end.
    queries: Vec<(usize, usize)>,
    neighbours: Vec<Neighbour>,
}

impl Found {
    /// `best` must be in order. `distance` turns a key into a distance.
    #[inline]
    pub fn push(&mut self, query: usize, best: &[Candidate], distance: impl Fn(f64) -> f64) {
        let neighbour =
            |&Candidate { key, row }| Neighbour { row: row as usize, distance: distance(key) };
        self.neighbours.extend(best.iter().map(neighbour));
        self.queries.push((query, self.neighbours.len()));
    }

    /// Whether more would outgrow the nearest cache.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.neighbours.len() + self.queries.len() > 1000
    }
}

/// Takes what has been found, and leaves it empty.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(&mut Found);

/// Some queries, bound to the training rows that they will be compared with.
pub(crate) trait Source: Send + Sync {
    fn row_count(&self) -> usize;

    fn query_count(&self) -> usize;

    /// Roughly how long one query takes on one thread.
    fn nanos(&self, k: usize) -> f64;

    /// The fewest queries that are worth giving to a thread.
    fn smallest_slab(&self) -> usize {
        1
    }

    /// Whether a query that wants k rows always gets k.
    fn offers_every_row(&self) -> bool {
        true
    }

    /// Refuses queries that cannot be searched for.
    fn check(&self, executor: &Executor) -> Result<()>;

    /// Emits each query of `slab` once, in any order.
    fn search(
        &self,
        slab: Range<usize>,
        goal: &Goal<'_>,
        executor: &Executor,
        emit: Emit<'_>,
    ) -> Result<()>;
}

/// Targets larger than this are first read in one tight loop, so that the misses overlap.
const CACHED_BYTES: usize = 256 << 10;
/// Bounds the scratch memory of a thread, which grows with its slab.
const LARGEST_SLAB: usize = 1 << 18;

/// A search that is ready to run: [`neighbours`](Search::neighbours) runs it.
pub struct Search<'a> {
    source: Box<dyn Source + 'a>,
    goal: Goal<'a>,
    /// For leave-one-out: the training row that query 0 is. The other queries follow it.
    own_row: Option<usize>,
    runtime: Runtime,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        source: Box<dyn Source + 'a>,
        wanted: Wanted<'a>,
        own_row: Option<usize>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let goal = Goal::from(wanted);
        goal.check(source.query_count(), source.row_count() - usize::from(own_row.is_some()))?;
        Ok(Self { source, goal, own_row, runtime: runtime.clone() })
    }

    /// Lists the neighbours of a radius search by row number, which is quicker than by distance.
    pub fn in_row_order(self) -> Self {
        Self { goal: Goal { in_row_order: self.goal.k == usize::MAX, ..self.goal }, ..self }
    }

    /// Runs on other threads or another instruction set than the index was built with.
    pub fn runtime(self, runtime: Runtime) -> Self {
        Self { runtime, ..self }
    }

    /// The number of queries.
    pub fn query_count(&self) -> usize {
        self.source.query_count()
    }

    /// The number of training rows.
    pub fn row_count(&self) -> usize {
        self.source.row_count()
    }

    /// Finds and keeps every query's neighbours, ordered by distance and then by row.
    pub fn neighbours(&self) -> Result<Neighbours> {
        let Some(k) = self.goal.fixed_count().filter(|_| self.source.offers_every_row()) else {
            return self.ragged_neighbours();
        };
        let size = self.query_count().saturating_mul(k);
        let (mut all_rows, mut all_distances) = (memory::zeroed(size)?, memory::zeroed(size)?);
        let (mut rows, mut distances) = (&mut all_rows[..], &mut all_distances[..]);
        self.run(
            (&[], true),
            |queries| (take(&mut rows, queries * k), take(&mut distances, queries * k)),
            |(rows, distances), offset, neighbours| {
                write(neighbours, &mut rows[offset * k..], &mut distances[offset * k..]);
            },
        )?;
        Ok(Neighbours { layout: Layout::Fixed(k), rows: all_rows, distances: all_distances })
    }

    fn ragged_neighbours(&self) -> Result<Neighbours> {
        let slabs = self.run(
            (&[], true),
            |queries| (vec![0..0; queries], Vec::new()),
            |(ranges, kept), offset, neighbours| {
                ranges[offset] = kept.len()..kept.len() + neighbours.len();
                kept.extend_from_slice(neighbours);
            },
        )?;
        let starts = starts(slabs.iter().flat_map(|(ranges, _)| ranges.iter().map(Range::len)));
        let size = starts[self.query_count()];
        let (mut all_rows, mut all_distances) = (memory::zeroed(size)?, memory::zeroed(size)?);
        let (mut rows, mut distances) = (&mut all_rows[..], &mut all_distances[..]);
        let tasks = slabs.into_iter().map(|(ranges, kept)| {
            (take(&mut rows, kept.len()), take(&mut distances, kept.len()), ranges, kept)
        });
        Executor::new(&self.runtime)?.map(
            4.0 * size as f64,
            tasks,
            |(mut rows, mut distances, ranges, kept)| {
                for range in ranges {
                    write(
                        &kept[range.clone()],
                        take(&mut rows, range.len()),
                        take(&mut distances, range.len()),
                    );
                }
                Ok(())
            },
        )?;
        Ok(Neighbours { layout: Layout::Ragged(starts), rows: all_rows, distances: all_distances })
    }

    /// Cuts the queries into slabs, and returns each slab's state.
    ///
    /// `start` makes a state from a slab's length, slab after slab. `accept` then gets each query's
    /// offset in its slab and its neighbours, whose rows it may look up in `targets`.
    pub(crate) fn run<State: Send>(
        &self,
        (targets, needs_distances): (&[f64], bool),
        mut start: impl FnMut(usize) -> State + Send,
        accept: impl Fn(&mut State, usize, &[Neighbour]) + Sync,
    ) -> Result<Vec<State>> {
        let executor = Executor::new(&self.runtime)?;
        self.source.check(&executor)?;
        let k = self.goal.k.saturating_add(usize::from(self.own_row.is_some()));
        let goal = Goal { k, needs_distances, ..self.goal };
        let nanos = self.source.nanos(goal.typical_count()) * self.query_count() as f64;
        let slabs =
            slabs(self.query_count(), executor.threads_for(nanos), self.source.smallest_slab());
        let stride = targets.len() / self.row_count();
        let tasks = slabs.into_iter().map(|slab| (start(slab.len()), slab));
        executor.map(nanos, tasks, |(mut state, slab)| {
            let (first, mut others) = (slab.start, Vec::new());
            self.source.search(slab, &goal, &executor, &mut |found| {
                if size_of_val(targets) > CACHED_BYTES {
                    found.neighbours.iter().for_each(|neighbour| {
                        std::hint::black_box(targets[neighbour.row * stride]);
                    });
                }
                let mut start = 0;
                for (query, end) in found.queries.drain(..) {
                    let mut neighbours = &found.neighbours[std::mem::replace(&mut start, end)..end];
                    if let Some(own_row) = self.own_row {
                        let is_other = |other: &&Neighbour| other.row != own_row + query;
                        others.clear();
                        others.extend(neighbours.iter().filter(is_other));
                        others.truncate(self.goal.fixed_count().unwrap_or(usize::MAX));
                        neighbours = &others;
                    }
                    accept(&mut state, query - first, neighbours);
                }
                found.neighbours.clear();
            })?;
            Ok(state)
        })
    }
}

/// Splits the first `len` values off `rest`.
pub(crate) fn take<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    rest.split_off_mut(..len).unwrap_or_default()
}

#[inline]
fn write(neighbours: &[Neighbour], rows: &mut [usize], distances: &mut [f64]) {
    for (neighbour, (row, distance)) in neighbours.iter().zip(rows.iter_mut().zip(distances)) {
        (*row, *distance) = (neighbour.row, neighbour.distance);
    }
}

/// Large slabs first, whose queries share more rows; then smaller, so that threads end together.
fn slabs(queries: usize, threads: usize, smallest: usize) -> Vec<Range<usize>> {
    let smallest = smallest.max(queries / threads.saturating_mul(12));
    let (mut slabs, mut start) = (Vec::new(), 0);
    while start < queries {
        let share = if threads == 1 { queries } else { (queries - start) / threads * 2 / 3 };
        for _ in 0..threads.min(queries) {
            let end = queries.min(start + share.max(smallest).min(LARGEST_SLAB));
            slabs.extend((start < end).then_some(start..end));
            start = end;
        }
    }
    slabs
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Search")
            .field("queries", &self.query_count())
            .field("goal", &self.goal)
            .finish_non_exhaustive()
    }
}
