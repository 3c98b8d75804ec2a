//! The inner loop: dot products between a run of panels and a tile of queries.

use std::slice::ChunksExact;

use fearless_simd::{
    Bytes, Simd, SimdBase, SimdFloat, SimdInt, SimdIntWiden, SimdNarrow, i16x32, i32x16,
};
use fearless_simd_macros::simd;

use super::code::{BLOCK_STEPS, Code};
use super::instructions::{add_byte_products, has_vnni, multiply_bytes};
use super::panels::{PANEL_ROWS, split_scaled};

/// Six queries by two vectors of rows is twelve sums: all that AVX2's registers hold, and enough
/// to hide the latency of AVX-512's multiply-add.
pub(super) const TILE_QUERIES: usize = 6;

/// The codes of up to six queries, interleaved so that the kernel reads them through one pointer.
pub(super) type Tile = [[i32; TILE_QUERIES]];

/// The dot products of one panel, for each query of a tile.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Dots(pub [[i16; PANEL_ROWS]; TILE_QUERIES]);

pub(super) fn place_in_tile(tile: &mut Tile, query: usize, code: &[i32]) {
    for (step, &pair) in tile.iter_mut().zip(code) {
        step[query] = pair;
    }
}

/// Multiplies `panels`, one for each of `dots`, by the first `queries` of `tile`.
#[inline(always)]
pub(super) fn multiply<S: Simd>(
    simd: S,
    code: Code,
    panels: ChunksExact<'_, i16>,
    (tile, queries): (&Tile, usize),
    dots: &mut [Dots],
) {
    match (code, queries) {
        (Code::Word, ..=2) => words::<S, 2>(simd, panels, tile, dots),
        (Code::Word, ..=4) => words::<S, 4>(simd, panels, tile, dots),
        (Code::Word, _) => words::<S, TILE_QUERIES>(simd, panels, tile, dots),
        (Code::Byte, ..=2) => bytes::<S, 2>(simd, panels, tile, dots),
        (Code::Byte, _) => bytes::<S, TILE_QUERIES>(simd, panels, tile, dots),
        (Code::ScaledByte, ..=2) => scaled_bytes::<S, 2>(simd, panels, tile, dots),
        (Code::ScaledByte, ..=4) => scaled_bytes::<S, 4>(simd, panels, tile, dots),
        (Code::ScaledByte, _) => scaled_bytes::<S, TILE_QUERIES>(simd, panels, tile, dots),
    }
}

/// Where two vectors of rows lie at each step. Each half of a panel is contiguous, and the vectors
/// come from one or from both.
struct Lanes<'a> {
    low: &'a [[i16; PANEL_ROWS]],
    high: &'a [[i16; PANEL_ROWS]],
    first_row: usize,
}

impl<'a> Lanes<'a> {
    #[inline(always)]
    fn new<S: Simd>(cells: &'a [i16], first_row: usize) -> Self {
        let halves = cells.as_chunks().0.split_at(cells.len() / PANEL_ROWS / 2);
        let half = |row: usize| if row < PANEL_ROWS / 2 { halves.0 } else { halves.1 };
        Self { low: half(first_row), high: half(first_row + S::i32s::LEN), first_row }
    }

    #[inline(always)]
    fn load<S: Simd>(
        &self,
        simd: S,
        low: &[i16; PANEL_ROWS],
        high: &[i16; PANEL_ROWS],
    ) -> [S::i16s; 2] {
        let width = S::i16s::LEN;
        [
            S::i16s::from_slice(simd, &low[2 * self.first_row % PANEL_ROWS..][..width]),
            S::i16s::from_slice(simd, &high[(2 * self.first_row + width) % PANEL_ROWS..][..width]),
        ]
    }
}

#[simd]
fn words<S: Simd, const QUERIES: usize>(
    simd: S,
    panels: ChunksExact<'_, i16>,
    tile: &Tile,
    dots: &mut [Dots],
) {
    let width = S::i16s::LEN;
    for (panel, Dots(dots)) in panels.zip(dots) {
        for first_row in (0..PANEL_ROWS).step_by(width) {
            let mut sums = [[S::i32s::splat(simd, 0); 2]; QUERIES];
            let lanes = Lanes::new::<S>(panel, first_row);
            for ((low, high), pairs) in lanes.low.iter().zip(lanes.high).zip(tile) {
                let rows = lanes.load(simd, low, high);
                for query in 0..QUERIES {
                    let pair: S::i16s = S::i32s::splat(simd, pairs[query]).bitcast();
                    sums[query][0] += rows[0].pairwise_dot_product(pair);
                    sums[query][1] += rows[1].pairwise_dot_product(pair);
                }
            }
            for (&[low, high], dots) in sums.iter().zip(&mut *dots) {
                let shift = Code::DROPPED_BITS;
                (low >> shift)
                    .saturating_narrow(high >> shift)
                    .store_slice(&mut dots[first_row..][..width]);
            }
        }
    }
}

/// Sums wrap on the way, but a whole dot product fits 16 bits, so it comes out exact.
#[simd]
fn bytes<S: Simd, const QUERIES: usize>(
    simd: S,
    panels: ChunksExact<'_, i16>,
    tile: &Tile,
    dots: &mut [Dots],
) {
    for (panel, Dots(dots)) in panels.zip(dots) {
        let steps = panel.as_chunks::<PANEL_ROWS>().0;
        let mut sums = [i16x32::load_array_ref(simd, &steps[0]); QUERIES];
        for (rows, pairs) in steps[1..].iter().zip(tile) {
            let rows = i16x32::load_array_ref(simd, rows);
            for query in 0..QUERIES {
                sums[query] +=
                    multiply_bytes(simd, i32x16::splat(simd, pairs[query]).bitcast(), rows);
            }
        }
        for (sums, dots) in sums.iter().zip(dots) {
            sums.store_array(dots);
        }
    }
}

#[simd]
fn scaled_bytes<S: Simd, const QUERIES: usize>(
    simd: S,
    panels: ChunksExact<'_, i16>,
    tile: &Tile,
    dots: &mut [Dots],
) {
    let (width, half) = (S::i16s::LEN, S::i32s::LEN);
    for (panel, Dots(dots)) in panels.zip(dots) {
        let (header, cells) = split_scaled(panel);
        for first_row in (0..PANEL_ROWS).step_by(width) {
            let lanes = Lanes::new::<S>(cells, first_row);
            let (starts, steps) = tile[1..].split_at(tile.len() - 1 - lanes.low.len());
            let sums: [_; QUERIES] = match has_vnni(simd) {
                true => sum_at_once(simd, &lanes, &starts[0], steps),
                false => sum_by_blocks(simd, &lanes, &starts[1..], steps),
            };
            for (query, (sums, dots)) in sums.iter().zip(&mut *dots).enumerate() {
                let (mut whole, unit) =
                    (*sums, S::f32s::splat(simd, bytemuck::cast(tile[0][query])));
                for (sums, row) in whole.iter_mut().zip([first_row, first_row + half]) {
                    let scales = S::f32s::from_slice(simd, &header[0][row..][..half]);
                    let errors = S::f32s::from_slice(simd, &header[1][row..][..half]);
                    *sums = (sums.to_float::<S::f32s>() * scales).mul_add(unit, errors).to_int();
                }
                whole[0].saturating_narrow(whole[1]).store_slice(&mut dots[first_row..][..width]);
            }
        }
    }
}

#[inline(always)]
fn sum_at_once<S: Simd, const QUERIES: usize>(
    simd: S,
    lanes: &Lanes<'_>,
    starts: &[i32; TILE_QUERIES],
    steps: &Tile,
) -> [[S::i32s; 2]; QUERIES] {
    let mut sums = [[S::i32s::splat(simd, 0); 2]; QUERIES];
    for query in 0..QUERIES {
        sums[query] = [S::i32s::splat(simd, starts[query]); 2];
    }
    for ((low, high), quads) in lanes.low.iter().zip(lanes.high).zip(steps) {
        let rows = lanes.load(simd, low, high);
        for query in 0..QUERIES {
            let quad: S::i16s = S::i32s::splat(simd, quads[query]).bitcast();
            sums[query][0] = add_byte_products(simd, sums[query][0], rows[0], quad);
            sums[query][1] = add_byte_products(simd, sums[query][1], rows[1], quad);
        }
    }
    sums
}

/// A block's 16-bit sums wrap on the way, and come out exact as in [`bytes`].
#[inline(always)]
fn sum_by_blocks<S: Simd, const QUERIES: usize>(
    simd: S,
    lanes: &Lanes<'_>,
    starts: &Tile,
    steps: &Tile,
) -> [[S::i32s; 2]; QUERIES] {
    let mut totals = [[S::i32s::splat(simd, 0); 2]; QUERIES];
    let blocks = lanes.low.chunks(BLOCK_STEPS).zip(lanes.high.chunks(BLOCK_STEPS));
    for (((low, high), steps), starts) in blocks.zip(steps.chunks(BLOCK_STEPS)).zip(starts) {
        let mut sums = [[S::i16s::splat(simd, 0); 2]; QUERIES];
        for query in 0..QUERIES {
            sums[query] = [S::i32s::splat(simd, starts[query]).bitcast(); 2];
        }
        for ((low, high), quads) in low.iter().zip(high).zip(steps) {
            let rows = lanes.load(simd, low, high);
            for query in 0..QUERIES {
                let quad: S::i16s = S::i32s::splat(simd, quads[query]).bitcast();
                sums[query][0] += multiply_bytes(simd, rows[0], quad);
                sums[query][1] += multiply_bytes(simd, rows[1], quad);
            }
        }
        // Kept in memory, so that the sums keep their registers.
        for (totals, sums) in std::hint::black_box(&mut totals).iter_mut().zip(sums) {
            totals[0] += sums[0].pairwise_widening_add();
            totals[1] += sums[1].pairwise_widening_add();
        }
    }
    totals
}
