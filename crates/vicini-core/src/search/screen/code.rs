//! Turns a row or a query into a length and an integer code for its direction.

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdIntWiden, SimdNarrow, SimdSplit};
use fearless_simd::{f32x16, f64x8, i16x32, i32x16};

use super::bound::{Encoding, SHORTEST};
use crate::search::blocks::{LANES, widen};

/// Added to each cell of a query's byte code, since the instruction needs one side unsigned.
pub(super) const BYTE_OFFSET: i16 = 90;
/// Added to each cell of a row's scaled byte code, likewise. No cell's magnitude exceeds it.
const SCALED_OFFSET: i16 = 100;
/// The greatest magnitude in a query's scaled code: 2 × 81 × 200 cannot saturate.
const SCALED_QUERY_PEAK: f64 = 81.0;
/// Without VNNI, the products of a block of columns are summed in two 16-bit lanes, which take
/// turns at two columns. Rounding adds at most 2 to the length of a lane's cells, and 180² fits.
const SCALED_LANE_LENGTH: f64 = 178.0;
pub(super) const BLOCK_STEPS: usize = 8;
const BLOCK_COLUMNS: usize = 4 * BLOCK_STEPS;
/// The dot product of two scaled codes that stands for a cosine of 1.
pub(super) const SCALED_UNIT: f32 = 16_384.0;

/// How directions are rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    /// 16-bit cells with 32-bit sums: fine enough for any data.
    Word,
    /// 8-bit cells with 16-bit sums: twice the rate, but too coarse for many columns.
    Byte,
    /// 8-bit cells with 32-bit sums. Each row is stretched as far as its own cells allow and carries
    /// its own error, so that heavy tails blur no other row.
    ScaledByte,
}

impl Code {
    /// Past this many columns, [`Code::Byte`] leaves too many rows.
    pub const MOST_BYTE_COLUMNS: usize = 160;
    /// Each cell fits an `i16`, and a dot product fits 31 bits at any column count.
    const WORD_STRETCH: f64 = 32_000.0;
    /// Two cells then sum to at most 181, and 181 × 2 × `BYTE_OFFSET` cannot saturate.
    const BYTE_STRETCH: f64 = 127.0;
    /// The low bits that the word kernel drops, to fit a dot product in an `i16`.
    pub(super) const DROPPED_BITS: u32 = 15;

    /// How many multiply-adds a row takes.
    pub(super) fn steps(self, columns: usize) -> usize {
        columns.div_ceil(if self == Self::ScaledByte { 4 } else { 2 })
    }

    /// The length of a query's code. A scaled one starts with its scale, and the sums that take
    /// back the rows' offset: of all columns, and then of each block's lanes.
    pub(super) fn query_len(self, columns: usize) -> usize {
        let header = if self == Self::ScaledByte { 2 + columns.div_ceil(BLOCK_COLUMNS) } else { 0 };
        header + self.steps(columns)
    }
}

/// Scratch space for encoding, padded with zeros to whole blocks.
pub(super) struct Encoder<'a> {
    scales: &'a [f64],
    offsets: Vec<f64>,
    /// The latest code, two `i16` cells to an element; and the same as bytes.
    pairs: Vec<i32>,
    quads: Vec<i32>,
}

impl<'a> Encoder<'a> {
    pub fn new(scales: &'a [f64]) -> Self {
        let padded = scales.len().next_multiple_of(BLOCK_COLUMNS);
        Self {
            scales,
            offsets: vec![0.0; padded],
            pairs: vec![0; padded / 2],
            quads: vec![0; padded / 4],
        }
    }

    /// Takes `values` as seen from `centre`, and returns that vector's length.
    #[inline(always)]
    pub fn measure<S: Simd, T: Copy + Into<f64>>(
        &mut self,
        simd: S,
        values: &[T],
        centre: &[f64],
    ) -> f64 {
        let mut squares = f64x8::splat(simd, 0.0);
        let (vectors, rest) = values.as_chunks::<LANES>();
        let frame = centre.as_chunks().0.iter().zip(self.scales.as_chunks().0);
        for ((values, (centre, scales)), out) in
            vectors.iter().zip(frame).zip(self.offsets.as_chunks_mut().0)
        {
            let offsets = (widen(simd, values) - widen(simd, centre)) * widen(simd, scales);
            squares += offsets * offsets;
            offsets.store_array(out);
        }
        let mut square = squares.reduce_sum();
        for (column, &value) in (values.len() - rest.len()..).zip(rest) {
            let offset = (value.into() - centre[column]) * self.scales[column];
            square += offset * offset;
            self.offsets[column] = offset;
        }
        square.sqrt().max(SHORTEST)
    }

    #[inline(always)]
    pub fn encode_row<S: Simd>(&mut self, simd: S, code: Code, length: f64) -> (Encoding, &[i32]) {
        let stretch = match code {
            Code::Word => Code::WORD_STRETCH,
            Code::Byte => Code::BYTE_STRETCH,
            Code::ScaledByte => self.scaled_stretch(simd, length, SCALED_OFFSET.into()),
        };
        let encoding = self.round(simd, length, stretch);
        let steps = code.steps(self.scales.len());
        if code == Code::ScaledByte {
            return (encoding, &self.bytes(SCALED_OFFSET)[..steps]);
        }
        (encoding, &self.pairs[..steps])
    }

    /// Writes the code to `out` as the kernel wants it: one element to broadcast at each step.
    #[inline(always)]
    pub fn encode_query<S: Simd>(
        &mut self,
        simd: S,
        code: Code,
        length: f64,
        out: &mut [i32],
    ) -> Encoding {
        let stretch = match code {
            Code::Word => Code::WORD_STRETCH,
            Code::Byte => {
                let growth = 0.51 * (self.scales.len() as f64).sqrt();
                let longest = (f64::from(i16::MAX) - 1.0) / (Code::BYTE_STRETCH + growth) - growth;
                longest.min(f64::from(BYTE_OFFSET) * length / self.peaks(simd).0)
            }
            Code::ScaledByte => self.scaled_stretch(simd, length, SCALED_QUERY_PEAK),
        };
        let encoding = self.round(simd, length, stretch);
        match code {
            Code::Word => out.copy_from_slice(&self.pairs[..out.len()]),
            Code::Byte => {
                for (out, &pair) in out.iter_mut().zip(&self.pairs) {
                    let [a, b] = bytemuck::cast::<_, [i16; 2]>(pair);
                    let [a, b] = [(a + BYTE_OFFSET) as u8, (b + BYTE_OFFSET) as u8];
                    *out = i32::from_le_bytes([a, b, a, b]);
                }
            }
            Code::ScaledByte => {
                let (header, steps) = out.split_at_mut(out.len() - code.steps(self.scales.len()));
                header[0] = bytemuck::cast(SCALED_UNIT / stretch as f32);
                header[1] = self.write_starts(simd, &mut header[2..]);
                steps.copy_from_slice(&self.bytes(0)[..steps.len()]);
            }
        }
        encoding
    }

    /// Writes each block's two starting sums, and returns the one for all columns.
    #[inline(always)]
    fn write_starts<S: Simd>(&self, simd: S, starts: &mut [i32]) -> i32 {
        let blocks = bytemuck::cast_slice::<i32, i16>(&self.pairs).as_chunks::<BLOCK_COLUMNS>().0;
        let mut total = 0_i32;
        for (start, block) in starts.iter_mut().zip(blocks) {
            let (low, high) = i16x32::load_array_ref(simd, block).split();
            let (low, high) = (low + high).pairwise_widening_add().split();
            let [a, b, c, d] = (low + high).to_array();
            let lanes = [(a + c) * -i32::from(SCALED_OFFSET), (b + d) * -i32::from(SCALED_OFFSET)];
            *start = bytemuck::cast([lanes[0] as i16, lanes[1] as i16]);
            total = total.wrapping_add(lanes[0] + lanes[1]);
        }
        total
    }

    #[inline(always)]
    fn bytes(&mut self, offset: i16) -> &[i32] {
        let cells: &[i16] = bytemuck::cast_slice(&self.pairs);
        for (byte, cell) in
            bytemuck::cast_slice_mut::<i32, u8>(&mut self.quads).iter_mut().zip(cells)
        {
            *byte = cell.wrapping_add(offset) as u8;
        }
        &self.quads
    }

    #[inline(always)]
    fn scaled_stretch<S: Simd>(&self, simd: S, length: f64, greatest_cell: f64) -> f64 {
        let (cell, lane) = self.peaks(simd);
        length * (greatest_cell / cell).min(SCALED_LANE_LENGTH / lane)
    }

    /// At least the greatest magnitude among the offsets, and the greatest length of a block's lane.
    #[inline(always)]
    fn peaks<S: Simd>(&self, simd: S) -> (f64, f64) {
        // Underflow takes far less than this floor from a square.
        let floor = 1e-8 * SHORTEST * SHORTEST;
        let (mut cells, mut lanes) = (f64x8::splat(simd, 0.0), 0.0);
        for block in self.offsets.as_chunks().0.as_chunks::<{ BLOCK_COLUMNS / LANES }>().0 {
            let [a, b, c, d] = [
                widen(simd, &block[0]),
                widen(simd, &block[1]),
                widen(simd, &block[2]),
                widen(simd, &block[3]),
            ];
            let [a, b, c, d] = [a * a, b * b, c * c, d * d];
            cells = cells.max(a.max(b).max(c.max(d)));
            let (low, high) = ((a + b) + (c + d)).split();
            let [a, b, c, d] = (low + high).to_array();
            let greater = if a + b > c + d { a + b } else { c + d };
            lanes = if greater > lanes { greater } else { lanes };
        }
        ((cells.reduce_max() + floor).sqrt(), (lanes + floor).sqrt())
    }

    #[inline(always)]
    fn round<S: Simd>(&mut self, simd: S, length: f64, stretch: f64) -> Encoding {
        let factor = if length > SHORTEST { stretch / length } else { 0.0 };
        let cells = bytemuck::cast_slice_mut::<i32, i16>(&mut self.pairs).as_chunks_mut().0;
        let mut errors = f32x16::splat(simd, 0.0);
        for ([low, high], out) in self.offsets[..self.scales.len().next_multiple_of(2 * LANES)]
            .as_chunks()
            .0
            .as_chunks()
            .0
            .iter()
            .zip(cells)
        {
            let exact = (widen(simd, low) * factor).narrow(widen(simd, high) * factor);
            let rounded = exact.round_ties_even();
            errors += (exact - rounded) * (exact - rounded);
            let (low, high) = rounded.to_int::<i32x16<S>>().split();
            low.saturating_narrow(high).store_array(out);
        }
        // The margins cover the `f32` sum of up to 2^16 terms a lane, and the narrowing to `f32`.
        let error = f64::from(errors.reduce_sum()).sqrt() * 1.01 / stretch + 2e-7;
        Encoding { length, stretch, error }
    }
}
