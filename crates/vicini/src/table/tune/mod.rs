//! Chooses the settings that the user left open, by validation error on the training rows.
//!
//! 1. Try each way of measuring [`distance`], among them learned column [`weights`], on the features
//!    of [`enrich`].
//! 2. Under the best, score every recipe from one search ([`sweep`]) and blend the best few ([`blend`]).
//! 3. On a small table, repeat all that with part of the rows hidden. That shows how much the
//!    choosing flatters, and whether choosing less would do better.

mod blend;
mod candidates;
mod descent;
mod distance;
mod enrich;
mod sweep;
mod weights;

pub(super) use self::sweep::Sweep;
use super::options::{Options, Resources, Task};
use super::settings::{Detail, Settings};
use super::space::Space;
use super::store::Store;
use super::validation::Rule;
use super::votes::Votes;
use crate::Runtime;
use crate::error::Result;
use crate::predict::{Aggregate, Recipe, Weighting};
use crate::runtime::Crew;
use crate::search::sample_rows;

/// Up to this many rows, the tuning is itself cross-validated.
const SMALL_TABLE: usize = 1500;
/// Every recipe is tried on this many rows, and the promising ones on more.
const FIRST_LOOK: usize = 1000;
const FOLDS: usize = 5;

pub(super) fn tune(
    store: &Store,
    textbook: Settings,
    options: &Options,
    runtime: &Runtime,
) -> Result<Settings> {
    let rows: Vec<u32> = (0..store.ids.len() as u32).collect();
    let resources = Resources { runtime: runtime.clone(), queries: None };
    let votes = Votes::with_classes(store, textbook.task).0;
    let tuner = Tuner {
        store,
        textbook: &textbook,
        options,
        resources: &resources,
        votes: &votes,
        hidden: &[],
        rule: Rule::of(store),
    };
    if tuner.rule.eligible(rows.clone()).len() < 2 || textbook.farthest == 0.0 {
        return Ok(Settings { optimism: Some(1.0), ..textbook });
    } else if rows.len() > SMALL_TABLE {
        let settings = tuner.choose(Ambition::Full)?;
        let (parameters, mut optimism) = (settings.features.len(), 1.0);
        if settings.scale.is_none() && parameters * 1000 > rows.len() {
            let losses = tuner.losses(&settings, &sample_rows(&rows, 2000))?;
            optimism = flattery(parameters, rows.len(), losses.iter().map(|loss| loss.1)).sqrt();
        }
        return Ok(Settings { optimism: Some(optimism), ..settings });
    }

    let folds: Vec<Vec<u32>> =
        (0..FOLDS).map(|fold| rows.iter().copied().skip(fold).step_by(FOLDS).collect()).collect();
    let held_out = |ambition| {
        let loss =
            |fold: &Vec<u32>| tuner.loss(&Tuner { hidden: fold, ..tuner }.choose(ambition)?, fold);
        let losses = Crew::new(runtime)?.map(2e4 * rows.len() as f64, folds.iter(), loss)?;
        Ok::<_, crate::Error>(sum_pairs(losses))
    };
    let (modest, full) = (held_out(Ambition::Modest)?, held_out(Ambition::Full)?);
    let (ambition, (_, errors)) =
        if full.0 < 0.98 * modest.0 { (Ambition::Full, full) } else { (Ambition::Modest, modest) };
    let settings = tuner.choose(ambition)?;
    let optimism = (errors / tuner.loss(&settings, &rows)?.1).sqrt();
    Ok(Settings {
        optimism: Some(if optimism > 1.0 { optimism.min(10.0) } else { 1.0 }),
        ..settings
    })
}

fn sum_pairs(pairs: Vec<(f64, f64)>) -> (f64, f64) {
    pairs.into_iter().fold((0.0, 0.0), |(a, b), (c, d)| (a + c, b + d))
}

/// How many times larger a squared error is on new rows than on the `rows` that `parameters` were
/// fitted to, by Akaike's rule. Where a few of the sampled `losses` make up their sum, the rows count
/// as few.
fn flattery(parameters: usize, rows: usize, losses: impl Iterator<Item = f64>) -> f64 {
    let (count, sum, squares) = losses.fold((0.0, 0.0, 0.0), |(count, sum, squares), loss| {
        (count + 1.0, sum + loss, squares + loss * loss)
    });
    // The squares of normal errors give a third.
    let effective_share =
        if squares > 0.0 { (3.0 * sum * sum / (count * squares)).min(1.0) } else { 1.0 };
    1.0 + parameters as f64 / (effective_share * rows as f64)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ambition {
    /// Textbook distance, and one recipe.
    Modest,
    Full,
}

#[derive(Clone, Copy)]
struct Tuner<'a> {
    store: &'a Store,
    /// The user's choices, with the textbook's for the rest.
    textbook: &'a Settings,
    options: &'a Options,
    resources: &'a Resources,
    votes: &'a Votes,
    /// Rows that take no part, in order.
    hidden: &'a [u32],
    rule: Rule<'a>,
}

impl Tuner<'_> {
    fn space(&self, settings: &Settings) -> Result<Space> {
        let mut space = settings.space(self.store, self.votes.clone(), self.resources)?;
        self.hidden.iter().for_each(|&row| space.remove(row as usize));
        Ok(space)
    }

    /// The rows that can be predicted.
    fn judges(&self) -> Vec<u32> {
        let shown =
            (0..self.store.ids.len() as u32).filter(|row| self.hidden.binary_search(row).is_err());
        self.rule.eligible(shown.collect())
    }

    /// The sums of [`Tuner::losses`].
    fn loss(&self, settings: &Settings, rows: &[u32]) -> Result<(f64, f64)> {
        Ok(sum_pairs(self.losses(settings, rows)?))
    }

    /// For those of `rows` that can be predicted: the loss that tuning minimises, and the error that
    /// is reported. For regression both are the squared error.
    fn losses(&self, settings: &Settings, rows: &[u32]) -> Result<Vec<(f64, f64)>> {
        let judges = self.judges();
        let rows: Vec<u32> =
            rows.iter().copied().filter(|row| judges.binary_search(row).is_ok()).collect();
        let answers = settings.validate(
            &self.space(settings)?,
            &rows,
            Some(self.rule),
            Detail { difficulty: false, shares: true },
        )?;
        let mut losses = Vec::new();
        for (&row, answer) in rows.iter().zip(answers).filter(|(_, answer)| !answer.value.is_nan())
        {
            let (target, weight) =
                (self.votes.targets[row as usize], self.votes.weight(row as usize));
            let squared = ((answer.value - target) / settings.farthest).powi(2);
            let miss = |&(class, share): &(usize, f64)| {
                share * (share - 2.0 * f64::from(class as f64 == target))
            };
            let (row_loss, error) = match settings.task {
                Task::Regress => (squared, squared),
                Task::Classify => (
                    1.0 + answer.shares.iter().map(miss).sum::<f64>(),
                    f64::from(answer.value != target),
                ),
            };
            losses.push((weight * row_loss, weight * error));
        }
        Ok(losses)
    }

    fn choose(&self, ambition: Ambition) -> Result<Settings> {
        let judges = self.judges();
        let mut settings = match ambition {
            Ambition::Full if judges.len() >= 20 => self.choose_distance(&judges)?,
            _ => Settings { recipes: vec![Recipe::plain(24)], ..self.textbook.clone() },
        };
        let space =
            self.space(&Settings { recipes: vec![Recipe::plain(64)], ..settings.clone() })?;
        let score = |recipes: &[Recipe], most_rows: usize| {
            let rows = sample_rows(&judges, most_rows);
            Sweep { settings: &settings, space: &space, rule: self.rule, rows: &rows }
                .products(recipes)
        };

        // A first look with every recipe, and at greater k if the plain ones press against the limit.
        let mut recipes = self.recipes(
            if settings.recipes[0].k >= 24 && settings.recipes[0].weights != Weighting::Distance {
                400
            } else {
                120
            },
            true,
        );
        let mut products = score(&recipes, FIRST_LOOK)?;
        let most_parts = if ambition == Ambition::Full { 3 } else { 1 };
        if judges.len() > FIRST_LOOK {
            let mut finalists: Vec<usize> =
                blend::blend(&products, 5).into_iter().map(|(recipe, _)| recipe).collect();
            finalists.extend(blend::ranked(&products).into_iter().take(3));
            finalists.extend(
                (0..recipes.len())
                    .filter(|&at| recipes[at].aggregate == Aggregate::Mean && recipes[at].k <= 32),
            );
            finalists.sort_unstable();
            finalists.dedup();
            recipes = finalists.into_iter().map(|at| recipes[at]).collect();
            products = score(&recipes, 5 * FIRST_LOOK)?;
        }
        let part = |(at, share): (usize, f64)| Recipe { share, ..recipes[at] };
        settings.recipes = blend::blend(&products, most_parts).into_iter().map(part).collect();
        Ok(settings)
    }

    fn rows(&self) -> usize {
        self.store.ids.len() - self.hidden.len()
    }
}
