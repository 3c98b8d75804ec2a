//! Cosine and correlation distance. The proxy is L2 between unit vectors, whose square is twice the
//! cosine distance.

use super::proxy::ProxiedMetric;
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
        let mut metric = Self { centred, spare_axis: false };
        metric.spare_axis = with_matrix!(rows, matrix => {
            (0..matrix.len()).any(|row| metric.has_no_direction(matrix.row(row)))
        });
        metric
    }

    fn has_no_direction<T: Copy + Into<f64>>(&self, row: &[T]) -> bool {
        let constant = if self.centred { row[0].into() } else { 0.0 };
        row.iter().all(|&value| value.into() == constant)
    }

    /// Appends the row, less its mean for correlation distance.
    fn centre(&self, row: &[f64], out: &mut Vec<f64>) {
        if !self.centred {
            return out.extend_from_slice(row);
        }
        // Measuring from the first value makes a constant row exactly zero, whatever its offset.
        let mean = row.iter().map(|value| value - row[0]).sum::<f64>() / row.len() as f64;
        out.extend(row.iter().map(|value| (value - row[0]) - mean));
    }
}

impl ProxiedMetric for Angular {
    fn reference(&self, row: &[f64], query: &[f64], scratch: &mut Vec<f64>) -> f64 {
        if !self.centred {
            return cosine_distance(row, query);
        }
        scratch.clear();
        self.centre(row, scratch);
        self.centre(query, scratch);
        cosine_distance(&scratch[..row.len()], &scratch[row.len()..])
    }

    fn constant_distance(&self, query: &[f64]) -> Option<f64> {
        self.has_no_direction(query).then_some(1.0)
    }

    fn embed(&self, row: &[f64], out: &mut Vec<f64>) {
        let start = out.len();
        self.centre(row, out);
        out.extend(self.spare_axis.then(|| f64::from(self.has_no_direction(row))));
        let row = &mut out[start..];
        if !is_safe(sum_of_squares(row)) {
            let max_abs = max_abs(row);
            row.iter_mut().for_each(|value| *value /= max_abs);
        }
        let per_norm = sum_of_squares(row).sqrt().recip().min(f64::MAX);
        row.iter_mut().for_each(|value| *value *= per_norm);
    }

    fn proxy_radius(&self, reduced: f64, query: &[f64]) -> f64 {
        // The reference is within `rounding` of the exact distance, and so is each embedded vector
        // of the exact one, but for the row's rounding to `f32`.
        let rounding = (2.0 * query.len() as f64 + 16.0) * f64::EPSILON;
        (2.0 * (reduced + rounding)).sqrt() + 2.0 * rounding + f64::from(f32::EPSILON)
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
        let (row_max, query_max) = (max_abs(row), max_abs(query));
        (dot, row_square, query_square) = sums(pairs.map(|(x, q)| (x / row_max, q / query_max)));
    }
    if dot == 0.0 { 1.0 } else { (1.0 - dot / (row_square * query_square).sqrt()).clamp(0.0, 2.0) }
}

/// Whether two such sums of squares can be multiplied, and neither lost anything to underflow.
fn is_safe(square: f64) -> bool {
    (1e-140..1e140).contains(&square)
}

/// The greatest absolute value, or 1 for a row of zeros.
fn max_abs(row: &[f64]) -> f64 {
    let max_abs = row.iter().fold(0.0, |max_abs, value| value.abs().max(max_abs));
    if max_abs > 0.0 { max_abs } else { 1.0 }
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
