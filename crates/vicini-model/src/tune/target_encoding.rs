//! Target encoding: a number for each category, learned from the targets of its rows.

use vicini_core::Result;
use vicini_core::predict::{Member, Task};
use vicini_core::rows::sample_rows;

use super::tuner::Tuner;
use crate::features::{Feature, Transform};
use crate::settings::{Answer, Detail, Settings};

/// A rarer category's effect would mostly be its own rows' noise, which validation cannot see.
const FEWEST_FOR_AN_EFFECT: f64 = 20.0;

impl Tuner<'_> {
    /// Encodes each category by how far its rows lie above or below what their other columns predict.
    /// Its plain mean target would mislead wherever it goes together with those columns.
    pub(super) fn target_encodings(
        &self,
        numeric: &[Feature],
        categories: &[Feature],
    ) -> Result<Vec<Feature>> {
        let targets = &self.targets.values;
        if categories.is_empty()
            || (self.textbook.ensemble.task == Task::Classify
                && targets.iter().any(|&class| class > 1.0))
        {
            return Ok(Vec::new());
        }
        let rows = sample_rows(&self.validation_rows(), 20_000);
        let target = |row: &u32| targets[*row as usize] / self.textbook.ensemble.clamp.range;
        let mut residuals: Vec<f64> = rows.iter().map(target).collect();
        if !numeric.is_empty() {
            let plain = self.textbook.with_members(vec![Member::plain(30)]);
            let mut settings =
                Settings { metric: self.learning_metric(), features: numeric.to_vec(), ..plain };
            settings.ensemble.task = Task::Regress;
            let answers =
                self.answers(&settings, &rows, Detail { difficulty: true, probabilities: false })?;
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

        // Backfitting: refit each column's effects to the residuals of the others.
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
                    *effect = if count >= FEWEST_FOR_AN_EFFECT { sum / (count + 5.0) } else { 0.0 };
                }
                present().for_each(|(at, level)| residuals[at] -= effects[level]);
            }
        }

        let feature = |(category, effects): (&Feature, Vec<f64>)| {
            let transform = Transform::TargetEncoding { effects };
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
