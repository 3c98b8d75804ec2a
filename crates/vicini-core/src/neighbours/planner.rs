//! Chooses for each query of a keyed filter between post-filtering and the keyed tree, from the share
//! of a sample of the rows that passes. Both give the same neighbourhood.

use std::collections::BTreeMap;

use fearless_simd::dispatch;

use super::merge::Unmerged;
use super::{Filter, FilteredSearch, KeyFilter};
use crate::error::Result;
use crate::index::{BLOCK_ROWS, KeyBlock, Path, Relation, passing_rows};
use crate::rows::sample_rows;
use crate::topk::ordered_bits;

const SAMPLE: usize = 8 * BLOCK_ROWS;

/// Queries, in order, that are to be post-filtered among so many nearest points.
#[derive(Default)]
pub(super) struct Round {
    pub wanted: usize,
    pub queries: Vec<usize>,
}

/// The queries that post-filtering did not answer.
#[derive(Default)]
pub(super) struct ForTrees {
    /// Those with like keys are together, since they read the same partitions.
    pub queries: Vec<usize>,
    /// Roughly how long each takes.
    pub nanos: f64,
    /// Those that lack a key, so that no row passes.
    pub hopeless: Vec<usize>,
}

pub(super) struct Planner<'a> {
    search: &'a FilteredSearch<'a>,
    filter: &'a KeyFilter<'a>,
    /// For each query, the share of the rows that pass.
    shares: Vec<f32>,
    /// By the logarithm of their size, so that there are few.
    rounds: BTreeMap<u32, Round>,
    left: ForTrees,
    /// What it takes to test one row.
    nanos_per_test: f64,
    /// What a search of a keyed tree takes, where boxes of coordinates exclude most rows.
    nanos_per_descent: f64,
}

impl<'a> Planner<'a> {
    pub fn new(
        search: &'a FilteredSearch<'a>,
        filter: &'a KeyFilter<'a>,
        count: usize,
    ) -> Result<Self> {
        let (relations, mut keys) = (filter.relations(), Vec::new());
        let sample = filter.index.sample.get_or_init(|| sample(search, filter));
        let (mut shares, mut left) = (vec![0.0; count], ForTrees::default());
        dispatch!(search.index.executor()?.level(), simd => for (query, share) in shares.iter_mut().enumerate() {
            if !filter.query_keys(query, &mut keys) {
                left.hopeless.push(query);
                continue;
            }
            let mut passing = 0;
            for block in sample.chunks_exact(keys.len()) {
                passing += passing_rows(simd, &relations, block, &keys).count_ones();
            }
            *share = (passing as f32).max(0.25) / SAMPLE as f32;
        });
        let test = |relation: &Relation| if relation.width() > 1 { 10.0 } else { 3.0 };
        let nanos_per_test = relations.iter().map(test).sum();
        let (nanos_per_descent, rounds) = (descent_nanos(search, &relations), BTreeMap::new());
        let mut planner =
            Self { search, filter, shares, rounds, left, nanos_per_test, nanos_per_descent };
        for query in 0..count {
            if planner.shares[query] > 0.0 {
                planner.queue(query, planner.wanted(query));
            }
        }
        Ok(planner)
    }

    /// Among so many points, enough rows pass about nineteen times in twenty.
    fn wanted(&self, query: usize) -> usize {
        let (least, share) = (self.search.least_wanted() as f64, f64::from(self.shares[query]));
        ((least + 1.7 * (least * (1.0 - share)).sqrt()) / share) as usize
    }

    fn queue(&mut self, query: usize, wanted: usize) {
        let round =
            self.rounds.entry((wanted / self.search.least_wanted()).max(1).ilog2()).or_default();
        round.wanted = round.wanted.max(wanted);
        round.queries.push(query);
    }

    /// How much longer post-filtering so many points takes than the tree.
    fn excess_nanos(&self, query: usize, wanted: usize) -> f64 {
        self.search.post_filter_nanos(wanted) + self.nanos_per_test * wanted as f64
            - self.tree_nanos(query)
    }

    fn tree_nanos(&self, query: usize) -> f64 {
        let (index, least) = (self.search.index, self.search.least_wanted());
        match index.main_shard().path() {
            Path::KdTree | Path::Sorted => self.nanos_per_descent,
            // Boxes exclude little here, so the rows that pass are all measured.
            _ => {
                let rows = f64::from(self.shares[query]) * index.main_shard().row_count() as f64;
                300.0 + 40.0 * least as f64 + rows * (0.3 + 0.15 * index.columns() as f64)
            }
        }
    }

    /// The next queries to post-filter, if any are left.
    pub fn next_round(&mut self) -> Option<Round> {
        let (index, built) = (self.search.index, self.filter.index);
        while let Some((_, mut round)) = self.rounds.pop_first() {
            let excess = |&query: &usize| self.excess_nanos(query, round.wanted).max(0.0);
            let waste: f64 = round.queries.iter().map(excess).sum();
            let uses_trees = waste > 0.0
                && (!self.left.queries.is_empty()
                    || built.tree(index, index.main_shard()).is_some()
                    || built.waste.repays(waste, index.main_shard()));
            if uses_trees {
                let slow: Vec<usize> =
                    round.queries.extract_if(.., |query| excess(query) > 0.0).collect();
                self.left.queries.extend(slow);
            }
            if !round.queries.is_empty() {
                round.queries.sort_unstable();
                return Some(round);
            }
        }
        None
    }

    /// Takes back the queries that a round of so many `wanted` points did not answer.
    pub fn retry(&mut self, wanted: usize, unmerged: Vec<(usize, Unmerged)>) {
        for (query, reason) in unmerged {
            match reason {
                Unmerged::Short => self.queue(query, wanted.saturating_mul(2)),
                Unmerged::Crowded => self.left.queries.push(query),
            }
        }
    }

    pub fn finish(mut self) -> ForTrees {
        let (mut queries, mut keys) = (std::mem::take(&mut self.left.queries), Vec::new());
        let first = self.filter.relations()[0];
        queries.sort_by_cached_key(|&query| {
            self.filter.query_keys(query, &mut keys);
            match first {
                // By cells about as wide as a partition.
                Relation::WithinSquare(most) => {
                    [0, 1, 2].map(|at| ordered_bits((keys[at] / (most.sqrt() + 1e-12)).floor()))
                }
                _ => [ordered_bits(keys[0]); 3],
            }
        });
        let nanos =
            queries.iter().map(|&query| self.tree_nanos(query)).sum::<f64>() / queries.len() as f64;
        ForTrees { queries, nanos, ..self.left }
    }
}

/// A range of keys cuts through partitions, so a query reads several, and rows that fail among the rest.
fn descent_nanos(search: &FilteredSearch<'_>, relations: &[Relation]) -> f64 {
    let factor = |relation: &Relation| match relation {
        Relation::Within(0.0) | Relation::Different | Relation::NotSame => 1.0,
        Relation::Within(_) | Relation::AtMost => 1.6,
        Relation::WithinSquare(_) => 3.0,
    };
    // With equal keys there are few rows to search, whatever the other relations are.
    let factor = match relations.contains(&Relation::Within(0.0)) {
        true => 1.0,
        false => relations.iter().map(factor).fold(1.0, f64::max),
    };
    factor * search.post_filter_nanos(2 * search.least_wanted() + 4)
}

/// A small table's rows are repeated to fill it.
fn sample(search: &FilteredSearch<'_>, filter: &KeyFilter<'_>) -> Vec<KeyBlock> {
    let (rows, mut keys) = (sample_rows(&search.index.searched_rows(), SAMPLE), Vec::new());
    for &row in rows.iter().cycle().take(SAMPLE) {
        filter.append_row_keys(row as usize, &mut keys);
    }
    let width = keys.len() / SAMPLE;
    let block = |(rows, key): (&[f64], usize)| {
        let mut block = KeyBlock::default();
        let values = rows[key..].iter().step_by(width);
        block.as_flattened_mut().iter_mut().zip(values).for_each(|(out, value)| *out = *value);
        block
    };
    let blocks =
        keys.chunks(BLOCK_ROWS * width).flat_map(|rows| (0..width).map(move |key| (rows, key)));
    blocks.map(block).collect()
}

impl FilteredSearch<'_> {
    /// Builds now what queries like the first `count` of its filter would need.
    pub fn prepare(&self, count: usize) -> Result<()> {
        let Filter::Keyed(filter) = self.filter else { return Ok(()) };
        let planner = Planner::new(self, filter, count)?;
        let is_slow = |&query: &usize| {
            planner.shares[query] > 0.0 && planner.excess_nanos(query, planner.wanted(query)) > 0.0
        };
        if 4 * (0..count).filter(is_slow).count() > count {
            filter.trees(self.index)?;
        }
        Ok(())
    }
}
