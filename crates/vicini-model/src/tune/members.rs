//! Chooses how to predict from the neighbours, once the distance is chosen.

use vicini_core::predict::Member;
use vicini_core::rows::sample_rows;
use vicini_core::{Aggregate, Error, Result, Weights};

use super::stacking;
use super::tuner::{FIRST_ROWS, Loss, Tuner};
use crate::settings::Settings;
use crate::validation::{Rarity, Sweep};

/// With wide vectors, each fold scores its candidates on only this many rows.
const ROWS_IN_A_WIDE_FOLD: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SearchSpace {
    /// Textbook distance, and one member.
    Small,
    Full,
}

impl Tuner<'_> {
    pub(super) fn choose(&self, space: SearchSpace) -> Result<Settings> {
        let rows = self.validator.predicted();
        let mut settings = match space {
            SearchSpace::Full if rows.len() >= 20 => self.choose_distance(&rows)?,
            _ => {
                self.without_idle_time(self.textbook.with_members(vec![Member::plain(24)]), &rows)?
            }
        };
        let index = self.validator.index(&settings.with_members(vec![Member::plain(64)]))?;
        let gram = |candidates: &[Member], most_rows: usize| {
            let is_hurried =
                self.has_wide_vectors() && self.validator.rows.len() < self.store.ids.len();
            let most_rows = if is_hurried { ROWS_IN_A_WIDE_FOLD } else { most_rows };
            let (settings, rows) =
                (&settings.with_members(candidates.to_vec()), &self.sample(&rows, most_rows));
            let pilot = (0..candidates.len()).max_by_key(|&at| candidates[at].k);
            let (sweep, rarity) = (
                Sweep { validator: self.validator, settings, index: Some(&index), rows },
                self.rarity(),
            );
            let mut products = sweep.gram(rarity.as_ref(), pilot)?;
            rarity.iter().for_each(|rarity| favour_smooth(&mut products, candidates, rarity));
            Ok::<_, Error>(products)
        };

        // First every candidate on a few rows, up to a greater k if the best plain one had the greatest.
        let best = settings.ensemble.members[0];
        let wants_more =
            best.k >= 24 && (best.weights != Weights::Distance || self.rarity().is_some());
        let mut candidates =
            self.candidates(if wants_more { self.widened(400) } else { 120 }, true);
        let mut products = gram(&candidates, FIRST_ROWS)?;
        if rows.len() > FIRST_ROWS {
            let is_cheap =
                |&at: &usize| candidates[at].aggregate == Aggregate::Mean && candidates[at].k <= 32;
            let mut finalists: Vec<usize> =
                stacking::stack(&products, 5).into_iter().map(|(at, _)| at).collect();
            finalists.extend(stacking::ranked(&products).into_iter().take(3));
            finalists.extend((0..candidates.len()).filter(is_cheap));
            finalists.sort_unstable();
            finalists.dedup();
            candidates = finalists.into_iter().map(|at| candidates[at]).collect();
            products = gram(&candidates, 5 * FIRST_ROWS)?;
        }
        let stacked = stacking::stack(&products, if space == SearchSpace::Full { 3 } else { 1 });
        settings.ensemble.members =
            stacked.into_iter().map(|(at, share)| candidates[at].with_share(share)).collect();
        self.with_exact_matches(settings, &rows)
    }

    /// Where the table has copies, a query may be one more. Validation cannot show that an exact match
    /// should then decide, but it shows if that does harm among rows that are only alike.
    fn with_exact_matches(&self, settings: Settings, rows: &[u32]) -> Result<Settings> {
        if self.validator.rule.copies.is_none() {
            return Ok(settings);
        }
        let (mut matching, rows) = (settings.clone(), sample_rows(rows, FIRST_ROWS));
        matching.ensemble.exact_match_decides = true;
        let loss =
            |settings| self.losses(settings, &rows).map(|losses| Loss::total(losses).minimised);
        Ok(if loss(&matching)? <= 1.01 * loss(&settings)? { matching } else { settings })
    }
}

/// The noise of a narrow vote spoils the ranking of a rare class more than the bias of a wide one does.
/// So the variance, which falls as 1 / k, counts several times over, but for at most a tenth of the loss.
fn favour_smooth(gram: &mut [Vec<f64>], candidates: &[Member], rarity: &Rarity<'_>) {
    let k = |member: &Member| if member.weights == Weights::Distance { 1 } else { member.k };
    for (products, first) in gram.iter_mut().zip(candidates) {
        for (product, second) in products.iter_mut().zip(candidates) {
            *product *= 1.0 + (rarity.widening() / k(first).max(k(second)) as f64).min(0.1);
        }
    }
}
