//! Feeds queries to an index's search path, in the order and the batches that suit it.

use std::ops::Range;

use super::batch::{Emit, Found, Source};
use super::collector::{Candidate, Collector};
use super::finder::{Batch, Share};
use super::grouping::Groups;
use super::index::Index;
use crate::error::{Input, Result};
use crate::rows::Rows;
use crate::runtime::Crew;

/// With no more queries than this, threads divide the rows instead.
const FEW_QUERIES: usize = 12;

pub(super) struct IndexSource<'a> {
    pub index: &'a Index,
    /// `None` for the training rows themselves.
    pub queries: Option<Rows<'a>>,
}

impl IndexSource<'_> {
    fn gather(&self, chosen: impl Iterator<Item = usize>, values: &mut Vec<f64>) {
        values.clear();
        match self.queries {
            Some(queries) => queries.gather(chosen, values),
            None => self.index.gather(chosen, values),
        }
    }

    fn batch<'b>(&'b self, values: &'b [f64], crew: &'b Crew) -> Batch<'b> {
        Batch { values, formula: &self.index.formula, share: Share::ALL, crew }
    }

    /// Offsets into `slab`, with queries from the same region together.
    fn order(&self, slab: Range<usize>, crew: &Crew) -> Result<Vec<u32>> {
        let finder = &self.index.finder;
        if finder.regions() == 1 || slab.len() <= finder.batch_size() {
            return Ok((0..slab.len() as u32).collect());
        }
        let step = ((1 << 12) / self.index.columns()).max(24);
        let (mut regions, mut values) = (vec![0; slab.len()], Vec::new());
        for (regions, first) in regions.chunks_mut(step).zip(slab.clone().step_by(step)) {
            self.gather(first..first + regions.len(), &mut values);
            finder.locate(&self.batch(&values, crew), regions);
            crew.check()?;
        }
        // More groups than queries would only take longer to count.
        let shift = (finder.regions() / slab.len()).max(1).ilog2();
        let groups = regions.iter().map(|region| region >> shift);
        Ok(Groups::new(groups, (finder.regions() >> shift) + 1)?.positions)
    }

    /// Each thread searches its share of the rows for all of the batch.
    fn search_in_parts(
        &self,
        batch: Batch<'_>,
        parts: usize,
        k: usize,
    ) -> Result<Vec<Vec<Candidate>>> {
        let queries = batch.queries().len();
        let found = batch.crew.map(f64::INFINITY, 0..parts, |part| {
            let mut collectors: Vec<_> = (0..queries).map(|_| Collector::new(k)).collect();
            let batch = Batch { share: Share { part, parts }, ..batch };
            self.index.finder.search(&batch, &mut collectors).map(|()| collectors)
        })?;
        let (mut merged, mut best) = (vec![Vec::new(); queries], Vec::new());
        for mut collectors in found {
            for (collector, merged) in collectors.iter_mut().zip(&mut merged) {
                collector.finish(&mut best);
                merged.extend_from_slice(&best);
            }
        }
        for merged in &mut merged {
            merged.sort_by(Candidate::order);
            merged.truncate(k);
        }
        Ok(merged)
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
        self.queries.map_or(self.row_count(), |queries| queries.len())
    }

    fn nanos(&self, k: usize) -> f64 {
        self.index.finder.nanos(k)
    }

    fn smallest_slab(&self) -> usize {
        if self.divides_rows() { FEW_QUERIES } else { self.index.finder.batch_size().div_ceil(20) }
    }

    fn check(&self, crew: &Crew) -> Result<()> {
        let limit = self.index.formula.largest_query();
        self.queries.map_or(Ok(()), |queries| queries.check(Input::Queries, limit, crew).map(drop))
    }

    fn search(&self, slab: Range<usize>, k: usize, crew: &Crew, emit: Emit<'_>) -> Result<()> {
        let Index { finder, formula, duplicates, .. } = self.index;
        let (mut values, mut expanded, mut found) = (Vec::new(), Vec::new(), Found::default());
        let mut deliver = |found: &mut Found, query: usize, best: &[Candidate]| {
            let best = duplicates.as_ref().map_or(best, |duplicates| {
                duplicates.expand(best, k, &mut expanded);
                &expanded
            });
            found.push(query, best, |key| formula.distance(key));
        };

        // Reading the rows is the cost here, and a batch this small does that once.
        let parts = if self.divides_rows() { crew.threads_for(3.0 * self.nanos(k)) } else { 1 };
        if parts > 1 {
            self.gather(slab.clone(), &mut values);
            let merged =
                self.search_in_parts(self.batch(&values, crew), parts.min(finder.rows().len()), k)?;
            slab.zip(merged).for_each(|(query, best)| deliver(&mut found, query, &best));
            emit(&mut found);
            return Ok(());
        }

        // A batch's queries and their neighbours should take a few megabytes at most.
        let fitting = (1 << 18) / (formula.columns() + 8 * k);
        let batch_size = finder.batch_size().min(fitting.max(6)).min(slab.len());
        let mut collectors: Vec<_> = (0..batch_size).map(|_| Collector::new(k)).collect();
        let mut best = Vec::new();
        let order = self.order(slab.clone(), crew)?;
        for (batch, offsets) in order.chunks(batch_size).enumerate() {
            crew.check()?;
            if let (Some(queries), Some(next)) =
                (self.queries, order.chunks(batch_size).nth(batch + 1))
            {
                queries.prefetch(next.iter().map(|&offset| slab.start + offset as usize));
            }
            let queries = offsets.iter().map(|&offset| slab.start + offset as usize);
            self.gather(queries.clone(), &mut values);
            finder.search(&self.batch(&values, crew), &mut collectors[..offsets.len()])?;
            for (query, collector) in queries.zip(&mut collectors) {
                collector.finish(&mut best);
                deliver(&mut found, query, &best);
            }
            emit(&mut found);
        }
        Ok(())
    }
}
