//! What every algorithm provides, and what it is given.

use std::ops::Range;

use super::plan::{Plan, PlannerHints};
use crate::error::Result;
use crate::metric::Formula;
use crate::rows::Rows;
use crate::runtime::Executor;
use crate::topk::Collector;

/// One algorithm's structure. It owns the training rows, in whatever order suits it. A row's
/// position there is its *slot*.
pub(crate) trait RawIndex: Send + Sync {
    fn plan(&self) -> Plan;

    /// The row in each slot.
    fn rows(&self) -> &[u32];

    /// Appends the values in `slot` to `out`.
    fn append_slot(&self, slot: usize, out: &mut Vec<f64>);

    /// Writes the region of each query. Queries from nearby regions read the same rows, so
    /// searching them together saves trips to memory.
    fn locate(&self, _batch: &QueryBatch<'_>, _regions: &mut [u32]) {}

    /// Offers each query's collector every row that might be within its worst distance.
    fn search(&self, batch: &QueryBatch<'_>, collectors: &mut [Collector]) -> Result<()>;
}

/// What a [`RawIndex`] is built from, apart from the numbers of the rows that it is to hold.
#[derive(Clone, Copy)]
pub(crate) struct BuildInput<'a> {
    pub data: Rows<'a>,
    pub formula: &'a Formula,
    pub hints: PlannerHints,
    pub executor: &'a Executor<'a>,
}

/// Some queries, and what is needed to search for them.
#[derive(Clone, Copy)]
pub(crate) struct QueryBatch<'a> {
    /// One query after another.
    pub values: &'a [f64],
    pub formula: &'a Formula,
    /// Only brute force and the inverted file can search less than all the rows.
    pub part: RowPart,
    pub executor: &'a Executor<'a>,
}

impl<'a> QueryBatch<'a> {
    pub fn new(values: &'a [f64], formula: &'a Formula, executor: &'a Executor<'a>) -> Self {
        Self { values, formula, part: RowPart { number: 0, count: 1 }, executor }
    }

    #[inline(always)]
    pub fn query(&self, query: usize) -> &'a [f64] {
        &self.values[query * self.formula.columns()..][..self.formula.columns()]
    }
}

/// One thread's part of the rows, when there are too few queries to divide among the threads.
#[derive(Clone, Copy)]
pub(crate) struct RowPart {
    pub number: usize,
    pub count: usize,
}

impl RowPart {
    pub fn of(self, whole: Range<usize>) -> Range<usize> {
        let edge = |number| whole.start + whole.len() * number / self.count;
        edge(self.number)..edge(self.number + 1)
    }
}
