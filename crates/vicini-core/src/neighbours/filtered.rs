//! Finds the neighbourhood of each of many queries, and hands it to a local estimator.
//!
//! Rows that are removed or filtered out are skipped after the search (post-filtering). The few
//! queries that are then short of rows are searched again, for four times as many.

use std::borrow::Cow;

use foldhash::HashMap;

use super::DynamicIndex;
use super::pooled::{Observation, Pooled, Pooling};
use crate::Rows;
use crate::error::Result;
use crate::predict::{
    Aggregate, Ensemble, LocalEstimator, Neighbourhood, Query, Targets, Task, Ties,
};
use crate::query::shards::{Entry, merge_entries};
use crate::query::{Neighbour, Neighbours};
use crate::runtime::memory::prefetch;

/// Duplicates are pooled from this many on.
const FEWEST_TO_POOL: usize = 64;
/// Bounds the neighbours that are held at once.
const NEIGHBOURS_PER_ROUND: usize = 1 << 21;

/// The training rows that a query may use.
#[derive(Clone, Copy)]
pub enum Filter<'a> {
    /// Any.
    All,
    /// Query `i` is the training row `rows[i]`, and may use any other.
    OtherRows(&'a [u32]),
    /// Those for which this is true of the query's number and the row.
    Allowed(&'a (dyn Fn(usize, usize) -> bool + Sync)),
}

impl Filter<'_> {
    /// Whether the query with this number may use `row`.
    #[inline]
    pub fn allows(self, query: usize, row: usize) -> bool {
        match self {
            Self::All => true,
            Self::OtherRows(rows) => rows[query] as usize != row,
            Self::Allowed(allows) => allows(query, row),
        }
    }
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
        answer: &(dyn Fn(&mut LocalEstimator<'_>, Query<'_>) -> Answer + Sync),
    ) -> Result<Vec<Answer>> {
        let (index, columns) = (self.index, self.index.columns());
        let (executor, geometry) = (index.executor()?, index.geometry()?);
        let point = |number: usize| &queries[number * columns..][..columns];
        let mut pending: Vec<usize> = (0..queries.len() / columns).collect();
        let mut answers: Vec<Option<Answer>> = pending.iter().map(|_| None).collect();
        let own = usize::from(!matches!(self.filter, Filter::All));
        let mut wanted = self.k + 1 + own + index.removed_count().min(self.k / 2 + 2);

        while !pending.is_empty() {
            let mut short = Vec::new();
            for round in pending.chunks((NEIGHBOURS_PER_ROUND / wanted.min(index.slots())).max(1)) {
                let found = self.search_shards(queries, round, wanted)?;
                let nanos = (self.nanos + 20.0 * wanted as f64) * round.len() as f64;
                let task_size = round.len().div_ceil(8 * executor.threads_for(nanos));
                let tasks = round.chunks(task_size).zip((0..).step_by(task_size));
                let results = executor.map(nanos, tasks, |(numbers, first)| {
                    let mut estimator = LocalEstimator::new(self.ensemble, geometry);
                    let mut merger = Merger::default();
                    let one = |(&number, position): (&usize, usize)| {
                        if position % 256 == 0 {
                            executor.check()?;
                        }
                        let near = merger.merge(self, number, &found, position);
                        let query = near.map(|near| Query { number, point: point(number), near });
                        Ok(query.map(|query| answer(&mut estimator, query)))
                    };
                    numbers.iter().zip(first..).map(one).collect::<Result<Vec<_>>>()
                })?;
                for (&number, result) in round.iter().zip(results.into_iter().flatten()) {
                    short.extend(result.is_none().then_some(number));
                    answers[number] = result;
                }
            }
            (pending, wanted) = (short, wanted.saturating_mul(4));
        }
        Ok(answers.into_iter().flatten().collect())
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

    fn pooling(&self) -> Pooling {
        let Ensemble { task, members, .. } = self.ensemble;
        let has_median = members.iter().any(|member| member.aggregate == Aggregate::Median);
        if has_median || *task == Task::Classify { Pooling::ByTarget } else { Pooling::Moments }
    }
}

/// Merges what the shards found for one query after another.
#[derive(Default)]
struct Merger {
    near: Neighbourhood,
    entries: Vec<Entry>,
    /// Under [`Ties::First`], the rows at one distance, each with its point.
    tied: Vec<(usize, usize)>,
    pooled: HashMap<usize, Pooled>,
}

impl Merger {
    /// The neighbourhood of `query`, which is at `position` in what was found. `None` if the search
    /// did not reach far enough.
    fn merge(
        &mut self,
        search: &FilteredSearch<'_>,
        query: usize,
        found: &[Neighbours],
        position: usize,
    ) -> Option<&Neighbourhood> {
        let Self { near, entries, tied, pooled } = self;
        let &FilteredSearch { index, ensemble, filter, k, .. } = search;
        merge_entries(found.iter().map(|found| found.distances(position)), entries);
        // The targets lie anywhere in memory, so those of a later query are fetched meanwhile.
        if position + 2 < found[0].query_count() {
            let later = found[0].rows(position + 2).iter();
            later.for_each(|row| prefetch(&search.targets.values[row * search.targets.columns]));
        }
        // Up to this reduced distance, no shard has a point that was not found.
        let mut horizon = f64::INFINITY;
        for (found, (_, shard)) in found.iter().zip(&index.shards) {
            match found.distances(position) {
                all @ [.., last] if all.len() < shard.distinct_rows() => {
                    horizon = horizon.min(*last)
                }
                _ => {}
            }
        }
        // Only these filters leave a pool of duplicates whole, but for the query's own row.
        let (may_pool, own) = match filter {
            Filter::All => (!search.lists_rows, None),
            Filter::OtherRows(rows) => (!search.lists_rows, Some(rows[query] as usize)),
            _ => (false, None),
        };

        near.clear();
        for group in entries.chunk_by(|a, b| a.reduced == b.reduced) {
            let reduced = group[0].reduced;
            // The metric cannot compare rows at infinite distance.
            if near.rows() > k as f64 || reduced > horizon || reduced == f64::INFINITY {
                break;
            }
            let (distance, mut rows) = (index.distance(reduced), 0.0);
            let push = |near: &mut Neighbourhood, row: usize, point: usize| {
                let Observation { target, weight, .. } = search.observation(row);
                near.push(Neighbour { row, distance }, point, target, weight);
            };
            for entry in group {
                let (offset, shard) = &index.shards[entry.shard];
                let first = found[entry.shard].rows(position)[entry.rank];
                let own_number = |row: usize| index.row_of(offset + row);
                let (point, copies) = (own_number(first), shard.copies(first));
                let live = copies.clone().map(own_number).filter(|&row| index.is_live(row));
                let allowed = live.clone().filter(|&row| filter.allows(query, row));
                if ensemble.ties == Ties::First {
                    tied.extend(allowed.take(k + 1).map(|row| (row, point)));
                } else if may_pool && copies.size_hint().0 > FEWEST_TO_POOL {
                    let members = live.map(|row| search.observation(row));
                    let new = || Pooled::new(members.collect(), search.pooling());
                    let own = own.map(|row| search.observation(row));
                    let at = Neighbour { row: point, distance };
                    rows += pooled.entry(point).or_insert_with(new).push_to(near, at, own);
                } else {
                    for row in allowed {
                        push(near, row, point);
                        rows += 1.0;
                    }
                }
            }
            near.end_group(rows);
            if !tied.is_empty() {
                tied.sort_unstable();
                for (row, point) in tied.drain(..) {
                    push(near, row, point);
                    near.end_group(1.0);
                }
            }
        }
        (near.rows() > k as f64 || horizon == f64::INFINITY).then_some(near)
    }
}
