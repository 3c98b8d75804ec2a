//! What a model is.

use serde_json::{Value as Json, json};
use vicini::table::{Aggregate, Member, Model, Task, Value};

use crate::filters::{filter_words, filters_json};
use crate::format::{cell, cell_json, number, printable};

fn member_words(member: &Member, task: Task) -> String {
    let what = match (member.aggregate, task) {
        (Aggregate::Mean, Task::Classify) => "the vote of",
        (Aggregate::Median, _) => "the median of",
        (Aggregate::Linear, _) => "a linear fit to",
        (Aggregate::Kriging, _) => "kriging on",
        _ => "the mean of",
    };
    if member.k == 1 {
        return "the nearest row".into();
    }
    let adjusted = if member.adjustment > 0.0 { ", adjusted by the trend" } else { "" };
    format!("{what} the {} nearest ({} weights{adjusted})", member.k, member.weights)
}

/// How it predicts from its neighbours.
pub(crate) fn method_words(model: &Model) -> String {
    match model.members() {
        [only] => member_words(only, model.task()),
        members => {
            let part = |member: &Member| {
                format!("{:.0}% {}", 100.0 * member.share, member_words(member, model.task()))
            };
            members.iter().map(part).collect::<Vec<_>>().join(" + ")
        }
    }
}

/// The settings, in a few plain lines.
pub fn settings_lines(model: &Model) -> Vec<String> {
    let has_given_weight = |name: &&str| model.column_weights().iter().any(|(own, _)| own == name);
    let scaling = match model.scale() {
        _ if *model.metric() == vicini::table::Metric::Haversine => "in kilometres".into(),
        Some(scale) => format!("scale {scale}"),
        None if model.used_inputs().iter().all(has_given_weight) => {
            "with the given column weights".into()
        }
        None if !model.trend_inputs().is_empty() => {
            "with learned column weights and a boosted trend".into()
        }
        None => "with learned column weights".into(),
    };
    let method = method_words(model);
    let unit = model.unit(model.target().0).map_or(String::new(), |unit| format!(" in {unit}"));
    let directions = match &model.normalised_inputs()[..] {
        [] => String::new(),
        names => format!("; {} by direction alone", vicini_core::quoted(names)),
    };
    let location = model.location().map_or(String::new(), |[latitude, longitude]| {
        format!("; {latitude:?} and {longitude:?} as one location")
    });
    let inputs = model.used_inputs().len();
    let columns = if inputs == 1 { "column" } else { "columns" };
    let mut lines = vec![
        printable(&format!(
            "Predicts: {}{unit} ({}), from {inputs} {columns} of {} rows",
            model.target().0,
            model.task(),
            model.row_count()
        )),
        printable(&format!("Distance: {}, {scaling}{directions}{location}", model.metric())),
        format!("Method:   {method}{}", if model.is_tuned() { ", chosen by tuning" } else { "" }),
    ];
    if let names @ [_, ..] = &model.unused_inputs()[..] {
        lines.insert(2, printable(&format!("Not used: {}", vicini_core::quoted(names))));
    }
    let weights = model.column_weights().iter().filter(|&&(_, weight)| weight > 0.0);
    let weights = weights.map(|(name, weight)| format!("{name} x {}", number(*weight)));
    let given = weights.chain(model.kept_inputs().iter().map(|name| format!("{name} is kept")));
    if let given @ [_, ..] = &Vec::from_iter(given)[..] {
        lines.push(printable(&format!("Given:    {}", given.join(", "))));
    }
    for (name, levels) in model.orders() {
        let levels = vicini_core::excerpt(&levels.join(" < "));
        lines.push(printable(&format!("Order:    {name}: {levels}")));
    }
    lines.extend(filter_words(model).map(|words| printable(&format!("Filters:  {words}"))));
    if let Some(weights) = class_weights(model) {
        const SHOWN: usize = 10;
        let words =
            |(class, weight): &(Value, f64)| format!("{} x {}", cell(class), number(*weight));
        let shown: Vec<String> = weights.iter().take(SHOWN).map(words).collect();
        let more = if weights.len() > SHOWN { ", ..." } else { "" };
        let balanced = if model.is_balanced() { " (balanced)" } else { "" };
        lines.push(printable(&format!("Votes:    {}{more}{balanced}", shown.join(", "))));
    }
    lines
}

fn class_weights(model: &Model) -> Option<Vec<(Value, f64)>> {
    let (weights, classes) = (model.class_weights()?, model.classes()?);
    Some((0..).map(|class| Value::of(&classes, class)).take(weights.len()).zip(weights).collect())
}

/// The same as JSON. `k`, `weights` and `aggregate` are those of the member with the largest share.
pub fn settings_json(model: &Model) -> Json {
    let main = model.members()[0];
    let member = |member: &Member| {
        let mut json = json!({
            "k": member.k,
            "weights": member.weights.name(),
            "aggregate": member.aggregate.name(),
            "damping": member.regularisation,
            "trend": member.trend,
            "share": member.share,
        });
        if member.adjustment > 0.0 {
            json["adjustment"] = member.adjustment.into();
        }
        json
    };
    let mut json = json!({
        "target": model.target().0,
        "unit": model.unit(model.target().0),
        "task": model.task().name(),
        "rows": model.row_count(),
        "features": model.used_inputs(),
        "unused": model.unused_inputs(),
        "tuned": model.is_tuned(),
        "k": main.k,
        "weights": main.weights.name(),
        "aggregate": main.aggregate.name(),
        "blend": model.members().iter().map(member).collect::<Json>(),
        "metric": model.metric().name(),
        "scale": model.scale().map_or("learned", vicini::Scale::name),
        "trend_features": model.trend_inputs(),
        "normalised": model.normalised_inputs(),
        "ties": model.ties().name(),
    });
    if let Some(count) = model.comparables() {
        json["comparables"] = count.into();
    }
    if let weights @ [_, ..] = model.column_weights() {
        json["column_weights"] = weights.iter().cloned().collect();
    }
    if let names @ [_, ..] = model.kept_inputs() {
        json["keep"] = names.into();
    }
    if let orders @ [_, ..] = &model.orders()[..] {
        json["order"] = orders.iter().copied().collect();
    }
    if let Some(filters) = filters_json(model) {
        json["filters"] = filters;
    }
    if let Some(weights) = class_weights(model) {
        let entry =
            |(class, weight): &(Value, f64)| json!({"class": cell_json(class), "weight": weight});
        json["class_weights"] = weights.iter().map(entry).collect();
        json["balanced"] = model.is_balanced().into();
    }
    json
}
