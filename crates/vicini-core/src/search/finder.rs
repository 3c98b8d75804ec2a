//! What every search path provides.

use std::ops::Range;

use super::collector::Collector;
use super::metric::Formula;
use super::plan::Path;
use crate::error::Result;
use crate::runtime::Executor;

/// Owns the training rows, in whatever order suits it. A row's position there is its *slot*.
pub(crate) trait Finder: Send + Sync {
    fn path(&self) -> Path;

    /// The row in each slot.
    fn rows(&self) -> &[u32];

    /// Appends the row in `slot` to `out`.
    fn copy_slot(&self, slot: usize, out: &mut Vec<f64>);

    /// Roughly how long one query takes on one thread.
    fn nanos(&self, k: usize) -> f64;

    /// How many queries [`Finder::search`] likes to get at once.
    fn batch_size(&self) -> usize {
        16
    }

    /// Whether [`Finder::search`] can be given a [`Share`] of the rows.
    fn can_share(&self) -> bool {
        false
    }

    /// How many regions [`Finder::locate`] tells apart.
    fn regions(&self) -> usize {
        1
    }

    /// Writes the region of each query. Queries from nearby regions read the same rows, so
    /// searching them together saves trips to memory.
    fn locate(&self, _batch: &Batch<'_>, _regions: &mut [u32]) {}

    /// Offers each query's collector every row whose key might be within its limit.
    fn search(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> Result<()>;
}

/// Some queries, and what is needed to search for them.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    /// One query after another.
    pub values: &'a [f64],
    pub formula: &'a Formula,
    pub share: Share,
    pub executor: &'a Executor<'a>,
}

impl<'a> Batch<'a> {
    #[inline(always)]
    pub fn query(&self, query: usize) -> &'a [f64] {
        &self.values[query * self.formula.columns()..][..self.formula.columns()]
    }

    #[inline(always)]
    pub fn queries(&self) -> std::slice::ChunksExact<'a, f64> {
        self.values.chunks_exact(self.formula.columns())
    }
}

/// One thread's part of the rows, when there are too few queries to divide.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub part: usize,
    pub parts: usize,
}

impl Share {
    pub const ALL: Self = Self { part: 0, parts: 1 };

    pub fn of(self, whole: Range<usize>) -> Range<usize> {
        let edge = |part| whole.start + whole.len() * part / self.parts;
        edge(self.part)..edge(self.part + 1)
    }
}
