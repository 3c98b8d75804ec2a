//! Further features for the column weights to choose among.

use fearless_simd::{Level, dispatch};

use super::Tuner;
use crate::error::Result;
use crate::frame::Kind;
use crate::predict::{Recipe, System, quantile};
use crate::search::sample_rows;
use crate::table::features::{Basis, Feature, SECONDS_PER_DAY, Transform, present};
use crate::table::options::{Metric, Task};
use crate::table::settings::{Answer, Detail, Settings};

const RANK_KNOTS: usize = 32;
/// A rarer category's position would mostly be its own rows' noise, which validation cannot see.
const FEWEST_FOR_A_POSITION: f64 = 20.0;

impl Tuner<'_> {
    /// Ranks for skewed numbers, marks for missing cells, and the cycles of dates.
    pub(super) fn derived_features(&self, base: &Feature) -> Vec<Feature> {
        let (column, kept) = (base.column, &self.store.columns[base.column]);
        let Transform::Value { fill, .. } = base.transform else { return Vec::new() };
        let step = kept.values.len().div_ceil(20_000) | 1;
        let sample: Vec<f64> = kept.values.iter().copied().step_by(step).collect();
        let mut values = present(&sample);
        let mut features = Vec::new();
        let mut offer = |transform, scale| features.push(Feature { column, transform, scale });
        if sample.len() - values.len() >= (sample.len() / 50).max(10) {
            offer(Transform::Missing, 0.5);
        }

        let shares = (0..=RANK_KNOTS).map(|knot| knot as f64 / RANK_KNOTS as f64);
        let knots: Vec<(f64, f64)> =
            shares.map(|share| (quantile(&mut values, share), share)).collect();
        let span = knots[RANK_KNOTS].0 - knots[0].0;
        if kept.kind == Kind::Date {
            let has_times = values.iter().any(|value| value % SECONDS_PER_DAY != 0.0);
            for days in [1.0, 7.0, 365.2425].into_iter().skip(usize::from(!has_times)) {
                if span > 1.5 * days * SECONDS_PER_DAY {
                    [0.0, 0.25].into_iter().for_each(|phase| {
                        offer(Transform::Cycle { period: days * SECONDS_PER_DAY, phase }, 0.5)
                    });
                }
            }
        }
        let (low, middle, high) = (knots[1].0, knots[RANK_KNOTS / 2].0, knots[RANK_KNOTS - 1].0);
        let lopsided = ((high - middle) - (middle - low)).abs() > 0.1 * (high - low);
        let spiked = (high - low) * base.scale < 2.0;
        let tied = knots
            .chunk_by(|a, b| a.0 == b.0)
            .map(|tied| (tied[0].0, tied[0].1.midpoint(tied[tied.len() - 1].1)));
        let (values, ranks): (Vec<f64>, Vec<f64>) = tied.unzip();
        if kept.kind == Kind::Number && values.len() > 4 && (lopsided || spiked) {
            // Ranks have a standard deviation of 1 / sqrt(12).
            offer(Transform::Rank { fill, values, ranks }, 0.5 * 12_f64.sqrt());
        }
        features
    }

    /// For each number column that the others nearly determine, what they leave of it. Rooms per
    /// household says more than either count, yet is a tiny share of the distance between them.
    pub(super) fn residuals(&self, numeric: &[Feature]) -> Vec<Feature> {
        let rows = sample_rows(&self.judges(), 10_000);
        let (mut basis, mut columns, mut deviations) = (Vec::new(), Vec::new(), Vec::new());
        for feature in
            numeric.iter().filter(|feature| self.store.columns[feature.column].kind == Kind::Number)
        {
            let Transform::Value { fill, .. } = feature.transform else { continue };
            let values: Vec<f64> = rows
                .iter()
                .map(|&row| self.store.columns[feature.column].values[row as usize])
                .collect();
            let mut sorted = present(&values);
            let [low, middle, high] = [0.03, 0.5, 0.97].map(|share| quantile(&mut sorted, share));
            let is_skewed = low > 0.0 && (high - middle) - (middle - low) > 0.15 * (high - low);
            let term = Basis {
                column: feature.column,
                fill,
                floor: is_skewed.then_some(low / 8.0),
                mean: 0.0,
            };
            let mut values: Vec<f64> = values.into_iter().map(|value| term.apply(value)).collect();
            // A few mistyped cells must not decide the relation.
            let [least, most] = [0.001, 0.999].map(|share| quantile(&mut values.clone(), share));
            values.iter_mut().for_each(|value| *value = value.clamp(least, most));
            let mean = values.iter().sum::<f64>() / rows.len() as f64;
            let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
                / rows.len() as f64)
                .sqrt();
            if deviation > 1e-100 {
                columns.push(
                    values.into_iter().map(|value| (value - mean) / deviation).collect::<Vec<_>>(),
                );
                basis.push(Basis { mean, ..term });
                deviations.push(deviation);
            }
        }
        let count = basis.len();
        let mut correlations = System::default();
        correlations.reset(count);
        for (row, column) in
            (0..count).flat_map(|row| (row..count).map(move |column| (row, column)))
        {
            let products = columns[row].iter().zip(&columns[column]).map(|(a, b)| a * b);
            *correlations.cell(row, column) =
                products.sum::<f64>() / rows.len() as f64 + 1e-6 * f64::from(row == column);
        }

        let residual = |own: usize| {
            // A row of the inverse holds the regression of one column on the rest.
            let mut inverse: Vec<f64> = (0..count).map(|at| f64::from(at == own)).collect();
            dispatch!(Level::baseline(), simd => correlations.clone().solve(simd, &mut inverse));
            let unexplained = inverse[own].recip();
            let factors = inverse.iter().map(|entry| entry * unexplained.sqrt());
            let size = |row: usize| {
                columns
                    .iter()
                    .zip(factors.clone())
                    .map(|(values, factor)| values[row] * factor)
                    .sum::<f64>()
                    .abs()
            };
            // Below the lower end, what is left is the rounding of an exact relation.
            (1e-4..1.0 / 3.0).contains(&unexplained).then(|| {
                let limit = quantile(&mut (0..rows.len()).map(size).collect::<Vec<_>>(), 0.997);
                let factors = factors
                    .clone()
                    .zip(&deviations)
                    .map(|(factor, deviation)| factor / deviation)
                    .collect();
                Feature {
                    column: basis[own].column,
                    transform: Transform::Residual { basis: basis.clone(), factors, limit },
                    scale: 0.5,
                }
            })
        };
        (0..count).filter(|_| rows.len() >= 20 * count).filter_map(residual).collect()
    }

    /// Places each category by how far its rows lie above or below what their other columns predict.
    /// Its plain mean target would mislead wherever it goes together with those columns.
    pub(super) fn positions(
        &self,
        numeric: &[Feature],
        categories: &[Feature],
    ) -> Result<Vec<Feature>> {
        let targets = &self.votes.targets;
        if categories.is_empty()
            || (self.textbook.task == Task::Classify && targets.iter().any(|&class| class > 1.0))
        {
            return Ok(Vec::new());
        }
        let rows = sample_rows(&self.judges(), 20_000);
        let target = |row: &u32| targets[*row as usize] / self.textbook.farthest;
        let mut residuals: Vec<f64> = rows.iter().map(target).collect();
        if !numeric.is_empty() {
            let recipes = vec![Recipe::plain(30)];
            let settings = Settings {
                task: Task::Regress,
                metric: Metric::Manhattan,
                features: numeric.to_vec(),
                recipes,
                ..self.textbook.clone()
            };
            let answers = settings.validate(
                &self.space(&settings)?,
                &rows,
                Some(self.rule),
                Detail { difficulty: true, shares: false },
            )?;
            // Each is measured in its own neighbours' spread, so that large targets do not decide alone.
            let floor = 0.1
                * answers
                    .iter()
                    .map(|answer| answer.difficulty.spread)
                    .filter(|spread| spread.is_finite())
                    .sum::<f64>()
                / rows.len() as f64;
            let relative = |(&row, answer): (&u32, &Answer)| {
                (targets[row as usize] - answer.value) / (answer.difficulty.spread + floor)
            };
            residuals = rows
                .iter()
                .zip(&answers)
                .map(relative)
                .map(|residual| if residual.is_finite() { residual } else { 0.0 })
                .collect();
        }
        let mean = residuals.iter().sum::<f64>() / rows.len() as f64;
        residuals.iter_mut().for_each(|residual| *residual -= mean);

        // Each column in turn takes what the others have left.
        let kept = |feature: &Feature| &self.store.columns[feature.column];
        let mut effects: Vec<Vec<f64>> =
            categories.iter().map(|feature| vec![0.0; kept(feature).levels.len()]).collect();
        for _ in 0..5 {
            for (feature, effects) in categories.iter().zip(&mut effects) {
                let levels = rows.iter().map(|&row| kept(feature).values[row as usize]);
                let present = || {
                    levels
                        .clone()
                        .enumerate()
                        .filter(|(_, level)| !level.is_nan())
                        .map(|(at, level)| (at, level as usize))
                };
                let mut sums = vec![(0.0, 0.0); effects.len()];
                for (at, level) in present() {
                    residuals[at] += effects[level];
                    sums[level] = (sums[level].0 + residuals[at], sums[level].1 + 1.0);
                }
                for (effect, (sum, count)) in effects.iter_mut().zip(sums) {
                    *effect =
                        if count >= FEWEST_FOR_A_POSITION { sum / (count + 5.0) } else { 0.0 };
                }
                present().for_each(|(at, level)| residuals[at] -= effects[level]);
            }
        }

        let feature = |(category, positions): (&Feature, Vec<f64>)| {
            let transform = Transform::Position { positions };
            let square = rows
                .iter()
                .map(|&row| transform.apply(kept(category).values[row as usize]).powi(2))
                .sum::<f64>();
            let scale = (rows.len() as f64 / square).sqrt();
            (scale.is_finite() && kept(category).levels.len() > 1).then_some(Feature {
                column: category.column,
                transform,
                scale,
            })
        };
        Ok(categories.iter().zip(effects).filter_map(feature).collect())
    }
}
