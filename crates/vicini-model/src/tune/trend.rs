//! Adds the trend to a distance.

use std::sync::Arc;

use vicini_core::{Metric, Result};

use super::tuner::{Distance, Tuner};
use crate::features::{Feature, Transform, norm};
use crate::settings::Settings;
use crate::trend::Response;

/// At this share of the distance the trend chooses no neighbour, but can still adjust them.
const WEIGHTLESS: f64 = 1e-9;
/// The share that its weight is learned from.
const FIRST_SHARE: f64 = 0.4;
/// With more features, that is not learned.
const MOST_TO_RELEARN: usize = 60;

impl Tuner<'_> {
    /// The coordinates of a new trend, whose typical differences add up to 1. None if no column shows an effect.
    pub(super) fn trend_features(&self) -> Result<Vec<Feature>> {
        let Some(trend) = self.validator.fit_trend(self.textbook.ensemble.task)?.map(Arc::new)
        else {
            return Ok(Vec::new());
        };
        let feature = |output, shift| Feature {
            column: self.store.roles.target,
            transform: Transform::Trend { trend: trend.clone(), output, shift },
            scale: 1.0,
        };
        let mut features: Vec<Feature> =
            (0..trend.outputs()).map(|output| feature(output, None)).collect();
        let total: f64 = self.sizes(&features)?.iter().sum();
        features.iter_mut().for_each(|feature| feature.scale /= total);
        if let Response::Log { scale, .. } = trend.basis.response {
            // Amounts are alike by their ratio, though a local fit needs them as they are.
            let mut logarithm = feature(0, Some(0.01 * scale));
            logarithm.scale = 0.5 / self.sizes(std::slice::from_ref(&logarithm))?[0];
            features[0].scale *= 0.5;
            features.push(logarithm);
        }
        Ok(if features.iter().all(|feature| feature.scale.is_normal()) {
            features
        } else {
            Vec::new()
        })
    }

    /// `settings` with the `trend`'s coordinates, at the weight that does best.
    pub(super) fn with_trend(
        &self,
        settings: Settings,
        trend: &[Feature],
        rows: &[u32],
    ) -> Result<Distance> {
        let parameters = if settings.scale.is_some() { 0 } else { settings.features.len() };
        if trend.is_empty() {
            return Ok(Distance { settings, parameters });
        }
        let total = self.typical_distance(&settings.features, &settings.metric)?;
        let at = |share: f64| {
            let own = trend
                .iter()
                .map(|feature| Feature { scale: feature.scale * share * total, ..feature.clone() });
            Settings {
                features: settings.features.iter().cloned().chain(own).collect(),
                scale: None,
                ..settings.clone()
            }
        };
        if self.store.roles.has_several_targets() {
            // Any weight would give each target neighbours of its own.
            let settings = Settings { scale: settings.scale, ..at(0.0) };
            return Ok(Distance { settings: self.tried(settings, rows)?.settings, parameters });
        }
        let (weightless, mut weighted) = (at(WEIGHTLESS), at(FIRST_SHARE));
        if self.has_fixed_weights() {
            // The trend reads every column, so in the distance it would overrule their weights.
            return Ok(Distance { settings: self.tried(weightless, rows)?.settings, parameters });
        }
        if weighted.features.len() <= MOST_TO_RELEARN {
            self.relearn(&mut weighted.features, settings.scale.is_some())?;
            self.restore_kept(&mut weighted.features)?;
            let is_lost = |own: &&Feature| {
                weighted.features.iter().all(|kept| kept.transform != own.transform)
            };
            let lost = weightless.features[settings.features.len()..].iter().filter(is_lost);
            weighted.features.extend(Vec::from_iter(lost.cloned()));
        }
        let best =
            self.tried(weightless, rows)?.unless_beaten_by(self.tried(weighted, rows)?, 0.985);
        let is_relearned = !best.settings.features.starts_with(&settings.features);
        Ok(Distance {
            parameters: if is_relearned { best.settings.features.len() } else { parameters },
            settings: best.settings,
        })
    }

    /// `settings` without a trend that neither chooses neighbours nor adjusts them.
    pub(super) fn without_idle_trend(&self, mut settings: Settings) -> Result<Settings> {
        if settings.trend().is_some()
            && settings.ensemble.members.iter().all(|member| member.adjustment == 0.0)
        {
            let (trend, others): (Vec<Feature>, Vec<Feature>) =
                settings.features.iter().cloned().partition(|own| own.trend().is_some());
            let size = |features: &[Feature]| self.typical_distance(features, &settings.metric);
            if size(&trend)? < 1e3 * WEIGHTLESS * size(&others)? {
                settings.features = others;
                settings.locate_drift(self.store);
            }
        }
        Ok(settings)
    }

    fn typical_distance(&self, features: &[Feature], metric: &Metric) -> Result<f64> {
        Ok(norm(metric, self.sizes(features)?.into_iter()))
    }
}
