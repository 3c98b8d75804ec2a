//! Runs a batch of queries on threads, handing each query's neighbours on as they are found.

use std::fmt;
use std::ops::Range;

use super::collector::{Candidate, Neighbour};
use crate::error::{Error, Result};
use crate::runtime::memory::{self, prefetch};
use crate::runtime::{Crew, Runtime};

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
}

/// Takes what has been found, and leaves it empty.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(&mut Found);

/// Some queries, bound to the training rows that they will be compared with.
pub(crate) trait Source: Sync {
    fn row_count(&self) -> usize;

    fn query_count(&self) -> usize;

    /// Roughly how long one query takes on one thread.
    fn nanos(&self, k: usize) -> f64;

    /// The fewest queries that are worth giving to a thread.
    fn smallest_slab(&self) -> usize {
        1
    }

    /// Refuses queries that cannot be searched for.
    fn check(&self, crew: &Crew) -> Result<()>;

    /// Emits each query of `slab` once, in any order.
    fn search(&self, slab: Range<usize>, k: usize, crew: &Crew, emit: Emit<'_>) -> Result<()>;
}

/// Targets larger than this are prefetched.
const CACHED_BYTES: usize = 256 << 10;
/// Bounds the scratch memory of a thread, which grows with its slab.
const LARGEST_SLAB: usize = 1 << 18;

/// A search that is ready to run: for its [`neighbours`](Search::neighbours), or straight to a
/// [`mean`](Search::mean) or a [`vote`](Search::vote) without keeping them.
pub struct Search<'a> {
    source: Box<dyn Source + 'a>,
    k: usize,
    /// Whether query `i` is training row `i`, and must not be its own neighbour.
    leave_one_out: bool,
    runtime: Runtime,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        source: Box<dyn Source + 'a>,
        k: usize,
        leave_one_out: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        check_k(k, source.row_count() - usize::from(leave_one_out))?;
        Ok(Self { source, k, leave_one_out, runtime: runtime.clone() })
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

    /// Finds and keeps every query's neighbours.
    pub fn neighbours(&self) -> Result<Neighbours> {
        let (k, size) = (self.k, self.query_count().saturating_mul(self.k));
        let mut found =
            Neighbours { k, rows: memory::zeroed(size)?, distances: memory::zeroed(size)? };
        let (mut rows, mut distances) = (&mut found.rows[..], &mut found.distances[..]);
        self.run::<u8, _>(&[], |queries| {
            let rows = rows.split_off_mut(..queries * k).unwrap_or_default();
            let distances = distances.split_off_mut(..queries * k).unwrap_or_default();
            move |offset: usize, neighbours: &[Neighbour]| {
                let places = rows[offset * k..].iter_mut().zip(&mut distances[offset * k..]);
                for ((row, distance), neighbour) in places.zip(neighbours) {
                    (*row, *distance) = (neighbour.row, neighbour.distance);
                }
            }
        })?;
        Ok(found)
    }

    /// Returns `width` values per query, which start as zeros. Each thread fills them in with its
    /// own `summariser()`, which will look the neighbours up in `targets`.
    pub(crate) fn summarise<Target: Sync, T, Summarise>(
        &self,
        targets: &[Target],
        width: usize,
        summariser: impl Fn() -> Summarise + Sync,
    ) -> Result<Vec<T>>
    where
        T: bytemuck::Zeroable + Send,
        Summarise: FnMut(&[Neighbour], &mut [T]) + Send,
    {
        let mut answers = memory::zeroed(self.query_count().saturating_mul(width))?;
        let mut rest = answers.as_mut_slice();
        self.run(targets, |queries| {
            let answers = rest.split_off_mut(..queries * width).unwrap_or_default();
            let mut summarise = summariser();
            move |offset: usize, neighbours: &[Neighbour]| {
                summarise(neighbours, &mut answers[offset * width..][..width]);
            }
        })?;
        Ok(answers)
    }

    /// Cuts the queries into slabs. `sink_for` is called with each slab's length, in order, and its
    /// sink gets each query's offset in the slab with its neighbours.
    fn run<Target: Sync, Sink>(
        &self,
        targets: &[Target],
        mut sink_for: impl FnMut(usize) -> Sink + Send,
    ) -> Result<()>
    where
        Sink: FnMut(usize, &[Neighbour]),
    {
        let crew = Crew::new(&self.runtime)?;
        self.source.check(&crew)?;
        let k = self.k + usize::from(self.leave_one_out);
        let nanos = self.source.nanos(k) * self.query_count() as f64;
        let slabs = slabs(self.query_count(), crew.threads_for(nanos), self.source.smallest_slab());
        let stride = targets.len() / self.row_count();
        let tasks = slabs.into_iter().map(|slab| (sink_for(slab.len()), slab));
        crew.map(nanos, tasks, |(mut sink, slab)| {
            let (first, mut others) = (slab.start, Vec::new());
            self.source.search(slab, k, &crew, &mut |found| {
                if size_of_val(targets) > CACHED_BYTES {
                    found
                        .neighbours
                        .iter()
                        .for_each(|neighbour| prefetch(&targets[neighbour.row * stride]));
                }
                let mut start = 0;
                for (query, end) in found.queries.drain(..) {
                    let mut neighbours = &found.neighbours[std::mem::replace(&mut start, end)..end];
                    if self.leave_one_out {
                        others.clear();
                        others.extend(
                            neighbours.iter().filter(|other| other.row != query).take(self.k),
                        );
                        neighbours = &others;
                    }
                    sink(query - first, neighbours);
                }
                found.neighbours.clear();
            })
        })?;
        Ok(())
    }
}

pub(crate) fn check_k(k: usize, available: usize) -> Result<()> {
    match k {
        0 => Err(Error::ZeroK),
        _ if k > available => Err(Error::KTooLarge { k, available }),
        _ => Ok(()),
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
            .field("k", &self.k)
            .finish_non_exhaustive()
    }
}

/// The neighbours of a batch of queries. Each query's are ordered by distance and then by row.
///
/// Methods that take a query's number panic if there is no such query.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbours {
    k: usize,
    rows: Vec<usize>,
    distances: Vec<f64>,
}

impl Neighbours {
    /// The number of queries.
    pub fn query_count(&self) -> usize {
        self.rows.len() / self.k
    }

    /// The training rows nearest to one query.
    pub fn rows(&self, query: usize) -> &[usize] {
        &self.rows[query * self.k..][..self.k]
    }

    /// Their distances from it.
    pub fn distances(&self, query: usize) -> &[f64] {
        &self.distances[query * self.k..][..self.k]
    }

    /// Both together.
    pub fn of(&self, query: usize) -> impl ExactSizeIterator<Item = Neighbour> {
        let pairs = self.rows(query).iter().zip(self.distances(query));
        pairs.map(|(&row, &distance)| Neighbour { row, distance })
    }

    /// All rows and all distances, one query after another.
    pub fn into_parts(self) -> (Vec<usize>, Vec<f64>) {
        (self.rows, self.distances)
    }
}
