//! Refuses a file whose parts do not hold together.

use std::sync::Arc;

use vicini_core::Metric;
use vicini_core::predict::{Member, Task};

use crate::data::{Filter, FittedClassWeights, Kind, LARGEST_CELL, Roles, Store, StoredColumn};
use crate::features::{Feature, Transform};
use crate::settings::Settings;
use crate::tempering::Tempering;
use crate::trend::Trend;

/// A right checksum shows only that a file is as it was written, not that vicini wrote it. The error
/// names the part that is at fault.
pub fn check(store: &mut Store, settings: &Settings) -> Result<(), &'static str> {
    let require = |holds: bool, part| if holds { Ok(()) } else { Err(part) };
    let count = store.columns.len();
    require(
        store.roles.all_mut().all(|column| *column < count) && !store.roles.inputs.is_empty(),
        "column roles",
    )?;
    let Roles { target, targets, inputs, .. } = &store.roles;
    let is_target = |column: &usize| {
        let StoredColumn { kind, values, .. } = &store.columns[*column];
        !inputs.contains(column) && *kind != Kind::Vector && !values.iter().any(|own| own.is_nan())
    };
    let has_settings = match settings.other_targets.len() {
        0 => targets.contains(target),
        others => targets.len() == others + 1 && targets[0] == *target,
    };
    require(has_settings && targets.iter().all(is_target), "targets")?;
    for (own, &column) in settings.other_targets.iter().zip(&targets[1..]) {
        check(&mut store.for_target(column), own)?;
    }
    let has_single_values = |&column: &usize| store.columns[column].kind != Kind::Vector;
    let is_entity = |own: &Vec<usize>| !own.is_empty() && own.iter().all(has_single_values);
    require(
        store.roles.entities.iter().all(is_entity)
            && store.roles.horizon.is_none_or(|horizon| horizon > 0.0),
        "column roles",
    )?;
    let can_filter = |filter: &Filter<usize>| {
        let is_readable = |&at: &usize| {
            !store.roles.targets.contains(&at)
                && filter.takes(store.columns[at].kind, store.columns[at].is_ordered)
        };
        let is_negative =
            matches!(filter, Filter::Within(_, most) | Filter::WithinKm(_, most) if *most < 0.0);
        filter.columns().iter().all(is_readable) && !is_negative
    };
    require(store.roles.filters.iter().all(can_filter), "filters")?;
    for specialist in settings.later.iter().chain(&settings.newcomers) {
        require(specialist.ensemble.task == settings.ensemble.task, "settings")?;
        check(store, specialist)?;
    }
    let Store { columns, roles, ids, next_id, .. } = &*store;
    let mut is_input = vec![false; count];
    roles.inputs.iter().for_each(|&column| is_input[column] = true);
    let is_input = |column: usize| is_input.get(column) == Some(&true);
    let rising = ids.is_sorted_by(|a, b| a < b) && ids.last().is_some_and(|last| last < next_id);
    require(rising && *next_id < 1 << 62, "row ids")?;

    let all = |column: &StoredColumn, holds: &dyn Fn(f64) -> bool| {
        column.values.iter().all(|&value| holds(value))
    };
    let is_sound = |column: &StoredColumn| match column.kind {
        Kind::Text => all(column, &|value| {
            value.is_nan() || (value as usize) < column.levels.len() && value >= 0.0
        }),
        Kind::Vector => {
            column.levels.is_empty() && column.vectors.first_above(LARGEST_CELL).is_none()
        }
        _ => {
            column.levels.is_empty()
                && !column
                    .values
                    .iter()
                    .fold(false, |bad, value| bad | (value.abs() > LARGEST_CELL))
        }
    };
    require(columns.iter().all(is_sound), "cells")?;
    let mut singles =
        [Some(roles.target), roles.weight, roles.group, roles.time].into_iter().flatten();
    require(singles.all(|column| store.single_values(column).is_ok()), "column roles")?;
    let is_numeric = store.target().kind != Kind::Text || settings.ensemble.task == Task::Classify;
    require(is_numeric, "targets")?;
    require(
        roles.weight.is_none_or(|column| all(&columns[column], &|weight| weight > 0.0)),
        "row weights",
    )?;
    require(
        roles.labels.iter().all(|&column| !is_input(column) && column != roles.target),
        "column roles",
    )?;

    let mut class_weights = store.class_weights.iter().flat_map(|own| &own.by_value);
    require(class_weights.all(|&(_, weight)| FittedClassWeights::allows(weight)), "class weights")?;
    require(settings.tempering.is_none_or(Tempering::is_valid), "settings")?;

    let is_complete = |column: usize| all(&columns[column], &|value| !value.is_nan());
    require(store.lone_vector().is_none_or(is_complete), "cells")?;
    let is_lone = store.lone_vector().is_some();
    let is_usable = |feature @ Feature { column, transform, .. }: &Feature| {
        (is_input(*column) || (feature.trend().is_some() && *column == roles.target))
            && feature.is_vector() == (columns[*column].kind == Kind::Vector)
            && match transform {
                Transform::Vector { stand_in, is_unit } => {
                    stand_in.len() == columns[*column].vectors.width() + usize::from(!is_lone)
                        && !(is_lone && (*is_unit || settings.features.len() > 1))
                }
                Transform::Rank { values, ranks, .. } => {
                    values.len() >= 2 && values.len() == ranks.len()
                }
                Transform::Residual { basis, .. } => {
                    basis.iter().all(|basis| is_input(basis.column))
                }
                Transform::Location { longitude, .. } => [*column, *longitude]
                    .iter()
                    .all(|&own| is_input(own) && columns[own].kind == Kind::Number),
                Transform::Trend { trend, output, .. } => *output < trend.outputs(),
                _ => true,
            }
    };
    let is_sound = |trend: &Arc<Trend>| {
        trend.columns.iter().all(|&column| is_input(column)) && trend.is_sound(store)
    };
    require(settings.trend().is_none_or(is_sound), "trend's parts")?;
    let has_place = settings.metric != Metric::Haversine || roles.inputs.len() == 2;
    require(
        !settings.features.is_empty() && settings.features.iter().all(is_usable) && has_place,
        "features",
    )?;
    let is_valid = |member: &Member| {
        (1..1 << 32).contains(&(member.k as u64))
            && member.share > 0.0
            && member.regularisation >= 0.0
            && (0.0..=1.0).contains(&member.adjustment)
    };
    require(
        !settings.ensemble.members.is_empty()
            && settings.ensemble.members.iter().all(is_valid)
            && settings.ensemble.clamp.range >= 0.0,
        "settings",
    )
}
