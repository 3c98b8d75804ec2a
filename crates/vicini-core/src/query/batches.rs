//! Feeds a chunk of queries to a dense index, in the order and the batches that suit its algorithm.

use std::ops::Range;

use super::refine::{ProxySearch, filter_and_refine};
use super::source::{Emit, Found, NeighbourSource};
use crate::error::Result;
use crate::index::{Duplicates, Index, Path, QueryBatch, RowPart};
use crate::rows::{CowQueries, Queries};
use crate::runtime::Executor;
use crate::topk::{Collector, Goal, Groups, Wanted};

/// With no more queries than this, threads divide the rows instead.
const FEW_QUERIES: usize = 12;
const SMALLEST_BATCH: usize = 6;
const LONG_CHUNK: usize = 4096;

pub(super) struct DenseSource<'a> {
    pub index: &'a Index,
    /// `None` for the training rows themselves.
    pub queries: Option<CowQueries<'a>>,
    pub report: Report,
}

/// What a search gives for each neighbour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Report {
    Distance,
    Reduced,
    /// Its reduced distance, and a set of equal rows may be found as its first row alone.
    ReducedOfFirstCopy,
}

impl DenseSource<'_> {
    #[inline]
    fn queries(&self) -> Option<Queries<'_>> {
        self.queries.as_ref().map(CowQueries::view)
    }

    /// Replaces `values` by the queries at these offsets from query `first`.
    fn gather(&self, first: usize, offsets: &[u32], values: &mut Vec<f64>) {
        values.clear();
        let chosen = offsets.iter().map(|&offset| first + offset as usize);
        match self.queries() {
            Some(Queries::Dense(rows)) => rows.gather(chosen, values),
            Some(Queries::Sparse(rows)) => chosen.for_each(|query| rows.append_row(query, values)),
            None => chosen.for_each(|row| self.index.append_row(row, values)),
        }
    }

    /// The offsets in `chunk` to search for. Equal queries are searched once. They are looked for
    /// if the rows have duplicates too, or if the chunk is so long that a sample of it costs
    /// nothing.
    fn distinct(
        &self,
        chunk: Range<usize>,
        goal: &Goal,
        executor: &Executor,
    ) -> Result<(Vec<u32>, Option<Duplicates>)> {
        let fewest = if self.index.duplicates.is_some() { FEW_QUERIES } else { LONG_CHUNK };
        let have_one_goal = !matches!(goal.wanted, Wanted::WithinEach(_));
        match self.queries() {
            Some(Queries::Dense(rows)) if have_one_goal && chunk.len() > fewest => {
                Duplicates::find(rows.slice(chunk), 1.0, executor)
            }
            _ => Ok(((0..chunk.len() as u32).collect(), None)),
        }
    }

    /// Reorders `offsets` from query `first`, so that queries from the same region are together.
    fn by_region(&self, first: usize, offsets: Vec<u32>, executor: &Executor) -> Result<Vec<u32>> {
        let Index { raw, plan, formula, proxied, .. } = self.index;
        if plan.regions <= 1 || offsets.len() <= plan.batch_size {
            return Ok(offsets);
        }
        let step = ((1 << 12) / self.index.columns()).max(24);
        let (mut regions, mut values) = (vec![0; offsets.len()], Vec::new());
        for (regions, offsets) in regions.chunks_mut(step).zip(offsets.chunks(step)) {
            self.gather(first, offsets, &mut values);
            if let Some(proxied) = proxied {
                values = proxied.embed(&values);
            }
            raw.locate(&QueryBatch::new(&values, formula, executor), regions);
            executor.check()?;
        }
        // More groups than queries would only take longer to count.
        let shift = (plan.regions / offsets.len()).max(1).ilog2();
        regions.iter_mut().for_each(|region| *region >>= shift);
        let mut order = Groups::new(&regions, (plan.regions >> shift) + 1)?.positions;
        order.iter_mut().for_each(|position| *position = offsets[*position as usize]);
        Ok(order)
    }

    /// Fills the collectors, which must be empty, from the raw index.
    fn search_raw(&self, batch: &QueryBatch<'_>, collectors: &mut [Collector]) -> Result<()> {
        // Reading the rows is the cost of a small batch, however many queries it has.
        let (raw, executor) = (&self.index.raw, batch.executor);
        let threads =
            if self.divides_rows() { executor.threads_for(3.0 * self.nanos(1)) } else { 1 };
        if threads == 1 {
            return raw.search(batch, collectors);
        }
        let count = threads.min(raw.rows().len());
        let parts = executor.map(f64::INFINITY, 0..count, |number| {
            let (part, mut own) = (RowPart { number, count }, collectors.to_vec());
            raw.search(&QueryBatch { part, ..*batch }, &mut own).map(|()| own)
        })?;
        let mut best = Vec::new();
        for mut part in parts {
            for (own, collector) in part.iter_mut().zip(&mut *collectors) {
                own.finish(&mut best);
                best.iter().for_each(|best| collector.offer_one(best.reduced, best.row));
            }
        }
        Ok(())
    }

    fn divides_rows(&self) -> bool {
        matches!(self.index.path(), Path::Brute | Path::Ivf) && self.query_count() <= FEW_QUERIES
    }
}

impl NeighbourSource for DenseSource<'_> {
    fn row_count(&self) -> usize {
        self.index.row_count()
    }

    fn query_count(&self) -> usize {
        self.queries().map_or(self.row_count(), |queries| queries.len())
    }

    fn nanos(&self, k: usize) -> f64 {
        self.index.plan.nanos_per_query + self.index.plan.nanos_per_neighbour * k as f64
    }

    fn smallest_chunk(&self) -> usize {
        if self.divides_rows() { FEW_QUERIES } else { self.index.plan.batch_size.div_ceil(20) }
    }

    fn check(&self, executor: &Executor) -> Result<()> {
        self.queries().map_or(Ok(()), |queries| queries.check(self.index.allowed, executor))
    }

    fn run(&self, chunk: Range<usize>, goal: &Goal, executor: &Executor, emit: Emit) -> Result<()> {
        let (index @ Index { raw, formula, proxied, .. }, first) = (self.index, chunk.start);
        // A batch's queries and their neighbours should take a few megabytes at most.
        let fitting = |neighbours: usize| {
            let queries = (1 << 18) / (index.columns() + 4 * neighbours);
            index.plan.batch_size.min(queries.max(SMALLEST_BATCH))
        };
        // Only searching shows how many rows a radius takes in.
        let mut batch_size = if goal.k < usize::MAX { fitting(goal.k) } else { SMALLEST_BATCH };
        let worst = goal.worst_distances(|reduced| index.distance(reduced));
        let keeps_reduced = self.report != Report::Distance
            || (!goal.needs_distances && proxied.is_none() && formula.takes_root());
        let expands = self.report != Report::ReducedOfFirstCopy;
        let (mut values, mut best, mut expanded) = (Vec::new(), Vec::new(), Vec::new());
        let (mut collectors, mut found) = (Vec::new(), Found::default());

        let (offsets, repeats) = self.distinct(chunk, goal, executor)?;
        let mut rest = &self.by_region(first, offsets, executor)?[..];
        while !rest.is_empty() {
            executor.check()?;
            let offsets = rest.split_off(..batch_size.min(rest.len())).unwrap_or_default();
            if let Some(Queries::Dense(rows)) = self.queries() {
                let next = &rest[..batch_size.min(rest.len())];
                next.iter().for_each(|&offset| rows.prefetch(first + offset as usize));
            }
            collectors.resize_with(offsets.len(), || Collector::new(goal));
            for (&offset, collector) in offsets.iter().zip(&mut collectors) {
                collector.lower_worst(worst(first + offset as usize));
            }
            self.gather(first, offsets, &mut values);
            let batch = QueryBatch::new(&values, formula, executor);
            let search: ProxySearch = &|batch, collectors| self.search_raw(batch, collectors);
            match proxied {
                Some(proxied) => {
                    filter_and_refine(proxied, raw.rows(), &batch, &mut collectors, search)?
                }
                None => search(&batch, &mut collectors)?,
            }
            let mut neighbours = 0;
            for (&offset, collector) in offsets.iter().zip(&mut collectors) {
                collector.finish(&mut best);
                neighbours += best.len();
                if let Some(duplicates) = index.duplicates.as_ref().filter(|_| expands) {
                    duplicates.expand(&best, goal, &mut expanded);
                    std::mem::swap(&mut best, &mut expanded);
                }
                for &copy in repeats.as_ref().map_or(&[offset][..], |all| all.copies(offset)) {
                    let query = first + copy as usize;
                    match keeps_reduced {
                        true => found.push(query, &best, |reduced| reduced),
                        false => found.push(query, &best, |reduced| index.distance(reduced)),
                    }
                    if found.is_full() {
                        emit(&mut found);
                    }
                }
            }
            emit(&mut found);
            batch_size = fitting(neighbours / offsets.len());
        }
        Ok(())
    }
}
