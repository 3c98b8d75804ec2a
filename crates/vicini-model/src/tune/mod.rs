//! Chooses the settings that the user left open, by validation error on the training rows.
//!
//! 1. Fit a [trend](crate::trend).
//! 2. Try each way of measuring distance, among them a learned metric on derived features. Add the trend.
//! 3. Under the best, score every candidate k, weighting and aggregate from one search, as it is and
//!    adjusted by the trend, and stack the best few. If the user gave a number of comparables, choose
//!    only their weighting.
//! 4. If the result fails on later rows, or on those of a new entity, tune again for those.

mod candidates;
mod column_weights;
mod comparables;
mod derived;
mod descent;
mod distance;
mod members;
mod metric_learning;
mod stacking;
mod time;
mod trend;
mod tuner;

use vicini_core::{Error, Result, Runtime};

use self::tuner::{FIRST_ROWS, Loss, Tuner};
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

pub(crate) fn tune(
    store: &Store,
    textbook: Settings,
    options: &Options,
    runtime: &Runtime,
) -> Result<Settings> {
    let rows: Vec<u32> = (0..store.ids.len() as u32).collect();
    let resources = &Resources { runtime: runtime.clone(), queries: None };
    let targets = &store.targets_from(0, store.classes(textbook.ensemble.task).as_ref());
    let validator = |rule| Validator::new(store, targets, resources, rule, rows.clone());
    let own = validator(Rule::of(store, &rows));
    let tuner = Tuner { store, textbook: &textbook, options, validator: &own };
    let mut settings = tuner.tempered(tuner.tune()?)?;

    let used = settings.used_columns();
    if let Some(date) =
        store.time_column().filter(|date| store.roles.time.is_none() && used.contains(date))
    {
        let forward = validator(own.rule.forward(&store.columns[date].values, &rows, None));
        settings.later = tuner.specialise(&settings, &forward, WORSE_LATER)?;
    }
    if store.roles.group.is_none() && !store.roles.entities.is_empty() {
        let situations = Situations::of(store, &rows, &used);
        if !situations.entities.is_empty() {
            let rule = situations.rule(
                store,
                &rows,
                Situation { novelty: Novelty::Entity(0), lead: None },
            );
            let apart = Validator::new(store, targets, resources, rule, rows.clone());
            settings.newcomers = tuner.specialise(&settings, &apart, WORSE_IF_NEW)?;
        }
    }
    Ok(settings)
}

impl Tuner<'_> {
    /// Settings for the rows that `harder` imitates, if `usual` has over `worse` times its loss there, and
    /// another tuning does better.
    fn specialise(
        &self,
        usual: &Settings,
        harder: &Validator<'_>,
        worse: f64,
    ) -> Result<Option<Box<Settings>>> {
        let (special, rows) = (Tuner { validator: harder, ..*self }, harder.sample(2 * FIRST_ROWS));
        let loss = |tuner: &Tuner, settings: &Settings| {
            let total = Loss::total(tuner.losses(settings, &rows)?).minimised;
            Ok::<_, Error>(total * settings.optimism.unwrap_or(1.0).powi(2))
        };
        let as_it_is = loss(&special, usual)?;
        if rows.len() < 20 || as_it_is <= worse * loss(self, usual)? {
            return Ok(None);
        }
        // The usual settings have seen the rows that are now left out, so they must win clearly.
        let settings = special.tempered(special.tune()?)?;
        Ok((loss(&special, &settings)? < worse * as_it_is).then(|| settings.into()))
    }

    fn tune(&self) -> Result<Settings> {
        let (validator, rows) = (self.validator, self.validator.predicted());
        if rows.len() < 2 || self.textbook.ensemble.clamp.range == 0.0 {
            return Ok(Settings { optimism: Some(1.0), ..self.textbook.clone() });
        }
        let distance = self.choose_distance(&rows)?;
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
