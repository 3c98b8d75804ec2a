//! Chooses the settings that the user left open, by validation error on the training rows.
//!
//! 1. Try each way of measuring distance, among them a learned metric on derived features.
//! 2. Under the best, score every candidate k, weighting and aggregate from one search, and stack
//!    the best few.
//! 3. On a small table, cross-validate all that. It shows the optimism of the tuned error, and
//!    whether a smaller search would do better.

mod candidates;
mod derived;
mod descent;
mod distance;
mod metric_learning;
mod stacking;
mod target_encoding;
mod tuner;

use vicini_core::predict::Member;
use vicini_core::rows::sample_rows;
use vicini_core::runtime::Executor;
use vicini_core::{Aggregate, Error, Result, Runtime, Weights};

use self::tuner::{FIRST_ROWS, Loss, Tuner, optimism};
use crate::data::{Options, Resources, Store};
use crate::evaluate::Rule;
use crate::settings::Settings;

/// Up to this many rows, the tuning is itself cross-validated.
const SMALL_TABLE: usize = 1500;
const FOLDS: usize = 5;
/// With wide vectors, each fold scores its candidates on only this many rows.
const ROWS_IN_A_WIDE_FOLD: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum SearchSpace {
    /// Textbook distance, and one member.
    Small,
    Full,
}

pub(crate) fn tune(
    store: &Store,
    textbook: Settings,
    options: &Options,
    runtime: &Runtime,
) -> Result<Settings> {
    let rows: Vec<u32> = (0..store.ids.len() as u32).collect();
    let tuner = Tuner {
        store,
        textbook: &textbook,
        options,
        resources: &Resources { runtime: runtime.clone(), queries: None },
        targets: &store.targets_from(0, store.classes(textbook.ensemble.task).as_ref()),
        hidden: &[],
        rule: Rule::of(store),
    };
    if tuner.validation_rows().len() < 2 || textbook.ensemble.clamp.range == 0.0 {
        return Ok(Settings { optimism: Some(1.0), ..textbook });
    } else if rows.len() > SMALL_TABLE {
        let settings = tuner.choose(SearchSpace::Full)?;
        let (parameters, mut factor) = (settings.features.len(), 1.0);
        if settings.scale.is_none() && parameters * 1000 > rows.len() {
            let losses = tuner.losses(&settings, &sample_rows(&rows, 2000))?;
            factor =
                optimism(parameters, rows.len(), losses.iter().map(|loss| loss.reported)).sqrt();
        }
        return Ok(Settings { optimism: Some(factor), ..settings });
    }

    let folds: Vec<Vec<u32>> =
        (0..FOLDS).map(|fold| rows.iter().copied().skip(fold).step_by(FOLDS).collect()).collect();
    let cross_validate = |space| {
        let loss = |fold: &Vec<u32>| {
            tuner.losses(&Tuner { hidden: fold, ..tuner }.choose(space)?, fold).map(Loss::total)
        };
        let losses = Executor::new(runtime)?.map(2e4 * rows.len() as f64, folds.iter(), loss)?;
        Ok::<_, Error>((space, Loss::total(losses)))
    };
    let (small, full) = (cross_validate(SearchSpace::Small)?, cross_validate(SearchSpace::Full)?);
    let (space, held_out) = if full.1.minimised < 0.98 * small.1.minimised { full } else { small };
    let settings = tuner.choose(space)?;
    let factor = (held_out.reported / Loss::total(tuner.losses(&settings, &rows)?).reported).sqrt();
    Ok(Settings { optimism: Some(if factor > 1.0 { factor.min(10.0) } else { 1.0 }), ..settings })
}

impl Tuner<'_> {
    fn choose(&self, space: SearchSpace) -> Result<Settings> {
        let rows = self.validation_rows();
        let mut settings = match space {
            SearchSpace::Full if rows.len() >= 20 => self.choose_distance(&rows)?,
            _ => self.textbook.with_members(vec![Member::plain(24)]),
        };
        let index = self.index(&settings.with_members(vec![Member::plain(64)]))?;
        let gram = |candidates: &[Member], most_rows: usize| {
            let is_hurried = self.has_wide_vectors() && !self.hidden.is_empty();
            let most_rows = if is_hurried { ROWS_IN_A_WIDE_FOLD } else { most_rows };
            self.gram(&index, candidates, &sample_rows(&rows, most_rows))
        };

        // First every candidate on a few rows, up to a greater k if the best plain one had the greatest.
        let best = settings.ensemble.members[0];
        let wants_more = best.k >= 24 && best.weights != Weights::Distance;
        let mut candidates = self.candidates(if wants_more { 400 } else { 120 }, true);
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
        Ok(settings)
    }
}
