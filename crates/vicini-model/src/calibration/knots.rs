//! Straight lines between values at a few points.

use vicini_core::statistics::{quantile_of_sorted, sorted};

/// Rising values of one variable.
#[derive(Clone, Debug, Default)]
pub(super) struct Knots(pub Vec<f64>);

/// Where a value lies: at one slot, but for this `share` of the way to the next.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub slot: u32,
    pub share: f32,
}

impl Knots {
    /// At up to `count` evenly spaced quantiles of `values`.
    pub fn spanning(values: impl Iterator<Item = f64>, count: usize) -> Self {
        let values = sorted(values.filter(|value| !value.is_nan()).collect());
        let knot =
            |at: usize| quantile_of_sorted(&values, 0.02 + 0.96 * at as f64 / (count - 1) as f64);
        let mut knots: Vec<f64> =
            (0..if values.is_empty() { 0 } else { count }).map(knot).collect();
        knots.dedup();
        Self(knots)
    }

    /// Beyond the ends it is at them. NaN has the slot after the last.
    pub fn position(&self, value: f64) -> Position {
        let (knots, above) = (&self.0, self.0.partition_point(|&knot| knot <= value));
        let (slot, share) = match above {
            _ if value.is_nan() => (knots.len(), 0.0),
            0 => (0, 0.0),
            _ if above == knots.len() => (above - 1, 0.0),
            _ => (above - 1, (value - knots[above - 1]) / (knots[above] - knots[above - 1])),
        };
        Position { slot: slot as u32, share: share as f32 }
    }
}

impl Position {
    #[inline]
    pub fn between(self, at_slot: impl Fn(usize) -> f64) -> f64 {
        let own = at_slot(self.slot as usize);
        if self.share > 0.0 {
            own + f64::from(self.share) * (at_slot(self.slot as usize + 1) - own)
        } else {
            own
        }
    }
}
