//! Turns a row or a query into a length and an integer code for its direction.

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdNarrow, SimdSplit};
use fearless_simd::{f32x16, f64x8, i32x16};

use super::bound::{Encoding, SHORTEST};
use crate::search::blocks::{LANES, widen};

/// Added to each cell of a query's byte code, which the instruction needs unsigned.
pub(super) const BYTE_OFFSET: i16 = 90;

/// How finely directions are rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    /// 16-bit cells with 32-bit sums: fine enough for any data.
    Word,
    /// 8-bit cells with 16-bit sums: twice the rate on AVX2, but more rows survive.
    Byte,
}

impl Code {
    /// Rounding adds at most `sqrt(columns) / 2` to a code's length. Byte codes stay within
    /// 16-bit sums up to this many columns.
    pub const MOST_BYTE_COLUMNS: usize = 256;

    /// The low bits that the kernel drops, to fit a dot product in an `i16`.
    pub(super) const fn dropped_bits(self) -> u32 {
        match self {
            Self::Word => 15,
            Self::Byte => 0,
        }
    }

    pub(super) fn row_stretch(self) -> f64 {
        match self {
            // Each cell fits an `i16`, and a dot product fits 31 bits at any column count.
            Self::Word => 32_000.0,
            // Two cells then sum to at most 181, and 181 × 2 × `BYTE_OFFSET` cannot saturate.
            Self::Byte => 127.0,
        }
    }

    /// `peak` is the greatest magnitude in the query's direction.
    pub(super) fn query_stretch(self, columns: usize, peak: f64) -> f64 {
        match self {
            Self::Word => 32_000.0,
            Self::Byte => {
                let growth = 0.51 * (columns as f64).sqrt();
                let longest = (f64::from(i16::MAX) - 1.0) / (self.row_stretch() + growth) - growth;
                longest.min(f64::from(BYTE_OFFSET) / peak)
            }
        }
    }
}

/// Scratch space for encoding, padded with zeros to whole vectors.
pub(super) struct Encoder<'a> {
    scales: &'a [f64],
    offsets: Vec<f64>,
    /// The latest code, two `i16` cells to an element.
    pairs: Vec<i32>,
}

impl<'a> Encoder<'a> {
    pub fn new(scales: &'a [f64]) -> Self {
        let padded = scales.len().next_multiple_of(2 * LANES);
        Self { scales, offsets: vec![0.0; padded], pairs: vec![0; padded / 2] }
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
        let encoding = self.round(simd, length, code.row_stretch());
        (encoding, &self.pairs[..self.scales.len().div_ceil(2)])
    }

    /// Writes the code to `out` as the kernel wants it: one element to broadcast per two columns.
    #[inline(always)]
    pub fn encode_query<S: Simd>(
        &mut self,
        simd: S,
        code: Code,
        length: f64,
        out: &mut [i32],
    ) -> Encoding {
        let mut peak = f64x8::splat(simd, SHORTEST);
        if code == Code::Byte {
            for offsets in self.offsets.as_chunks().0 {
                peak = peak.max(widen(simd, offsets).abs());
            }
        }
        let stretch = code.query_stretch(self.scales.len(), peak.reduce_max() / length);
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
        }
        encoding
    }

    #[inline(always)]
    fn round<S: Simd>(&mut self, simd: S, length: f64, stretch: f64) -> Encoding {
        let factor = if length > SHORTEST { stretch / length } else { 0.0 };
        let cells = bytemuck::cast_slice_mut::<i32, i16>(&mut self.pairs).as_chunks_mut().0;
        let mut errors = f32x16::splat(simd, 0.0);
        for ([low, high], out) in self.offsets.as_chunks().0.as_chunks().0.iter().zip(cells) {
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
