//! Holds learned weights to what the user said of some columns: a weight of their own, or to be kept.
//!
//! A column's *weight* is how far it sets rows apart, as a multiple of how far it does in textbook kNN.

use std::mem::discriminant;

use vicini_core::Result;

use super::tuner::Tuner;
use crate::features::{Feature, Transform};

/// A kept column has at least this share of the weight of the heaviest feature.
const KEPT_SHARE: f64 = 0.25;
/// The mean difference between two rows in a standardised normal column.
const USUAL_SIZE: f64 = std::f64::consts::FRAC_2_SQRT_PI;

impl Tuner<'_> {
    /// Whether the user gave a weight to the column of `feature`.
    pub(super) fn is_fixed(&self, feature: &Feature) -> bool {
        self.store.given_weight(feature.column).is_some()
    }

    pub(super) fn has_fixed_weights(&self) -> bool {
        self.textbook.features.iter().any(|feature| self.is_fixed(feature))
    }

    pub(super) fn is_kept(&self, feature: &Feature) -> bool {
        let mut columns = feature.place().into_iter().flatten().chain([feature.column]);
        columns.any(|column| self.store.is_kept(column))
    }

    /// The `learned` features, with each column that has a given weight as it is in `plain`. The others
    /// keep their proportions, at an average weight of 1.
    pub(super) fn with_fixed_weights(
        &self,
        mut learned: Vec<Feature>,
        plain: &[Feature],
    ) -> Result<Vec<Feature>> {
        if !self.has_fixed_weights() {
            return Ok(learned);
        }
        let reads_fixed = |feature: &Feature| match &feature.transform {
            Transform::Residual { basis, .. } => {
                basis.iter().any(|own| self.store.given_weight(own.column).is_some())
            }
            _ => self.is_fixed(feature),
        };
        learned.retain(|feature| !reads_fixed(feature));
        let average = self.average_weight(&learned)?;
        learned.iter_mut().for_each(|feature| feature.scale /= average);
        Ok(plain.iter().filter(|own| self.is_fixed(own)).cloned().chain(learned).collect())
    }

    /// Puts back each kept column that learning dropped, and raises any that it left too light.
    pub(super) fn restore_kept(&self, features: &mut Vec<Feature>) -> Result<()> {
        let kept = self.textbook.features.iter().filter(|own| self.is_kept(own));
        if kept.clone().next().is_none() {
            return Ok(());
        }
        let heaviest = self.sizes(features)?.into_iter().fold(0.0, f64::max) / USUAL_SIZE;
        let least = if heaviest.is_normal() { KEPT_SHARE * heaviest } else { 1.0 };
        for plain in kept {
            let is_alike = |own: &&mut Feature| {
                own.column == plain.column
                    && discriminant(&own.transform) == discriminant(&plain.transform)
            };
            let Some(own) = features.iter_mut().find(is_alike) else {
                features.push(Feature { scale: least * plain.scale, ..plain.clone() });
                continue;
            };
            // A vector may have been switched to its direction, which has another unit.
            let others =
                if own.transform == plain.transform { vec![] } else { self.cosine_features()? };
            let usual = others.iter().find(|other| other.column == own.column).unwrap_or(plain);
            own.scale = own.scale.max(least * usual.scale);
        }
        Ok(())
    }

    /// Over the columns that `features` use, or 1 if a sample of rows cannot show it.
    fn average_weight(&self, features: &[Feature]) -> Result<f64> {
        let is_used = |plain: &&Feature| features.iter().any(|own| own.column == plain.column);
        let plain = Vec::from_iter(self.textbook.features.iter().filter(is_used).cloned());
        let total = |features| self.sizes(features).map(|sizes| sizes.iter().sum::<f64>());
        Ok(Some(total(features)? / total(&plain)?).filter(|own| own.is_normal()).unwrap_or(1.0))
    }
}
