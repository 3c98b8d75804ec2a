//! Rows stored in blocks of 32, column by column, so that one vector load takes the same column of
//! several rows:
//!
//! ```text
//! | block 0                                  | block 1
//! | column 0 x 32 | column 1 x 32 | ...      | column 0 x 32 | ...
//! ```

use fearless_simd::{MaskNarrow, Simd, SimdBase, SimdMask, f64x8};

use super::collector::{Collector, OFFER_SIZE};
use super::metric::Formula;
use crate::error::Result;
use crate::rows::{Element, Matrix};
use crate::runtime::Crew;
use crate::runtime::memory::{Aligned, prefetch};

pub(crate) const BLOCK_ROWS: usize = OFFER_SIZE;
pub(crate) const LANES: usize = 8;

pub(crate) struct Blocks<T> {
    values: Aligned<T>,
    rows: Vec<u32>,
    columns: usize,
}

impl<T: Element> Blocks<T> {
    /// Copies the given `rows` of `matrix`, in that order. The last block is padded with repeats.
    pub fn new(matrix: Matrix<'_, T>, rows: Vec<u32>, crew: &Crew) -> Result<Self> {
        const BLOCKS_PER_TASK: usize = 64;
        let block_size = BLOCK_ROWS * matrix.columns;
        let mut values = Aligned::zeroed(rows.len().div_ceil(BLOCK_ROWS) * block_size)?;
        let nanos = (values.len() + 4 * rows.len()) as f64;
        let tasks = values
            .chunks_mut(BLOCKS_PER_TASK * block_size)
            .zip(rows.chunks(BLOCKS_PER_TASK * BLOCK_ROWS));
        crew.map(nanos, tasks, |(values, rows)| {
            for (block, rows) in values.chunks_mut(block_size).zip(rows.chunks(BLOCK_ROWS)) {
                rows.iter().for_each(|&row| prefetch(&matrix.row(row as usize)[0]));
                let block = block.as_chunks_mut::<BLOCK_ROWS>().0;
                for lane in 0..BLOCK_ROWS {
                    let row = matrix.row(rows[lane.min(rows.len() - 1)] as usize);
                    for (column, &value) in block.iter_mut().zip(row) {
                        column[lane] = value;
                    }
                }
            }
            Ok(())
        })?;
        Ok(Self { values, rows, columns: matrix.columns })
    }

    pub fn len(&self) -> usize {
        self.rows.len().div_ceil(BLOCK_ROWS)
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
        &self.values.as_chunks().0[block * self.columns..][..self.columns]
    }

    pub fn copy_slot(&self, slot: usize, out: &mut Vec<f64>) {
        let block = self.block(slot / BLOCK_ROWS);
        out.extend(block.iter().map(|column| column[slot % BLOCK_ROWS].into()));
    }

    /// Roughly how long [`Blocks::offer`] takes.
    pub fn nanos_per_block(&self) -> f64 {
        8.0 + 3.0 * self.columns as f64
    }

    /// Measures every row of `block`, and offers the collector those within its limit.
    #[inline(always)]
    pub fn offer<S: Simd>(
        &self,
        simd: S,
        block: usize,
        formula: &Formula,
        query: &[f64],
        collector: &mut Collector,
    ) {
        let columns = &self.block(block)[..query.len()];
        let zero = f64x8::splat(simd, 0.0);
        let vectors = formula.keys(
            zero,
            query,
            #[inline(always)]
            |column| {
                let mut cells = [zero; BLOCK_ROWS / LANES];
                for (vector, values) in cells.iter_mut().zip(columns[column].as_chunks().0) {
                    *vector = widen(simd, values);
                }
                cells
            },
        );
        let limit = collector.limit();
        let [a, b, c, d] = vectors;
        let (low, high) =
            (a.simd_le(limit).narrow(b.simd_le(limit)), c.simd_le(limit).narrow(d.simd_le(limit)));
        let within = (low.to_bitmask() | high.to_bitmask() << 16) as u32;
        if within != 0 {
            let rows = &self.rows[block * BLOCK_ROWS..];
            let mut keys = [[0.0; LANES]; BLOCK_ROWS / LANES];
            for (vector, keys) in vectors.iter().zip(&mut keys) {
                vector.store_array(keys);
            }
            collector.offer(simd, keys.as_flattened(), rows, within & first_bits(rows.len()));
        }
    }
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
