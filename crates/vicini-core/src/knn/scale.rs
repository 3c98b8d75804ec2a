//! Puts columns on a common scale.

use crate::error::Result;
use crate::named;
use crate::rows::{Element, Matrix, Rows, with_matrix};
use crate::runtime::Executor;
use crate::statistics::quantile;

named! {
    /// How columns are put on a common scale before distances are measured. A column with no spread
    /// keeps its own unit.
    pub enum Scale as "the scale" {
        /// Columns keep their own units.
        None = "none",
        /// In standard deviations (of the population, as in scikit-learn's `StandardScaler`).
        Standard = "standard",
        /// In each column's whole range.
        Range = "range" | "minmax",
        /// In the range of the middle half of each column, or of all of it if that is 0.
        Robust = "robust",
    }
}

/// What each column's differences are multiplied by. The rows must be finite, and not empty.
pub fn scale_factors(scale: Scale, rows: Rows<'_>, executor: &Executor) -> Result<Vec<f64>> {
    let factor = |spread: f64| if spread > 1e-300 { spread.recip() } else { 1.0 };
    Ok(spreads(scale, rows, executor)?.into_iter().map(factor).collect())
}

/// Each column's spread, as `scale` measures it. The rows must be finite, and not empty.
pub fn spreads(scale: Scale, rows: Rows<'_>, executor: &Executor) -> Result<Vec<f64>> {
    Ok(match scale {
        Scale::None => vec![1.0; rows.columns()],
        Scale::Standard => moments(rows, executor)?.1,
        Scale::Range => with_matrix!(rows, matrix => ranges(matrix, &[0.0])),
        Scale::Robust => with_matrix!(rows, matrix => ranges(matrix, &[0.25, 0.0])),
    })
}

/// Each column's mean, and its standard deviation. The rows must be finite, and not empty.
pub fn moments(rows: Rows<'_>, executor: &Executor) -> Result<(Vec<f64>, Vec<f64>)> {
    with_matrix!(rows, matrix => moments_of(matrix, executor))
}

/// Each column's range between two quantiles, trimmed by the first of `tails` that leaves it above 0.
fn ranges<T: Element>(matrix: Matrix<'_, T>, tails: &[f64]) -> Vec<f64> {
    let range = |column: usize| {
        let mut cells: Vec<f64> =
            (0..matrix.len()).map(|row| matrix.row(row)[column].into()).collect();
        let mut ranges =
            tails.iter().map(|&tail| quantile(&mut cells, 1.0 - tail) - quantile(&mut cells, tail));
        ranges.find(|&range| range > 0.0).unwrap_or(0.0)
    };
    (0..matrix.columns).map(range).collect()
}

/// Sums are taken in fixed point, where they are exact. So the order of the rows cannot move a
/// scale by an ulp, which would be enough to break a tie.
fn moments_of<T: Element>(
    matrix: Matrix<'_, T>,
    executor: &Executor,
) -> Result<(Vec<f64>, Vec<f64>)> {
    const ONE: f64 = (1_u64 << 62) as f64;
    let extent = |(low, high): (f64, f64), (other_low, other_high)| {
        (low.min(other_low), high.max(other_high))
    };
    let extents =
        reduce(matrix, executor, (f64::MAX, f64::MIN), |_, value| (value, value), extent)?;
    let ranges: Vec<f64> =
        extents.iter().map(|(low, high)| (high - low).max(f64::MIN_POSITIVE)).collect();
    let fraction = |column: usize, value: f64| (value - extents[column].0) / ranges[column];
    let fixed = |fraction: f64| i128::from((fraction * ONE) as i64);
    let mean = |sum: i128| sum as f64 / ONE / matrix.len() as f64;

    let sums =
        reduce(matrix, executor, 0, |column, value| fixed(fraction(column, value)), |a, b| a + b)?;
    let means: Vec<f64> = sums.into_iter().map(mean).collect();
    let square = |column: usize, value: f64| {
        let deviation = fraction(column, value) - means[column];
        fixed(deviation * deviation)
    };
    let squares = reduce(matrix, executor, 0, square, |a, b| a + b)?;
    let in_own_unit = |column: usize| {
        let range = ranges[column];
        (extents[column].0 + means[column] * range, mean(squares[column]).sqrt() * range)
    };
    Ok((0..matrix.columns).map(in_own_unit).unzip())
}

/// Maps each cell, and combines the results by column.
fn reduce<T: Element, Total: Copy + Send + Sync>(
    matrix: Matrix<'_, T>,
    executor: &Executor,
    start: Total,
    map: impl Fn(usize, f64) -> Total + Sync,
    combine: impl Fn(Total, Total) -> Total + Sync,
) -> Result<Vec<Total>> {
    let chunks = matrix.values.chunks(matrix.columns * 4096);
    let parts = executor.map(2.0 * matrix.values.len() as f64, chunks, |chunk| {
        let mut totals = vec![start; matrix.columns];
        for row in chunk.chunks_exact(matrix.columns) {
            for (column, (total, &value)) in totals.iter_mut().zip(row).enumerate() {
                *total = combine(*total, map(column, value.into()));
            }
        }
        Ok(totals)
    })?;
    let total = |column: usize| parts.iter().map(|totals| totals[column]).fold(start, &combine);
    Ok((0..matrix.columns).map(total).collect())
}
