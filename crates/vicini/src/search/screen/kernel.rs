//! The inner loop: dot products between a run of panels and a tile of queries.

use std::slice::ChunksExact;

use fearless_simd::{Bytes, Simd, SimdBase, SimdIntWiden, SimdNarrow, i16x16, i32x8};
use fearless_simd_macros::simd;

use super::code::Code;
use super::panels::PANEL_ROWS;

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
            // Each half of the panel is contiguous, and the two vectors come from one or from both.
            let halves = panel.as_chunks::<PANEL_ROWS>().0.split_at(panel.len() / PANEL_ROWS / 2);
            let half = |row: usize| if row < PANEL_ROWS / 2 { halves.0 } else { halves.1 };
            let (low_row, high_row) = (first_row, first_row + width / 2);
            for ((low, high), pairs) in half(low_row).iter().zip(half(high_row)).zip(tile) {
                let rows = [
                    S::i16s::from_slice(simd, &low[2 * low_row % PANEL_ROWS..][..width]),
                    S::i16s::from_slice(simd, &high[2 * high_row % PANEL_ROWS..][..width]),
                ];
                for query in 0..QUERIES {
                    let pair: S::i16s = S::i32s::splat(simd, pairs[query]).bitcast();
                    sums[query][0] += rows[0].pairwise_dot_product(pair);
                    sums[query][1] += rows[1].pairwise_dot_product(pair);
                }
            }
            for (&[low, high], dots) in sums.iter().zip(&mut *dots) {
                let shift = Code::Word.dropped_bits();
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
        let steps = panel.as_chunks::<16>().0.as_chunks::<2>().0;
        let [low, high] = &steps[0];
        let mut sums =
            [[i16x16::load_array_ref(simd, low), i16x16::load_array_ref(simd, high)]; QUERIES];
        for ([low, high], pairs) in steps[1..].iter().zip(tile) {
            let rows = [i16x16::load_array_ref(simd, low), i16x16::load_array_ref(simd, high)];
            for query in 0..QUERIES {
                let pair = i32x8::splat(simd, pairs[query]).bitcast();
                sums[query][0] += multiply_bytes(simd, pair, rows[0]);
                sums[query][1] += multiply_bytes(simd, pair, rows[1]);
            }
        }
        for ([low, high], dots) in sums.iter().zip(dots) {
            low.store_slice(&mut dots[..16]);
            high.store_slice(&mut dots[16..]);
        }
    }
}

/// In each lane, two unsigned bytes times two signed bytes, summed.
#[inline(always)]
fn multiply_bytes<S: Simd>(simd: S, unsigned: i16x16<S>, signed: i16x16<S>) -> i16x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        use std::arch::x86_64::{__m256i, _mm256_maddubs_epi16};

        fearless_simd::kernel!(
            #[inline(always)]
            fn multiply(_avx2: Avx2, unsigned: __m256i, signed: __m256i) -> __m256i {
                _mm256_maddubs_epi16(unsigned, signed)
            }
        );
        let (unsigned, signed) = (unsigned.to_array(), signed.to_array());
        let sums = multiply(avx2, bytemuck::cast(unsigned), bytemuck::cast(signed));
        return i16x16::load_array(simd, bytemuck::cast(sums));
    }
    let byte = i16x16::splat(simd, 0xff);
    (unsigned & byte) * (signed << 8 >> 8) + (unsigned >> 8 & byte) * (signed >> 8)
}
