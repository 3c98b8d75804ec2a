//! Scalar quantisation: turns the residual of a row or a query into its norm, and an integer code
//! for its direction. The direction is multiplied by a *scale*, and each *component* is rounded.

use fearless_simd::{Level, Simd, SimdBase, SimdFloat, SimdIntWiden, SimdNarrow, SimdSplit};
use fearless_simd::{f32x16, f64x8, i16x32, i32x16};

use crate::index::Quantisation;
use crate::metric::Formula;
use crate::rows::{Element, Values};
use crate::runtime::{Executor, LANES, widen};

/// Smaller residuals, whose squares may underflow, are given this norm and a code of zeros.
pub(super) const LEAST_NORM: f64 = 1e-140;

/// Each component fits an `i16`, and a dot product fits 31 bits at any column count.
pub(super) const INT16_SCALE: f64 = 32_000.0;
/// The low bits that are dropped to fit such a dot product in an `i16`.
pub(super) const INT16_SHIFT: u32 = 15;

/// Two components then sum to at most 181, and 181 × 2 × `INT8_OFFSET` cannot saturate.
const INT8_SCALE: f64 = 127.0;
/// Added to each component of a query's int8 code, since the instruction needs one side unsigned.
pub(super) const INT8_OFFSET: i16 = 90;

/// Added to each component of a row's scaled int8 code, likewise. None exceeds it in absolute
/// value.
const SCALED_OFFSET: i16 = 100;
/// The greatest absolute value in a query's scaled code: 2 × 81 × 200 cannot saturate.
const SCALED_QUERY_MAX: f64 = 81.0;
/// Without VNNI, the products of a *segment* of columns are summed in two 16-bit lanes, which take
/// turns at two columns. Rounding adds at most 2 to the norm of a lane's components, and 180² fits.
const SCALED_LANE_NORM: f64 = 178.0;
pub(super) const SEGMENT_STEPS: usize = 8;
const SEGMENT_COLUMNS: usize = 4 * SEGMENT_STEPS;
/// The dot product of two scaled codes that stands for a cosine of 1.
pub(super) const SCALED_UNIT: f32 = 16_384.0;

impl Quantisation {
    /// Past this many columns, [`Quantisation::Int8`] leaves too many candidates.
    pub const MOST_INT8_COLUMNS: usize = 160;

    /// How many multiply-adds a row takes.
    pub(super) fn steps(self, columns: usize) -> usize {
        columns.div_ceil(if self == Self::ScaledInt8 { 4 } else { 2 })
    }

    /// The length of a query's code. A scaled one starts with its scale, and the sums that take
    /// back the rows' offset: of all columns, and then of each segment's lanes.
    pub(super) fn query_len(self, columns: usize) -> usize {
        let header = 2 + columns.div_ceil(SEGMENT_COLUMNS);
        self.steps(columns) + if self == Self::ScaledInt8 { header } else { 0 }
    }
}

/// A residual's norm, and how its direction was rounded.
#[derive(Clone, Copy, Default)]
pub(super) struct Encoding {
    pub norm: f64,
    /// What the direction was multiplied by before rounding.
    pub scale: f64,
    /// At least the distance between the direction and what its code stands for.
    pub error: f64,
}

impl Encoding {
    /// Describes a set of rows: their greatest norm, and their greatest error.
    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        Self { norm: self.norm.max(other.norm), error: self.error.max(other.error), ..other }
    }
}

/// Scratch space for encoding, padded with zeros to whole segments.
pub(super) struct Quantiser<'a> {
    pub kind: Quantisation,
    pub level: Level,
    column_scales: &'a [f64],
    residual: Vec<f64>,
    norm: f64,
    /// The latest code, two `i16` components to an element; and the same as four bytes to an
    /// element.
    pub pairs: Vec<i32>,
    quads: Vec<i32>,
}

impl<'a> Quantiser<'a> {
    pub fn new(kind: Quantisation, formula: &'a Formula, executor: &Executor) -> Self {
        let padded = formula.columns().next_multiple_of(SEGMENT_COLUMNS);
        let (pairs, quads) = (vec![0; padded / 2], vec![0; padded / 4]);
        let (level, column_scales) = (executor.level(), &formula.scales);
        Self { kind, level, column_scales, residual: vec![0.0; padded], norm: 0.0, pairs, quads }
    }

    /// Takes the residual of `point` from `centroid` as the one to encode, and returns its norm.
    #[inline(always)]
    pub fn set_residual<S: Simd>(&mut self, simd: S, point: Values, centroid: &[f64]) -> f64 {
        match point {
            Values::F32(point) => self.subtract(simd, point, centroid),
            Values::F64(point) => self.subtract(simd, point, centroid),
        }
    }

    #[inline(always)]
    fn subtract<S: Simd, T: Element>(&mut self, simd: S, point: &[T], centroid: &[f64]) -> f64 {
        let mut squares = f64x8::splat(simd, 0.0);
        let (vectors, rest) = point.as_chunks::<LANES>();
        let centroids = &centroid.as_chunks().0[..vectors.len()];
        let scales = &self.column_scales.as_chunks().0[..vectors.len()];
        for (at, out) in self.residual.as_chunks_mut().0[..vectors.len()].iter_mut().enumerate() {
            let difference = widen(simd, &vectors[at]) - widen(simd, &centroids[at]);
            let residual = difference * widen(simd, &scales[at]);
            squares += residual * residual;
            residual.store_array(out);
        }
        let mut square = squares.reduce_sum();
        for column in point.len() - rest.len()..point.len() {
            let residual = (point[column].into() - centroid[column]) * self.column_scales[column];
            square += residual * residual;
            self.residual[column] = residual;
        }
        self.norm = square.sqrt().max(LEAST_NORM);
        self.norm
    }

    /// Returns a row's encoding, and its code with one element to each step.
    #[inline(always)]
    pub fn encode_row<S: Simd>(&mut self, simd: S) -> (Encoding, &[i32]) {
        let scale = match self.kind {
            Quantisation::Int16 => INT16_SCALE,
            Quantisation::Int8 => INT8_SCALE,
            Quantisation::ScaledInt8 => self.greatest_scale(simd, SCALED_OFFSET.into()),
        };
        let (encoding, steps) =
            (self.round(simd, scale), self.kind.steps(self.column_scales.len()));
        match self.kind {
            Quantisation::ScaledInt8 => (encoding, &self.bytes(SCALED_OFFSET)[..steps]),
            _ => (encoding, &self.pairs[..steps]),
        }
    }

    /// Writes a query's code to `out`, with one element to broadcast at each step of a dot product.
    #[inline(always)]
    pub fn encode_query<S: Simd>(&mut self, simd: S, out: &mut [i32]) -> Encoding {
        let (kind, columns) = (self.kind, self.column_scales.len());
        let scale = match kind {
            Quantisation::Int16 => INT16_SCALE,
            Quantisation::Int8 => {
                // Rounding lengthens a code by at most this, and a dot product must fit an `i16`.
                let growth = 0.51 * (columns as f64).sqrt();
                let greatest = (f64::from(i16::MAX) - 1.0) / (INT8_SCALE + growth) - growth;
                greatest.min(f64::from(INT8_OFFSET) * self.norm / self.maxima(simd).0)
            }
            Quantisation::ScaledInt8 => self.greatest_scale(simd, SCALED_QUERY_MAX),
        };
        let encoding = self.round(simd, scale);
        match kind {
            Quantisation::Int16 => out.copy_from_slice(&self.pairs[..out.len()]),
            Quantisation::Int8 => {
                for (out, &pair) in out.iter_mut().zip(&self.pairs) {
                    let [a, b] = bytemuck::cast::<_, [i16; 2]>(pair);
                    let [a, b] = [(a + INT8_OFFSET) as u8, (b + INT8_OFFSET) as u8];
                    *out = i32::from_le_bytes([a, b, a, b]);
                }
            }
            Quantisation::ScaledInt8 => {
                let (header, steps) = out.split_at_mut(out.len() - kind.steps(columns));
                header[0] = bytemuck::cast(SCALED_UNIT / scale as f32);
                header[1] = self.write_starts(simd, &mut header[2..]);
                steps.copy_from_slice(&self.bytes(0)[..steps.len()]);
            }
        }
        encoding
    }

    /// Writes the two sums that take back the rows' offset in each segment, and returns the one for
    /// all columns.
    #[inline(always)]
    fn write_starts<S: Simd>(&self, simd: S, starts: &mut [i32]) -> i32 {
        let segments: &[[i16; SEGMENT_COLUMNS]] = bytemuck::cast_slice(&self.pairs);
        let mut total = 0_i32;
        for (start, segment) in starts.iter_mut().zip(segments) {
            let (low, high) = i16x32::load_array_ref(simd, segment).split();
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
        let components: &[i16] = bytemuck::cast_slice(&self.pairs);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.quads);
        for (byte, component) in bytes.iter_mut().zip(components) {
            *byte = component.wrapping_add(offset) as u8;
        }
        &self.quads
    }

    /// The greatest scale at which neither a component nor a lane's sum can overflow.
    #[inline(always)]
    fn greatest_scale<S: Simd>(&self, simd: S, most: f64) -> f64 {
        let (component, lane) = self.maxima(simd);
        self.norm * (most / component).min(SCALED_LANE_NORM / lane)
    }

    /// At least the greatest absolute value in the residual, and the greatest norm of a segment's
    /// lane.
    #[inline(always)]
    fn maxima<S: Simd>(&self, simd: S) -> (f64, f64) {
        // Underflow takes far less than this floor from a square.
        let floor = 1e-8 * LEAST_NORM * LEAST_NORM;
        let (mut components, mut lanes) = (f64x8::splat(simd, 0.0), 0.0);
        for segment in self.residual.as_chunks().0.as_chunks::<{ SEGMENT_COLUMNS / LANES }>().0 {
            let [a, b, c, d] = segment;
            let [a, b, c, d] = [widen(simd, a), widen(simd, b), widen(simd, c), widen(simd, d)];
            let [a, b, c, d] = [a * a, b * b, c * c, d * d];
            components = components.max(a.max(b).max(c.max(d)));
            let (low, high) = ((a + b) + (c + d)).split();
            let [a, b, c, d] = (low + high).to_array();
            let greater = if a + b > c + d { a + b } else { c + d };
            lanes = if greater > lanes { greater } else { lanes };
        }
        ((components.reduce_max() + floor).sqrt(), (lanes + floor).sqrt())
    }

    /// Rounds the scaled direction into `pairs`, and measures the error.
    #[inline(always)]
    pub fn round<S: Simd>(&mut self, simd: S, scale: f64) -> Encoding {
        let factor = if self.norm > LEAST_NORM { scale / self.norm } else { 0.0 };
        let components = bytemuck::cast_slice_mut::<i32, i16>(&mut self.pairs).as_chunks_mut().0;
        let mut errors = f32x16::splat(simd, 0.0);
        let residual = &self.residual[..self.column_scales.len().next_multiple_of(2 * LANES)];
        for ([low, high], out) in residual.as_chunks().0.as_chunks().0.iter().zip(components) {
            let exact = (widen(simd, low) * factor).narrow(widen(simd, high) * factor);
            let rounded = exact.round_ties_even();
            errors += (exact - rounded) * (exact - rounded);
            let (low, high) = rounded.to_int::<i32x16<S>>().split();
            low.saturating_narrow(high).store_array(out);
        }
        // The margins cover the `f32` sum of up to 2^16 terms a lane, and the narrowing to `f32`.
        let error = f64::from(errors.reduce_sum()).sqrt() * 1.01 / scale + 2e-7;
        Encoding { norm: self.norm, scale, error }
    }
}
