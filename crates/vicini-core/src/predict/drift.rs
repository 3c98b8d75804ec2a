//! Adjusts neighbours for how they differ from the query, as in regression kriging (Odeh and others, 1995).
//!
//! The result is stated as new weights on the neighbours' own targets, so that a prediction stays a
//! weighted sum of real targets. They are the least change that gives it (Deville and Särndal, 1992).

use super::local::Geometry;
use super::{Clamp, Query};
use crate::statistics::{extent, weighted_mean};

/// An adjustment is at most this many times the spread of the neighbours' targets.
const MOST_DEVIATIONS: f64 = 20.0;
/// A class that the neighbours voted for keeps at least this share of its votes.
const LEAST_KEPT: f64 = 0.05;

/// Coordinates that hold an estimate of each row's target.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Drift {
    /// There are none.
    #[default]
    None,
    /// The coordinate of an expected target. Targets move by its difference.
    Difference(usize),
    /// The same for amounts, whose targets move by its ratio.
    Ratio(usize),
    /// For each class, the coordinate of its probability. Those that have none share the rest.
    Probabilities(Vec<Option<usize>>),
}

impl Drift {
    /// Changes `weights`. `plain` are the kernel's, which are never negative.
    pub(super) fn adjust(
        &self,
        share: f64,
        (geometry, query, clamp): (&Geometry<'_>, Query<'_>, Clamp),
        plain: &[f64],
        weights: &mut [f64],
    ) {
        let (targets, total) = (&query.near.targets[..weights.len()], weights.iter().sum::<f64>());
        let mean = |coordinate: usize, weights: &[f64]| {
            let values =
                query.near.neighbours.iter().map(|own| geometry.value(own.row, coordinate));
            weighted_mean(values.zip(weights.iter().copied()))
        };
        let gap = |coordinate: usize, weights: &[f64]| {
            query.point[coordinate] - mean(coordinate, weights)
        };
        match *self {
            Self::None => {}
            Self::Difference(coordinate) | Self::Ratio(coordinate) => {
                let (before, centre) =
                    (query.near.mean_target(weights), query.near.mean_target(plain));
                let mut change = share * gap(coordinate, weights);
                if let Self::Ratio(_) = self {
                    change *= (centre / mean(coordinate, plain)).clamp(0.0, 4.0);
                }
                let (low, high) = extent(targets.iter().copied());
                let least = if clamp.at_zero {
                    LEAST_KEPT * before.min(low.max(0.01 * before))
                } else {
                    low - clamp.range
                };
                // In units of their range, so that no square overflows.
                let deviation = |target: &f64| (target - centre) / (high - low);
                let squares = targets.iter().map(|target| deviation(target).powi(2));
                let variance = weighted_mean(squares.zip(plain.iter().copied()));
                let (change, most) = (
                    (before + change).min(high + clamp.range).max(least) - before,
                    MOST_DEVIATIONS * variance.sqrt(),
                );
                let slope = (change / (high - low)).min(most).max(-most) / variance * total
                    / plain.iter().sum::<f64>();
                if slope.is_finite() && variance > 1e-12 {
                    for ((weight, plain), target) in weights.iter_mut().zip(plain).zip(targets) {
                        *weight += slope * plain * deviation(target);
                    }
                }
            }
            Self::Probabilities(ref coordinates) => {
                let coordinate = |target: f64| coordinates.get(target as usize).copied().flatten();
                // For each coordinate that a neighbour's class has: its votes, and its votes by the kernel.
                let mut classes: Vec<(Option<usize>, f64, f64)> = Vec::new();
                for ((&target, weight), plain) in targets.iter().zip(&*weights).zip(plain) {
                    match classes.iter_mut().find(|own| own.0 == coordinate(target)) {
                        Some(own) => (own.1, own.2) = (own.1 + weight, own.2 + plain),
                        None => classes.push((coordinate(target), *weight, *plain)),
                    }
                }
                if classes.len() < 2 {
                    return;
                }
                for (own, votes, plain) in &mut classes {
                    let rest = || {
                        -coordinates.iter().flatten().map(|&other| gap(other, weights)).sum::<f64>()
                    };
                    let change = share * total * own.map_or_else(rest, |own| gap(own, weights));
                    *votes = change.max((LEAST_KEPT - 1.0) * votes.max(0.0)) / *plain;
                }
                for ((weight, plain), &target) in weights
                    .iter_mut()
                    .zip(plain)
                    .zip(targets)
                    .filter(|((_, plain), _)| **plain > 0.0)
                {
                    *weight += classes
                        .iter()
                        .find(|own| own.0 == coordinate(target))
                        .map_or(0.0, |own| own.1 * plain);
                }
            }
        }
    }
}
