//! A vector column as one feature: many coordinates, with one scale.
//!
//! Among many dimensions the mean is nearer to every row than other rows are, so a missing vector
//! that stood there would be every query's neighbour. It stands off the mean along a *spare axis*
//! instead, as far as a typical vector lies from it. A lone vector input has no such axis, since
//! training rows that lack it are left out. Its points are then the stored numbers themselves.

use vicini_core::knn::{moments, spreads};
use vicini_core::rows::{Floats, sample_rows};
use vicini_core::runtime::{Executor, memory};
use vicini_core::{Element, Metric, Result, Scale};

use super::transform::{Feature, Transform};
use crate::data::{Conformed, Store, Vector};

/// The mean of a lone vector input serves only queries that lack it, so a sample will do.
const ROWS_FOR_A_LONE_MEAN: usize = 256;

/// The feature of a vector column. With `is_unit`, each vector is first divided by its length.
pub(super) fn feature(
    store: &Store,
    column: usize,
    (scale, metric): (Scale, &Metric),
    is_unit: bool,
    executor: &Executor,
) -> Result<Feature> {
    let (kept, is_lone) = (&store.columns[column], store.lone_vector().is_some());
    let (width, is_single) =
        (kept.vectors.width(), matches!(kept.vectors.floats(), Floats::F32(_)));
    let is_unit = is_unit && !is_lone;
    let with = |stand_in, scale| Feature {
        column,
        transform: Transform::Vector { stand_in, is_unit },
        scale,
    };
    let blank = [with(vec![0.0; width + usize::from(!is_lone)], 1.0)];
    let mut present: Vec<u32> = (0..kept.values.len() as u32).collect();
    present.retain(|&row| !kept.values[row as usize].is_nan());
    if present.is_empty() {
        return Ok(blank[0].clone());
    } else if is_lone {
        present = sample_rows(&present, ROWS_FOR_A_LONE_MEAN);
    }
    let points = super::points(&blank, &store.rows_at(&present), 0..present.len(), executor)?;
    let rows = points.rows(blank[0].coordinates())?;
    let (mut stand_in, deviations) = moments(rows, executor)?;
    let mut factor = 1.0;
    if !is_lone {
        stand_in[width] += norm(metric, deviations.iter().copied());
        // By this spread, two rows are typically as far apart as in one scaled number column.
        let spread = match scale {
            Scale::None => 1.0,
            Scale::Standard => norm(metric, deviations.into_iter()),
            _ => norm(metric, spreads(scale, rows, executor)?.into_iter()),
        };
        factor = if spread > 1e-300 { spread.recip() } else { 1.0 };
    }
    if is_single {
        stand_in.iter_mut().for_each(|value| *value = f64::from((*value as f32).min(f32::MAX)));
    }
    Ok(with(stand_in, factor))
}

/// The one difference that adds as much to a distance as all of these do.
pub(crate) fn norm(metric: &Metric, differences: impl Iterator<Item = f64>) -> f64 {
    match metric {
        Metric::Manhattan => differences.map(f64::abs).sum(),
        Metric::Chebyshev => differences.map(f64::abs).fold(0.0, f64::max),
        _ => differences.map(|difference| difference * difference).sum::<f64>().sqrt(),
    }
}

/// The points of some rows, from their vectors and the `scalars` of their other features.
pub(super) fn interleave<T: Element>(
    features: &[Feature],
    scalars: &[f64],
    columns: &Conformed<'_>,
    rows: std::ops::Range<usize>,
    executor: &Executor,
) -> Result<Vec<T>> {
    const ROWS_PER_TASK: usize = 1024;
    let (width, first) = (super::coordinates(features), rows.start);
    let scalars_per_row = scalars.len() / rows.len().max(1);
    let mut points = memory::zeroed_with_room::<T>(rows.len().saturating_mul(width))?;
    let nanos = points.len() as f64;
    let tasks = points.chunks_mut(ROWS_PER_TASK * width).zip(rows.step_by(ROWS_PER_TASK));
    executor.map(nanos, tasks, |(points, start)| {
        let mut next_scalar = (start - first) * scalars_per_row;
        for (mut point, row) in points.chunks_exact_mut(width).zip(start..) {
            for feature in features {
                let out = memory::take(&mut point, feature.coordinates());
                let Transform::Vector { stand_in, is_unit } = &feature.transform else {
                    for cell in out {
                        *cell = T::narrow(scalars[next_scalar]);
                        next_scalar += 1;
                    }
                    continue;
                };
                match columns[feature.column].vector(row) {
                    Some(vector) if *is_unit => write_direction(vector, out),
                    Some(vector) => vector.copy_to(out),
                    None => Vector::F64(stand_in).copy_to(out),
                }
            }
        }
        Ok(())
    })?;
    Ok(points)
}

/// Writes a vector over its length. A vector of zeros has no direction, and takes the spare axis,
/// which is at right angles to all the others as cosine distance has it.
fn write_direction<T: Element>(vector: Vector<'_>, out: &mut [T]) {
    // Dividing by the largest first keeps the squares clear of underflow.
    let largest = norm(&Metric::Chebyshev, vector.iter());
    if largest == 0.0 {
        return out[vector.len()..].fill(T::narrow(1.0));
    }
    let shrunk = vector.iter().map(|value| value / largest);
    let length = norm(&Metric::Euclidean, shrunk.clone());
    shrunk.enumerate().for_each(|(at, value)| out[at] = T::narrow(value / length));
}
