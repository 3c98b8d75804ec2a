//! The terms of the trend's linear start. They are not learned from the targets.

use libm::log;
use vicini_core::statistics::{quantile_of_sorted, sorted};

use crate::data::{Kind, StoredColumn};

/// What the linear start has coefficients for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Term {
    pub column: usize,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// `(value - centre) × factor`, or 0 if it is missing. The value is first held within `limits`, and with
    /// a `shift` it is the logarithm of that much more.
    Number { limits: [f64; 2], shift: Option<f64>, centre: f64, factor: f64 },
    /// An indicator for each of so many levels.
    Levels { count: usize },
}

impl Term {
    /// Those of a column whose cells are `cells`. With `trims`, the most extreme are held in.
    pub fn of(column: usize, stored: &StoredColumn, cells: &[f64], trims: bool) -> Vec<Self> {
        if stored.is_nominal() {
            return vec![Self { column, shape: Shape::Levels { count: stored.levels.len() } }];
        }
        let mut values = sorted(cells.iter().copied().filter(|cell| !cell.is_nan()).collect());
        let is_varied = values.chunk_by(|a, b| a == b).nth(8).is_some();
        if trims && is_varied {
            let [low, high] = [0.005, 0.995].map(|share| quantile_of_sorted(&values, share));
            values.iter_mut().for_each(|value| *value = value.max(low).min(high));
        }
        let (Some(&low), Some(&high)) = (values.first(), values.last()) else { return Vec::new() };
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let term = |shift: Option<f64>| {
            let own: Vec<f64> = values.iter().map(|&value| shifted(value, shift)).collect();
            let (centre, range) = (mean(&own), own[own.len() - 1] - own[0]);
            let squares: Vec<f64> =
                own.iter().map(|value| ((value - centre) / range).powi(2)).collect();
            // A rare flag or a long tail would otherwise be trusted as much as a common value.
            let factor = (range * mean(&squares).sqrt().max(0.1)).recip();
            let shape = Shape::Number { limits: [low, high], shift, centre, factor };
            factor.is_finite().then_some(Self { column, shape })
        };
        let [lower, middle, upper] =
            [0.02, 0.5, 0.98].map(|share| quantile_of_sorted(&values, share));
        let is_skewed = upper - middle > 1.5 * (middle - lower) && is_varied;
        let shift = (0.05 * (upper - lower) - low).max(0.0);
        let has_logarithm = is_skewed && stored.kind == Kind::Number;
        [term(None), has_logarithm.then(|| term(Some(shift))).flatten()]
            .into_iter()
            .flatten()
            .collect()
    }

    /// How many coefficients it has for each output.
    pub fn width(&self) -> usize {
        match self.shape {
            Shape::Number { .. } => 1,
            Shape::Levels { count } => count,
        }
    }

    /// For a level, its number, or a negative one if it has no coefficient.
    #[inline]
    pub fn value(&self, cell: f64) -> f32 {
        match self.shape {
            Shape::Number { .. } if cell.is_nan() => 0.0,
            Shape::Number { limits: [low, high], shift, centre, factor } => {
                ((shifted(cell.max(low).min(high), shift) - centre) * factor) as f32
            }
            Shape::Levels { count } if (0.0..count as f64).contains(&cell) => cell as f32,
            Shape::Levels { .. } => -1.0,
        }
    }

    /// Adds its effect on rows with these `values` to their `scores`.
    #[inline(always)]
    pub fn add_effect(&self, coefficients: &[f32], values: &[f32], scores: &mut [f32]) {
        let rows = scores.iter_mut().zip(values);
        match self.shape {
            Shape::Number { .. } => {
                rows.for_each(|(score, value)| *score += coefficients[0] * value)
            }
            Shape::Levels { .. } => rows.for_each(|(score, &level)| {
                *score += coefficients.get(level as i32 as usize).unwrap_or(&0.0)
            }),
        }
    }

    /// Lets a straight line go on past the training rows, by this many times their range.
    pub fn extend(&mut self, ranges: f64) {
        if let Shape::Number { limits: [low, high], shift: None, .. } = &mut self.shape {
            let margin = ranges * (*high - *low);
            (*low, *high) = (*low - margin, *high + margin);
        }
    }
}

#[inline]
fn shifted(value: f64, shift: Option<f64>) -> f64 {
    shift.map_or(value, |shift| log(value + shift))
}
