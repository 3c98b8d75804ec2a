//! Feeds queries to an index's search path, in the order and the batches that suit it.

use std::ops::Range;

use super::batch::{Emit, Found, Source};
use super::collector::Collector;
use super::duplicates::Duplicates;
use super::finder::{Batch, Share};
use super::goal::{Goal, Wanted};
use super::grouping::Groups;
use super::index::Index;
use super::queries::{CowQueries, Queries};
use crate::error::Result;
use crate::rows::{Matrix, with_matrix};
use crate::runtime::Executor;

/// With no more queries than this, threads divide the rows instead.
const FEW_QUERIES: usize = 12;
const SMALLEST_BATCH: usize = 6;
const LONG_SLAB: usize = 4096;

pub(super) struct IndexSource<'a> {
    pub index: &'a Index,
    /// `None` for the training rows themselves.
    pub queries: Option<CowQueries<'a>>,
    /// Whether a row with duplicates is replaced by all of its copies.
    pub expands: bool,
    /// Whether neighbours come with their reduced distances in place of their distances.
    pub gives_reduced: bool,
}

impl IndexSource<'_> {
    #[inline]
    fn queries(&self) -> Option<Queries<'_>> {
        self.queries.as_ref().map(CowQueries::view)
    }

    fn gather(&self, chosen: impl Iterator<Item = usize>, values: &mut Vec<f64>) {
        values.clear();
        match self.queries() {
            Some(queries) => queries.gather(chosen, values),
            None => self.index.gather(chosen, values),
        }
    }

    fn batch<'b>(&'b self, values: &'b [f64], executor: &'b Executor) -> Batch<'b> {
        Batch { values, formula: &self.index.formula, share: Share::ALL, executor }
    }

    /// Equal queries are searched once. They are looked for if the rows have copies too, or if the
    /// slab is so long that a sample of it costs nothing.
    fn repeats(
        &self,
        slab: Range<usize>,
        offsets: &mut Vec<u32>,
        goal: &Goal<'_>,
        executor: &Executor,
    ) -> Result<Option<Duplicates>> {
        let fewest = if self.index.duplicates.is_some() { FEW_QUERIES } else { LONG_SLAB };
        let share_a_goal = !matches!(goal.wanted, Wanted::WithinEach(_));
        match self.queries() {
            Some(Queries::Dense(rows)) if share_a_goal && slab.len() > fewest => {
                with_matrix!(rows, matrix => {
                    let values = &matrix.values[slab.start * matrix.columns..slab.end * matrix.columns];
                    Duplicates::remove(Matrix { values, ..matrix }, offsets, 1.0, executor)
                })
            }
            _ => Ok(None),
        }
    }

    /// Reorders `offsets` from query `first`, so that queries from the same region are together.
    fn order(&self, first: usize, offsets: Vec<u32>, executor: &Executor) -> Result<Vec<u32>> {
        let finder = &self.index.finder;
        if finder.regions() == 1 || offsets.len() <= finder.batch_size() {
            return Ok(offsets);
        }
        let step = ((1 << 12) / self.index.columns()).max(24);
        let (mut regions, mut values) = (vec![0; offsets.len()], Vec::new());
        for (regions, offsets) in regions.chunks_mut(step).zip(offsets.chunks(step)) {
            self.gather(offsets.iter().map(|&offset| first + offset as usize), &mut values);
            if let Some(judged) = &self.index.judged {
                values = judged.embed(&values);
            }
            finder.locate(&self.batch(&values, executor), regions);
            executor.check()?;
        }
        // More groups than queries would only take longer to count.
        let shift = (finder.regions() / offsets.len()).max(1).ilog2();
        let groups = (finder.regions() >> shift) + 1;
        let mut order = Groups::new(&regions, |region| region >> shift, groups)?.positions;
        order.iter_mut().for_each(|position| *position = offsets[*position as usize]);
        Ok(order)
    }

    /// Fills the collectors from the search path.
    fn propose(&self, batch: &Batch<'_>, collectors: &mut [Collector]) -> Result<()> {
        // Reading the rows is the cost of a small batch, however many queries it has.
        let parts =
            if self.divides_rows() { batch.executor.threads_for(3.0 * self.nanos(1)) } else { 1 };
        let parts = parts.min(self.index.finder.rows().len());
        if parts == 1 {
            return self.index.finder.search(batch, collectors);
        }
        let twins = (0..parts)
            .map(|part| (part, collectors.iter().map(Collector::twin).collect::<Vec<_>>()));
        let found = batch.executor.map(f64::INFINITY, twins, |(part, mut twins)| {
            let batch = Batch { share: Share { part, parts }, ..*batch };
            self.index.finder.search(&batch, &mut twins).map(|()| twins)
        })?;
        let mut best = Vec::new();
        for mut twins in found {
            for (twin, collector) in twins.iter_mut().zip(&mut *collectors) {
                twin.finish(&mut best);
                best.iter().for_each(|candidate| collector.offer_one(candidate.key, candidate.row));
            }
        }
        Ok(())
    }

    fn divides_rows(&self) -> bool {
        self.index.finder.can_share() && self.query_count() <= FEW_QUERIES
    }
}

impl Source for IndexSource<'_> {
    fn row_count(&self) -> usize {
        self.index.row_count()
    }

    fn query_count(&self) -> usize {
        self.queries().map_or(self.row_count(), |queries| queries.len())
    }

    fn nanos(&self, k: usize) -> f64 {
        self.index.finder.nanos(k)
    }

    fn smallest_slab(&self) -> usize {
        if self.divides_rows() { FEW_QUERIES } else { self.index.finder.batch_size().div_ceil(20) }
    }

    fn check(&self, executor: &Executor) -> Result<()> {
        self.queries().map_or(Ok(()), |queries| queries.check(self.index.allowed, executor))
    }

    fn search(
        &self,
        slab: Range<usize>,
        goal: &Goal<'_>,
        executor: &Executor,
        emit: Emit<'_>,
    ) -> Result<()> {
        let Index { finder, duplicates, judged, .. } = self.index;
        // A batch's queries and their neighbours should take a few megabytes at most.
        let fitting = |neighbours: usize| {
            let queries = (1 << 18) / (self.index.columns() + 4 * neighbours);
            finder.batch_size().min(queries.max(SMALLEST_BATCH))
        };
        // Only searching shows how many rows a radius takes in.
        let mut batch_size = if goal.k < usize::MAX { fitting(goal.k) } else { SMALLEST_BATCH };
        let mut collectors = Vec::new();
        let limits = goal.limits(|key| self.index.distance(key));
        let (mut values, mut best, mut expanded) = (Vec::new(), Vec::new(), Vec::new());
        let mut found = Found::default();

        let mut offsets = (0..slab.len() as u32).collect();
        let repeats = self.repeats(slab.clone(), &mut offsets, goal, executor)?;
        let order = self.order(slab.start, offsets, executor)?;
        let keys_suffice = self.gives_reduced
            || (!goal.needs_distances && judged.is_none() && self.index.formula.takes_root());
        let query = |&offset: &u32| slab.start + offset as usize;
        let mut rest = &order[..];
        while let Some(offsets) =
            rest.split_off(..batch_size.min(rest.len())).filter(|offsets| !offsets.is_empty())
        {
            executor.check()?;
            if let Some(Queries::Dense(rows)) = self.queries() {
                rows.prefetch(rest.iter().take(batch_size).map(query));
            }
            let (queries, mut neighbours) = (offsets.iter().map(query), 0);
            collectors.resize_with(offsets.len(), || Collector::new(goal));
            for (query, collector) in queries.clone().zip(&mut collectors) {
                collector.lower_limit(limits(query));
            }
            self.gather(queries.clone(), &mut values);
            let batch = self.batch(&values, executor);
            match judged {
                Some(judged) => judged.search(
                    &batch,
                    &mut collectors,
                    finder.rows(),
                    &|batch, collectors| self.propose(batch, collectors),
                )?,
                None => self.propose(&batch, &mut collectors)?,
            }
            for (query, collector) in queries.zip(&mut collectors) {
                collector.finish(&mut best);
                neighbours += best.len();
                if let Some(duplicates) = duplicates.as_ref().filter(|_| self.expands) {
                    duplicates.expand(&best, goal, &mut expanded);
                    std::mem::swap(&mut best, &mut expanded);
                }
                let alone = [(query - slab.start) as u32];
                for &offset in repeats.as_ref().map_or(&alone[..], |all| all.copies(alone[0])) {
                    match keys_suffice {
                        true => found.push(slab.start + offset as usize, &best, |key| key),
                        false => found.push(slab.start + offset as usize, &best, |key| {
                            self.index.distance(key)
                        }),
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
