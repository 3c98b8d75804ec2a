//! The columns behind a distance.

use std::borrow::Cow;

use vicini_core::predict::Geometry;
use vicini_core::rows::sample_rows;
use vicini_core::{Metric, Result};

use crate::Model;

impl Model {
    /// Each input's share of the distance between two typical rows, the largest first. With learned
    /// weights, that is how much the column matters.
    pub fn importance(&self) -> Result<Vec<(String, f64)>> {
        let rows = sample_rows(&self.index.live_rows(), 2000);
        // Rows are paired at three offsets, so that a sorted table shows its near and far rows.
        let partner =
            |at: usize| rows[(at + rows.len() * (1 + at % 3) / 6 + 1) % rows.len()] as usize;
        let pairs = rows
            .iter()
            .enumerate()
            .map(|(at, &row)| (row as usize, self.index.point(partner(at)), 1.0));
        Ok(self.named_shares(&self.column_shares(self.index.geometry()?, pairs)))
    }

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
