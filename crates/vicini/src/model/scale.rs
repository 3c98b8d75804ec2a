//! Puts columns on a common scale.

use crate::error::Result;
use crate::rows::{Element, Matrix, Rows, with_matrix};
use crate::runtime::Crew;

/// How columns are put on a common scale before distances are measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Columns keep their own units.
    #[default]
    None,
    /// Differences are measured in each column's standard deviation (of the population, as in
    /// scikit-learn's `StandardScaler`). A constant column keeps its own unit.
    Standard,
}

/// The reciprocal of each column's standard deviation. The rows must have been checked.
pub(super) fn standard(rows: Rows<'_>, crew: &Crew) -> Result<Vec<f64>> {
    let deviations = with_matrix!(rows, matrix => standard_deviations(matrix, crew))?;
    Ok(deviations
        .into_iter()
        .map(|deviation| if deviation > 1e-300 { deviation.recip() } else { 1.0 })
        .collect())
}

/// Sums are taken in fixed point, where they are exact. So the order of the rows cannot move a
/// scale by an ulp, which would be enough to break a tie.
fn standard_deviations<T: Element>(matrix: Matrix<'_, T>, crew: &Crew) -> Result<Vec<f64>> {
    const ONE: f64 = (1_u64 << 62) as f64;
    let extent = |(low, high): (f64, f64), (other_low, other_high)| {
        (low.min(other_low), high.max(other_high))
    };
    let extents = reduce(matrix, crew, (f64::MAX, f64::MIN), |_, value| (value, value), extent)?;
    let ranges: Vec<f64> =
        extents.iter().map(|(low, high)| (high - low).max(f64::MIN_POSITIVE)).collect();
    let fraction = |column: usize, value: f64| (value - extents[column].0) / ranges[column];
    let fixed = |fraction: f64| i128::from((fraction * ONE) as i64);
    let mean = |sum: i128| sum as f64 / ONE / matrix.len() as f64;

    let sums =
        reduce(matrix, crew, 0, |column, value| fixed(fraction(column, value)), |a, b| a + b)?;
    let means: Vec<f64> = sums.into_iter().map(mean).collect();
    let square = |column: usize, value: f64| {
        let deviation = fraction(column, value) - means[column];
        fixed(deviation * deviation)
    };
    let squares = reduce(matrix, crew, 0, square, |a, b| a + b)?;
    Ok(squares.into_iter().zip(&ranges).map(|(sum, range)| mean(sum).sqrt() * range).collect())
}

/// Maps each cell, and combines the results by column.
fn reduce<T: Element, Total: Copy + Send + Sync>(
    matrix: Matrix<'_, T>,
    crew: &Crew,
    start: Total,
    map: impl Fn(usize, f64) -> Total + Sync,
    combine: impl Fn(Total, Total) -> Total + Sync,
) -> Result<Vec<Total>> {
    let chunks = matrix.values.chunks(matrix.columns * 4096);
    let parts = crew.map(2.0 * matrix.values.len() as f64, chunks, |chunk| {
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
