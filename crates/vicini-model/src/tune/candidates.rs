//! The ensemble members that tuning chooses among.

use vicini_core::predict::{Drift, Member, Task};
use vicini_core::{Aggregate, Weights};

use super::tuner::Tuner;
use crate::data::Options;
use crate::features::coordinates;
use crate::settings::Settings;

/// The time of a local fit grows with the coordinates, so with more than this fewer are tried.
const MANY_COORDINATES: usize = 40;
/// Only keeps a linear fit solvable, so that it can use columns that nearly repeat each other.
const LEAST_RIDGE: f64 = 1e-8;

/// The candidates for each aggregate.
#[derive(Clone, Copy)]
struct Grid<'a> {
    means: &'a [usize],
    weightings: &'a [Weights],
    /// Each with its k and its ridge.
    linear: &'a [(Weights, usize, f64)],
    /// Each with its nugget and its trend.
    kriging: &'a [(Weights, f64, f64)],
    kriging_k: usize,
}

const FINE: Grid = Grid {
    means: &[1, 2, 3, 5, 8, 12, 20, 32, 50, 80, 128, 220, 400, 700, 1200, 2000],
    weightings: &[Weights::Uniform, Weights::Distance, Weights::Triangular, Weights::Triweight],
    linear: &[
        (Weights::Distance, 20, LEAST_RIDGE),
        (Weights::Triangular, 20, 0.03),
        (Weights::Distance, 50, 0.7),
        (Weights::Triangular, 128, 0.7),
        (Weights::Triangular, 128, LEAST_RIDGE),
    ],
    kriging: &[
        (Weights::Distance, 0.002, 2.0),
        (Weights::Distance, 0.01, 0.0),
        (Weights::Triangular, 0.05, 0.0),
        (Weights::Triangular, 0.03, 20.0),
    ],
    kriging_k: 48,
};

const FINE_FOR_MANY_COORDINATES: Grid = Grid {
    linear: &[(Weights::Triangular, 50, 0.7), (Weights::Triangular, 128, 10.0)],
    kriging: &[(Weights::Triangular, 0.01, 0.0), (Weights::Triangular, 0.02, 2.0)],
    ..FINE
};

impl Tuner<'_> {
    /// Enough to tell a good distance from a bad one.
    pub(super) fn coarse_candidates(&self, settings: &Settings) -> Vec<Member> {
        // A plane needs a few rows for each of its slopes.
        let coordinates = coordinates(&settings.features);
        let linear = [(Weights::Triangular, (3 * coordinates).max(32), LEAST_RIDGE)];
        let grid = Grid {
            means: &[1, 3, 8, 20, 48, 128, 400],
            weightings: &[Weights::Triangular],
            linear: if coordinates <= MANY_COORDINATES { &linear } else { &[] },
            kriging: &[(Weights::Distance, 0.01, 1.0)],
            kriging_k: 24,
        };
        self.candidates(grid, self.widened(48))
    }

    /// All that are worth trying under `settings`.
    pub(super) fn fine_candidates(&self, settings: &Settings, greatest_k: usize) -> Vec<Member> {
        let has_many = coordinates(&settings.features) > MANY_COORDINATES;
        self.candidates(if has_many { FINE_FOR_MANY_COORDINATES } else { FINE }, greatest_k)
    }

    /// Those of `grid` that the user's options allow, simplest first. No mean has more than `greatest_k` rows.
    fn candidates(&self, grid: Grid<'_>, greatest_k: usize) -> Vec<Member> {
        let Options { weights, aggregate, .. } = *self.options;
        let others = self.validator.rows.len().saturating_sub(1).max(1);
        let member = |k: usize, usual, aggregate| {
            Member::new(k.min(others), weights.unwrap_or(usual), aggregate)
        };
        let plain =
            aggregate.filter(|&asked| asked == Aggregate::Median).unwrap_or(Aggregate::Mean);
        let mut candidates = Vec::new();
        for k in grid.means.iter().map(|&k| k.min(greatest_k)) {
            candidates.extend(grid.weightings.iter().map(|&weights| member(k, weights, plain)));
        }
        if self.textbook.ensemble.task == Task::Regress || aggregate.is_some() {
            // A few groups cannot show how far a plane errs along the columns that tell them apart.
            let least = if self.validator.has_few_groups { 0.03 } else { 0.0 };
            let linear = |&(weights, k, ridge): &(Weights, usize, f64)| {
                member(k, weights, Aggregate::Linear).regularised(ridge.max(least), 0.0)
            };
            candidates.extend(grid.linear.iter().map(linear));
        }
        let kriging = |&(weights, nugget, trend)| {
            member(grid.kriging_k, weights, Aggregate::Kriging).regularised(nugget, trend)
        };
        candidates.extend(grid.kriging.iter().map(kriging));

        // A grid that lacks the aggregate that was asked for makes do with its means.
        let wanted = aggregate.map(|asked| {
            if candidates.iter().any(|own| own.aggregate == asked) { asked } else { plain }
        });
        let mut allowed = Vec::new();
        for candidate in candidates {
            if wanted.is_none_or(|wanted| wanted == candidate.aggregate)
                && !allowed.contains(&candidate)
            {
                allowed.push(candidate);
            }
        }
        allowed
    }
}

/// Each of `candidates`, followed by its adjusted twin if the trend can adjust it.
pub(super) fn with_adjusted(candidates: Vec<Member>, settings: &Settings) -> Vec<Member> {
    let is_adjustable = |member: &Member| {
        settings.ensemble.drift != Drift::None
            && match member.aggregate {
                Aggregate::Mean => {
                    (12..=400).contains(&member.k) && member.weights != Weights::Triweight
                }
                Aggregate::Median => false,
                _ => true,
            }
    };
    let twins =
        |member: Member| [Some(member), is_adjustable(&member).then(|| member.adjusted(1.0))];
    candidates.into_iter().flat_map(twins).flatten().collect()
}
