//! Chooses how distance is measured.

use vicini_core::predict::Member;
use vicini_core::runtime::Executor;
use vicini_core::{Aggregate, Error, Metric, Result, Scale, Weights};

use super::tuner::{FIRST_ROWS, Tuner};
use super::{metric_learning, stacking};
use crate::data::{Kind, Options};
use crate::features::{self, Feature, Transform};
use crate::settings::Settings;

impl Tuner<'_> {
    /// The best of the textbook's distance, no scaling and learned weights, each under either metric.
    /// With vectors, the choice is of cosine distance for each, and not of Manhattan distance.
    pub(super) fn choose_distance(&self, eligible: &[u32]) -> Result<Settings> {
        let Options { metric, scale, aggregate, .. } = self.options;
        let rows = self.sample(eligible, 2 * FIRST_ROWS);
        let mut candidates = self.candidates(self.widened(24), false);
        if aggregate.is_none_or(|asked| asked == Aggregate::Kriging) {
            candidates.push(Member::new(24, Weights::Triangular, Aggregate::Kriging));
        }
        // The loss of the best candidate, and the settings with the best that is no local fit.
        let tried = |settings: Settings| {
            let gram = self.gram(&settings, &candidates, &rows)?;
            let ranked = stacking::ranked(&gram);
            let best = ranked[0];
            let plain =
                ranked.into_iter().find(|&at| candidates[at].aggregate != Aggregate::Kriging);
            Ok::<_, Error>((
                gram[best][best],
                settings.with_members(vec![candidates[plain.unwrap_or(best)]]),
            ))
        };
        let better = |a: (f64, Settings), b: (f64, Settings)| if b.0 < a.0 { b } else { a };
        let cosine = self.cosine_features()?;
        let with_best_metric = |first: (f64, Settings)| match metric {
            Some(_) => Ok(first),
            None if self.store.has_vectors() => {
                (0..cosine.len()).try_fold(first, |best, input| {
                    let Some(other) = self.switch_cosine(&best.1, &cosine, input) else {
                        return Ok(best);
                    };
                    // Vectors of one length have the same neighbours either way, and cosine costs more.
                    tried(other).map(|other| if other.0 < 0.99 * best.0 { other } else { best })
                })
            }
            None => tried(Settings { metric: Metric::Manhattan, ..first.1.clone() })
                .map(|second| better(first, second)),
        };

        let textbook =
            self.without_idle_time(self.textbook.with_members(vec![Member::plain(24)]), &rows)?;
        let mut plain = tried(textbook)?;
        let mut kinds =
            self.store.roles.inputs.iter().map(|&column| self.store.columns[column].kind);
        // Many columns in one unit, such as pixels, are often best left in it.
        if scale.is_none() && kinds.len() > 12 && kinds.all(|kind| kind == Kind::Number) {
            let executor = Executor::new(&self.validator.resources.runtime)?;
            let features =
                features::textbook(self.store, Scale::None, &self.textbook.metric, &executor)?;
            plain = better(
                plain,
                tried(Settings { features, scale: Some(Scale::None), ..self.textbook.clone() })?,
            );
        }
        let is_summed = self.textbook.metric.takes_scales();
        if scale.is_some()
            || !is_summed
            || self.store.lone_vector().is_some()
            || self.store.roles.inputs.len() > metric_learning::MOST_COLUMNS
        {
            return Ok(with_best_metric(plain)?.1);
        }

        if self.store.has_vectors() {
            // The weights are learned for whichever form of each vector does better without them.
            plain = with_best_metric(plain)?;
        }
        let features = self.learn_features(plain.1.features.clone())?;
        // Categories that proved to be noise are left out of the textbook's distance too.
        let is_noise = |own: &Feature| {
            own.transform == Transform::Category
                && features.iter().all(|kept| kept.column != own.column)
        };
        let kept: Vec<Feature> =
            plain.1.features.iter().filter(|own| !is_noise(own)).cloned().collect();
        if !kept.is_empty() && kept.len() < plain.1.features.len() {
            plain = tried(Settings { features: kept, ..plain.1 })?;
        }
        let learned = Settings {
            features,
            scale: None,
            ..self.textbook.with_members(vec![Member::plain(24)])
        };
        let (mut loss, learned) =
            with_best_metric(tried(self.without_idle_time(learned, &rows)?)?)?;
        // With a rare class, each learned feature has already had to prove itself.
        if loss > 0.4 * plain.0
            && self.rarity().is_none()
            && (learned.features.len() * 200 > eligible.len() || self.validator.rule.has_clusters())
        {
            loss *= self.optimism(learned.features.len(), &self.losses(&learned, &rows)?, |loss| {
                loss.minimised
            });
        }
        Ok(if loss < 0.8 * plain.0 {
            learned
        } else if self.store.has_vectors() {
            better((loss, learned), plain).1
        } else {
            better((loss, learned), with_best_metric(plain)?).1
        })
    }

    /// The textbook's features under cosine distance, if it is to be tried.
    fn cosine_features(&self) -> Result<Vec<Feature>> {
        if self.options.metric.is_some() || !self.store.has_vectors() {
            return Ok(Vec::new());
        }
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
