//! Finds the neighbourhood of each of many queries, and hands it to a local estimator.
//!
//! Rows that are removed or filtered out are skipped after the search (post-filtering). The few
//! queries that are then short of rows are searched again, for four times as many. Where that would
//! take long, an index that suits them is built: one without the removed rows, or a keyed tree.

use std::borrow::Cow;

use super::keyed::TreeSearch;
use super::merge::{Merger, Unmerged};
use super::planner::{ForTrees, Planner, Round};
use super::pooled::{Observation, Pooling};
use super::{DynamicIndex, Filter, KeyFilter};
use crate::Rows;
use crate::error::Result;
use crate::predict::{Aggregate, Ensemble, LocalEstimator, Neighbourhood, Query, Targets, Task};
use crate::query::Neighbours;
use crate::rows::Queries;

/// Bounds the neighbours that are held at once.
const NEIGHBOURS_PER_ROUND: usize = 1 << 21;
const QUERIES_BETWEEN_CHECKS: usize = 256;

type Answerer<'a, Answer> = dyn Fn(&mut LocalEstimator<'_>, Query<'_>) -> Answer + Sync + 'a;

/// Takes a query's number and its position among those chosen, and hands its neighbourhood on.
type Finder<'a> =
    dyn FnMut(usize, usize, &mut dyn FnMut(&Neighbourhood)) -> Result<(), Unmerged> + 'a;

/// Some queries, one after another, and their answers so far.
struct Batch<'a, Answer> {
    queries: &'a [f64],
    answer: &'a Answerer<'a, Answer>,
    answers: Vec<Option<Answer>>,
}

/// A search for the neighbourhoods that an ensemble needs.
#[derive(Clone, Copy)]
pub struct FilteredSearch<'a> {
    /// The training rows.
    pub index: &'a DynamicIndex,
    /// Their targets.
    pub targets: &'a Targets,
    /// The column of them to predict.
    pub column: usize,
    /// How to predict.
    pub ensemble: &'a Ensemble,
    /// The rows that each query may use.
    pub filter: Filter<'a>,
    /// The greatest k that the neighbourhoods must serve.
    pub k: usize,
    /// Whether each entry of a neighbourhood must be one row. If not, duplicates may be pooled.
    pub lists_rows: bool,
    /// Roughly how long it takes to answer one query from its neighbourhood.
    pub nanos: f64,
}

impl<'a> FilteredSearch<'a> {
    /// Unfiltered, and for the first column of targets.
    pub fn new(index: &'a DynamicIndex, targets: &'a Targets, ensemble: &'a Ensemble) -> Self {
        let k = ensemble.greatest_k();
        let nanos = ensemble.members.iter().map(|member| member.nanos(index.columns())).sum();
        Self {
            index,
            targets,
            column: 0,
            ensemble,
            filter: Filter::All,
            k,
            lists_rows: false,
            nanos,
        }
    }

    /// What `answer` makes of each of `queries`, which lie one after another.
    pub fn map<Answer: Send>(
        &self,
        queries: &[f64],
        answer: &Answerer<'_, Answer>,
    ) -> Result<Vec<Answer>> {
        let count = queries.len() / self.index.columns();
        let mut batch = Batch { queries, answer, answers: (0..count).map(|_| None).collect() };
        match self.filter {
            _ if count == 0 => {}
            Filter::Keyed(filter) => self.answer_keyed(filter, &mut batch)?,
            _ => self.answer_plain(&mut batch)?,
        }
        Ok(batch.answers.into_iter().flatten().collect())
    }

    /// How many distinct points serve a query if no row is filtered out but its own.
    pub(super) fn least_wanted(&self) -> usize {
        let own = usize::from(!matches!(self.filter, Filter::All));
        self.k + 1 + own + self.index.removed_count().min(self.k / 2 + 2)
    }

    fn answer_plain<Answer: Send>(&self, batch: &mut Batch<'_, Answer>) -> Result<()> {
        let (mut pending, mut waste): (Vec<usize>, _) = ((0..batch.answers.len()).collect(), 0.0);
        let mut search = Self { index: self.index.compacted(0.0)?, ..*self };
        let mut wanted = search.least_wanted();
        while !pending.is_empty() {
            let index = self.index.compacted(waste)?;
            if !std::ptr::eq(index, search.index) {
                search.index = index;
                wanted = search.least_wanted();
            }
            pending = search
                .post_filter(batch, &pending, wanted)?
                .into_iter()
                .map(|(query, _)| query)
                .collect();
            wanted = wanted.saturating_mul(4);
            waste = pending.len() as f64 * search.post_filter_nanos(wanted);
        }
        Ok(())
    }

    fn answer_keyed<Answer: Send>(
        &self,
        filter: &KeyFilter<'_>,
        batch: &mut Batch<'_, Answer>,
    ) -> Result<()> {
        // Checked as a whole, so that an error numbers the queries as the caller does.
        let queries = Queries::Dense(Rows::new(batch.queries, self.index.columns())?);
        queries.check(self.index.main_shard().allowed, &self.index.executor()?)?;
        let mut planner = Planner::new(self, filter, batch.answers.len())?;
        while let Some(Round { wanted, queries }) = planner.next_round() {
            planner.retry(wanted, self.post_filter(batch, &queries, wanted)?);
        }
        let ForTrees { queries, nanos, hopeless } = planner.finish();
        if !queries.is_empty() {
            let (trees, points) = (filter.trees(self.index)?, batch.queries);
            let (level, is_live) = (self.index.executor()?.level(), |row| self.index.is_live(row));
            self.answer_each(batch, &queries, nanos, &|| {
                let (mut search, mut merger) =
                    (TreeSearch::new(self, filter, &trees, &is_live, level), Merger::default());
                Box::new(move |query, _, answer| {
                    let hits = search.nearest(query, self.point(points, query));
                    answer(merger.merge_hits(self, query, hits));
                    Ok(())
                })
            })?;
        }
        self.answer_each(batch, &hopeless, 0.0, &|| {
            Box::new(|_, _, answer| {
                answer(&Neighbourhood::default());
                Ok(())
            })
        })
        .map(drop)
    }

    fn point<'q>(&self, queries: &'q [f64], query: usize) -> &'q [f64] {
        &queries[query * self.index.columns()..][..self.index.columns()]
    }

    /// Roughly how long it takes to find so many points for one query.
    pub(super) fn post_filter_nanos(&self, wanted: usize) -> f64 {
        let plan = self.index.main_shard().plan;
        plan.nanos_per_query
            + (plan.nanos_per_neighbour + 10.0) * wanted.min(self.index.slots()) as f64
    }

    /// Answers those of the `chosen` queries for which the `wanted` nearest points are enough, and
    /// returns the others.
    fn post_filter<Answer: Send>(
        &self,
        batch: &mut Batch<'_, Answer>,
        chosen: &[usize],
        wanted: usize,
    ) -> Result<Vec<(usize, Unmerged)>> {
        let mut left = Vec::new();
        for chosen in chosen.chunks((NEIGHBOURS_PER_ROUND / wanted.min(self.index.slots())).max(1))
        {
            let found = &self.search_shards(batch.queries, chosen, wanted)?;
            left.extend(self.answer_each(batch, chosen, 20.0 * wanted as f64, &|| {
                let mut merger = Merger::default();
                Box::new(move |query, position, answer| {
                    merger.merge(self, query, found, position).map(answer)
                })
            })?);
        }
        Ok(left)
    }

    /// Shares the `chosen` queries out among threads, and returns those that got no neighbourhood.
    /// Finding one takes about so many `nanos`.
    fn answer_each<'f, Answer: Send>(
        &self,
        Batch { queries, answer, answers }: &mut Batch<'_, Answer>,
        chosen: &[usize],
        nanos: f64,
        new_finder: &(dyn Fn() -> Box<Finder<'f>> + Sync),
    ) -> Result<Vec<(usize, Unmerged)>> {
        let (executor, geometry) = (self.index.executor()?, self.index.geometry()?);
        let nanos = (self.nanos + nanos) * chosen.len() as f64;
        let task_size = chosen.len().div_ceil(8 * executor.threads_for(nanos)).max(1);
        let tasks = chosen.chunks(task_size).zip((0..).step_by(task_size));
        let results = executor.map(nanos, tasks, |(numbers, first)| {
            let (mut estimator, mut find) =
                (LocalEstimator::new(self.ensemble, geometry), new_finder());
            let (mut answered, mut left) = (Vec::with_capacity(numbers.len()), Vec::new());
            for (&number, position) in numbers.iter().zip(first..) {
                if position % QUERIES_BETWEEN_CHECKS == 0 {
                    executor.check()?;
                }
                let point = self.point(queries, number);
                let found = find(number, position, &mut |near| {
                    answered.push((number, answer(&mut estimator, Query { number, point, near })))
                });
                left.extend(found.err().map(|reason| (number, reason)));
            }
            Ok((answered, left))
        })?;
        let mut unanswered = Vec::new();
        for (answered, left) in results {
            answered.into_iter().for_each(|(number, answer)| answers[number] = Some(answer));
            unanswered.extend(left);
        }
        Ok(unanswered)
    }

    /// In each shard, the `wanted` nearest distinct points to the chosen queries.
    fn search_shards(
        &self,
        all: &[f64],
        chosen: &[usize],
        wanted: usize,
    ) -> Result<Vec<Neighbours>> {
        let columns = self.index.columns();
        // They rise, so this finds an unbroken run, which needs no copy.
        let values: Cow<'_, [f64]> = match *chosen {
            [first, .., last] if last - first >= chosen.len() => chosen
                .iter()
                .flat_map(|query| &all[query * columns..][..columns])
                .copied()
                .collect(),
            _ => all[chosen[0] * columns..][..chosen.len() * columns].into(),
        };
        let queries = Rows::new(&values, columns)?;
        self.index.shards.iter().map(|(_, shard)| shard.nearest_distinct(queries, wanted)).collect()
    }

    #[inline]
    pub(super) fn observation(&self, row: usize) -> Observation {
        let targets = self.targets;
        Observation { row, target: targets.get(row, self.column), weight: targets.row_weight(row) }
    }

    pub(super) fn pooling(&self) -> Pooling {
        let Ensemble { task, members, .. } = self.ensemble;
        let has_median = members.iter().any(|member| member.aggregate == Aggregate::Median);
        if has_median || *task == Task::Classify { Pooling::ByTarget } else { Pooling::Moments }
    }
}
