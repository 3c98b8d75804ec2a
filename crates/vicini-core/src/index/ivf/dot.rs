//! The inner loop: integer dot products between a run of panels and a tile of queries. As in a
//! matrix product with register tiling, each load of a panel serves every query of the tile.

use fearless_simd::{Bytes, Level, Simd, SimdBase, SimdFloat, SimdInt, SimdIntWiden, SimdNarrow};
use fearless_simd::{dispatch, i16x32, i32x16};

use super::instructions::{VNNI_BITS, add_byte_products, multiply_bytes, vector_bits};
use super::panels::{PANEL_ROWS, Panels, split_scaled};
use super::quantise::{INT16_SHIFT, SEGMENT_STEPS};
use crate::index::Quantisation;

/// Six queries by two vectors of rows is twelve sums: all that AVX2's registers hold, and enough
/// to hide the latency of AVX-512's multiply-add.
pub(super) const TILE_QUERIES: usize = 6;

/// The codes of up to six queries, interleaved so that the loop reads them through one pointer.
pub(super) type Tile = [[i32; TILE_QUERIES]];

/// The dot products of one panel, for each query of a tile.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Dots(pub [[i16; PANEL_ROWS]; TILE_QUERIES]);

/// Not inlined into SIMD code, where it would become a scatter instruction, which is slower.
#[inline(never)]
pub(super) fn place_in_tile(tile: &mut Tile, query: usize, code: &[i32]) {
    for (step, &pair) in tile.iter_mut().zip(code) {
        step[query] = pair;
    }
}

/// Consecutive panels from `first` on, times the first `queries` of a tile.
#[derive(Clone, Copy)]
pub(super) struct TileProduct<'a> {
    pub panels: &'a Panels,
    pub first: usize,
    pub tile: &'a Tile,
    pub queries: usize,
}

impl TileProduct<'_> {
    /// Multiplies one panel for each of `dots`.
    #[inline(never)]
    pub fn run(self, level: Level, dots: &mut [Dots]) {
        // Each loop is a function of its own, so that it has every register to itself.
        macro_rules! run {
            ($products:ident, $queries:expr) => {
                dispatch!(level, simd => self.$products::<_, $queries>(simd, dots))
            };
        }
        match (self.panels.quantisation, self.queries) {
            (Quantisation::Int16, ..=2) => run!(int16, 2),
            (Quantisation::Int16, ..=4) => run!(int16, 4),
            (Quantisation::Int16, _) => run!(int16, TILE_QUERIES),
            (Quantisation::Int8, ..=2) => run!(int8, 2),
            (Quantisation::Int8, _) => run!(int8, TILE_QUERIES),
            (Quantisation::ScaledInt8, ..=2) => run!(scaled_int8, 2),
            (Quantisation::ScaledInt8, ..=4) => run!(scaled_int8, 4),
            (Quantisation::ScaledInt8, _) => run!(scaled_int8, TILE_QUERIES),
        }
    }

    #[inline(always)]
    fn int16<S: Simd, const QUERIES: usize>(self, simd: S, dots: &mut [Dots]) {
        let width = S::i16s::LEN;
        for (panel, Dots(dots)) in self.panels.starting_at(self.first).zip(dots) {
            for first_row in (0..PANEL_ROWS).step_by(width) {
                let mut sums = [[S::i32s::splat(simd, 0); 2]; QUERIES];
                let vectors = RowVectors::new::<S>(panel, first_row);
                for ((low, high), pairs) in vectors.low.iter().zip(vectors.high).zip(self.tile) {
                    let rows = vectors.load(simd, low, high);
                    for query in 0..QUERIES {
                        let pair: S::i16s = S::i32s::splat(simd, pairs[query]).bitcast();
                        sums[query][0] += rows[0].pairwise_dot_product(pair);
                        sums[query][1] += rows[1].pairwise_dot_product(pair);
                    }
                }
                for (&[low, high], dots) in sums.iter().zip(&mut *dots) {
                    let narrowed = (low >> INT16_SHIFT).saturating_narrow(high >> INT16_SHIFT);
                    narrowed.store_slice(&mut dots[first_row..][..width]);
                }
            }
        }
    }

    /// Sums wrap on the way, but a whole dot product fits 16 bits, so it comes out exact.
    #[inline(always)]
    fn int8<S: Simd, const QUERIES: usize>(self, simd: S, dots: &mut [Dots]) {
        for (panel, Dots(dots)) in self.panels.starting_at(self.first).zip(dots) {
            let steps = panel.as_chunks::<PANEL_ROWS>().0;
            let mut sums = [i16x32::load_array_ref(simd, &steps[0]); QUERIES];
            for (rows, pairs) in steps[1..].iter().zip(self.tile) {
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

    /// Each sum is divided by the two codes' scales, and the row's own error is added.
    #[inline(always)]
    fn scaled_int8<S: Simd, const QUERIES: usize>(self, simd: S, dots: &mut [Dots]) {
        let (tile, width, half) = (self.tile, S::i16s::LEN, S::i32s::LEN);
        for (panel, Dots(dots)) in self.panels.starting_at(self.first).zip(dots) {
            let (header, codes) = split_scaled(panel);
            for first_row in (0..PANEL_ROWS).step_by(width) {
                let vectors = RowVectors::new::<S>(codes, first_row);
                let (starts, steps) = tile[1..].split_at(tile.len() - 1 - vectors.low.len());
                let sums: [_; QUERIES] = if const { vector_bits::<S>() == VNNI_BITS } {
                    vectors.sum_at_once(simd, &starts[0], steps)
                } else {
                    vectors.sum_by_segments(simd, &starts[1..], steps)
                };
                for (query, (sums, dots)) in sums.iter().zip(&mut *dots).enumerate() {
                    let unit = S::f32s::splat(simd, bytemuck::cast(tile[0][query]));
                    let mut whole = *sums;
                    for (sums, row) in whole.iter_mut().zip([first_row, first_row + half]) {
                        let scales = S::f32s::from_slice(simd, &header[0][row..][..half]);
                        let errors = S::f32s::from_slice(simd, &header[1][row..][..half]);
                        *sums =
                            (sums.to_float::<S::f32s>() * scales).mul_add(unit, errors).to_int();
                    }
                    whole[0]
                        .saturating_narrow(whole[1])
                        .store_slice(&mut dots[first_row..][..width]);
                }
            }
        }
    }
}

/// What one step of a dot product reads from half of a panel.
type Step = [i16; PANEL_ROWS];

/// Where two vectors of rows lie at each step. Each half of a panel is contiguous, and the vectors
/// come from one or from both.
struct RowVectors<'a> {
    low: &'a [Step],
    high: &'a [Step],
    first_row: usize,
}

impl<'a> RowVectors<'a> {
    #[inline(always)]
    fn new<S: Simd>(codes: &'a [i16], first_row: usize) -> Self {
        let halves = codes.as_chunks().0.split_at(codes.len() / PANEL_ROWS / 2);
        let half = |row: usize| if row < PANEL_ROWS / 2 { halves.0 } else { halves.1 };
        Self { low: half(first_row), high: half(first_row + S::i32s::LEN), first_row }
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, low: &Step, high: &Step) -> [S::i16s; 2] {
        let width = S::i16s::LEN;
        [
            S::i16s::from_slice(simd, &low[2 * self.first_row % PANEL_ROWS..][..width]),
            S::i16s::from_slice(simd, &high[(2 * self.first_row + width) % PANEL_ROWS..][..width]),
        ]
    }

    /// With VNNI, four products go straight into each 32-bit sum.
    #[inline(always)]
    fn sum_at_once<S: Simd, const QUERIES: usize>(
        &self,
        simd: S,
        starts: &[i32; TILE_QUERIES],
        steps: &Tile,
    ) -> [[S::i32s; 2]; QUERIES] {
        let mut sums = [[S::i32s::splat(simd, 0); 2]; QUERIES];
        for query in 0..QUERIES {
            sums[query] = [S::i32s::splat(simd, starts[query]); 2];
        }
        for ((low, high), quads) in self.low.iter().zip(self.high).zip(steps) {
            let rows = self.load(simd, low, high);
            for query in 0..QUERIES {
                let quad: S::i16s = S::i32s::splat(simd, quads[query]).bitcast();
                sums[query][0] = add_byte_products(simd, sums[query][0], rows[0], quad);
                sums[query][1] = add_byte_products(simd, sums[query][1], rows[1], quad);
            }
        }
        sums
    }

    /// Without VNNI. A segment's 16-bit sums wrap on the way, and come out exact as in
    /// [`TileProduct::int8`].
    #[inline(always)]
    fn sum_by_segments<S: Simd, const QUERIES: usize>(
        &self,
        simd: S,
        starts: &Tile,
        steps: &Tile,
    ) -> [[S::i32s; 2]; QUERIES] {
        let mut totals = [[S::i32s::splat(simd, 0); 2]; QUERIES];
        let segments = self.low.chunks(SEGMENT_STEPS).zip(self.high.chunks(SEGMENT_STEPS));
        for (((low, high), steps), starts) in segments.zip(steps.chunks(SEGMENT_STEPS)).zip(starts)
        {
            let mut sums = [[S::i16s::splat(simd, 0); 2]; QUERIES];
            for query in 0..QUERIES {
                sums[query] = [S::i32s::splat(simd, starts[query]).bitcast(); 2];
            }
            for ((low, high), quads) in low.iter().zip(high).zip(steps) {
                let rows = self.load(simd, low, high);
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::{Executor, Runtime, SimdLevel};

    /// Only AVX-512 takes this route in a search, so it is also run here on whatever the CPU has.
    #[test]
    fn summing_at_once_gives_the_exact_dot_products() {
        const STEPS: usize = 11;
        fn check<S: Simd>(simd: S) {
            let mut random = fastrand::Rng::with_seed(0);
            let mut draw = |low: i16, high: i16| [0; 4].map(|_| random.i16(low..=high));
            let rows = [[(); STEPS]; PANEL_ROWS].map(|row| row.map(|()| draw(0, 200)));
            let queries = [[(); TILE_QUERIES]; STEPS].map(|step| step.map(|()| draw(-81, 81)));
            let pack = |quad: [i16; 4]| i32::from_le_bytes(quad.map(|component| component as u8));
            let halves = rows.chunks(PANEL_ROWS / 2);
            let steps = halves.flat_map(|half| (0..STEPS).map(move |step| (half, step)));
            let codes = steps.flat_map(|(half, step)| half.iter().map(move |row| pack(row[step])));
            let (codes, tile) = (codes.collect::<Vec<_>>(), queries.map(|step| step.map(pack)));

            for first_row in (0..PANEL_ROWS).step_by(S::i16s::LEN) {
                let vectors = RowVectors::new::<S>(bytemuck::cast_slice(&codes), first_row);
                let sums = vectors.sum_at_once::<S, TILE_QUERIES>(simd, &[7; TILE_QUERIES], &tile);
                for (query, [low, high]) in sums.iter().enumerate() {
                    for (row, &sum) in
                        (first_row..).zip(low.as_slice().iter().chain(high.as_slice()))
                    {
                        let pairs = (0..STEPS)
                            .flat_map(|at| rows[row][at].into_iter().zip(queries[at][query]));
                        assert_eq!(sum, 7 + pairs.map(|(x, q)| i32::from(x * q)).sum::<i32>());
                    }
                }
            }
        }
        for level in SimdLevel::available() {
            let level = Executor::new(&Runtime::default().simd(level)).unwrap().level();
            dispatch!(level, simd => check(simd));
        }
    }
}
