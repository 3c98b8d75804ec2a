//! Where metric learning starts: the columns that seem to matter, at weights that say how much.

use vicini_core::rows::sample_rows;

use super::tuner::Tuner;
use crate::features::{Feature, Transform};
use crate::trend::Trend;

/// Of more columns than the first, weights are learned for at most the second. The others count through
/// the trend.
const MOST_COLUMNS: [usize; 2] = [40, 30];
const ROWS_TO_CORRELATE: usize = 2000;
/// By chance, a squared correlation times the rows is about 1, and never this much.
const BEYOND_CHANCE: f64 = 25.0;

impl Tuner<'_> {
    /// `features` weighted by their importance to the `trend`, or else by their correlation with the target.
    /// Of many, only the most important are left,
    /// and those that a trend does not read in full: vectors, the location and the time.
    pub(super) fn screened(&self, features: Vec<Feature>, trend: Option<&Trend>) -> Vec<Feature> {
        let time = self.validator.rule.blocks.and(self.store.time_column());
        let importance = |feature: &Feature| match trend {
            _ if feature.is_vector()
                || feature.place().is_some()
                || time == Some(feature.column) =>
            {
                f64::INFINITY
            }
            Some(trend) => {
                trend.columns.binary_search(&feature.column).map_or(-1.0, |at| trend.importance[at])
            }
            None => self.squared_correlation(feature),
        };
        let mut ranked: Vec<(f64, Feature)> =
            features.into_iter().map(|own| (importance(&own), own)).collect();
        let finite = ranked.iter().map(|own| own.0).filter(|own| own.is_finite());
        let most = finite.fold(0.0, f64::max);
        let rows = self.validator.rows.len().min(ROWS_TO_CORRELATE) as f64;
        let is_shown = if trend.is_some() { most > 0.0 } else { most * rows > BEYOND_CHANCE };
        // What only a rare class needs adds little to either measure.
        let is_shown = is_shown && self.rarity().is_none();
        for (importance, feature) in &mut ranked {
            if is_shown && matches!(feature.transform, Transform::Value { .. }) {
                // A fourth root, since the trend may have missed what a column does in a small region.
                feature.scale *= ((*importance / most).clamp(0.0, 1.0) + 0.002).sqrt().sqrt();
            }
        }
        if ranked.len() > MOST_COLUMNS[0] {
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            ranked.truncate(ranked.partition_point(|own| own.0 >= 0.0).clamp(1, MOST_COLUMNS[1]));
            ranked.sort_by_key(|(_, feature)| feature.column);
        }
        ranked.into_iter().map(|(_, feature)| feature).collect()
    }

    /// With the target.
    fn squared_correlation(&self, feature: &Feature) -> f64 {
        let rows = sample_rows(&self.validator.rows, ROWS_TO_CORRELATE);
        let centred = |value: &dyn Fn(usize) -> f64| {
            let values: Vec<f64> = rows.iter().map(|&row| value(row as usize)).collect();
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            Vec::from_iter(values.into_iter().map(|value| value - mean))
        };
        let own = centred(&|row| {
            feature.scale * feature.transform.apply(self.store.columns[feature.column].values[row])
        });
        let targets =
            centred(&|row| self.validator.targets.values[row] / self.textbook.ensemble.clamp.range);
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        // A column with no spread gives NaN, and so 0.
        (dot(&own, &targets).powi(2) / dot(&own, &own) / dot(&targets, &targets)).max(0.0)
    }
}
