//! From columns to features: the coordinates that distances are measured between.

mod textbook;
mod transform;

use vicini_core::Result;
use vicini_core::runtime::{Executor, memory};

pub(crate) use self::textbook::{SECONDS_PER_DAY, check_places, present, textbook};
pub(crate) use self::transform::{Basis, Feature, Transform};
use crate::data::Conformed;

/// The features of some rows, one row after another, with room to spare for more.
pub(crate) fn encode(
    features: &[Feature],
    columns: &Conformed<'_>,
    rows: std::ops::Range<usize>,
    executor: &Executor,
) -> Result<Vec<f64>> {
    const ROWS_PER_TASK: usize = 1024;
    let size = rows.len() * features.len();
    let mut points = memory::zeroed(size + size / 16)?;
    points.truncate(size);
    let tasks = points.chunks_mut(ROWS_PER_TASK * features.len()).zip(rows.step_by(ROWS_PER_TASK));
    executor.map(3.0 * size as f64, tasks, |(points, first)| {
        let rows = first..first + points.len() / features.len();
        // Residuals share their basis, whose logarithms are slow.
        let mut bases: (&[Basis], Vec<Vec<f64>>) = (&[], Vec::new());
        for (at, Feature { column, transform, .. }) in features.iter().enumerate() {
            let cells = points.chunks_exact_mut(features.len()).map(|point| &mut point[at]);
            let Transform::Residual { basis, factors, limit } = transform else {
                cells
                    .zip(&columns[*column][rows.clone()])
                    .for_each(|(cell, &value)| *cell = transform.apply(value));
                continue;
            };
            if bases.0 != basis {
                let values = |basis: &Basis| {
                    columns[basis.column][rows.clone()]
                        .iter()
                        .map(|&value| basis.apply(value))
                        .collect()
                };
                bases = (basis, basis.iter().map(values).collect());
            }
            for (row, cell) in cells.enumerate() {
                let sum: f64 =
                    bases.1.iter().zip(factors).map(|(values, factor)| values[row] * factor).sum();
                *cell = sum.min(*limit).max(-limit);
            }
        }
        Ok(())
    })?;
    Ok(points)
}
