//! The options that a model was fitted with, as its file holds them.

use std::str::FromStr;

use vicini_core::{Error, Metric, Result};

use super::v2;
use crate::data::{ClassWeights, Horizon, Options, Store, Tolerance};
use crate::settings::Settings;

/// Names every field, so that a new option cannot be forgotten here.
pub fn write(options: Options) -> v2::Options {
    fn name(choice: Option<impl ToString>) -> Option<String> {
        choice.as_ref().map(ToString::to_string)
    }
    let Options {
        target,
        other_targets,
        task,
        features,
        ignore,
        column_weights,
        keep,
        order,
        id,
        row_weights,
        class_weights,
        group,
        time,
        horizon,
        same,
        different,
        before,
        within,
        within_km,
        k,
        comparables,
        weights,
        metric,
        scale,
        aggregate,
        ties,
        allow_negative,
    } = options;
    let length = |tolerance| match tolerance {
        Tolerance::Seconds(seconds) => v2::Length::Seconds(seconds),
        Tolerance::Number(number) => v2::Length::Number(number),
    };
    v2::Options {
        target,
        other_targets,
        task: name(task),
        features,
        ignore,
        column_weights,
        keep,
        order,
        id,
        row_weights,
        class_weights: class_weights.map(|asked| match asked {
            ClassWeights::Balanced => v2::AskedWeights::Balanced,
            ClassWeights::Given(given) => v2::AskedWeights::Given(given),
        }),
        group,
        time,
        horizon: horizon.map(|horizon| match horizon {
            Horizon::Seconds(seconds) => v2::Length::Seconds(seconds),
            Horizon::Number(number) => v2::Length::Number(number),
        }),
        same,
        different,
        before,
        within: within.into_iter().map(|(name, most)| (name, length(most))).collect(),
        within_km,
        k,
        comparables,
        weights: name(weights),
        metric: name(metric),
        scale: name(scale),
        aggregate: name(aggregate),
        ties: name(ties),
        allow_negative,
    }
}

pub fn read(saved: v2::Options) -> Result<Options> {
    fn choice<T: FromStr<Err = Error>>(name: Option<String>) -> Result<Option<T>> {
        name.map(|name| name.parse()).transpose()
    }
    let tolerance = |length| match length {
        v2::Length::Seconds(seconds) => Tolerance::Seconds(seconds),
        v2::Length::Number(number) => Tolerance::Number(number),
    };
    Ok(Options {
        target: saved.target,
        other_targets: saved.other_targets,
        task: choice(saved.task)?,
        features: saved.features,
        ignore: saved.ignore,
        column_weights: saved.column_weights,
        keep: saved.keep,
        order: saved.order,
        id: saved.id,
        row_weights: saved.row_weights,
        class_weights: saved.class_weights.map(|asked| match asked {
            v2::AskedWeights::Balanced => ClassWeights::Balanced,
            v2::AskedWeights::Given(given) => ClassWeights::Given(given),
        }),
        group: saved.group,
        time: saved.time,
        horizon: saved.horizon.map(|horizon| match horizon {
            v2::Length::Seconds(seconds) => Horizon::Seconds(seconds),
            v2::Length::Number(number) => Horizon::Number(number),
        }),
        same: saved.same,
        different: saved.different,
        before: saved.before,
        within: saved.within.into_iter().map(|(name, most)| (name, tolerance(most))).collect(),
        within_km: saved.within_km,
        k: saved.k,
        comparables: saved.comparables,
        weights: choice(saved.weights)?,
        metric: choice(saved.metric)?,
        scale: choice(saved.scale)?,
        aggregate: choice(saved.aggregate)?,
        ties: choice(saved.ties)?,
        allow_negative: saved.allow_negative,
    })
}

/// For format 1, which did not keep them. What tuning could have chosen is taken to have been left open.
pub fn infer(store: &Store, settings: &Settings) -> Options {
    let name = |column: usize| Some(store.columns.get(column)?.name.clone());
    let (roles, ensemble) = (&store.roles, &settings.ensemble);
    let member = ensemble.members.first().filter(|_| settings.optimism.is_none());
    let is_metric_given =
        member.is_some() || !matches!(settings.metric, Metric::Euclidean | Metric::Manhattan);
    Options {
        target: name(roles.target).unwrap_or_default(),
        task: Some(ensemble.task),
        features: roles.inputs.iter().map(|&column| name(column)).collect(),
        row_weights: roles.weight.and_then(name),
        group: roles.group.and_then(name),
        time: roles.time.and_then(name),
        k: member.map(|member| member.k),
        weights: member.map(|member| member.weights),
        aggregate: member.map(|member| member.aggregate),
        metric: is_metric_given.then(|| settings.metric.clone()),
        scale: settings.scale.filter(|_| is_metric_given),
        ties: Some(ensemble.ties),
        ..Options::default()
    }
}
