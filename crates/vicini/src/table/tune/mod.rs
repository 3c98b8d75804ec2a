//! Chooses the settings that the user left open, by validation error on the training rows.
//!
//! 1. Try each way of measuring distance, among them learned column weights ([`weights`], on the
//!    features of [`enrich`]), with the plain recipes.
//! 2. Under the best, score every recipe from one search ([`sweep`]) and blend the best few ([`blend`]).
//! 3. On a small table, repeat all that with part of the rows hidden. That shows how much the
//!    choosing flatters, and whether choosing less would do better.

mod blend;
mod enrich;
mod sweep;
mod weights;

pub(super) use self::sweep::Sweep;
use super::answer::Detail;
use super::evaluate::Rule;
use super::options::{Metric, Options, Resources, Task};
use super::space::{Space, Votes};
use super::store::Store;
use super::{Settings, features};
use crate::error::Result;
use crate::frame::Kind;
use crate::predict::{Aggregate, Recipe, Weighting};
use crate::runtime::Crew;
use crate::search::sample_rows;
use crate::{Runtime, Scale};

/// Column weights are learned on a sample of at most this many rows.
const MOST_ROWS: usize = 100_000;
/// Up to this many rows, the tuning is itself cross-validated.
const SMALL_TABLE: usize = 1500;
const FOLDS: usize = 5;

pub(super) fn tune(
    store: &Store,
    textbook: Settings,
    options: &Options,
    runtime: &Runtime,
) -> Result<Settings> {
    let rows: Vec<u32> = (0..store.ids.len() as u32).collect();
    let resources = Resources { runtime: runtime.clone(), queries: None };
    let votes = super::votes(store, textbook.task).1;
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
        return Ok(Settings { optimism: Some(1.0), ..tuner.choose(Ambition::Full)? });
    }

    let folds: Vec<Vec<u32>> =
        (0..FOLDS).map(|fold| rows.iter().copied().skip(fold).step_by(FOLDS).collect()).collect();
    let held_out = |ambition| {
        let loss =
            |fold: &Vec<u32>| tuner.loss(&Tuner { hidden: fold, ..tuner }.choose(ambition)?, fold);
        let losses = Crew::new(runtime)?.map(2e4 * rows.len() as f64, folds.iter(), loss)?;
        Ok::<_, crate::Error>(losses.into_iter().fold((0.0, 0.0), |(a, b), (c, d)| (a + c, b + d)))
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

    /// Over those of `rows` that can be predicted: the sum of the loss that tuning minimises, and of
    /// the error that is reported. For regression both are the squared error.
    fn loss(&self, settings: &Settings, rows: &[u32]) -> Result<(f64, f64)> {
        let judges = self.judges();
        let rows: Vec<u32> =
            rows.iter().copied().filter(|row| judges.binary_search(row).is_ok()).collect();
        let answers = settings.validate(
            &self.space(settings)?,
            &rows,
            Some(self.rule),
            Detail { difficulty: false, shares: true },
        )?;
        let (mut loss, mut errors) = (0.0, 0.0);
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
            (loss, errors) = (loss + weight * row_loss, errors + weight * error);
        }
        Ok((loss, errors))
    }

    fn choose(&self, ambition: Ambition) -> Result<Settings> {
        let judges = self.judges();
        let mut settings = match ambition {
            Ambition::Full if judges.len() >= 20 => self.choose_distance(&judges)?,
            _ => self.textbook.clone(),
        };
        let space = self.space(&Settings {
            recipes: vec![Recipe::new(64, Weighting::Uniform, Aggregate::Mean)],
            ..settings.clone()
        })?;
        let score = |recipes: &[Recipe], most_rows: usize| {
            let rows = sample_rows(&judges, most_rows);
            Sweep { settings: &settings, space: &space, rule: self.rule, rows: &rows }
                .products(recipes)
        };

        // A first look with every recipe, at greater k if the best of them press against the limit.
        let mut recipes = self.recipes(80, true);
        let mut products = score(&recipes, crate::tune_c!("LOOK", 1500) as usize)?;
        if recipes[blend::ranked(&products)[0]].k >= 64 && self.rows() > 100 {
            recipes = self.recipes(400, true);
            products = score(&recipes, 1500)?;
        }
        let most_parts = if ambition == Ambition::Full { 3 } else { 1 };
        if judges.len() > 1500 {
            let mut finalists: Vec<usize> =
                blend::blend(&products, 6).into_iter().map(|(recipe, _)| recipe).collect();
            finalists.extend(blend::ranked(&products).into_iter().take(6));
            finalists.extend(
                (0..recipes.len())
                    .filter(|&at| recipes[at].aggregate == Aggregate::Mean && recipes[at].k <= 32),
            );
            finalists.sort_unstable();
            finalists.dedup();
            recipes = finalists.into_iter().map(|at| recipes[at]).collect();
            products = score(&recipes, crate::tune_c!("FINAL", 8000) as usize)?;
        }
        let part = |(at, share): (usize, f64)| Recipe { share, ..recipes[at] };
        settings.recipes = blend::blend(&products, most_parts).into_iter().map(part).collect();
        Ok(settings)
    }

    fn rows(&self) -> usize {
        self.store.ids.len() - self.hidden.len()
    }

    fn choose_distance(&self, judges: &[u32]) -> Result<Settings> {
        let Options { metric, scale, .. } = *self.options;
        let (rows, recipes) =
            (sample_rows(judges, crate::tune_c!("DIST", 2000) as usize), self.recipes(24, false));
        let best = |candidates: Vec<Settings>| {
            let mut scored = Vec::new();
            for settings in candidates {
                let sweep = Sweep {
                    settings: &settings,
                    space: &self.space(&settings)?,
                    rule: self.rule,
                    rows: &rows,
                };
                let products = sweep.products(&recipes)?;
                let best = blend::ranked(&products)[0];
                if crate::tune_c!("V", 0) > 0.0 {
                    eprintln!(
                        "{:?} {:?} {}",
                        settings.metric,
                        settings.scale,
                        products[best][best].sqrt()
                    );
                }
                scored.push((products[best][best], settings));
            }
            Ok::<_, crate::Error>(
                scored
                    .into_iter()
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .map_or(self.textbook.clone(), |(_, best)| best),
            )
        };

        let mut candidates = vec![self.textbook.clone()];
        let kinds = self.store.roles.inputs.iter().map(|&column| self.store.columns[column].kind);
        // Many columns in one unit, such as pixels, are often best left in it.
        if scale.is_none()
            && metric != Some(Metric::Haversine)
            && kinds.clone().all(|kind| kind == Kind::Number)
            && kinds.count() > 12
        {
            let features = features::textbook(
                self.store,
                Scale::None,
                self.textbook.metric,
                &Crew::new(&self.resources.runtime)?,
            )?;
            candidates = vec![best(vec![
                self.textbook.clone(),
                Settings { features, scale: Some(Scale::None), ..self.textbook.clone() },
            ])?];
        }
        let is_summed = matches!(
            metric,
            None | Some(Metric::Euclidean | Metric::Manhattan | Metric::Chebyshev)
        );
        if scale.is_none() && is_summed && self.store.roles.inputs.len() <= weights::MOST_COLUMNS {
            let features = self.learn_features(candidates[0].features.clone())?;
            candidates.push(Settings { features, scale: None, ..self.textbook.clone() });
            if metric.is_none() {
                candidates.push(Settings { metric: Metric::Manhattan, ..candidates[1].clone() });
            }
        } else if metric.is_none() {
            candidates.push(Settings { metric: Metric::Manhattan, ..candidates[0].clone() });
        }
        best(candidates)
    }

    /// The recipes that the user's options allow, simplest first.
    fn recipes(&self, greatest_k: usize, with_local_fits: bool) -> Vec<Recipe> {
        let Options { weights, aggregate, .. } = *self.options;
        let greatest_k = greatest_k.min(self.rows().saturating_sub(1)).max(1);
        let up_to = |ks: &[usize]| {
            let mut ks: Vec<usize> = ks.iter().map(|&k| k.min(greatest_k)).collect();
            ks.dedup();
            ks
        };
        let allows = |kind| aggregate.is_none_or(|asked| asked == kind);
        let mut recipes = Vec::new();

        let plain =
            aggregate.filter(|&asked| asked == Aggregate::Median).unwrap_or(Aggregate::Mean);
        if allows(plain) || !with_local_fits {
            let weightings = [
                Weighting::Uniform,
                Weighting::Distance,
                Weighting::Triangular,
                Weighting::Triweight,
            ];
            for k in up_to(&[
                1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 50, 64, 80, 120, 180, 270, 400,
            ]) {
                let weightings = weights.as_ref().map_or(&weightings[..], std::slice::from_ref);
                recipes.extend(weightings.iter().map(|&weights| Recipe::new(k, weights, plain)));
            }
        }
        let local = |k, kind| Recipe::new(k, weights.unwrap_or(Weighting::Triangular), kind);
        if with_local_fits
            && allows(Aggregate::Linear)
            && (self.textbook.task == Task::Regress || aggregate.is_some())
        {
            for k in up_to(&[20, 40, 80, 200, 400]) {
                recipes.extend(
                    [1.0, 0.1, 0.01, 1e-5]
                        .map(|damping| Recipe { damping, ..local(k, Aggregate::Linear) }),
                );
            }
        }
        if with_local_fits && allows(Aggregate::Kriging) {
            for k in up_to(&[crate::tune_c!("KK", 48) as usize]) {
                for trend in [0.0, crate::tune_c!("TR", 1), 10.0 * crate::tune_c!("TR", 1)] {
                    recipes.extend([0.1, 0.025, 0.006, 0.001].map(|damping| Recipe {
                        damping,
                        trend,
                        ..local(k, Aggregate::Kriging)
                    }));
                }
            }
        }
        recipes
    }
}
