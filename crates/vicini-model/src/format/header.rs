//! Converts between a model's parts and the header of the newest format.

use std::sync::Arc;

use vicini_core::predict::{Clamp, Ensemble, Member};
use vicini_core::rows::Floats;
use vicini_core::{Error, Hint, Result, Setting};

use super::mirror::{each, mirror};
use super::{options, v1, v2};
use crate::data::{
    Dialect, Field, Filter, FittedClassWeights, Format, Kind, Note, Options, Percent, Roles,
    Schema, Separator, Store, StoredColumn, Strays, Vectors,
};
use crate::features::{Basis, Feature, Transform};
use crate::settings::Settings;
use crate::tempering::Tempering;
use crate::trend::Trend;

mirror!(v1::Separator, Separator {
    [v1::Separator::Byte(byte)] = [Separator::Byte(byte)]
    [v1::Separator::Whitespace] = [Separator::Whitespace]
});
mirror!(v1::Basis, Basis {
    [v1::Basis { column, fill, floor, mean }] = [Basis { column, fill, floor, mean }]
});
mirror!(v2::Filter, Filter<usize> {
    [v2::Filter::Same(column)] = [Filter::Same(column)]
    [v2::Filter::Different(column)] = [Filter::Different(column)]
    [v2::Filter::Before(column)] = [Filter::Before(column)]
    [v2::Filter::Within(column, most)] = [Filter::Within(column, most)]
    [v2::Filter::WithinKm(place, most)] = [Filter::WithinKm(place, most)]
});
mirror!(v2::Tempering, Tempering {
    [v2::Tempering { shrinkage, power }] = [Tempering { shrinkage, power }]
});
mirror!(v2::ClassWeights, FittedClassWeights {
    [v2::ClassWeights { balanced, weights }]
        = [FittedClassWeights { is_balanced: balanced, by_value: weights }]
});

fn read_feature(
    v1::Feature { column, transform, scale }: v1::Feature,
    trend: Option<&Arc<Trend>>,
) -> Result<Feature> {
    let transform = match transform {
        v1::Transform::Value { fill, origin, factor } => Transform::Value { fill, origin, factor },
        v1::Transform::Category => Transform::Category,
        v1::Transform::Missing => Transform::Missing,
        v1::Transform::Position { positions } => Transform::TargetEncoding { effects: positions },
        v1::Transform::Rank { fill, values, ranks } => Transform::Rank { fill, values, ranks },
        v1::Transform::Cycle { period, phase } => Transform::Fourier { period, phase },
        v1::Transform::Residual { basis, factors, limit } => {
            Transform::Residual { basis: each(basis), factors, limit }
        }
        v1::Transform::Vector { stand_in, unit } => Transform::Vector { stand_in, is_unit: unit },
        v1::Transform::Location { longitude, centre } => Transform::Location { longitude, centre },
        v1::Transform::Trend { output, shift } => {
            let trend = trend
                .ok_or_else(|| Error::parameter("a feature's trend", "in the file", "none"))?;
            Transform::Trend { trend: trend.clone(), output, shift }
        }
    };
    Ok(Feature { column, transform, scale })
}

impl From<Feature> for v1::Feature {
    fn from(Feature { column, transform, scale }: Feature) -> Self {
        let transform = match transform {
            Transform::Value { fill, origin, factor } => {
                v1::Transform::Value { fill, origin, factor }
            }
            Transform::Category => v1::Transform::Category,
            Transform::Missing => v1::Transform::Missing,
            Transform::TargetEncoding { effects } => v1::Transform::Position { positions: effects },
            Transform::Rank { fill, values, ranks } => v1::Transform::Rank { fill, values, ranks },
            Transform::Fourier { period, phase } => v1::Transform::Cycle { period, phase },
            Transform::Residual { basis, factors, limit } => {
                v1::Transform::Residual { basis: each(basis), factors, limit }
            }
            Transform::Location { longitude, centre } => {
                v1::Transform::Location { longitude, centre }
            }
            Transform::Trend { output, shift, .. } => v1::Transform::Trend { output, shift },
            Transform::Vector { stand_in, is_unit } => {
                v1::Transform::Vector { stand_in, unit: is_unit }
            }
        };
        Self { column, transform, scale }
    }
}

pub fn write(store: &Store, settings: &Settings, notes: &[Note]) -> v2::Header {
    let column = |(stored, field): (&StoredColumn, &Field)| {
        let (name, kind, levels) =
            (stored.name.clone(), stored.kind.to_string(), stored.levels.clone());
        let strays = Some(field.strays.to_string());
        let mut column = v2::Column { name, kind, levels, strays, ..v2::Column::default() };
        match field.format.clone() {
            Format::Number { decimal, unit, has_multipliers, percent } => {
                (column.unit, column.has_multipliers) = (unit, has_multipliers);
                (column.decimal, column.percent) =
                    (decimal.map(|mark| mark.to_string()), percent.is_some())
            }
            Format::Boolean { words } => column.words = words,
            Format::Date { order } => column.date_order = order.map(|order| order.to_string()),
            Format::Text { na_is_code } => column.na_is_code = na_is_code,
            Format::Ordered { levels } => column.order = Some(levels),
            Format::Label => column.verbatim = true,
            Format::Duration { is_minutes_first } => column.minutes_first = Some(is_minutes_first),
            Format::Code { digits } => column.digits = Some(digits),
            Format::Vector => {
                let precision = match stored.vectors.floats() {
                    Floats::F32(_) => v2::Precision::F32,
                    Floats::F64(_) => v2::Precision::F64,
                };
                column.vectors = Some(v2::Vectors { width: stored.vectors.width(), precision });
            }
        }
        column
    };
    let hint = |Hint { purpose, setting, value }| v2::Hint {
        purpose,
        setting: setting.name().into(),
        value,
    };
    let note =
        |Note { text, hints, .. }| v2::Note { text, hints: hints.into_iter().map(hint).collect() };
    let Schema { names, missing, dialect: Dialect { separator, encoding, lacks_header }, fields } =
        store.schema.clone();
    let Roles {
        inputs,
        target,
        targets,
        weight,
        group,
        time,
        labels,
        entities,
        horizon,
        filters,
        unused: _,
    } = store.roles.clone();
    let other_target = |own: &Settings| v2::OtherTarget {
        settings: write_settings(own),
        later: own.later.as_deref().map(write_settings),
        newcomers: own.newcomers.as_deref().map(write_settings),
    };
    v2::Header {
        rows: store.ids.len(),
        next_id: store.next_id,
        columns: store.columns.iter().zip(&fields).map(column).collect(),
        roles: v1::Roles { inputs, target, weight, group, time, labels },
        entities,
        horizon,
        filters: each(filters),
        class_weights: store.class_weights.clone().map(Into::into),
        source: v2::Source {
            names,
            missing,
            separator: separator.map(Into::into),
            encoding,
            header: !lacks_header,
        },
        options: Some(options::write(store.options.clone())),
        settings: write_settings(settings),
        later: settings.later.as_deref().map(write_settings),
        newcomers: settings.newcomers.as_deref().map(write_settings),
        targets: if targets.len() > 1 { targets } else { Vec::new() },
        other_targets: settings.other_targets.iter().map(other_target).collect(),
        nearest_wins_tied_votes: settings.ensemble.nearest_wins,
        notes: notes.iter().cloned().map(note).collect(),
    }
}

/// `values` holds the cells of each column. Fails on a name that is not one of its kind.
pub fn read(
    header: v2::Header,
    ids: Vec<u64>,
    values: Vec<Floats>,
) -> Result<(Store, Settings, Vec<Note>)> {
    let v2::Header {
        next_id,
        columns: saved,
        roles,
        source,
        options: asked,
        settings,
        notes,
        nearest_wins_tied_votes,
        later,
        newcomers,
        targets,
        other_targets,
        entities,
        horizon,
        filters,
        class_weights,
        ..
    } = header;
    let (mut fields, mut columns) = (Vec::new(), Vec::new());
    for (column, values) in saved.into_iter().zip(values) {
        let format = match (column.kind.parse()?, column.minutes_first, column.digits) {
            (Kind::Number, Some(is_minutes_first), _) => Format::Duration { is_minutes_first },
            (Kind::Text, _, Some(digits)) => Format::Code { digits },
            (Kind::Vector, ..) => Format::Vector,
            (Kind::Number, ..) => Format::Number {
                unit: column.unit,
                has_multipliers: column.has_multipliers,
                decimal: column.decimal.map(|mark| mark.parse()).transpose()?,
                percent: column.percent.then_some(Percent::Points),
            },
            (Kind::Boolean, ..) => Format::Boolean { words: column.words },
            (Kind::Date, ..) => {
                Format::Date { order: column.date_order.map(|order| order.parse()).transpose()? }
            }
            (Kind::Text, ..) if let Some(levels) = column.order => Format::Ordered { levels },
            (Kind::Text, ..) if column.verbatim => Format::Label,
            (Kind::Text, ..) => Format::Text { na_is_code: column.na_is_code },
        };
        let strays = column.strays.map_or(Ok(Strays::Refused), |strays| strays.parse())?;
        let field = Field { name: column.name, format, strays };
        let mut stored = StoredColumn::new(&field, column.levels, Vec::new());
        let misfit = || Error::parameter("a column's cells", "of its type", "others");
        match (stored.kind == Kind::Vector, column.vectors, values) {
            (true, Some(v2::Vectors { width, .. }), values) => stored
                .set_vectors(Vectors::from_floats(values, ids.len(), width).ok_or_else(misfit)?),
            (false, None, Floats::F64(values)) => stored.values = Arc::unwrap_or_clone(values),
            _ => return Err(misfit()),
        }
        columns.push(stored);
        fields.push(field);
    }
    let v2::Source { names, missing, separator, encoding, header } = source;
    let dialect = Dialect { separator: separator.map(Into::into), encoding, lacks_header: !header };
    let schema = Schema { names, fields, missing, dialect };
    let v1::Roles { inputs, target, weight, group, time, labels } = roles;
    let mut store = Store {
        schema,
        columns: columns.into(),
        roles: Roles {
            inputs,
            target,
            targets: if targets.is_empty() { vec![target] } else { targets },
            weight,
            group,
            time,
            labels,
            entities,
            horizon,
            filters: each(filters),
            unused: Vec::new(),
        },
        class_weights: class_weights.map(Into::into),
        options: Options::default(),
        ids,
        next_id,
        first_copies: Default::default(),
    };

    let specialist =
        |own: Option<_>| own.map(|own| read_settings(own, false).map(Box::new)).transpose();
    let of_target = |v2::OtherTarget { settings, later, newcomers }| {
        let (later, newcomers) = (specialist(later)?, specialist(newcomers)?);
        Ok(Settings { later, newcomers, ..read_settings(settings, nearest_wins_tied_votes)? })
    };
    let each = [v2::OtherTarget { settings, later, newcomers }].into_iter().chain(other_targets);
    let settings = Settings::of_targets(each.map(of_target).collect::<Result<_>>()?);
    store.options = asked.map_or_else(|| Ok(options::infer(&store, &settings)), options::read)?;
    let hint = |v2::Hint { purpose, setting, value }| {
        Some(Hint { purpose, setting: Setting::named(&setting)?, value })
    };
    let note = |v2::Note { text, hints }| {
        let mut note = Note::new(text);
        note.hints.extend(hints.into_iter().filter_map(hint));
        note
    };
    Ok((store, settings, notes.into_iter().map(note).collect()))
}

fn write_settings(settings: &Settings) -> v2::Settings {
    let recipe = |&Member {
                      k,
                      weights,
                      aggregate,
                      regularisation,
                      trend,
                      adjustment,
                      share,
                      ..
                  }: &Member| {
        let (weights, aggregate) = (weights.to_string(), aggregate.to_string());
        v1::Recipe { k, weights, aggregate, damping: regularisation, trend, adjustment, share }
    };
    let Settings { metric, scale, features, ensemble, optimism, .. } = settings.clone();
    let first = v1::Settings {
        task: ensemble.task.to_string(),
        metric: metric.to_string(),
        scale: scale.map(|scale| scale.to_string()),
        ties: ensemble.ties.to_string(),
        features: each(features),
        recipes: ensemble.members.iter().map(recipe).collect(),
        farthest: ensemble.clamp.range,
        is_amount: ensemble.clamp.at_zero,
        optimism,
    };
    v2::Settings {
        first,
        exact_match_decides: ensemble.exact_match_decides,
        tempering: settings.tempering.map(Into::into),
        trend: settings.trend().map(|trend| (&**trend).into()),
    }
}

fn read_settings(
    v2::Settings { first: settings, exact_match_decides, trend, tempering }: v2::Settings,
    nearest_wins: bool,
) -> Result<Settings> {
    let trend = trend.map(|trend| Arc::new(trend.into()));
    let member = |v1::Recipe { k, weights, aggregate, damping, trend, adjustment, share }| {
        let member = Member::new(k, weights.parse()?, aggregate.parse()?);
        Ok(member.regularised(damping, trend).adjusted(adjustment).with_share(share))
    };
    Ok(Settings {
        metric: Options::metric_named(&settings.metric)?,
        scale: settings.scale.map(|scale| scale.parse()).transpose()?,
        features: settings
            .features
            .into_iter()
            .map(|own| read_feature(own, trend.as_ref()))
            .collect::<Result<_>>()?,
        ensemble: Ensemble {
            task: settings.task.parse()?,
            ties: settings.ties.parse()?,
            members: settings.recipes.into_iter().map(member).collect::<Result<_>>()?,
            clamp: Clamp { range: settings.farthest, at_zero: settings.is_amount },
            nearest_wins,
            exact_match_decides,
            drift: Default::default(),
        },
        optimism: settings.optimism,
        tempering: tempering.map(Into::into),
        later: None,
        newcomers: None,
        other_targets: Vec::new(),
    })
}
