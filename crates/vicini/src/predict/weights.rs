//! How much each neighbour counts.

use crate::search::Neighbour;

/// How much each of a query's neighbours counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weights {
    /// All count the same.
    #[default]
    Uniform,
    /// Each counts as 1 / distance. If any are at distance 0, those share all the weight.
    Distance,
}

impl Weights {
    /// Writes one weight per neighbour to `out`. They are not normalised.
    #[inline]
    pub(crate) fn of(self, neighbours: &[Neighbour], out: &mut Vec<f64>) {
        out.clear();
        let distances = neighbours.iter().map(|neighbour| neighbour.distance);
        match (self, distances.clone().next()) {
            (Self::Uniform, _) | (_, None) => out.resize(neighbours.len(), 1.0),
            (Self::Distance, Some(0.0)) => out.extend(distances.map(|d| f64::from(d == 0.0))),
            // Relative to the nearest, so that a tiny distance cannot overflow.
            (Self::Distance, Some(nearest)) => out.extend(distances.map(|d| nearest / d)),
        }
    }
}
