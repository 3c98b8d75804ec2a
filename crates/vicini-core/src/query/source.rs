//! What a search needs from an index, or from any other source of neighbours.

use std::ops::Range;

use super::neighbours::Neighbour;
use crate::error::Result;
use crate::runtime::Executor;
use crate::topk::{Candidate, Goal};

/// The neighbours of some queries, on their way from a source to the caller.
#[derive(Default)]
pub(super) struct Found {
    /// Each query's number, and where its neighbours lie.
    pub queries: Vec<(usize, Range<usize>)>,
    pub neighbours: Vec<Neighbour>,
}

impl Found {
    /// `best` must be in order. `distance` turns a reduced distance into a distance.
    #[inline]
    pub fn push(&mut self, query: usize, best: &[Candidate], distance: impl Fn(f64) -> f64) {
        let neighbour = |&Candidate { reduced, row }| Neighbour {
            row: row as usize,
            distance: distance(reduced),
        };
        self.queries.push((query, self.neighbours.len()..self.neighbours.len() + best.len()));
        self.neighbours.extend(best.iter().map(neighbour));
    }

    /// Whether more would outgrow the L1 cache.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.neighbours.len() + self.queries.len() > 1000
    }
}

/// Takes what has been found, and leaves it empty.
pub(super) type Emit<'a> = &'a mut dyn FnMut(&mut Found);

/// Some queries, bound to the training rows that they will be compared with.
pub(super) trait NeighbourSource: Send + Sync {
    fn row_count(&self) -> usize;

    fn query_count(&self) -> usize;

    /// Roughly how long one query takes on one thread.
    fn nanos(&self, k: usize) -> f64;

    /// The fewest queries that are worth giving to a thread.
    fn smallest_chunk(&self) -> usize {
        1
    }

    /// Whether a query that wants k rows always gets k.
    fn offers_every_row(&self) -> bool {
        true
    }

    /// Refuses queries that cannot be searched for.
    fn check(&self, _executor: &Executor) -> Result<()> {
        Ok(())
    }

    /// Emits each query of `chunk` once, in any order.
    fn run(&self, chunk: Range<usize>, goal: &Goal, executor: &Executor, emit: Emit) -> Result<()>;
}
