//! From columns to the numbers that distances are measured between.

use serde::{Deserialize, Serialize};

use super::column::{numbered, require};
use super::options::Metric;
use super::store::{Conformed, Store};
use crate::error::{Error, Result};
use crate::frame::Kind;
use crate::predict::quantile;
use crate::runtime::{Crew, memory};
use crate::{Rows, Scale};

pub(super) const SECONDS_PER_DAY: f64 = 86_400.0;

/// One coordinate of a row, derived from one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Feature {
    pub column: usize,
    pub transform: Transform,
    /// What its differences are multiplied by.
    pub scale: f64,
}

/// `fill` is the value that stands in for a missing cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum Transform {
    /// `(value - origin) × factor`.
    Value { fill: f64, origin: f64, factor: f64 },
    /// Equal or not. Missing cells are one more category.
    Category,
    /// 1 for a missing cell, else 0.
    Missing,
    /// A learned number for each category; 0 for any other.
    Position { positions: Vec<f64> },
    /// Roughly the value's rank: straight lines through the points `(values, ranks)`, and on beyond them.
    Rank { fill: f64, values: Vec<f64>, ranks: Vec<f64> },
    /// `cos 2π (value / period + phase)`, for the time of the day, week or year.
    Cycle { period: f64, phase: f64 },
    /// How far the column is from what the other columns of `basis` predict of it: `Σ factors ×
    /// basis`, held within `±limit`.
    Residual { basis: Vec<Basis>, factors: Vec<f64>, limit: f64 },
}

/// A number column, or the logarithm of a skewed one, less its mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Basis {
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
    /// A residual needs whole rows, so only [`encode`] can give one.
    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        let or = |fill: f64| if value.is_nan() { fill } else { value };
        match self {
            Self::Value { fill, origin, factor } => (or(*fill) - origin) * factor,
            Self::Category => or(-2.0),
            Self::Missing => f64::from(value.is_nan()),
            Self::Position { positions } => *numbered(positions, value).unwrap_or(&0.0),
            Self::Rank { fill, values, ranks } => {
                let value = or(*fill);
                let above = values.partition_point(|&knot| knot < value).clamp(1, values.len() - 1);
                let share = (value - values[above - 1]) / (values[above] - values[above - 1]);
                ranks[above - 1] + share * (ranks[above] - ranks[above - 1])
            }
            Self::Residual { .. } => f64::NAN,
            Self::Cycle { .. } if value.is_nan() => 0.0,
            Self::Cycle { period, phase } => {
                libm::cos(std::f64::consts::TAU * (value.rem_euclid(*period) / period + phase))
            }
        }
    }
}

/// The features of textbook kNN: one for each input column.
pub(super) fn textbook(
    store: &Store,
    scale: Scale,
    metric: Metric,
    crew: &Crew,
) -> Result<Vec<Feature>> {
    let feature = |&column: &usize| {
        let kept = &store.columns[column];
        if kept.kind == Kind::Text {
            if metric == Metric::Cosine {
                let name = &kept.name;
                return Err(Error::Conflict(format!(
                    "cosine distance takes no text; ignore column {name:?}, or choose another metric"
                )));
            }
            // Two rows of a standardised number column are typically this far apart.
            let scale = if scale == Scale::Standard { std::f64::consts::SQRT_2 } else { 1.0 };
            return Ok(Feature { column, transform: Transform::Category, scale });
        }
        let mut present = present(&kept.values);
        let factor = match (scale, kept.kind) {
            (Scale::None, Kind::Date) => SECONDS_PER_DAY.recip(),
            _ => scale.factors(Rows::new(&present, 1)?, crew)?[0],
        };
        let fill = quantile(&mut present, 0.5);
        let (origin, factor, scale) = match metric {
            Metric::Haversine => (0.0, 1_f64.to_radians(), 1.0),
            // An angle depends on where the origin is, so scaling must move the rows themselves.
            Metric::Cosine if scale == Scale::None => (0.0, factor, 1.0),
            Metric::Cosine => (sorted_mean(&mut present), factor, 1.0),
            _ => (0.0, 1.0, factor),
        };
        Ok(Feature { column, transform: Transform::Value { fill, origin, factor }, scale })
    };
    let nanos = 20.0 * (store.ids.len() * store.roles.inputs.len()) as f64;
    crew.map(nanos, store.roles.inputs.iter(), feature)
}

/// The values that are not missing, or a single 0 if there are none.
pub(super) fn present(values: &[f64]) -> Vec<f64> {
    let mut present = Vec::with_capacity(values.len());
    present.extend(values.iter().filter(|value| !value.is_nan()));
    present.resize(present.len().max(1), 0.0);
    present
}

/// Summed in sorted order, so that the order of the rows cannot matter.
fn sorted_mean(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    values.iter().sum::<f64>() / values.len() as f64
}

/// Refuses latitudes and longitudes that cannot be degrees.
pub(super) fn check_places(store: &Store, columns: &Conformed<'_>) -> Result<()> {
    let limits = [(90.0, "a latitude, from -90 to 90"), (360.0, "a longitude, from -360 to 360")];
    store.roles.inputs.iter().zip(limits).try_for_each(|(&column, (limit, expected))| {
        require(&store.columns[column].name, &columns[column], expected, |degrees| {
            degrees.abs() <= limit
        })
    })
}

/// The features of some rows, one row after another, with room to spare for more.
pub(super) fn encode(
    features: &[Feature],
    columns: &Conformed<'_>,
    rows: std::ops::Range<usize>,
    crew: &Crew,
) -> Result<Vec<f64>> {
    const ROWS_PER_TASK: usize = 1024;
    let size = rows.len() * features.len();
    let mut points = memory::zeroed(size + size / 16)?;
    points.truncate(size);
    let tasks = points.chunks_mut(ROWS_PER_TASK * features.len()).zip(rows.step_by(ROWS_PER_TASK));
    crew.map(3.0 * size as f64, tasks, |(points, first)| {
        let rows = first..first + points.len() / features.len();
        // Residuals share their basis, whose logarithms are slow.
        let mut bases: (&[Basis], Vec<Vec<f64>>) = (&[], Vec::new());
        for (at, Feature { column, transform, .. }) in features.iter().enumerate() {
            let cells = points.chunks_exact_mut(features.len()).map(|point| &mut point[at]);
            let Transform::Residual { basis, factors, limit } = transform else {
                cells
                    .zip(&columns[*column][rows.clone()])
                    .for_each(|(cell, &value)| *cell = transform.apply(value));
                continue;
            };
            if bases.0 != basis {
                let values = |basis: &Basis| {
                    columns[basis.column][rows.clone()]
                        .iter()
                        .map(|&value| basis.apply(value))
                        .collect()
                };
                bases = (basis, basis.iter().map(values).collect());
            }
            for (row, cell) in cells.enumerate() {
                let sum: f64 =
                    bases.1.iter().zip(factors).map(|(values, factor)| values[row] * factor).sum();
                *cell = sum.min(*limit).max(-limit);
            }
        }
        Ok(())
    })?;
    Ok(points)
}
