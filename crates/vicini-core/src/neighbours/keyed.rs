//! Builds and searches the keyed trees that serve a [`KeyFilter`], one for each shard.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use fearless_simd::Level;

use super::waste::Waste;
use super::{DynamicIndex, FilteredSearch, KeyFilter};
use crate::error::Result;
use crate::index::{Hit, Index, KeyBlock, KeyedQuery, KeyedRows, KeyedSearcher, KeyedTree};

/// What is built for a [`KeyFilter`] on one [`DynamicIndex`], when it is needed. It follows the rows
/// that are added and removed.
#[derive(Default)]
pub struct KeyIndex {
    /// The keys of a sample of the rows, in blocks.
    pub(super) sample: OnceLock<Vec<KeyBlock>>,
    pub(super) waste: Waste,
    trees: Mutex<Vec<ShardTree>>,
}

#[derive(Clone)]
pub(super) struct ShardTree {
    tree: Arc<KeyedTree>,
    /// How many rows had been removed when it was built.
    removed: usize,
}

impl KeyIndex {
    /// The tree on a shard, unless too many of its rows have been removed since.
    pub(super) fn tree(&self, index: &DynamicIndex, shard: &Index) -> Option<ShardTree> {
        let is_fresh = |own: &&ShardTree| {
            Arc::ptr_eq(&own.tree.formula, &shard.formula)
                && index.removed_count() - own.removed <= 2 * shard.row_count().isqrt()
        };
        self.lock().iter().find(is_fresh).cloned()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<ShardTree>> {
        self.trees.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for KeyIndex {
    fn clone(&self) -> Self {
        Self {
            sample: self.sample.clone(),
            waste: self.waste.clone(),
            trees: self.lock().clone().into(),
        }
    }
}

impl KeyFilter<'_> {
    /// No lock is held while one is built, so two threads may both build it.
    pub(super) fn trees(&self, index: &DynamicIndex) -> Result<Vec<ShardTree>> {
        let tree = |(first, shard): &(usize, Index)| match self.index.tree(index, shard) {
            Some(tree) => Ok(tree),
            None => self.build_tree(index, *first, shard),
        };
        let trees = index.shards.iter().map(tree).collect::<Result<Vec<_>>>()?;
        self.index.lock().clone_from(&trees);
        Ok(trees)
    }

    fn build_tree(&self, index: &DynamicIndex, first: usize, shard: &Index) -> Result<ShardTree> {
        let (points, executor) = (index.searched_points(), index.executor()?);
        let number = |position: u32| index.row_of(first + position as usize) as u32;
        let (mut keys, mut positions) = (Vec::new(), Vec::with_capacity(shard.row_count()));
        for position in 0..shard.row_count() as u32 {
            let row = number(position) as usize;
            if self.append_row_keys(row, &mut keys) && index.is_live(row) {
                positions.push(position);
            }
        }
        keys.iter_mut().filter(|key| key.is_nan()).for_each(|key| *key = f64::INFINITY);
        let coordinates = points.rows(index.columns())?.slice(first..first + shard.row_count());
        let rows = KeyedRows { index: shard, coordinates, keys, positions, number: &number };
        let tree = KeyedTree::new(rows, &self.relations(), &executor)?.into();
        Ok(ShardTree { tree, removed: index.removed_count() })
    }
}

/// Searches the trees for one query after another.
pub(super) struct TreeSearch<'a> {
    index: &'a DynamicIndex,
    filter: &'a KeyFilter<'a>,
    wanted: usize,
    /// For each shard, one that finds the nearest rows, and one that finds those within a radius.
    searchers: Vec<[KeyedSearcher<'a>; 2]>,
    keys: Vec<f64>,
    hits: Vec<Hit<'a>>,
    own_hits: Vec<Hit<'a>>,
    scratch: Vec<f64>,
}

impl<'a> TreeSearch<'a> {
    pub fn new(
        search: &FilteredSearch<'a>,
        filter: &'a KeyFilter<'a>,
        trees: &'a [ShardTree],
        is_live: &'a (dyn Fn(usize) -> bool + Sync),
        level: Level,
    ) -> Self {
        let index = search.index;
        let wanted = search.k.min(index.slots()) + 1 + usize::from(filter.own_rows.is_some());
        // A proxy's next row shows whether the answer is complete.
        let spare = usize::from(index.main_shard().proxied.is_some());
        let searchers = trees.iter().map(|ShardTree { tree, removed }| {
            let removed = (index.removed_count() - removed, is_live);
            [Some(wanted + spare), None]
                .map(|wanted| KeyedSearcher::new(tree, wanted, removed, level))
        });
        let (keys, hits, own_hits, scratch) = Default::default();
        Self {
            index,
            filter,
            wanted,
            searchers: searchers.collect(),
            keys,
            hits,
            own_hits,
            scratch,
        }
    }

    /// The nearest rows that pass and their ties, in order of distance and then of point.
    pub fn nearest(&mut self, query: usize, point: &[f64]) -> &[Hit<'a>] {
        self.filter.query_keys(query, &mut self.keys);
        self.hits.clear();
        for (at, (_, shard)) in self.index.shards.iter().enumerate() {
            match shard.proxied {
                Some(_) => self.filter_and_refine(at, point),
                None => {
                    let query = KeyedQuery { point, keys: &self.keys };
                    self.searchers[at][0].search(query, f64::INFINITY, &mut self.hits)
                }
            }
        }
        sort(&mut self.hits);
        &self.hits
    }

    /// As [`refine`](crate::query) does without a filter: the proxy's nearest rows give a radius in its
    /// space, which is searched if it reaches past them.
    fn filter_and_refine(&mut self, shard: usize, point: &[f64]) {
        let Self { index, wanted, searchers, keys, own_hits: hits, scratch, .. } = self;
        let ([nearest, within], shard) = (&mut searchers[shard], &index.shards[shard].1);
        let Some(proxied) = &shard.proxied else { return };
        let mut refine = |hits: &mut [Hit<'_>]| {
            for alike in hits.chunk_by_mut(|a, b| a.point == b.point) {
                let reduced =
                    proxied.metric.reference(&index.point(alike[0].point as usize), point, scratch);
                alike.iter_mut().for_each(|hit| hit.reduced = reduced);
            }
        };
        let query = KeyedQuery { point: &proxied.embed(point), keys };
        nearest.search(query, f64::INFINITY, hits);
        let horizon = reach(hits, nearest, *wanted + 1);
        refine(hits);
        if horizon < f64::INFINITY {
            let worst = reach(hits, nearest, *wanted);
            let radius = shard.formula.reduced_radius(proxied.metric.proxy_radius(worst, point));
            if radius > horizon {
                hits.clear();
                within.search(query, radius, hits);
                sort(hits);
                refine(hits);
            }
        }
        self.hits.append(hits);
    }
}

fn sort(hits: &mut [Hit<'_>]) {
    hits.sort_by(|a, b| a.reduced.total_cmp(&b.reduced).then(a.point.cmp(&b.point)));
}

/// Sorts `hits`, and returns the reduced distance within which they have `wanted` rows.
fn reach(hits: &mut [Hit<'_>], searcher: &KeyedSearcher<'_>, wanted: usize) -> f64 {
    sort(hits);
    let mut rows = 0;
    let last = hits.iter().find(|hit| {
        rows += searcher.count(hit);
        rows >= wanted
    });
    last.map_or(f64::INFINITY, |hit| hit.reduced)
}
