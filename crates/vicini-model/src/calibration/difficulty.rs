//! How hard a query is to predict, as its neighbours show.

use vicini_core::predict::Neighbourhood;
use vicini_core::statistics::weighted_mean;

#[derive(Clone, Copy, Default)]
pub(crate) struct Difficulty {
    /// How far the nearest targets lie from the prediction.
    pub spread: f64,
    /// The distance to the nearest row.
    pub distance: f64,
}

impl Difficulty {
    /// How many neighbours it reads.
    pub const K: usize = 16;

    /// `weights` are those that gave the prediction.
    pub fn of(near: &Neighbourhood, weights: &[f64], prediction: f64) -> Self {
        // Nearer rows count for more, by rank.
        let term = |at: usize| {
            let (rank, error) = (near.ranks[at], (near.targets[at] - prediction).abs());
            (error, near.row_weights[at] / (3.0 + rank.before + rank.tied))
        };
        let by_rank = weighted_mean((0..near.count_within(Self::K)).map(term));
        // Those that the prediction leans on show more, but may be a single row.
        let leaned_on = near
            .targets
            .iter()
            .zip(weights)
            .map(|(target, weight)| ((target - prediction).abs(), weight.max(0.0)));
        let spread = by_rank.midpoint(weighted_mean(leaned_on));
        Self { spread, distance: near.nearest_distance() }
    }
}
