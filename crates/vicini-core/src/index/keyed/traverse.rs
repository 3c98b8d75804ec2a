//! Takes one query through a [`KeyedTree`]: depth first, the nearest box first.
//!
//! **Bound.** A subtree is skipped if its box of coordinates is beyond the worst distance, as in the
//! [k-d tree](crate::index::kdtree), or if no row can pass in its box of keys.

use std::ops::Range;

use fearless_simd::{Level, Select, Simd, SimdBase, SimdMask, dispatch, f64x8};

use super::relation::{KeyBlock, Passing, passing_rows};
use super::{KeyedTree, Root};
use crate::index::block_scan::{Distances, loader, nearest_few, store};
use crate::index::{BLOCK_ROWS, Blocks};
use crate::rows::{Values, with_matrix};
use crate::runtime::{LANES, first_bits, set_bits, widen};
use crate::topk::{Candidate, Collector, Goal, Wanted};

/// One row that passes, or several equal ones.
#[derive(Clone, Copy)]
pub(crate) struct Hit<'a> {
    pub reduced: f64,
    /// The first of the index's rows that equal them, if it looked for duplicates. Else the row.
    pub point: u32,
    /// In no order. Of several, some may have been removed.
    pub rows: &'a [u32],
}

#[derive(Clone, Copy)]
pub(crate) struct KeyedQuery<'a> {
    /// As the tree's formula sees it.
    pub point: &'a [f64],
    /// NaN only for `NotSame`.
    pub keys: &'a [f64],
}

/// What one thread needs to search a tree.
pub(crate) struct KeyedSearcher<'a> {
    tree: &'a KeyedTree,
    level: Level,
    /// How many rows have been removed since the tree was built, and whether a row has not.
    removed: usize,
    is_live: &'a (dyn Fn(usize) -> bool + Sync),
    /// It collects slots.
    collector: Collector,
    /// The subtrees of equal rows that were found whole, with their reduced distances.
    whole: Vec<(f64, Range<u32>)>,
    partitions: Vec<Visit>,
    directory: Vec<(usize, usize)>,
    open: Vec<OpenNode>,
    best: Vec<Candidate>,
}

#[derive(Clone, Copy)]
struct Visit {
    partition: usize,
    all_pass: bool,
    /// About how many of its rows pass.
    passing: u64,
}

struct OpenNode {
    /// Infinite for the children that are done with.
    bounds: [f64; LANES],
    height: usize,
    first_child: usize,
    all_pass: u32,
}

impl<'a> KeyedSearcher<'a> {
    /// It finds the `wanted` nearest rows and their ties or, with `None`, all within a radius.
    pub fn new(
        tree: &'a KeyedTree,
        wanted: Option<usize>,
        (removed, is_live): (usize, &'a (dyn Fn(usize) -> bool + Sync)),
        level: Level,
    ) -> Self {
        let goal = wanted.map_or(Goal::unbounded(), |k| Wanted::NearestAndTied(k).into());
        let (whole, partitions, directory, open, best) = Default::default();
        let collector = Collector::new(&goal);
        Self { tree, level, removed, is_live, collector, whole, partitions, directory, open, best }
    }

    /// How many rows of a hit are certainly there.
    pub fn count(&self, hit: &Hit<'_>) -> usize {
        if hit.rows.len() == 1 { 1 } else { hit.rows.len() - self.removed }
    }

    /// Appends the rows that are wanted within the reduced distance `radius`, and maybe some others.
    pub fn search(&mut self, query: KeyedQuery<'_>, radius: f64, hits: &mut Vec<Hit<'a>>) {
        self.collector.lower_worst(radius.min(f64::MAX));
        dispatch!(self.level, simd => self.search_with(simd, query));
        let (tree, worst) = (self.tree, self.collector.worst());
        self.collector.finish(&mut self.best);
        let singles = self.best.iter().map(|best| (best.reduced, best.row..best.row + 1));
        let found = singles.chain(self.whole.drain(..)).filter(|(reduced, _)| *reduced <= worst);
        hits.extend(found.map(|(reduced, slots)| {
            let rows = &tree.coordinates.leaves.rows[slots.start as usize..slots.end as usize];
            let point = *tree.first_copies.get(slots.start as usize).unwrap_or(&rows[0]);
            Hit { reduced, point, rows }
        }));
    }

    #[inline(always)]
    fn search_with<S: Simd>(&mut self, simd: S, query: KeyedQuery<'_>) {
        self.choose_partitions(simd, query.keys);
        while let Some(Visit { partition, all_pass, .. }) = self.partitions.pop() {
            let Root { height, node, .. } = self.tree.roots[partition];
            let mut next = Some((height as usize, node as usize, all_pass));
            while let Some((height, node, all_pass)) = next {
                match height {
                    0 => self.scan_leaf(simd, node, all_pass, query),
                    _ => self.enter(simd, (height, node), all_pass, query),
                }
                next = self.advance(simd);
            }
        }
    }

    /// Lists those in which a row may pass. The last is searched first, and is that in which most do,
    /// since it gives the least worst distance.
    #[inline(always)]
    fn choose_partitions<S: Simd>(&mut self, simd: S, keys: &[f64]) {
        let KeyedTree { relations, directory, roots, samples, .. } = self.tree;
        self.directory.extend(directory.len().checked_sub(1).map(|top| (top, 0)));
        while let Some((level, node)) = self.directory.pop() {
            let passing =
                Passing::of(simd, relations, directory[level].edges(node, keys.len()), keys);
            let children = directory[level].children(node);
            for lane in set_bits(passing.some & first_bits(children.len())) {
                let (child, all_pass) = (children.start + lane, passing.all >> lane & 1 == 1);
                match level {
                    0 => self.partitions.push(Visit { partition: child, all_pass, passing: 0 }),
                    _ => self.directory.push((level - 1, child)),
                }
            }
        }
        if self.partitions.len() > 1 {
            for visit in &mut self.partitions {
                let sampled = match visit.all_pass {
                    true => u32::MAX,
                    false => {
                        passing_rows(simd, relations, key_block(samples, visit.partition), keys)
                    }
                };
                visit.passing =
                    u64::from(sampled.count_ones()) * u64::from(roots[visit.partition].rows);
            }
            sort_visits(&mut self.partitions);
        }
    }

    #[inline(always)]
    fn enter<S: Simd>(
        &mut self,
        simd: S,
        (height, node): (usize, usize),
        all_pass: bool,
        KeyedQuery { point, keys }: KeyedQuery<'_>,
    ) {
        let tree = self.tree;
        let level = &tree.coordinates.levels[height - 1];
        let passing = match all_pass {
            true => Passing::EVERY,
            false => {
                let boxes = tree.keys.levels[height - 1].edges(node, keys.len());
                Passing::of(simd, &tree.relations, boxes, keys)
            }
        };
        let (children, boxes) = (level.children(node), level.edges(node, point.len()));
        let [bounds] = tree.formula.reduce_norm(
            tree.norm,
            f64x8::splat(simd, 0.0),
            point,
            #[inline(always)]
            |at| [widen(simd, &boxes[at][0]).max(point[at]).min(widen(simd, &boxes[at][1]))],
        );
        self.open.push(OpenNode {
            bounds: only(bounds, passing.some & first_bits(children.len())).to_array(),
            height,
            first_child: children.start,
            all_pass: passing.all,
        });
    }

    /// The next node or leaf to read: its height, its number, and whether all its rows pass.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S) -> Option<(usize, usize, bool)> {
        loop {
            let node = self.open.last_mut()?;
            let bounds = widen(simd, &node.bounds);
            let least = bounds.reduce_min();
            if least > self.collector.worst() {
                self.open.pop();
                continue;
            }
            let lane = bounds.simd_eq(least).to_bitmask().trailing_zeros() as usize;
            only(bounds, !(1 << lane)).store_array(&mut node.bounds);
            let (height, child) = (node.height - 1, node.first_child + lane);
            let all_pass = node.all_pass >> lane & 1 == 1;
            match self.tree.equal_slots.get(height).and_then(|slots| slots[child].clone()) {
                // Their box is a point, so its bound is their distance.
                Some(slots) if all_pass && slots.len() > 2 * self.removed + 1 => {
                    self.take_whole(least, slots)
                }
                _ => return Some((height, child, all_pass)),
            }
        }
    }

    #[inline(never)]
    fn take_whole(&mut self, reduced: f64, slots: Range<u32>) {
        self.whole.push((reduced, slots));
        if let Some(k) = self.collector.k().filter(|_| reduced < self.collector.worst()) {
            let as_near = self.whole.iter().filter(|(own, _)| *own <= reduced);
            if as_near.map(|(_, slots)| slots.len() - self.removed).sum::<usize>() >= k {
                self.collector.lower_worst(reduced);
            }
        }
    }

    #[inline(always)]
    fn scan_leaf<S: Simd>(&mut self, simd: S, leaf: usize, all_pass: bool, query: KeyedQuery<'_>) {
        let (tree, worst) = (self.tree, self.collector.worst());
        let Blocks { starts, rows, .. } = &tree.coordinates.leaves;
        let mut distances: Distances = Default::default();
        let mut chosen = 0;
        with_matrix!(tree.coordinates.leaves.exact(), blocks => for first in [2, 0] {
            let load = loader::<S, _, 2>(simd, blocks.row(leaf), first, query.point);
            let [low, high] = tree.formula.reduce_norm(tree.norm, f64x8::splat(simd, 0.0), query.point, load);
            chosen = chosen << LANES | store(high, &mut distances[first + 1], worst);
            chosen = chosen << LANES | store(low, &mut distances[first], worst);
        });
        let first = starts[leaf];
        chosen &= first_bits((starts[leaf + 1] - first) as usize);
        if chosen != 0 && !all_pass {
            chosen &=
                passing_rows(simd, &tree.relations, key_block(&tree.keys.leaves, leaf), query.keys);
        }
        if self.removed > 0 {
            let removed =
                set_bits(chosen).filter(|&at| !(self.is_live)(rows[first as usize + at] as usize));
            chosen = removed.fold(chosen, |chosen, at| chosen & !(1 << at));
        }
        if let (u32::MAX, Some(k @ ..=LANES)) = (chosen, self.collector.k()) {
            chosen = nearest_few(simd, &distances, k);
        }
        if chosen != 0 {
            let slots: [u32; BLOCK_ROWS] = std::array::from_fn(|at| first.wrapping_add(at as u32));
            self.collector.offer(self.level, distances.as_flattened(), &slots, chosen);
        }
    }
}

#[inline(never)]
fn sort_visits(visits: &mut [Visit]) {
    visits.sort_unstable_by_key(|visit| visit.passing);
}

#[inline(always)]
fn key_block(blocks: &Blocks, block: usize) -> &[KeyBlock] {
    match blocks.exact().row(block) {
        Values::F64(keys) => keys.as_chunks().0.as_chunks().0,
        Values::F32(_) => unreachable!("keys are given in double precision"),
    }
}

/// `bounds` in the `lanes` whose bit is set, and infinity in the others.
#[inline(always)]
fn only<S: Simd>(bounds: f64x8<S>, lanes: u32) -> f64x8<S> {
    let kept = <f64x8<S> as SimdBase<S>>::Mask::from_bitmask(bounds.simd, lanes.into());
    kept.select(bounds, f64x8::splat(bounds.simd, f64::INFINITY))
}
