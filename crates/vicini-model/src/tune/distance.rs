//! Chooses how distance is measured.

use vicini_core::predict::Member;
use vicini_core::runtime::Executor;
use vicini_core::{Metric, Result, Scale};

use super::tuner::{Distance, FIRST_ROWS, Tried, Tuner};
use crate::data::Kind;
use crate::features::{self, Feature, Transform};
use crate::settings::Settings;

impl Tuner<'_> {
    /// The best of the textbook's distance, no scaling and learned weights, with the trend at its best weight.
    pub(super) fn choose_distance(&self, eligible: &[u32]) -> Result<Distance> {
        if eligible.len() < 20 {
            let settings = self
                .without_idle_time(self.textbook.with_members(vec![Member::plain(24)]), eligible)?;
            return Ok(Distance { settings, parameters: 0 });
        }
        let rows = &self.sample(eligible, 2 * FIRST_ROWS);
        let mut plain = self.plain_distance(rows)?;
        if self.options.scale.is_some()
            || !self.textbook.metric.takes_scales()
            || self.store.lone_vector().is_some()
        {
            return Ok(Distance {
                settings: self.with_best_metric(plain, rows)?.settings,
                parameters: 0,
            });
        } else if self.store.has_vectors() {
            // The weights are learned for whichever form of each vector does better without them.
            plain = self.with_best_metric(plain, rows)?;
        }

        let trend = self.trend_features()?;
        let own = trend.first().and_then(Feature::trend).map(|own| &**own);
        if plain.settings.features.iter().all(|own| self.is_fixed(own)) {
            if !self.store.has_vectors() {
                plain = self.with_best_metric(plain, rows)?;
            }
            return self.with_trend(plain.settings, &trend, rows);
        }
        let mut features =
            self.learn_features(self.screened(plain.settings.features.clone(), own), own)?;
        self.restore_kept(&mut features)?;
        let features = self.with_fixed_weights(features, &plain.settings.features)?;
        // Categories that proved to be noise are left out of the textbook's distance too.
        let is_noise = |own: &Feature| {
            own.transform == Transform::Category
                && features.iter().all(|kept| kept.column != own.column)
        };
        let kept: Vec<Feature> =
            plain.settings.features.iter().filter(|own| !is_noise(own)).cloned().collect();
        let learned = Settings {
            features,
            scale: None,
            ..self.textbook.with_members(vec![Member::plain(24)])
        };
        let mut learned =
            self.with_best_metric(self.tried(self.without_idle_time(learned, rows)?, rows)?, rows)?;
        // With a rare class, each learned feature has already had to prove itself.
        let parameters = learned.settings.features.len();
        if learned.loss > 0.4 * plain.loss
            && self.rarity().is_none()
            && (parameters * 200 > eligible.len() || self.validator.rule.has_clusters())
        {
            learned.loss *=
                self.optimism(parameters, &self.losses(&learned.settings, rows)?, |loss| {
                    loss.minimised
                });
        }
        if learned.loss >= 0.85 * plain.loss {
            if !kept.is_empty() && kept.len() < plain.settings.features.len() {
                plain = self.tried(Settings { features: kept, ..plain.settings }, rows)?;
            }
            if !self.store.has_vectors() {
                plain = self.with_best_metric(plain, rows)?;
            }
        }
        self.with_trend(learned.unless_beaten_by(plain, 1.0).settings, &trend, rows)
    }

    fn plain_distance(&self, rows: &[u32]) -> Result<Tried> {
        let textbook =
            self.without_idle_time(self.textbook.with_members(vec![Member::plain(24)]), rows)?;
        let standardised = self.tried(textbook, rows)?;
        let mut kinds =
            self.store.roles.inputs.iter().map(|&column| self.store.columns[column].kind);
        if self.options.scale.is_some()
            || self.textbook.features.iter().any(|own| self.is_fixed(own) || self.is_kept(own))
            || kinds.len() <= 12
            || kinds.any(|kind| kind != Kind::Number)
        {
            return Ok(standardised);
        }
        // Many columns in one unit, such as pixels, are often best left in it.
        let executor = Executor::new(&self.validator.resources.runtime)?;
        let features =
            features::textbook(self.store, Scale::None, &self.textbook.metric, &executor)?;
        let unscaled = Settings { features, scale: Some(Scale::None), ..self.textbook.clone() };
        Ok(standardised.unless_beaten_by(self.tried(unscaled, rows)?, 1.0))
    }

    /// Euclidean or Manhattan distance. With vectors, the choice is instead of cosine distance for each.
    fn with_best_metric(&self, first: Tried, rows: &[u32]) -> Result<Tried> {
        if self.options.metric.is_some() {
            return Ok(first);
        } else if !self.store.has_vectors() {
            let manhattan =
                self.tried(Settings { metric: Metric::Manhattan, ..first.settings.clone() }, rows)?;
            return Ok(first.unless_beaten_by(manhattan, 1.0));
        }
        let cosine = self.cosine_features()?;
        (0..cosine.len()).try_fold(first, |best, input| {
            match self.switch_cosine(&best.settings, &cosine, input) {
                // Vectors of one length have the same neighbours either way, and cosine costs more.
                Some(other) => Ok(best.unless_beaten_by(self.tried(other, rows)?, 0.99)),
                None => Ok(best),
            }
        })
    }

    /// The textbook's features under cosine distance.
    pub(super) fn cosine_features(&self) -> Result<Vec<Feature>> {
        let scale = self.textbook.scale.unwrap_or(Scale::Standard);
        let executor = Executor::new(&self.validator.resources.runtime)?;
        features::textbook(self.store, scale, &Metric::Cosine, &executor)
    }

    /// `settings` with cosine distance turned on or off for the input at this position, which keeps its
    /// weight. `None` if that is no vector, or has been dropped.
    fn switch_cosine(
        &self,
        settings: &Settings,
        cosine: &[Feature],
        input: usize,
    ) -> Option<Settings> {
        if self.store.lone_vector().is_some() {
            return Some(Settings { metric: Metric::Cosine, ..settings.clone() });
        }
        let (plain, unit) = (&self.textbook.features[input], &cosine[input]);
        let mut switched = settings.clone();
        let is_meant =
            |feature: &&mut Feature| feature.is_vector() && feature.column == plain.column;
        let feature = switched.features.iter_mut().find(is_meant)?;
        let (from, to) = if feature.is_unit_vector() { (unit, plain) } else { (plain, unit) };
        *feature = Feature { scale: feature.scale / from.scale * to.scale, ..to.clone() };
        Some(switched)
    }
}
