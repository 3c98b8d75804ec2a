//! The ensemble members that tuning chooses among.

use vicini_core::predict::{Member, Task};
use vicini_core::{Aggregate, Weights};

use super::tuner::Tuner;
use crate::data::Options;

/// Nuggets and trends.
const KRIGING_GRID: [(f64, f64); 7] =
    [(0.05, 0.0), (0.01, 0.0), (0.001, 0.0), (0.1, 2.0), (0.02, 2.0), (0.002, 2.0), (0.03, 20.0)];
const WIDE_KRIGING_GRID: [(f64, f64); 2] = [(0.01, 0.0), (0.02, 2.0)];

impl Tuner<'_> {
    /// The candidates that the user's options allow, simplest first.
    pub(super) fn candidates(&self, greatest_k: usize, with_local_fits: bool) -> Vec<Member> {
        let Options { weights, aggregate, .. } = *self.options;
        let greatest_k = greatest_k.min(self.validator.rows.len().saturating_sub(1)).max(1);
        let up_to = |ks: &[usize]| {
            let mut ks: Vec<usize> = ks.iter().map(|&k| k.min(greatest_k)).collect();
            ks.dedup();
            ks
        };
        let allows = |kind| aggregate.is_none_or(|asked| asked == kind);
        let mut candidates = Vec::new();

        let plain =
            aggregate.filter(|&asked| asked == Aggregate::Median).unwrap_or(Aggregate::Mean);
        if allows(plain) || !with_local_fits {
            let weightings =
                [Weights::Uniform, Weights::Distance, Weights::Triangular, Weights::Triweight];
            for k in up_to(&[
                1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 50, 64, 80, 120, 180, 270, 400,
                600, 900, 1350, 2000,
            ]) {
                let weightings = weights.as_ref().map_or(&weightings[..], std::slice::from_ref);
                // Only a rare class takes so many neighbours, and it needs a smooth kernel.
                let skipped = if k > 400 { weightings.len().saturating_sub(2) } else { 0 };
                candidates.extend(
                    weightings[skipped..].iter().map(|&weights| Member::new(k, weights, plain)),
                );
            }
        }
        // Weights by distance let an exact match decide alone.
        let mut weightings =
            weights.map_or(vec![Weights::Triangular, Weights::Distance], |asked| vec![asked]);
        let (mut linear_ks, mut ridges) = (&[20, 50, 120, 400][..], &[0.7, 0.03, 1e-5][..]);
        let mut kriging_grid = &KRIGING_GRID[..];
        if self.has_wide_vectors() {
            weightings.truncate(1);
            (linear_ks, ridges, kriging_grid) = (&[50, 120], &[10.0, 0.7], &WIDE_KRIGING_GRID);
        }
        let has_linear = self.textbook.ensemble.task == Task::Regress || aggregate.is_some();
        for weights in weightings.into_iter().filter(|_| with_local_fits) {
            for k in
                up_to(linear_ks).into_iter().filter(|_| allows(Aggregate::Linear) && has_linear)
            {
                candidates.extend(ridges.iter().map(|&ridge| {
                    Member::new(k, weights, Aggregate::Linear).regularised(ridge, 0.0)
                }));
            }
            let kriging = Member::new(greatest_k.min(64), weights, Aggregate::Kriging);
            candidates.extend(
                (kriging_grid.iter())
                    .map(|&(nugget, trend)| kriging.regularised(nugget, trend))
                    .filter(|_| allows(Aggregate::Kriging)),
            );
        }
        candidates
    }
}
