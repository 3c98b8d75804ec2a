//! The ways of deriving one coordinate from a row's cells.

use std::sync::Arc;

use crate::data::numbered;
use crate::trend::Trend;

/// One coordinate of a row, or all those of a vector or a location, derived from one column. That of a trend
/// is the target, and that of a location the latitude.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Feature {
    pub column: usize,
    pub transform: Transform,
    /// What its differences are multiplied by.
    pub scale: f64,
}

impl Feature {
    /// How many coordinates it has.
    #[inline]
    pub fn coordinates(&self) -> usize {
        match &self.transform {
            Transform::Vector { stand_in, .. } => stand_in.len(),
            Transform::Location { .. } => 3,
            _ => 1,
        }
    }

    /// For a target encoding, how many of its levels have an effect.
    pub fn effect_count(&self) -> usize {
        let Transform::TargetEncoding { effects } = &self.transform else { return 0 };
        effects.iter().filter(|&&effect| effect != 0.0).count()
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.transform, Transform::Vector { .. })
    }

    /// For a location, the columns of the latitude and the longitude.
    pub fn place(&self) -> Option<[usize; 2]> {
        let Transform::Location { longitude, .. } = self.transform else { return None };
        Some([self.column, longitude])
    }

    pub fn trend(&self) -> Option<&Arc<Trend>> {
        let Transform::Trend { trend, .. } = &self.transform else { return None };
        Some(trend)
    }

    pub fn is_unit_vector(&self) -> bool {
        matches!(self.transform, Transform::Vector { is_unit: true, .. })
    }
}

/// `fill` is the value that stands in for a missing cell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Transform {
    /// `(value - origin) × factor`.
    Value { fill: f64, origin: f64, factor: f64 },
    /// Equal or not. Missing cells are one more category.
    Category,
    /// 1 for a missing cell, else 0.
    Missing,
    /// Each category's learned effect on the target; 0 for one that was not seen.
    TargetEncoding { effects: Vec<f64> },
    /// Roughly the value's rank: straight lines through the points `(values, ranks)`, and on beyond them.
    Rank { fill: f64, values: Vec<f64>, ranks: Vec<f64> },
    /// `cos 2π (value / period + phase)`, for the time of the day, week or year.
    Fourier { period: f64, phase: f64 },
    /// How far the column is from what the other columns of `basis` predict of it: `Σ factors ×
    /// basis`, held within `±limit`.
    Residual { basis: Vec<Basis>, factors: Vec<f64>, limit: f64 },
    /// A vector's numbers, over its length if it `is_unit`, and then 0 on any
    /// [spare axis](super::vector). A missing one has the coordinates `stand_in`.
    Vector { stand_in: Vec<f64>, is_unit: bool },
    /// A [point on the globe](super::location), from the latitude and the column `longitude`. `centre` is in
    /// degrees, the latitude first, and stands in for missing cells.
    Location { longitude: usize, centre: [f64; 2] },
    /// One of the row's values in the [trend](crate::trend), or the logarithm of `shift` more than that.
    /// All of a model's features have the same trend.
    Trend { trend: Arc<Trend>, output: usize, shift: Option<f64> },
}

/// A number column, or the logarithm of a skewed one, less its mean.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Basis {
    pub column: usize,
    pub fill: f64,
    /// For a logarithm, the least value that it is taken of.
    pub floor: Option<f64>,
    pub mean: f64,
}

impl Basis {
    pub fn apply(&self, value: f64) -> f64 {
        let value = if value.is_nan() { self.fill } else { value };
        self.floor.map_or(value, |floor| libm::log(value.max(floor))) - self.mean
    }
}

impl Transform {
    /// A residual, a vector, a location or a trend needs more than one value, so only [`encode`](super::encode) can give it.
    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        let or = |fill: f64| if value.is_nan() { fill } else { value };
        match self {
            Self::Value { fill, origin, factor } => (or(*fill) - origin) * factor,
            Self::Category => or(-2.0),
            Self::Missing => f64::from(value.is_nan()),
            Self::TargetEncoding { effects } => *numbered(effects, value).unwrap_or(&0.0),
            Self::Rank { fill, values, ranks } => {
                let value = or(*fill);
                let above = values.partition_point(|&knot| knot < value).clamp(1, values.len() - 1);
                let share = (value - values[above - 1]) / (values[above] - values[above - 1]);
                ranks[above - 1] + share * (ranks[above] - ranks[above - 1])
            }
            Self::Residual { .. }
            | Self::Vector { .. }
            | Self::Location { .. }
            | Self::Trend { .. } => f64::NAN,
            Self::Fourier { .. } if value.is_nan() => 0.0,
            Self::Fourier { period, phase } => {
                libm::cos(std::f64::consts::TAU * (value.rem_euclid(*period) / period + phase))
            }
        }
    }
}
