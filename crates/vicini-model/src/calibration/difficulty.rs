//! How hard a query is to predict, as its neighbours show.

use libm::pow;
use vicini_core::predict::Neighbourhood;
use vicini_core::statistics::{quantile, weighted_mean};

/// With fewer rows, choosing a normaliser would fit their errors too well.
const ENOUGH_TO_CHOOSE: usize = 400;

#[derive(Clone, Copy, Default)]
pub(crate) struct Difficulty {
    /// How far the nearest targets lie from the prediction.
    pub spread: f64,
    /// The distance to the nearest row.
    distance: f64,
}

impl Difficulty {
    /// How many neighbours it reads.
    pub const K: usize = 16;

    pub fn of(near: &Neighbourhood, prediction: f64) -> Self {
        // Nearer rows count for more, by rank.
        let term = |at: usize| {
            let (rank, error) = (near.ranks[at], (near.targets[at] - prediction).abs());
            (error, near.row_weights[at] / (3.0 + rank.before + rank.tied))
        };
        let spread = weighted_mean((0..near.count_within(Self::K)).map(term));
        Self { spread, distance: near.nearest_distance() }
    }
}

/// Turns a difficulty into one number: each part, over its mean and plus a floor, to a power.
#[derive(Clone, Copy)]
pub(crate) struct Normaliser {
    typical: Difficulty,
    floors: (f64, f64),
    powers: (f64, f64),
}

impl Normaliser {
    pub fn apply(&self, Difficulty { spread, distance }: Difficulty) -> f64 {
        let part =
            |value: f64, typical: f64, floor: f64, power: f64| match typical > 0.0 && power > 0.0 {
                true => pow(value / typical + floor, power),
                false => 1.0,
            };
        part(spread, self.typical.spread, self.floors.0, self.powers.0)
            * part(distance, self.typical.distance, self.floors.1, self.powers.1)
    }

    /// The normaliser that gives the narrowest 90% intervals on these errors.
    pub fn choose(errors: &[(f64, Difficulty)]) -> Self {
        let mean = |part: fn(&Difficulty) -> f64| {
            errors.iter().map(|(_, difficulty)| part(difficulty)).sum::<f64>() / errors.len() as f64
        };
        let typical =
            Difficulty { spread: mean(|part| part.spread), distance: mean(|part| part.distance) };
        if errors.len() < ENOUGH_TO_CHOOSE {
            return Self { typical, floors: (0.5, 1.0), powers: (0.75, 0.25) };
        }
        let sample: Vec<_> = errors.iter().step_by(errors.len().div_ceil(4000)).collect();
        let width = |normaliser: &Self| {
            let sizes: Vec<f64> =
                sample.iter().map(|&&(_, difficulty)| normaliser.apply(difficulty)).collect();
            let mut ratios: Vec<f64> =
                sample.iter().zip(&sizes).map(|((error, _), size)| error / size).collect();
            let quantiles = [0.85, 0.9, 0.95].map(|share| quantile(&mut ratios, share));
            quantiles.iter().sum::<f64>() * sizes.iter().sum::<f64>()
        };
        let spreads = [(1.0, 0.0), (0.3, 0.5), (0.05, 0.5), (0.3, 1.0), (0.05, 0.75), (0.05, 1.0)];
        let distances = [(1.0, 0.0), (1.0, 0.5), (0.1, 0.25), (0.1, 0.5)];
        let candidates = spreads.iter().flat_map(|spread| {
            distances.map(|distance| Self {
                typical,
                floors: (spread.0, distance.0),
                powers: (spread.1, distance.1),
            })
        });
        let widths = candidates.map(|normaliser| (width(&normaliser), normaliser));
        widths
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(Self { typical, floors: (1.0, 1.0), powers: (0.0, 0.0) }, |(_, normaliser)| {
                normaliser
            })
    }
}
