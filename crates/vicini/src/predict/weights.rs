//! How much each neighbour counts.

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
    /// Writes one weight per neighbour to `out`. They are not normalised. A neighbour at infinite
    /// distance gets none.
    #[inline]
    pub(crate) fn of(self, distances: impl Iterator<Item = f64> + Clone, out: &mut Vec<f64>) {
        out.clear();
        match self {
            Self::Uniform => {
                out.extend(distances.map(|distance| f64::from(distance < f64::INFINITY)))
            }
            Self::Distance => {
                match distances.clone().fold(f64::MAX, |least, distance| distance.abs().min(least))
                {
                    0.0 => out.extend(distances.map(|distance| f64::from(distance == 0.0))),
                    1e-100..1e100 => out.extend(distances.map(f64::recip)),
                    // The same proportions, clear of overflow and underflow.
                    nearest => out.extend(distances.map(|distance| nearest / distance)),
                }
            }
        }
    }
}
