//! Chooses the settings that the user left open, by validation error on the training rows.
//!
//! 1. Fit a [trend](crate::trend).
//! 2. Try each way of measuring distance, among them a learned metric on derived features. Add the trend.
//! 3. Under the best, score every candidate k, weighting and aggregate from one search, as it is and
//!    adjusted by the trend, and stack the best few. If the user gave a number of comparables, choose
//!    only their weighting.
//! 4. If the result fails on later rows, or on those of a new entity, tune again for those.
//!
//! Several targets each have a tuner. They [share](shared_distance) the result of step 2.

mod candidates;
mod column_weights;
mod comparables;
mod derived;
mod descent;
mod distance;
mod members;
mod metric_learning;
mod screening;
mod shared_distance;
mod stacking;
mod time;
mod trend;
mod tuner;

use vicini_core::{Result, Runtime};

use self::shared_distance::joint_loss;
use self::tuner::{Distance, FIRST_ROWS, Loss, Tuner};
use crate::data::{Options, Resources, Store};
use crate::settings::Settings;
use crate::situation::{Novelty, Situation, Situations};
use crate::validation::{Rule, Validator};

/// Later rows get a tuning of their own if their squared error is this many times that of others, and
/// rows of a new entity if theirs is this many.
const WORSE_LATER: f64 = 1.2;
const WORSE_IF_NEW: f64 = 1.5;
/// Choosing the members counts as fitting this many parameters. With a trend it is the second, since
/// validation by one booster at a time already overstates the error.
const CHOICES: [usize; 2] = [8, 4];

/// Takes and returns the settings of each target.
pub(crate) fn tune(
    store: &Store,
    textbooks: &[Settings],
    options: &Options,
    runtime: &Runtime,
) -> Result<Vec<Settings>> {
    let rows: Vec<u32> = (0..store.ids.len() as u32).collect();
    let resources = &Resources { runtime: runtime.clone(), queries: None };
    let others = Vec::from_iter(store.roles.targets[1..].iter().map(|&at| store.for_target(at)));
    let stores = Vec::from_iter([store].into_iter().chain(&others));
    let targets = |(store, own): (&&Store, &Settings)| {
        store.targets_from(0, store.classes(own.ensemble.task).as_ref())
    };
    let targets = Vec::from_iter(stores.iter().zip(textbooks).map(targets));
    let validator =
        |at: usize, rule| Validator::new(stores[at], &targets[at], resources, rule, rows.clone());
    let rule = Rule::of(store, &rows);
    let own = Vec::from_iter((0..stores.len()).map(|at| validator(at, rule)));
    let tuner = |at: usize| Tuner {
        store: stores[at],
        textbook: &textbooks[at],
        options,
        validator: &own[at],
    };
    let tuners = Vec::from_iter((0..stores.len()).map(tuner));
    let mut settings = tune_together(&tuners)?;

    let used = Vec::from_iter(settings.iter().flat_map(Settings::used_columns));
    if let Some(date) =
        store.time_column().filter(|date| store.roles.time.is_none() && used.contains(date))
    {
        let forward = rule.forward(&store.columns[date].values, &rows, None);
        let later = specialise(&tuners, &settings, forward, WORSE_LATER)?;
        settings.iter_mut().zip(later).for_each(|(own, later)| own.later = Some(later.into()));
    }
    if store.roles.group.is_none() && !store.roles.entities.is_empty() {
        let situations = Situations::of(store, &rows, &used);
        if !situations.entities.is_empty() {
            let apart = situations.rule(
                store,
                &rows,
                Situation { novelty: Novelty::Entity(0), lead: None },
            );
            let new = specialise(&tuners, &settings, apart, WORSE_IF_NEW)?;
            settings.iter_mut().zip(new).for_each(|(own, new)| own.newcomers = Some(new.into()));
        }
    }
    Ok(settings)
}

fn tune_together(tuners: &[Tuner<'_>]) -> Result<Vec<Settings>> {
    let alone = |tuner: &Tuner<'_>| match tuner.can_tune() {
        true => tuner.choose_distance(&tuner.validator.predicted()),
        false => Ok(Distance { settings: tuner.textbook.clone(), parameters: 0 }),
    };
    let distances =
        shared_distance::share(tuners, tuners.iter().map(alone).collect::<Result<_>>()?)?;
    tuners.iter().zip(distances).map(|(own, distance)| own.tempered(own.tune(distance)?)).collect()
}

/// Settings for the rows that the `harder` rule imitates, if the `usual` ones have over `worse` times their
/// loss there, and another tuning does better. Otherwise none.
fn specialise(
    tuners: &[Tuner<'_>],
    usual: &[Settings],
    harder: Rule<'_>,
    worse: f64,
) -> Result<Vec<Settings>> {
    let validators = Vec::from_iter(tuners.iter().map(|Tuner { validator: own, .. }| {
        Validator::new(own.store, own.targets, own.resources, harder, own.rows.clone())
    }));
    let special =
        tuners.iter().zip(&validators).map(|(own, validator)| Tuner { validator, ..*own });
    let (special, rows) = (Vec::from_iter(special), validators[0].sample(2 * FIRST_ROWS));
    let loss = |tuners: &[Tuner<'_>], settings: &[Settings]| {
        let each = tuners.iter().zip(settings).map(|(tuner, settings)| {
            let total = Loss::total(tuner.losses(settings, &rows)?).minimised;
            Ok(total * settings.optimism.unwrap_or(1.0).powi(2))
        });
        each.collect::<Result<Vec<_>>>().map(|losses| joint_loss(&losses))
    };
    let as_it_is = loss(&special, usual)?;
    if rows.len() < 20 || as_it_is <= worse * loss(tuners, usual)? {
        return Ok(Vec::new());
    }
    // The usual settings have seen the rows that are now left out, so they must win clearly.
    let settings = tune_together(&special)?;
    Ok(if loss(&special, &settings)? < worse * as_it_is { settings } else { Vec::new() })
}

impl Tuner<'_> {
    /// Chooses all that follows from the distance.
    fn tune(&self, distance: Distance) -> Result<Settings> {
        if !self.can_tune() {
            return Ok(Settings { optimism: Some(1.0), ..distance.settings });
        }
        let (validator, rows) = (self.validator, self.validator.predicted());
        let (learned, mut factor) = (distance.parameters, 1.0);
        let settings = match self.options.comparables {
            Some(count) => self.choose_comparables(distance.settings, count)?,
            None => self.choose_members(distance)?,
        };
        let parameters = learned + CHOICES[usize::from(settings.trend().is_some())];
        if parameters * 1000 > rows.len() || validator.rule.has_clusters() {
            let losses = self.losses(&settings, &validator.sample(2000))?;
            factor = self.optimism(parameters, &losses, |loss| loss.reported).sqrt();
        }
        Ok(Settings { optimism: Some(factor), ..settings })
    }
}
