//! The columns behind a distance.

use std::borrow::Cow;

use vicini_core::Metric;
use vicini_core::predict::Geometry;

use crate::Model;

impl Model {
    /// Each stored column's share of some distances. `pairs` are a training row, a point, and the
    /// weight of the pair.
    pub(super) fn column_shares<'a>(
        &self,
        geometry: Geometry<'_>,
        pairs: impl Iterator<Item = (usize, Cow<'a, [f64]>, f64)>,
    ) -> Vec<f64> {
        let mut totals = vec![0.0; self.store.columns.len()];
        for (row, point, weight) in pairs {
            let sizes: Vec<f64> =
                self.settings.differences(geometry, row, &point).map(f64::abs).collect();
            let greatest = sizes.iter().copied().fold(0.0, f64::max);
            for (feature, size) in self.settings.features.iter().zip(sizes) {
                totals[feature.column] += weight
                    * match self.settings.metric {
                        Metric::Manhattan => size,
                        Metric::Chebyshev if size == greatest => size,
                        Metric::Chebyshev => 0.0,
                        _ => size * size,
                    };
            }
        }
        if let Some([latitude, longitude]) = self.settings.location() {
            totals[latitude] /= 2.0;
            totals[longitude] += totals[latitude];
        }
        // The trend's part goes to its columns, by how much each matters to it.
        if let Some(trend) = self.settings.trend() {
            let part = std::mem::take(&mut totals[self.store.roles.target]);
            let all = trend.importance.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            trend
                .columns
                .iter()
                .zip(&trend.importance)
                .for_each(|(&column, own)| totals[column] += part * own / all);
        }
        let total = totals.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        totals.into_iter().map(|own| own / total).collect()
    }

    /// Those of the inputs, the largest first.
    pub(super) fn named_shares(&self, shares: &[f64]) -> Vec<(String, f64)> {
        let share = |&column: &usize| (self.store.columns[column].name.clone(), shares[column]);
        let mut shares: Vec<_> = self.store.roles.inputs.iter().map(share).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }
}
