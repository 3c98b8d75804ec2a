//! Runs the queries of one call on threads, handing each query's neighbours on as they are found.

use std::fmt;
use std::ops::Range;

use super::neighbours::{Layout, Neighbour, Neighbours};
use super::source::{Found, NeighbourSource};
use crate::error::Result;
use crate::runtime::memory::{self, take};
use crate::runtime::{Executor, Runtime};
use crate::topk::{Goal, Wanted};

/// Targets larger than this are first read in one tight loop, so that the cache misses overlap.
const CACHED_BYTES: usize = 256 << 10;
/// Bounds the scratch memory of a thread, which grows with its chunk.
const LARGEST_CHUNK: usize = 1 << 18;

/// A search that is ready to run: [`neighbours`](Search::neighbours) runs it.
pub struct Search<'a> {
    source: Box<dyn NeighbourSource + 'a>,
    goal: Goal<'a>,
    /// For leave-one-out: the training row that query 0 is. The other queries follow it.
    own_row: Option<usize>,
    runtime: Runtime,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        source: Box<dyn NeighbourSource + 'a>,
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

    /// For queries with differing numbers of neighbours, whose places are known only at the end.
    fn ragged_neighbours(&self) -> Result<Neighbours> {
        let chunks = self.run(
            (&[], true),
            |queries| (vec![0..0; queries], Vec::new()),
            |(ranges, kept), offset, neighbours| {
                ranges[offset] = kept.len()..kept.len() + neighbours.len();
                kept.extend_from_slice(neighbours);
            },
        )?;
        let (mut starts, mut size) = (vec![0], 0_usize);
        for (ranges, _) in &chunks {
            for range in ranges {
                size = size.saturating_add(range.len());
                starts.push(size);
            }
        }
        let (mut all_rows, mut all_distances) = (memory::zeroed(size)?, memory::zeroed(size)?);
        let (mut rows, mut distances) = (&mut all_rows[..], &mut all_distances[..]);
        let jobs = chunks.into_iter().map(|(ranges, kept)| {
            (take(&mut rows, kept.len()), take(&mut distances, kept.len()), ranges, kept)
        });
        let executor = Executor::new(&self.runtime)?;
        executor.map(4.0 * size as f64, jobs, |(mut rows, mut distances, ranges, kept)| {
            for range in ranges {
                let (rows, distances) =
                    (take(&mut rows, range.len()), take(&mut distances, range.len()));
                write(&kept[range], rows, distances);
            }
            Ok(())
        })?;
        Ok(Neighbours { layout: Layout::Ragged(starts), rows: all_rows, distances: all_distances })
    }

    /// Cuts the queries into chunks, and returns each chunk's state.
    ///
    /// `start` makes a state from a chunk's length, chunk after chunk. `accept` then gets each
    /// query's offset in its chunk and its neighbours, whose rows it may look up in `targets`.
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
        let chunks = self.chunks(executor.threads_for(nanos));
        let jobs = chunks.iter().map(|chunk| (start(chunk.len()), chunk));
        executor.map(nanos, jobs, |(mut state, chunk)| {
            self.source.run(chunk.clone(), &goal, &executor, &mut |found| {
                self.prepare(found, targets);
                for (query, range) in &found.queries {
                    accept(&mut state, query - chunk.start, &found.neighbours[range.clone()]);
                }
                found.queries.clear();
                found.neighbours.clear();
            })?;
            Ok(state)
        })
    }

    /// Brings the neighbours' targets into cache and, for leave-one-out, drops each query's own
    /// row.
    fn prepare(&self, found: &mut Found, targets: &[f64]) {
        if size_of_val(targets) > CACHED_BYTES {
            let stride = targets.len() / self.row_count();
            found.neighbours.iter().for_each(|near| memory::prefetch(&targets[near.row * stride]));
        }
        let Some(own_row) = self.own_row else { return };
        for (query, range) in &mut found.queries {
            let neighbours = &mut found.neighbours[range.clone()];
            if let Some(own) = neighbours.iter().position(|other| other.row == own_row + *query) {
                // The own row usually comes first, so move the rows before it.
                neighbours.copy_within(..own, 1);
                range.start += 1;
            }
            range.end =
                range.start + range.len().min(self.goal.fixed_count().unwrap_or(usize::MAX));
        }
    }

    /// Guided self-scheduling: large chunks first, whose queries read more of the same rows; then
    /// smaller ones, so that the threads end together.
    fn chunks(&self, threads: usize) -> Vec<Range<usize>> {
        let (queries, mut chunks, mut start) = (self.query_count(), Vec::new(), 0);
        let smallest = self.source.smallest_chunk().max(queries / threads.saturating_mul(12));
        while start < queries {
            let size = if threads == 1 { queries } else { (queries - start) / threads * 2 / 3 };
            for _ in 0..threads.min(queries) {
                let end = queries.min(start + size.max(smallest).min(LARGEST_CHUNK));
                chunks.extend((start < end).then_some(start..end));
                start = end;
            }
        }
        chunks
    }
}

#[inline]
fn write(neighbours: &[Neighbour], rows: &mut [usize], distances: &mut [f64]) {
    for (neighbour, (row, distance)) in neighbours.iter().zip(rows.iter_mut().zip(distances)) {
        (*row, *distance) = (neighbour.row, neighbour.distance);
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Search of {} queries for {:?}", self.query_count(), self.goal.wanted)
    }
}
