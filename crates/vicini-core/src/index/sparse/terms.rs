//! Each sparse metric as two sizes less an overlap. A *term* is a value, scaled for the overlap.
//!
//! | Metric    | Size of a row | Overlap of terms `x` and `q`          |
//! |-----------|---------------|---------------------------------------|
//! | Euclidean | `Σ x²`        | `Σ 2 x q`                             |
//! | Manhattan | `Σ abs(x)`    | `Σ (abs(x) + abs(q) - abs(x - q))`    |
//! | Cosine    | `1/2`         | `Σ x q`, with rows scaled to norm 1   |

use crate::error::{Error, Result};
use crate::metric::{Formula, Metric};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SparseMetric {
    /// With the formula's scale for every column.
    Euclidean(f64),
    Manhattan,
    Cosine,
}

impl SparseMetric {
    pub fn new(metric: &Metric, formula: &Formula) -> Result<Self> {
        match metric {
            Metric::Euclidean => Ok(Self::Euclidean(formula.scales[0])),
            Metric::Manhattan => Ok(Self::Manhattan),
            Metric::Cosine => Ok(Self::Cosine),
            other => {
                let (expected, found) = ("Euclidean, Manhattan or Cosine", format!("{other:?}"));
                Err(Error::parameter("the metric for sparse rows", expected, found))
            }
        }
    }

    pub fn terms(self, values: impl Iterator<Item = f64> + Clone) -> RowTerms {
        let squares = |factor: f64| values.clone().map(|x| (x * factor).powi(2)).sum::<f64>();
        let (size, factors) = match self {
            Self::Euclidean(scale) => (squares(scale), [scale, 1.0]),
            Self::Manhattan => (values.map(f64::abs).sum(), [1.0, 1.0]),
            Self::Cosine => {
                // Dividing by the greatest value first keeps the squares clear of overflow.
                let per_max = values.clone().fold(1e-300, |max, x| x.abs().max(max)).recip();
                (0.5, [per_max, squares(per_max).sqrt().recip().min(f64::MAX)])
            }
        };
        // An empty sum is -0, which would not sort as 0.
        RowTerms { size: size + 0.0, factors }
    }
}

/// A row's size, and how its values become terms.
#[derive(Clone, Copy)]
pub(super) struct RowTerms {
    pub size: f64,
    factors: [f64; 2],
}

impl RowTerms {
    #[inline]
    pub fn term(&self, value: f64) -> f64 {
        value * self.factors[0] * self.factors[1]
    }
}

/// Sums of up to 2^28 squares of such numbers, and of their differences, are exact.
pub(super) fn is_small_whole(value: f64) -> bool {
    value.abs() <= 2048.0 && f64::from(value as i32) == value
}
