//! Measures a tree's boxes and leaves from the queries of a batch, exactly or by a sketch.
//!
//! Boxes and limits are compared by *rank*: 32 bits that never fall as the key grows.

use fearless_simd::{Bytes, Simd, SimdBase, SimdNarrow, SimdSplit, u32x8, u64x8};

use super::level::Level;
use crate::rows::Element;
use crate::search::blocks::{BLOCK_ROWS, Blocks};
use crate::search::collector::Collector;
use crate::search::finder::Batch;
use crate::search::metric::Sketch;

/// A sketch that wrongly suspects this many leaves is too blurred for the query.
const MOST_FALSE_ALARMS: usize = 12;
/// Keys are not negative, so a rank can drop the sign of an `f64` with its low bits.
const DROPPED_BITS: u32 = 31;

type Leaf<'a, T> = (&'a Blocks<T>, usize);

pub(super) trait Ruler {
    /// At least the rank of every box that holds a row within the collector's limit.
    fn limit(&mut self, query: usize, collector: &Collector) -> u32;

    /// The ranks of a node's boxes.
    fn boxes<S: Simd, T: Element>(
        &self,
        simd: S,
        query: usize,
        level: &Level<T>,
        node: usize,
    ) -> u32x8<S>;

    /// The rows of a leaf that may be within the limit, as bits.
    fn suspects<S: Simd, T: Element>(
        &mut self,
        simd: S,
        query: usize,
        leaf: Leaf<'_, T>,
        collector: &Collector,
    ) -> u32;

    /// Offers the collector the query's latest suspects.
    fn offer<S: Simd, T: Element>(
        &mut self,
        simd: S,
        query: usize,
        leaf: Leaf<'_, T>,
        suspects: u32,
        collector: &mut Collector,
    );

    /// The queries that must start again with another ruler, as bits.
    fn given_up(&self) -> u32 {
        0
    }
}

pub(super) struct Exact<'a> {
    batch: &'a Batch<'a>,
    /// Those of each query's latest leaf.
    keys: Vec<[f64; BLOCK_ROWS]>,
    /// For each query, the least key of the root's boxes. Ranks measure from there, or else a far
    /// query's would all be equal.
    floors: Vec<f64>,
    monotonic_within: f64,
}

impl<'a> Exact<'a> {
    #[inline(always)]
    pub fn new<S: Simd, T: Element>(simd: S, batch: &'a Batch<'a>, root: &Level<T>) -> Self {
        let monotonic_within = batch.formula.monotonic_within().unwrap_or(0.0);
        let mut floors = Vec::with_capacity(batch.queries().len());
        for query in batch.queries() {
            floors.push(root.keys(simd, 0, batch.formula, query).reduce_min().min(f64::MAX));
        }
        Self { batch, keys: vec![[0.0; BLOCK_ROWS]; floors.len()], floors, monotonic_within }
    }
}

impl Ruler for Exact<'_> {
    #[inline(always)]
    fn limit(&mut self, query: usize, collector: &Collector) -> u32 {
        ((collector.limit() - self.floors[query]).max(0.0).to_bits() >> DROPPED_BITS) as u32
    }

    #[inline(always)]
    fn boxes<S: Simd, T: Element>(
        &self,
        simd: S,
        query: usize,
        level: &Level<T>,
        node: usize,
    ) -> u32x8<S> {
        let keys = level.keys(simd, node, self.batch.formula, self.batch.query(query));
        let bits: u64x8<S> = (keys * self.monotonic_within - self.floors[query]).max(0.0).bitcast();
        let (low, high) = (bits >> DROPPED_BITS).split();
        low.narrow(high)
    }

    #[inline(always)]
    fn suspects<S: Simd, T: Element>(
        &mut self,
        simd: S,
        query: usize,
        (leaves, leaf): Leaf<'_, T>,
        collector: &Collector,
    ) -> u32 {
        let (from, keys) = ((self.batch.formula, self.batch.query(query)), &mut self.keys[query]);
        leaves.measure(simd, leaf, from, collector.limit(), keys)
    }

    #[inline(always)]
    fn offer<S: Simd, T: Element>(
        &mut self,
        simd: S,
        query: usize,
        (leaves, leaf): Leaf<'_, T>,
        suspects: u32,
        collector: &mut Collector,
    ) {
        leaves.offer(simd, (leaf, suspects), &self.keys[query], collector);
    }
}

pub(super) struct Sketched<'a> {
    batch: &'a Batch<'a>,
    sketch: &'a Sketch,
    /// The queries, as the sketch placed them.
    cells: Vec<f32>,
    sights: Vec<Sight>,
    given_up: u32,
}

/// How well the sketch serves one query.
struct Sight {
    blur: f64,
    limit: f32,
    false_alarms: usize,
}

impl<'a> Sketched<'a> {
    /// Also returns the queries that the sketch can take, as bits.
    #[inline(always)]
    pub fn new(batch: &'a Batch<'a>, sketch: &'a Sketch) -> (Self, u32) {
        let (mut cells, mut placed) = (vec![0.0; batch.values.len()], 0);
        let mut sights = Vec::with_capacity(batch.queries().len());
        for (query, cells) in batch.queries().zip(cells.chunks_mut(batch.formula.columns())) {
            let blur = sketch.place(query, cells);
            placed |= u32::from(blur.is_some()) << sights.len();
            sights.push(Sight { blur: blur.unwrap_or(0.0), limit: 0.0, false_alarms: 0 });
        }
        (Self { batch, sketch, cells, sights, given_up: 0 }, placed)
    }

    #[inline(always)]
    fn cells(&self, query: usize) -> &[f32] {
        &self.cells[query * self.batch.formula.columns()..][..self.batch.formula.columns()]
    }
}

/// Sketched keys are not negative, so their bits are ranks.
impl Ruler for Sketched<'_> {
    #[inline(always)]
    fn limit(&mut self, query: usize, collector: &Collector) -> u32 {
        let sight = &mut self.sights[query];
        sight.limit = self.sketch.limit(collector.limit(), sight.blur);
        sight.limit.max(0.0).to_bits()
    }

    #[inline(always)]
    fn boxes<S: Simd, T: Element>(
        &self,
        simd: S,
        query: usize,
        level: &Level<T>,
        node: usize,
    ) -> u32x8<S> {
        level.sketched_keys(simd, node, self.sketch, self.cells(query)).bitcast()
    }

    #[inline(always)]
    fn suspects<S: Simd, T: Element>(
        &mut self,
        simd: S,
        query: usize,
        (leaves, leaf): Leaf<'_, T>,
        _: &Collector,
    ) -> u32 {
        leaves.suspects(simd, leaf, self.sketch, self.cells(query), self.sights[query].limit)
    }

    #[inline(always)]
    fn offer<S: Simd, T: Element>(
        &mut self,
        simd: S,
        query: usize,
        (leaves, leaf): Leaf<'_, T>,
        suspects: u32,
        collector: &mut Collector,
    ) {
        let (formula, values) = (self.batch.formula, self.batch.query(query));
        let found = leaves.offer_suspects(simd, (leaf, suspects), formula, values, collector);
        let sight = &mut self.sights[query];
        sight.false_alarms += usize::from(!found);
        self.given_up |= u32::from(sight.false_alarms >= MOST_FALSE_ALARMS) << query;
    }

    #[inline(always)]
    fn given_up(&self) -> u32 {
        self.given_up
    }
}
