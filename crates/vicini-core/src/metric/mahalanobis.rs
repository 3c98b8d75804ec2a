//! Mahalanobis distance. If `A = L Lᵀ`, it is the Euclidean distance between rows multiplied by
//! `Lᵀ`.
//!
//! Call `Σ |vᵢ| sqrt(Aᵢᵢ)` the *size* of a vector. Cholesky's backward error and the reference's
//! rounding are each within `rounding × sqrt(Aᵢᵢ Aⱼⱼ)` per entry, so within `rounding × size²` of a
//! squared distance. Multiplying by `Lᵀ` errs by `rounding × size`.

use super::proxy::ProxiedMetric;
use crate::error::{Error, Result};
use crate::rows::Rows;

pub(super) struct Mahalanobis {
    /// The symmetric part of the matrix given, which has the same quadratic form, times `unit²`.
    matrix: Vec<f64>,
    /// A power of two that keeps a tiny matrix clear of underflow. It alters no rounding.
    unit: f64,
    /// `L`, row by row. `None` if the matrix is not positive semi-definite: then no row is
    /// excluded.
    factor: Option<Vec<f64>>,
    /// The fraction of the diagonal that was added to it, so that a singular matrix can be
    /// factored.
    padding: f64,
    origin: Vec<f64>,
    /// `sqrt(Aᵢᵢ)`, or a floor under which the bounds on rounding would not cover underflow.
    roots: Vec<f64>,
    largest_size: f64,
}

impl Mahalanobis {
    pub fn new(given: &[f64], rows: Rows<'_>) -> Result<Self> {
        const NAME: &str = "the Mahalanobis matrix";
        let columns = rows.columns();
        if given.len() != columns * columns {
            let found = format!("{} values", given.len());
            return Err(Error::parameter(NAME, format!("{columns} x {columns}"), found));
        } else if let Some(value) = given.iter().find(|value| !(-1e80..=1e80).contains(*value)) {
            return Err(Error::parameter(NAME, "finite and below 1e80", value));
        }
        let largest = given.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let unit = libm::scalbn(1.0, (-libm::frexp(largest).1 / 2).max(0));
        let entry = |at: usize| given[at] * unit * unit;
        let mirrored = |at: usize| 0.5 * (entry(at) + entry(at % columns * columns + at / columns));
        let matrix: Vec<f64> = (0..given.len()).map(mirrored).collect();
        let padding = 8.0 * (columns as f64 + 8.0).powi(2) * f64::EPSILON;
        let mut origin = Vec::new();
        rows.append_row(0, &mut origin);
        let diagonal = matrix.iter().step_by(columns + 1);
        let mut metric = Self {
            factor: cholesky(&matrix, columns, padding),
            roots: diagonal.map(|value| value.abs().max(1e-290).sqrt()).collect(),
            matrix,
            unit,
            padding,
            origin,
            largest_size: 0.0,
        };
        let mut row = Vec::new();
        for number in 0..rows.len() {
            row.clear();
            rows.append_row(number, &mut row);
            metric.largest_size = metric.largest_size.max(metric.size(&row));
        }
        Ok(metric)
    }

    fn size(&self, row: &[f64]) -> f64 {
        let differences = row.iter().zip(&self.origin).map(|(x, origin)| x - origin);
        differences.zip(&self.roots).map(|(d, root)| d.abs() * root).sum()
    }
}

/// `Σ vᵢ × (row i of matrix)`, appended to `out`. Each entry is summed in the order of `i`.
fn combine(vector: impl Iterator<Item = f64>, matrix: &[f64], columns: usize, out: &mut Vec<f64>) {
    let start = out.len();
    out.resize(start + columns, 0.0);
    for (value, row) in vector.zip(matrix.chunks_exact(columns)) {
        out[start..].iter_mut().zip(row).for_each(|(sum, entry)| *sum += value * entry);
    }
}

/// The lower Cholesky factor of `matrix` with its diagonal multiplied by `1 + padding`.
fn cholesky(matrix: &[f64], columns: usize, padding: f64) -> Option<Vec<f64>> {
    let mut factor = vec![0.0; matrix.len()];
    for row in 0..columns {
        for column in 0..=row {
            let known: f64 =
                (0..column).map(|k| factor[row * columns + k] * factor[column * columns + k]).sum();
            let entry = matrix[row * columns + column];
            factor[row * columns + column] = match (row == column, entry - known) {
                (true, rest) => (rest + padding * entry).sqrt(),
                (false, 0.0) => 0.0,
                (false, rest) => rest / factor[column * (columns + 1)],
            };
        }
    }
    factor.iter().all(|entry| entry.is_finite()).then_some(factor)
}

impl ProxiedMetric for Mahalanobis {
    fn reference(&self, row: &[f64], query: &[f64], scratch: &mut Vec<f64>) -> f64 {
        let differences = row.iter().zip(query).map(|(x, q)| x - q);
        scratch.clear();
        combine(differences.clone(), &self.matrix, row.len(), scratch);
        match differences.zip(&*scratch).fold(0.0, |sum, (d, weighted)| sum + d * weighted) {
            reduced if reduced >= 0.0 => reduced,
            // Below 0 only by rounding, or else there is no such distance.
            _ if self.factor.is_some() => 0.0,
            _ => f64::INFINITY,
        }
    }

    fn distance(&self, reduced: f64) -> f64 {
        reduced.sqrt() / self.unit
    }

    fn embed(&self, row: &[f64], out: &mut Vec<f64>) {
        let Some(factor) = &self.factor else { return out.push(0.0) };
        combine(row.iter().zip(&self.origin).map(|(x, origin)| x - origin), factor, row.len(), out);
    }

    fn proxy_radius(&self, reduced: f64, query: &[f64]) -> f64 {
        let size = self.largest_size + self.size(query);
        let rounding = (4.0 * query.len() as f64 + 16.0) * f64::EPSILON;
        (reduced + (self.padding + rounding) * size * size + 1e-290).sqrt() + rounding * size
    }

    fn largest_value(&self) -> f64 {
        1e100
    }
}
