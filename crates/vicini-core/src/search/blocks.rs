//! Rows stored in blocks of 32, column by column, so that one vector load takes the same column of
//! several rows:
//!
//! ```text
//! | block 0                                  | block 1
//! | column 0 x 32 | column 1 x 32 | ...      | column 0 x 32 | ...
//! ```

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdMask, SimdSplit, f32x16, f64x8};
use fearless_simd_macros::simd;

use super::collector::{Collector, OFFER_SIZE, bits, set_bits};
use super::metric::{Formula, Sketch};
use super::narrowed::Narrowed;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Executor;
use crate::runtime::memory::Aligned;

pub(crate) const BLOCK_ROWS: usize = OFFER_SIZE;
pub(crate) const LANES: usize = 8;

pub(crate) struct Blocks<T> {
    values: Narrowed<T>,
    rows: Vec<u32>,
    /// The first slot of each block, and then the number of rows.
    starts: Vec<u32>,
    columns: usize,
}

impl<T: Element> Blocks<T> {
    /// Copies the given `rows` of `matrix`, in that order. They come in `runs` of the given lengths,
    /// and the last block of each is padded with repeats.
    pub fn new(
        matrix: Matrix<'_, T>,
        rows: Vec<u32>,
        runs: &[usize],
        is_sketched: bool,
        executor: &Executor,
    ) -> Result<Self> {
        const BLOCKS_PER_TASK: usize = 64;
        let starts = cut(runs, BLOCK_ROWS);
        let block_size = BLOCK_ROWS * matrix.columns;
        let mut values = Aligned::zeroed((starts.len() - 1) * block_size)?;
        let nanos = (values.len() + 4 * rows.len()) as f64;
        let tasks =
            values.chunks_mut(BLOCKS_PER_TASK * block_size).zip((0..).step_by(BLOCKS_PER_TASK));
        executor.map(nanos, tasks, |(values, first_block)| {
            for (block, edges) in
                values.chunks_mut(block_size).zip(starts[first_block..].windows(2))
            {
                let (slots, block) =
                    (edges[0] as usize..edges[1] as usize, block.as_chunks_mut::<BLOCK_ROWS>().0);
                for lane in 0..BLOCK_ROWS {
                    let slot = (slots.start + lane).min(slots.end - 1);
                    if let Some(&ahead) = rows.get(slot + BLOCK_ROWS) {
                        matrix.prefetch(ahead as usize);
                    }
                    for (column, &value) in block.iter_mut().zip(matrix.row(rows[slot] as usize)) {
                        column[lane] = value;
                    }
                }
            }
            Ok(())
        })?;
        let values = Narrowed::new(values, is_sketched, executor)?;
        Ok(Self { values, rows, starts, columns: matrix.columns })
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// The columns of one block.
    #[inline(always)]
    pub fn block(&self, block: usize) -> &[[T; BLOCK_ROWS]] {
        &self.values.exact().as_chunks().0[block * self.columns..][..self.columns]
    }

    pub fn copy_slot(&self, slot: usize, out: &mut Vec<f64>) {
        // Only padding can put a slot in a later block than its number says.
        let padded = self.len() - self.rows.len() / BLOCK_ROWS;
        let later = &self.starts[slot / BLOCK_ROWS + 1..];
        let skipped =
            later[..padded.min(later.len())].partition_point(|&start| start as usize <= slot);
        let block = slot / BLOCK_ROWS + skipped;
        let lane = slot - self.starts[block] as usize;
        out.extend(self.block(block).iter().map(|column| column[lane].into()));
    }

    /// Roughly how long a block takes.
    pub fn nanos_per_block(&self) -> f64 {
        8.0 + 1.5 * self.columns as f64
    }

    /// Writes the key of every row of `block`, and returns those within `limit`, as bits.
    #[inline(always)]
    pub fn measure<S: Simd>(
        &self,
        simd: S,
        block: usize,
        (formula, query): (&Formula, &[f64]),
        limit: f64,
        keys: &mut [f64; BLOCK_ROWS],
    ) -> u32 {
        let (vectors, mut within) = (self.keys::<S, 4>(simd, block, 0, formula, query), 0);
        for (at, (vector, keys)) in vectors.iter().zip(keys.as_chunks_mut().0).enumerate() {
            vector.store_array(keys);
            within |= (vector.simd_le(limit).to_bitmask() as u32) << (at * LANES);
        }
        within
    }

    /// Offers the collector the `chosen` rows of `block`, but not its padding.
    #[inline(always)]
    pub fn offer<S: Simd>(
        &self,
        simd: S,
        (block, chosen): (usize, u32),
        keys: &[f64; BLOCK_ROWS],
        collector: &mut Collector,
    ) {
        let rows = &self.rows[self.starts[block] as usize..self.starts[block + 1] as usize];
        let mut chosen = chosen & first_bits(rows.len());
        if chosen == u32::MAX
            && let Some(k @ ..=LANES) = collector.k()
        {
            chosen = leading_rows(simd, keys, k);
        }
        collector.offer(simd, keys, rows, chosen);
    }

    /// The rows of `block` whose sketched key is within `limit`, as bits.
    #[inline(always)]
    pub fn suspects<S: Simd>(
        &self,
        simd: S,
        block: usize,
        sketch: &Sketch,
        query: &[f32],
        limit: f32,
    ) -> u32 {
        let columns: &[[[f32; 16]; 2]] =
            &self.values.narrow().as_chunks().0.as_chunks().0[block * query.len()..][..query.len()];
        let [low, high] = sketch.keys(
            simd,
            query,
            #[inline(always)]
            |column, scale: f32x16<S>, query| {
                let [low, high] = &columns[column];
                [
                    f32x16::load_array_ref(simd, low).mul_sub(scale, query),
                    f32x16::load_array_ref(simd, high).mul_sub(scale, query),
                ]
            },
        );
        (low.simd_le(limit).to_bitmask() | high.simd_le(limit).to_bitmask() << 16) as u32
    }

    /// Measures the `suspects`, and offers those within the limit. Returns whether any was.
    #[simd]
    pub fn offer_suspects<S: Simd>(
        &self,
        simd: S,
        (block, suspects): (usize, u32),
        formula: &Formula,
        query: &[f64],
        collector: &mut Collector,
    ) -> bool {
        // The top bit of each byte says whether that vector holds a suspect.
        let vectors = (((suspects & 0x7f7f_7f7f) + 0x7f7f_7f7f) | suspects) & 0x8080_8080;
        let (mut keys, mut within) = ([0.0; BLOCK_ROWS], 0);
        for vector in set_bits(vectors).map(|bit| bit / LANES) {
            let [measured] = self.keys(simd, block, vector, formula, query);
            measured.store_array(&mut keys.as_chunks_mut().0[vector]);
            within |= (measured.simd_le(collector.limit()).to_bitmask() as u32) << (vector * LANES);
        }
        self.offer(simd, (block, within), &keys, collector);
        within != 0
    }

    /// The reference keys of `N` vectors of a block.
    #[inline(always)]
    fn keys<S: Simd, const N: usize>(
        &self,
        simd: S,
        block: usize,
        first_vector: usize,
        formula: &Formula,
        query: &[f64],
    ) -> [f64x8<S>; N] {
        let (columns, zero) = (&self.block(block)[..query.len()], f64x8::splat(simd, 0.0));
        formula.keys(
            zero,
            query,
            #[inline(always)]
            |column| {
                let mut cells = [zero; N];
                for (vector, values) in
                    cells.iter_mut().zip(&columns[column].as_chunks().0[first_vector..][..N])
                {
                    *vector = widen(simd, values);
                }
                cells
            },
        )
    }
}

/// Rows of a block that include its `k` nearest, for `k` up to 8: each of `k` or more groups has a
/// least key, and the greatest of those is at least the k-th.
#[inline(always)]
fn leading_rows<S: Simd>(simd: S, keys: &[f64; BLOCK_ROWS], k: usize) -> u32 {
    let vectors = [0, 1, 2, 3].map(
        #[inline(always)]
        |vector| widen(simd, &keys.as_chunks().0[vector]),
    );
    let eight = vectors[0].min(vectors[1]).min(vectors[2].min(vectors[3]));
    let four = eight.split().0.min(eight.split().1);
    let limit = match k {
        1 => four.reduce_min(),
        2 => four.split().0.min(four.split().1).reduce_max(),
        3 | 4 => four.reduce_max(),
        _ => eight.reduce_max(),
    };
    bits(keys, |&key| key <= limit)
}

/// Cuts consecutive runs into pieces of at most `size`: where each starts, and then where all end.
pub(crate) fn cut(runs: &[usize], size: usize) -> Vec<u32> {
    let (mut starts, mut end) = (Vec::new(), 0);
    for run in runs {
        starts.extend((end..end + run).step_by(size).map(|start| start as u32));
        end += run;
    }
    starts.push(end as u32);
    starts
}

/// A mask of the first `count` rows of an offer, or of all of them if `count` is greater.
#[inline(always)]
pub(crate) fn first_bits(count: usize) -> u32 {
    ((1_u64 << count.min(OFFER_SIZE)) - 1) as u32
}

#[inline(always)]
pub(crate) fn widen<S: Simd, T: Copy + Into<f64>>(simd: S, values: &[T; LANES]) -> f64x8<S> {
    let mut wide = [0.0; LANES];
    for lane in 0..LANES {
        wide[lane] = values[lane].into();
    }
    f64x8::load_array(simd, wide)
}
