//! Cosine and correlation distance. Between unit vectors, the squared Euclidean distance is twice
//! the cosine distance.

use super::Judge;
use crate::rows::{Rows, with_matrix};

pub(super) struct Angular {
    /// Whether each row's mean is taken from it first, which gives correlation distance.
    centred: bool,
    /// Whether some training row has no direction. Such rows get an axis of their own, which puts
    /// them at their distance of 1 from every query.
    spare_axis: bool,
}

impl Angular {
    pub fn new(centred: bool, rows: Rows<'_>) -> Self {
        let mut judge = Self { centred, spare_axis: false };
        judge.spare_axis = with_matrix!(rows, matrix => (0..matrix.len()).any(|row| judge.has_no_direction(matrix.row(row))));
        judge
    }

    fn has_no_direction<T: Copy + Into<f64>>(&self, row: &[T]) -> bool {
        let level = if self.centred { row[0].into() } else { 0.0 };
        row.iter().all(|&value| value.into() == level)
    }

    fn prepare(&self, row: &[f64], out: &mut Vec<f64>) {
        if !self.centred {
            return out.extend_from_slice(row);
        }
        // Measuring from the first cell makes a constant row exactly zero, whatever its offset.
        let mean = row.iter().map(|value| value - row[0]).sum::<f64>() / row.len() as f64;
        out.extend(row.iter().map(|value| (value - row[0]) - mean));
    }
}

impl Judge for Angular {
    fn key(&self, row: &[f64], query: &[f64], scratch: &mut Vec<f64>) -> f64 {
        if !self.centred {
            return cosine_distance(row, query);
        }
        scratch.clear();
        self.prepare(row, scratch);
        self.prepare(query, scratch);
        cosine_distance(&scratch[..row.len()], &scratch[row.len()..])
    }

    fn key_to_every_row(&self, query: &[f64]) -> Option<f64> {
        self.has_no_direction(query).then_some(1.0)
    }

    fn embed(&self, row: &[f64], out: &mut Vec<f64>) {
        let start = out.len();
        self.prepare(row, out);
        out.extend(self.spare_axis.then(|| f64::from(self.has_no_direction(row))));
        let row = &mut out[start..];
        if !is_safe(sum_of_squares(row)) {
            let peak = peak(row);
            row.iter_mut().for_each(|value| *value /= peak);
        }
        let per_length = sum_of_squares(row).sqrt().recip().min(f64::MAX);
        row.iter_mut().for_each(|value| *value *= per_length);
    }

    fn reach(&self, key: f64, query: &[f64]) -> f64 {
        // The reference is within `rounding` of the exact distance, and so is each embedded vector
        // of the exact one, but for the row's rounding to `f32`.
        let rounding = (2.0 * query.len() as f64 + 16.0) * f64::EPSILON;
        (2.0 * (key + rounding)).sqrt() + 2.0 * rounding + f64::from(f32::EPSILON)
    }

    fn allows_single_precision(&self) -> bool {
        true
    }
}

/// The reference. A row is at exactly 0 from itself, because `sqrt(s × s)` rounds to `s`.
pub(crate) fn cosine_distance(row: &[f64], query: &[f64]) -> f64 {
    fn sums(pairs: impl Iterator<Item = (f64, f64)>) -> (f64, f64, f64) {
        pairs.fold((0.0, 0.0, 0.0), |(xq, xx, qq), (x, q)| (xq + x * q, xx + x * x, qq + q * q))
    }
    let pairs = row.iter().copied().zip(query.iter().copied());
    let (mut dot, mut row_square, mut query_square) = sums(pairs.clone());
    if !(is_safe(row_square) && is_safe(query_square)) {
        let (row_peak, query_peak) = (peak(row), peak(query));
        (dot, row_square, query_square) = sums(pairs.map(|(x, q)| (x / row_peak, q / query_peak)));
    }
    if dot == 0.0 { 1.0 } else { (1.0 - dot / (row_square * query_square).sqrt()).clamp(0.0, 2.0) }
}

/// Whether two such sums of squares can be multiplied, and neither lost anything to underflow.
fn is_safe(square: f64) -> bool {
    (1e-140..1e140).contains(&square)
}

/// The greatest magnitude, or 1 for a row of zeros.
fn peak(row: &[f64]) -> f64 {
    let peak = row.iter().fold(0.0, |peak, value| value.abs().max(peak));
    if peak > 0.0 { peak } else { 1.0 }
}

/// In no fixed order, so that it vectorises: only the proxy uses it.
fn sum_of_squares(row: &[f64]) -> f64 {
    let (vectors, rest) = row.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for vector in vectors {
        sums.iter_mut().zip(vector).for_each(|(sum, value)| *sum += value * value);
    }
    sums.into_iter().chain(rest.iter().map(|value| value * value)).sum()
}
