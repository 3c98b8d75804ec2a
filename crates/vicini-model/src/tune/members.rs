//! Chooses how to predict from the neighbours, once the distance is chosen.

use vicini_core::predict::Member;
use vicini_core::rows::sample_rows;
use vicini_core::{Aggregate, Error, Result, Weights};

use super::candidates::with_adjusted;
use super::stacking;
use super::tuner::{Distance, FIRST_ROWS, Loss, Tuner};
use crate::settings::Settings;
use crate::validation::{Rarity, Sweep};

/// The finalists are scored on this many rows.
pub(super) const LAST_ROWS: usize = 5000;
const MOST_MEMBERS: usize = 4;

impl Tuner<'_> {
    pub(super) fn choose_members(
        &self,
        Distance { mut settings, parameters }: Distance,
    ) -> Result<Settings> {
        let rows = self.validator.predicted();
        let index = self.validator.index(&settings.with_members(vec![Member::plain(64)]))?;
        let losses = self.losses(&settings, &self.sample(&rows, FIRST_ROWS))?;
        let optimism = self.optimism(parameters, &losses, |loss| loss.minimised);
        let gram = |candidates: &[Member], most_rows: usize| {
            let (settings, rows) =
                (&settings.with_members(candidates.to_vec()), &self.sample(&rows, most_rows));
            let pilot = (0..candidates.len()).max_by_key(|&at| candidates[at].k);
            let (sweep, rarity) = (
                Sweep { validator: self.validator, settings, index: Some(&index), rows },
                self.rarity(),
            );
            let mut products = sweep.gram(rarity.as_ref(), pilot)?;
            rarity.iter().for_each(|rarity| favour_smooth(&mut products, candidates, rarity));
            allow_for_optimism(&mut products, candidates, optimism);
            Ok::<_, Error>(products)
        };

        // First every candidate on a few rows, up to a greater k if the best plain one had the greatest.
        let best = settings.ensemble.members[0];
        let wants_more = self.rarity().is_some() || (best.k >= 48 && best.adjustment == 0.0);
        let candidates =
            self.fine_candidates(&settings, if wants_more { self.widened(400) } else { 128 });
        let mut candidates = with_adjusted(candidates, &settings);
        let mut products = gram(&candidates, FIRST_ROWS)?;
        if rows.len() > FIRST_ROWS {
            let is_cheap =
                |&at: &usize| candidates[at].aggregate == Aggregate::Mean && candidates[at].k <= 12;
            let mut finalists: Vec<usize> =
                stacking::stack(&products, 5).into_iter().map(|(at, _)| at).collect();
            finalists.extend(stacking::ranked(&products).into_iter().take(3));
            finalists.extend((0..candidates.len()).filter(is_cheap));
            finalists.sort_unstable();
            finalists.dedup();
            let mut bases: Vec<Member> =
                finalists.into_iter().map(|at| candidates[at].adjusted(0.0)).collect();
            bases.dedup();
            candidates = with_adjusted(bases, &settings);
            products = gram(&candidates, LAST_ROWS)?;
        }
        let stacked = stacking::stack(&products, if rows.len() < 20 { 1 } else { MOST_MEMBERS });
        settings.ensemble.members =
            merged(stacked.into_iter().map(|(at, share)| candidates[at].with_share(share)));
        self.with_exact_matches(self.without_idle_trend(settings)?, &rows)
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

/// The distance was learned on the validation rows, which flatters all candidates but the wide adjusted
/// means: those hardly depend on it, and their trend does better on new rows, by all its boosters. So the
/// others get one more error in common.
fn allow_for_optimism(gram: &mut [Vec<f64>], candidates: &[Member], optimism: f64) {
    let is_flattered =
        |own: &Member| own.adjustment == 0.0 || own.aggregate != Aggregate::Mean || own.k < 50;
    if candidates.iter().all(is_flattered) {
        return;
    }
    let least = (0..gram.len()).map(|at| gram[at][at]).fold(f64::INFINITY, f64::min);
    let excess = least * (2.0 * (optimism - 1.0) + 0.015).min(1.0);
    for (products, _) in gram.iter_mut().zip(candidates).filter(|(_, own)| is_flattered(own)) {
        let others = products.iter_mut().zip(candidates).filter(|(_, own)| is_flattered(own));
        others.for_each(|(product, _)| *product += excess);
    }
}

/// Joins the members that differ only in their adjustment, and puts the largest share first.
fn merged(parts: impl Iterator<Item = Member>) -> Vec<Member> {
    let mut members: Vec<Member> = Vec::new();
    for part in parts {
        let Some(twin) = members.iter_mut().find(|member| member.weighs_as(&part)) else {
            members.push(part);
            continue;
        };
        let share = twin.share + part.share;
        *twin = twin
            .adjusted((twin.share * twin.adjustment + part.share * part.adjustment) / share)
            .with_share(share);
    }
    members.sort_by(|a, b| b.share.total_cmp(&a.share));
    members
}
