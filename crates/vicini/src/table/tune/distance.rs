//! Chooses how distance is measured.

use super::{FIRST_LOOK, Sweep, Tuner, blend, flattery, weights};
use crate::Scale;
use crate::error::Result;
use crate::frame::Kind;
use crate::predict::{Aggregate, Recipe, Weighting};
use crate::runtime::Crew;
use crate::search::sample_rows;
use crate::table::features;
use crate::table::options::{Metric, Options};
use crate::table::settings::Settings;

impl Tuner<'_> {
    /// The best of the textbook's distance, no scaling and learned weights, each under either metric.
    pub(super) fn choose_distance(&self, judges: &[u32]) -> Result<Settings> {
        let Options { metric, scale, .. } = *self.options;
        let rows = sample_rows(judges, 2 * FIRST_LOOK);
        let mut recipes = self.recipes(24, false);
        if self.options.aggregate.is_none_or(|asked| asked == Aggregate::Kriging) {
            recipes.push(Recipe::new(24, Weighting::Triangular, Aggregate::Kriging));
        }
        // The loss of the best recipe, and the settings with the best plain one.
        let tried = |settings: Settings| {
            let sweep = Sweep {
                settings: &settings,
                space: &self.space(&settings)?,
                rule: self.rule,
                rows: &rows,
            };
            let products = sweep.products(&recipes)?;
            let ranked = blend::ranked(&products);
            let best = ranked[0];
            let plain = ranked.into_iter().find(|&at| recipes[at].aggregate != Aggregate::Kriging);
            Ok::<_, crate::Error>((
                products[best][best],
                Settings { recipes: vec![recipes[plain.unwrap_or(best)]], ..settings },
            ))
        };
        let better = |a: (f64, Settings), b: (f64, Settings)| if b.0 < a.0 { b } else { a };
        let with_best_metric = |first: (f64, Settings)| match metric {
            Some(_) => Ok(first),
            None => tried(Settings { metric: Metric::Manhattan, ..first.1.clone() })
                .map(|second| better(first, second)),
        };

        let mut plain = tried(self.textbook.clone())?;
        let mut kinds =
            self.store.roles.inputs.iter().map(|&column| self.store.columns[column].kind);
        // Many columns in one unit, such as pixels, are often best left in it.
        if scale.is_none() && kinds.len() > 12 && kinds.all(|kind| kind == Kind::Number) {
            let crew = Crew::new(&self.resources.runtime)?;
            let features =
                features::textbook(self.store, Scale::None, self.textbook.metric, &crew)?;
            plain = better(
                plain,
                tried(Settings { features, scale: Some(Scale::None), ..self.textbook.clone() })?,
            );
        }
        let is_summed = !matches!(metric, Some(Metric::Cosine | Metric::Haversine));
        if scale.is_some() || !is_summed || self.store.roles.inputs.len() > weights::MOST_COLUMNS {
            return Ok(with_best_metric(plain)?.1);
        }

        let features = self.learn_features(plain.1.features.clone())?;
        let (mut loss, learned) =
            with_best_metric(tried(Settings { features, scale: None, ..self.textbook.clone() })?)?;
        if loss > 0.4 * plain.0 && learned.features.len() * 200 > judges.len() {
            let losses = self.losses(&learned, &rows)?;
            loss *=
                flattery(learned.features.len(), judges.len(), losses.iter().map(|loss| loss.0));
        }
        Ok(if loss < 0.8 * plain.0 {
            learned
        } else {
            better((loss, learned), with_best_metric(plain)?).1
        })
    }
}
