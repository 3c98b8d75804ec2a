//! From a table to a model.

use super::options::{Metric, Options, Resources, Task};
use super::roles::Roles;
use super::settings::Settings;
use super::store::Store;
use super::task::choose_task;
use super::{Model, features, tune};
use crate::Scale;
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::predict::{Aggregate, Recipe, Ties, Weighting};
use crate::runtime::Crew;
use crate::search::check_k;

impl Model {
    /// Copies what it needs of `table`. [`Model::notes`] then says what was assumed or left out.
    pub fn fit(table: &Frame, options: &Options, resources: Resources) -> Result<Self> {
        if table.row_count() == 0 {
            return Err(Error::NoRows);
        }
        let mut notes = Vec::new();
        let roles = Roles::choose(table, options, &mut notes)?;
        let task = choose_task(&table.columns()[roles.target], options.task, &mut notes)?;
        if task == Task::Classify && options.aggregate == Some(Aggregate::Median) {
            return Err(Error::Conflict(
                "classes have no median; choose another aggregate, or regression".into(),
            ));
        }
        let mut store = Store::like(table, roles);
        let (admitted, conformed) = store.admit(table, &mut notes)?;
        if admitted.kept.is_empty() {
            return Err(Error::NoTargets);
        } else if options.metric == Some(Metric::Haversine) {
            features::check_places(&store, &conformed)?;
        }
        store.append(admitted, conformed)?;
        notes.extend(store.missing_cells_note(&store.borrowed(), "training rows"));

        let (metric, scale) =
            (options.metric.unwrap_or(Metric::Euclidean), options.scale.unwrap_or(Scale::Standard));
        let targets = store.target().values.iter().copied();
        let k = options.k.unwrap_or(1);
        check_k(k, store.ids.len())?;
        let mut settings = Settings {
            task,
            metric,
            scale: Some(scale),
            ties: options.ties.unwrap_or(Ties::Share),
            features: features::textbook(&store, scale, metric, &Crew::new(&resources.runtime)?)?,
            recipes: vec![Recipe::new(
                k,
                options.weights.unwrap_or(Weighting::Uniform),
                options.aggregate.unwrap_or(Aggregate::Mean),
            )],
            farthest: targets.clone().fold(f64::MIN, f64::max) - targets.fold(f64::MAX, f64::min),
            is_amount: are_amounts(&store.target().values),
            optimism: None,
        };
        if options.k.is_none() {
            notes.extend(store.repeats_note());
            settings = tune::tune(&store, settings, options, &resources.runtime)?;
        }
        Self::assemble(store, settings, notes, resources)
    }
}

/// Amounts are never negative, and crowd towards 0. Other targets may just not have reached it yet.
fn are_amounts(targets: &[f64]) -> bool {
    let mean = targets.iter().sum::<f64>() / targets.len() as f64;
    let below = targets.iter().filter(|&&target| 1.1 * target < mean).count();
    2 * below > targets.len() && targets.iter().all(|&target| target >= 0.0)
}
