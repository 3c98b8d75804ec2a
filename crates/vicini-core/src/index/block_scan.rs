//! Measures [`Blocks`] from a batch of queries, and offers the near rows to their collectors. Brute
//! force does this for every block, and the k-d tree for the leaves that it cannot exclude.
//!
//! A query is either measured by the reference alone, or by filter and refine: the [`F32Filter`]
//! picks candidates, and the reference measures only the vectors that hold one.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdMask, SimdSplit, dispatch, f32x16, f64x8};

use super::blocks::{BLOCK_ROWS, Blocks};
use super::raw::QueryBatch;
use crate::error::Result;
use crate::metric::{F32Filter, Formula};
use crate::rows::{Element, with_matrix};
use crate::runtime::memory::Aligned;
use crate::runtime::{LANES, MASK_BITS, first_bits, mask_of, set_bits, widen};
use crate::topk::Collector;

const VECTORS: usize = BLOCK_ROWS / LANES;

/// The reduced distances from one query to the rows of a block.
pub(super) type Distances = [[f64; LANES]; VECTORS];

/// Sets of queries are bit masks, so a batch has at most 32.
pub(crate) struct BlockScan<'a> {
    pub blocks: &'a Blocks,
    pub batch: &'a QueryBatch<'a>,
    pub collectors: &'a mut [Collector],
    /// The block that each query reads next.
    pub next: [u32; MASK_BITS],
    /// For each query, the [`Distances`] of its latest block, and the rows that may be near enough.
    distances: Aligned<f64>,
    candidates: [u32; MASK_BITS],
    pub filtered: FilteredQueries,
}

/// The queries that use the `f32` filter.
#[derive(Default)]
pub(crate) struct FilteredQueries {
    pub mask: u32,
    /// For each: its scaled values, its error bound, and the `f32` distance beyond which it has no
    /// neighbours.
    pub scaled: Vec<f32>,
    error_bounds: [f64; MASK_BITS],
    pub thresholds: [f32; MASK_BITS],
}

/// The queries that found something in the blocks that they read.
#[derive(Default)]
pub(crate) struct ScanOutcome {
    pub offered: u32,
    /// Those whose filter passed rows that the reference then rejected, all of them.
    pub false_positives: u32,
}

impl<'a> BlockScan<'a> {
    #[inline(always)]
    pub fn new(
        blocks: &'a Blocks,
        batch: &'a QueryBatch,
        collectors: &'a mut [Collector],
    ) -> Result<Self> {
        let mut filtered = FilteredQueries::default();
        if let Some(filter) = &blocks.filter {
            filtered.scaled.resize(batch.values.len(), 0.0);
            for (query, scaled) in filtered.scaled.chunks_mut(batch.formula.columns()).enumerate() {
                let Some(error) = filter.scale_query(batch.query(query), scaled) else { continue };
                filtered.mask |= 1 << query;
                filtered.error_bounds[query] = error;
                filtered.thresholds[query] = filter.threshold(collectors[query].worst(), error);
            }
        }
        let (next, candidates) = ([0; MASK_BITS], [0; MASK_BITS]);
        let distances = Aligned::zeroed(collectors.len() * BLOCK_ROWS)?;
        Ok(Self { blocks, batch, collectors, next, distances, candidates, filtered })
    }

    /// Takes each of `queries` through `count` blocks, from its next. All take a block before any
    /// takes another, so that queries that read the same block fetch it from memory once.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, queries: u32, count: usize) -> ScanOutcome {
        let (mut outcome, filtered) = (ScanOutcome::default(), queries & self.filtered.mask);
        if queries != filtered {
            outcome.offered = self.measure(queries & !filtered, 0, 0..count);
        }
        let Some(filter) = &self.blocks.filter else { return outcome };
        let narrow: &[[[f32; 16]; 2]] = self.blocks.narrow.as_chunks().0.as_chunks().0;
        let columns = self.batch.formula.columns();
        for step in 0..count {
            let mut passed = 0;
            for query in set_bits(filtered) {
                let block = &narrow[(self.next[query] as usize + step) * columns..][..columns];
                let scaled = &self.filtered.scaled[query * columns..][..columns];
                let threshold = self.filtered.thresholds[query];
                self.candidates[query] = if const { vectors_per_pass::<S>() == 1 } {
                    filter_block::<S, 1>(simd, filter, block, scaled, threshold)
                } else {
                    filter_block::<S, 2>(simd, filter, block, scaled, threshold)
                };
                passed |= u32::from(self.candidates[query] != 0) << query;
            }
            if passed != 0 {
                let offered = self.measure(0, passed, step..step + 1);
                outcome.offered |= offered;
                outcome.false_positives |= passed & !offered;
            }
        }
        outcome
    }

    /// Runs the reference on every row for the queries in `whole`, and on the filter's candidates
    /// for those in `passed`. Returns the queries that offered rows. This is the only copy of that
    /// code.
    #[inline(never)]
    fn measure(&mut self, whole: u32, passed: u32, steps: Range<usize>) -> u32 {
        dispatch!(self.batch.executor.level(), simd => self.stages(simd, whole, passed, steps))
    }

    /// Measuring and offering have loops of their own, so that no branch waits for a distance.
    #[inline(always)]
    fn stages<S: Simd>(&mut self, simd: S, whole: u32, passed: u32, steps: Range<usize>) -> u32 {
        let Self { blocks, batch, next, candidates, filtered, .. } = self;
        let (Blocks { filter, rows, starts, .. }, exact) = (*blocks, blocks.exact());
        let (collectors, mut offered) = (&mut *self.collectors, 0);
        let (batch, formula, columns) = (batch.values, batch.formula, batch.formula.columns());
        let distances = &mut self.distances.as_chunks_mut().0.as_chunks_mut().0[..collectors.len()];
        for step in steps {
            let (block, mut found) = (|query: usize| next[query] as usize + step, 0);
            for query in set_bits(whole) {
                let (values, out) = (&batch[query * columns..][..columns], &mut distances[query]);
                let worst = collectors[query].worst();
                candidates[query] = with_matrix!(exact, blocks => {
                    let block = blocks.row(block(query));
                    match const { vectors_per_pass::<S>() } {
                        1 => measure_block::<S, _, 1>(simd, block, formula, values, worst, out),
                        2 => measure_block::<S, _, 2>(simd, block, formula, values, worst, out),
                        _ => measure_block::<S, _, 4>(simd, block, formula, values, worst, out),
                    }
                });
                found |= u32::from(candidates[query] != 0) << query;
            }
            for query in set_bits(passed) {
                let Some(F32Filter { norm, .. }) = *filter else { break };
                let (values, out) = (&batch[query * columns..][..columns], &mut distances[query]);
                let (worst, mask, mut within) = (collectors[query].worst(), candidates[query], 0);
                // The top bit of each byte says whether that vector holds a candidate.
                for bit in set_bits((((mask & 0x7f7f_7f7f) + 0x7f7f_7f7f) | mask) & 0x8080_8080) {
                    let [reduced] = with_matrix!(exact, blocks => {
                        let load = loader(simd, blocks.row(block(query)), bit / LANES, values);
                        formula.reduce_norm(norm, f64x8::splat(simd, 0.0), values, load)
                    });
                    within |= store(reduced, &mut out[bit / LANES], worst) << (bit / LANES * LANES);
                }
                candidates[query] = within;
                found |= u32::from(within != 0) << query;
            }
            for query in set_bits(found) {
                let rows = &rows[starts[block(query)] as usize..starts[block(query) + 1] as usize];
                let (collector, distances) = (&mut collectors[query], &distances[query]);
                let mut chosen = candidates[query] & first_bits(rows.len());
                if let (u32::MAX, Some(k @ ..=LANES)) = (chosen, collector.k()) {
                    chosen = nearest_few(simd, distances, k);
                }
                collector.offer_inline(simd, distances.as_flattened(), rows, chosen);
                if let Some(filter) = filter {
                    let error_bound = filtered.error_bounds[query];
                    filtered.thresholds[query] = filter.threshold(collector.worst(), error_bound);
                }
            }
            offered |= found;
        }
        offered
    }
}

/// How many vectors of a block to measure at once. Before AVX-512, x86 has 16 registers, and sums
/// that took more than four of them would spill.
const fn vectors_per_pass<S: Simd>() -> usize {
    if cfg!(target_arch = "x86_64") { S::f64s::LEN / 2 } else { VECTORS }
}

/// The rows of a block that the filter cannot exclude. Each pass takes `N` halves of the block.
#[inline(always)]
fn filter_block<S: Simd, const N: usize>(
    simd: S,
    filter: &F32Filter,
    block: &[[[f32; 16]; 2]],
    query: &[f32],
    threshold: f32,
) -> u32 {
    let mut passed = 0;
    for pass in 0..2 / N {
        let halves = filter.reduce(
            simd,
            query,
            #[inline(always)]
            |column, scale: f32x16<S>, query| {
                let mut differences = [scale; N];
                for (half, out) in (pass..).zip(&mut differences) {
                    *out = f32x16::load_array_ref(simd, &block[column][half]).mul_sub(scale, query);
                }
                differences
            },
        );
        for (half, reduced) in (pass..).zip(&halves) {
            passed |= (reduced.simd_le(threshold).to_bitmask() as u32) << (16 * half);
        }
    }
    passed
}

/// Writes the reference distance of every row of a block, and returns the rows within `worst`. Each
/// pass takes `N` vectors.
#[inline(always)]
fn measure_block<S: Simd, T: Element, const N: usize>(
    simd: S,
    block: &[T],
    formula: &Formula,
    query: &[f64],
    worst: f64,
    out: &mut Distances,
) -> u32 {
    let (zero, mut within) = (f64x8::splat(simd, 0.0), 0);
    for first in (0..VECTORS / N).rev().map(|pass| pass * N) {
        let all: [_; N] = formula.reduce(zero, query, loader(simd, block, first, query));
        for at in (0..N).rev() {
            within = within << LANES | store(all[at], &mut out[first + at], worst);
        }
    }
    within
}

/// Writes one vector of a block's distances, and returns its rows that are within `worst`.
#[inline(always)]
pub(super) fn store<S: Simd>(reduced: f64x8<S>, out: &mut [f64; LANES], worst: f64) -> u32 {
    reduced.store_array(out);
    reduced.simd_le(worst).to_bitmask() as u32
}

/// Rows of a block that include its `k` nearest, for `k` up to 8. Each of `k` or more groups has a
/// least distance, and the greatest of those is at least the k-th.
#[inline(always)]
pub(super) fn nearest_few<S: Simd>(simd: S, distances: &Distances, k: usize) -> u32 {
    let [a, b, c, d] = distances;
    let eight = widen(simd, a).min(widen(simd, b)).min(widen(simd, c).min(widen(simd, d)));
    let four = eight.split().0.min(eight.split().1);
    let worst = match k {
        1 => four.reduce_min(),
        2 => four.split().0.min(four.split().1).reduce_max(),
        3 | 4 => four.reduce_max(),
        _ => eight.reduce_max(),
    };
    mask_of(distances.as_flattened(), |&reduced| reduced <= worst)
}

/// A function from a column to `N` vectors of a block's rows, from the `first` vector on.
#[inline(always)]
pub(super) fn loader<S: Simd, T: Element, const N: usize>(
    simd: S,
    block: &[T],
    first: usize,
    query: &[f64],
) -> impl Fn(usize) -> [f64x8<S>; N] {
    let columns = &block.as_chunks().0.as_chunks::<VECTORS>().0[..query.len()];
    #[inline(always)]
    move |column| {
        let mut vectors = [f64x8::splat(simd, 0.0); N];
        for (at, vector) in vectors.iter_mut().enumerate() {
            *vector = widen(simd, &columns[column][(first + at) % VECTORS]);
        }
        vectors
    }
}
