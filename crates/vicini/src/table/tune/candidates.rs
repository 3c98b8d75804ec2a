//! The recipes that tuning chooses among.

use super::Tuner;
use crate::predict::{Aggregate, Recipe, Weighting};
use crate::table::options::{Options, Task};

impl Tuner<'_> {
    /// The recipes that the user's options allow, simplest first.
    pub(super) fn recipes(&self, greatest_k: usize, with_local_fits: bool) -> Vec<Recipe> {
        let Options { weights, aggregate, .. } = *self.options;
        let greatest_k = greatest_k.min(self.rows().saturating_sub(1)).max(1);
        let up_to = |ks: &[usize]| {
            let mut ks: Vec<usize> = ks.iter().map(|&k| k.min(greatest_k)).collect();
            ks.dedup();
            ks
        };
        let allows = |kind| aggregate.is_none_or(|asked| asked == kind);
        let mut recipes = Vec::new();

        let plain =
            aggregate.filter(|&asked| asked == Aggregate::Median).unwrap_or(Aggregate::Mean);
        if allows(plain) || !with_local_fits {
            let weightings = [
                Weighting::Uniform,
                Weighting::Distance,
                Weighting::Triangular,
                Weighting::Triweight,
            ];
            for k in up_to(&[
                1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 50, 64, 80, 120, 180, 270, 400,
            ]) {
                let weightings = weights.as_ref().map_or(&weightings[..], std::slice::from_ref);
                recipes.extend(weightings.iter().map(|&weights| Recipe::new(k, weights, plain)));
            }
        }
        // Weights by distance let an exact match decide alone.
        let weightings =
            weights.map_or(vec![Weighting::Triangular, Weighting::Distance], |asked| vec![asked]);
        let has_linear = self.textbook.task == Task::Regress || aggregate.is_some();
        for weights in weightings.into_iter().filter(|_| with_local_fits) {
            for k in up_to(&[20, 50, 120, 400])
                .into_iter()
                .filter(|_| allows(Aggregate::Linear) && has_linear)
            {
                recipes.extend([0.7, 0.03, 1e-5].map(|damping| Recipe {
                    damping,
                    ..Recipe::new(k, weights, Aggregate::Linear)
                }));
            }
            let kriging = Recipe::new(greatest_k.min(64), weights, Aggregate::Kriging);
            let grid = [
                (0.05, 0.0),
                (0.01, 0.0),
                (0.001, 0.0),
                (0.1, 2.0),
                (0.02, 2.0),
                (0.002, 2.0),
                (0.03, 20.0),
            ];
            recipes.extend(
                grid.map(|(damping, trend)| Recipe { damping, trend, ..kriging })
                    .into_iter()
                    .filter(|_| allows(Aggregate::Kriging)),
            );
        }
        recipes
    }
}
