//! Chooses one distance for several targets.
//!
//! Each target first gets the distance that it would have alone. Their mean then competes with those that
//! have no learned weights. A trend has no weight in it, so it adjusts neighbours but chooses none.

use vicini_core::{Metric, Result, Scale};

use super::tuner::{Distance, FIRST_ROWS, Tuner};
use crate::features::Feature;
use crate::settings::Settings;

/// Of the distances with no learned weights that targets chose, at most so many are tried for all.
const MOST_PLAIN: usize = 3;

/// The part of some settings that decides which rows are nearest.
#[derive(Clone, PartialEq)]
struct Candidate {
    metric: Metric,
    scale: Option<Scale>,
    features: Vec<Feature>,
}

impl Candidate {
    fn of(settings: &Settings) -> Self {
        let features = settings.features.iter().filter(|own| own.trend().is_none());
        Self {
            metric: settings.metric.clone(),
            scale: settings.scale,
            features: features.cloned().collect(),
        }
    }

    /// A target's `own` distance with this in its place. It keeps its trend.
    fn in_place_of(&self, tuner: &Tuner<'_>, own: &Distance) -> Distance {
        let trend = own.settings.features.iter().filter(|own| own.trend().is_some());
        let mut settings = Settings {
            metric: self.metric.clone(),
            scale: self.scale,
            features: self.features.iter().chain(trend).cloned().collect(),
            ..own.settings.clone()
        };
        settings.locate_drift(tuner.store);
        Distance { settings, parameters: if self.scale.is_some() { 0 } else { own.parameters } }
    }
}

/// Replaces each tuner's `own` distance by one that serves them all.
pub(super) fn share(tuners: &[Tuner<'_>], own: Vec<Distance>) -> Result<Vec<Distance>> {
    let tunable: Vec<_> = tuners.iter().zip(&own).filter(|(tuner, _)| tuner.can_tune()).collect();
    if tuners.len() == 1 || tunable.is_empty() {
        return Ok(own);
    }
    let candidates = candidates(&tunable)?;
    let mut best = (f64::INFINITY, &candidates[0]);
    for candidate in candidates.iter().filter(|_| candidates.len() > 1) {
        let loss = |&(tuner, own): &(&Tuner<'_>, &Distance)| {
            let Distance { settings, parameters } = candidate.in_place_of(tuner, own);
            let all = tuner.validator.predicted();
            let loss = tuner.tried(settings, &tuner.sample(&all, 2 * FIRST_ROWS))?.loss;
            // Akaike's rule, since the weights were learned on these rows.
            Ok(loss * (1.0 + parameters as f64 / all.len() as f64))
        };
        let loss = joint_loss(&tunable.iter().map(loss).collect::<Result<Vec<_>>>()?);
        if loss < best.0 {
            best = (loss, candidate);
        }
    }
    Ok(tuners.iter().zip(&own).map(|(tuner, own)| best.1.in_place_of(tuner, own)).collect())
}

/// The geometric mean of the targets' losses, so that a tenth off counts alike for each, whatever its unit.
pub(super) fn joint_loss(losses: &[f64]) -> f64 {
    // The floor keeps one perfect fit from hiding the others.
    losses.iter().map(|loss| libm::pow(loss.max(1e-12), (losses.len() as f64).recip())).product()
}

fn candidates(tunable: &[(&Tuner<'_>, &Distance)]) -> Result<Vec<Candidate>> {
    let (first, mut candidates) = (tunable[0].0, Vec::new());
    let own: Vec<Candidate> = tunable.iter().map(|(_, own)| Candidate::of(&own.settings)).collect();
    for plain in own.iter().filter(|own| own.scale.is_some()) {
        if candidates.len() < MOST_PLAIN && !candidates.contains(plain) {
            candidates.push(plain.clone());
        }
    }
    if own.iter().any(|own| own.scale.is_none()) {
        let features = mean(first, &own)?;
        for metric in own.into_iter().map(|own| own.metric) {
            if !candidates.iter().any(|known| known.scale.is_none() && known.metric == metric) {
                candidates.push(Candidate { metric, scale: None, features: features.clone() });
            }
        }
    }
    Ok(candidates)
}

/// The features of all the `distances`. Each has its mean weight, once all are of the same typical length.
fn mean(tuner: &Tuner<'_>, distances: &[Candidate]) -> Result<Vec<Feature>> {
    let mut merged: Vec<Feature> = Vec::new();
    for Candidate { features, .. } in distances {
        // Weights that the user gave already set the unit of length.
        let length = Some(tuner.sizes(features)?.iter().sum::<f64>())
            .filter(|sum| sum.is_normal() && !tuner.has_fixed_weights());
        for feature in features {
            let scale = feature.scale / length.unwrap_or(1.0) / distances.len() as f64;
            let is_same = |own: &&mut Feature| {
                own.column == feature.column && own.transform == feature.transform
            };
            match merged.iter_mut().find(is_same) {
                Some(same) => same.scale += scale,
                None => merged.push(Feature { scale, ..feature.clone() }),
            }
        }
    }
    Ok(merged)
}
