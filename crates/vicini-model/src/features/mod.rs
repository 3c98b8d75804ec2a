//! From columns to features: the coordinates that distances are measured between.

mod encoding;
mod location;
mod textbook;
mod transform;
mod vector;

use std::ops::Range;

use vicini_core::Result;
use vicini_core::rows::Floats;
use vicini_core::runtime::{Executor, memory};

pub(crate) use self::encoding::Residuals;
pub(crate) use self::textbook::{point_metric, present, textbook};
pub(crate) use self::transform::{Basis, Feature, Transform};
pub(crate) use self::vector::norm;
pub(crate) use crate::data::SECONDS_PER_DAY;
use crate::data::{Conformed, Vectors};

/// How many coordinates a point has.
pub(crate) fn coordinates(features: &[Feature]) -> usize {
    features.iter().map(Feature::coordinates).sum()
}

/// Each feature, with the positions of its coordinates in a point.
pub(crate) fn spans(features: &[Feature]) -> impl Iterator<Item = (&Feature, Range<usize>)> {
    features.iter().scan(0, |end, feature| {
        *end += feature.coordinates();
        Some((feature, *end - feature.coordinates()..*end))
    })
}

/// The points of some rows, one after another.
pub(crate) fn encode(
    features: &[Feature],
    columns: &Conformed<'_>,
    rows: Range<usize>,
    executor: &Executor,
) -> Result<Vec<f64>> {
    let scalars = encode_scalars(features, columns, rows.clone(), executor)?;
    match features.iter().any(Feature::is_vector) {
        true => vector::interleave(features, &scalars, columns, rows, executor),
        false => Ok(scalars),
    }
}

/// The same to be kept. With vectors in single precision so are the points, if that rounds nothing.
pub(crate) fn points(
    features: &[Feature],
    columns: &Conformed<'_>,
    rows: Range<usize>,
    executor: &Executor,
) -> Result<Floats> {
    let scalars = encode_scalars(features, columns, rows.clone(), executor)?;
    let is_single = |Feature { column, transform, .. }: &Feature| match transform {
        Transform::Vector { stand_in, is_unit } => {
            let floats = columns[*column].vectors.map(Vectors::floats);
            matches!(floats, Some(Floats::F32(_))) && !is_unit && Floats::fit_f32(stand_in)
        }
        _ => true,
    };
    Ok(if !features.iter().any(Feature::is_vector) {
        scalars.into()
    } else if features.iter().all(is_single) && Floats::fit_f32(&scalars) {
        vector::interleave::<f32>(features, &scalars, columns, rows, executor)?.into()
    } else {
        vector::interleave::<f64>(features, &scalars, columns, rows, executor)?.into()
    })
}

/// The features that are not vectors, one row after another, with room to spare for more.
fn encode_scalars(
    features: &[Feature],
    columns: &Conformed<'_>,
    rows: Range<usize>,
    executor: &Executor,
) -> Result<Vec<f64>> {
    let features: Vec<&Feature> = features.iter().filter(|feature| !feature.is_vector()).collect();
    if features.is_empty() {
        return Ok(Vec::new());
    }
    const ROWS_PER_TASK: usize = 256;
    let width: usize = features.iter().map(|feature| feature.coordinates()).sum();
    let (rows_count, size) = (rows.len(), rows.len() * width);
    let mut points = memory::zeroed_with_room(size)?;
    let tasks = points.chunks_mut(ROWS_PER_TASK * width).zip(rows.step_by(ROWS_PER_TASK));
    let trend = features.iter().find_map(|feature| feature.trend());
    let nanos = 3.0 * size as f64 + trend.map_or(0.0, |trend| trend.nanos() * rows_count as f64);
    executor.map(nanos, tasks, |(points, first)| {
        let rows = first..first + points.len() / width;
        let estimates =
            trend.map(|trend| trend.values(columns, rows.clone(), executor)).transpose()?;
        // Residuals share their basis, whose logarithms are slow.
        let mut bases: (&[Basis], Vec<Vec<f64>>) = (&[], Vec::new());
        let mut end = 0;
        for feature @ Feature { column, transform, .. } in &features {
            let at = end;
            end += feature.coordinates();
            if let Transform::Location { longitude, centre } = *transform {
                let axes = location::Axes::at(centre);
                for (point, row) in points.chunks_exact_mut(width).zip(rows.clone()) {
                    let place = [columns[*column][row], columns[longitude][row]];
                    point[at..end].copy_from_slice(&axes.point(place));
                }
                continue;
            }
            let cells = points.chunks_exact_mut(width).map(|point| &mut point[at]);
            if let (Transform::Trend { trend, output, shift }, Some(estimates)) =
                (transform, &estimates)
            {
                for (cell, own) in cells.zip(estimates.chunks(trend.outputs())) {
                    *cell = shift
                        .map_or(own[*output], |shift| libm::log(own[*output].max(0.0) + shift));
                }
                continue;
            }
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
