//! The rows behind a prediction.

use serde_json::{Map, Value as Json, json};
use vicini::table::{Comparable, Explanation, Value};

use crate::format::{aligned, cell, cell_json, number, printable, shares};

/// A longer list shows its weightiest rows, and sums up the rest.
const SHOWN: usize = 15;

fn contribution(neighbour: &Comparable, explanation: &Explanation) -> Option<f64> {
    match neighbour.target {
        Value::Number(target) if explanation.votes.is_empty() => Some(neighbour.weight * target),
        _ => None,
    }
}

fn with_unit(name: &str, unit: &Option<String>) -> String {
    unit.as_ref().map_or(name.into(), |unit| format!("{name} ({unit})"))
}

/// The lines above the table.
pub fn explanation_heading(explanation: &Explanation, target: &str) -> Vec<String> {
    let (name, prediction) = (with_unit(target, &explanation.unit), cell(&explanation.prediction));
    let mut lines = vec![printable(&format!("Predicted {name}: {prediction}"))];
    if !explanation.votes.is_empty() {
        lines.push(format!(
            "Votes: {}",
            shares(explanation.votes.iter().map(|(class, share)| (cell(class), *share)))
        ));
    }
    if explanation.distance_shares.iter().any(|(_, share)| *share > 0.0) {
        lines.push(format!(
            "Distance comes from: {}",
            shares(explanation.distance_shares.iter().cloned())
        ));
    }
    lines.extend(
        explanation
            .notes
            .iter()
            .next_back()
            .filter(|_| explanation.is_far)
            .map(|note| format!("Warning: {note}")),
    );
    lines
}

/// The headings, the query, the neighbours and the totals.
pub fn explanation_rows(explanation: &Explanation, target: &str) -> Vec<Vec<String>> {
    let neighbours = &explanation.neighbours;
    let adds_up =
        neighbours.first().is_some_and(|first| contribution(first, explanation).is_some());
    let row = |start: [String; 4], sum: String, cells: Vec<String>| -> Vec<String> {
        start.into_iter().chain(adds_up.then_some(sum)).chain(cells).collect()
    };
    let summed = |name: String, part: &[&Comparable]| {
        let weight: f64 = part.iter().map(|neighbour| neighbour.weight).sum();
        let sum = part.iter().filter_map(|neighbour| contribution(neighbour, explanation)).sum();
        row([name, String::new(), format!("{weight:.4}"), String::new()], number(sum), Vec::new())
    };

    let mut by_weight: Vec<usize> = (0..neighbours.len()).collect();
    by_weight.sort_by(|&a, &b| neighbours[b].weight.abs().total_cmp(&neighbours[a].weight.abs()));
    let (shown, rest) =
        by_weight.split_at_mut(if neighbours.len() > SHOWN + 5 { SHOWN } else { neighbours.len() });
    shown.sort_unstable();

    let headings = ["row", "distance", "weight", target].map(String::from);
    let columns = explanation
        .columns
        .iter()
        .zip(&explanation.units)
        .map(|(name, unit)| with_unit(name, unit));
    let mut rows = vec![
        row(headings, format!("weight x {target}"), columns.collect()),
        row(
            ["query".into(), String::new(), String::new(), String::new()],
            String::new(),
            explanation.query.iter().map(cell).collect(),
        ),
    ];
    rows.extend(shown.iter().map(|&at| &neighbours[at]).map(|neighbour| {
        let start = [
            neighbour.id.to_string(),
            format!("{:.4}", neighbour.distance),
            format!("{:.4}", neighbour.weight),
            cell(&neighbour.target),
        ];
        row(
            start,
            contribution(neighbour, explanation).map_or(String::new(), number),
            neighbour.cells.iter().map(cell).collect(),
        )
    }));
    if !rest.is_empty() {
        rows.push(summed(
            format!("{} more", rest.len()),
            &rest.iter().map(|&at| &neighbours[at]).collect::<Vec<_>>(),
        ));
    }
    rows.push(summed("total".into(), &neighbours.iter().collect::<Vec<_>>()));
    rows
}

/// For a terminal.
pub fn explanation_text(explanation: &Explanation, target: &str) -> String {
    format!(
        "{}\n\n{}",
        explanation_heading(explanation, target).join("\n"),
        aligned(&explanation_rows(explanation, target))
    )
}

/// Every neighbour, at full precision.
pub fn explanation_json(explanation: &Explanation) -> Json {
    let named = |cells: &[Value]| -> Map<_, _> {
        explanation.columns.iter().cloned().zip(cells.iter().map(cell_json)).collect()
    };
    let neighbour = |Comparable { id, distance, weight, target, cells, .. }: &Comparable| {
        json!({
            "row": id,
            "distance": distance,
            "weight": weight,
            "target": cell_json(target),
            "values": named(cells),
        })
    };
    let votes = explanation
        .votes
        .iter()
        .map(|(class, share)| json!({"class": cell_json(class), "share": share}));
    json!({
        "prediction": cell_json(&explanation.prediction),
        "query": named(&explanation.query),
        "neighbours": explanation.neighbours.iter().map(neighbour).collect::<Json>(),
        "votes": votes.collect::<Json>(),
        "distance_shares": explanation.distance_shares.iter().cloned().collect::<Json>(),
        "far": explanation.is_far,
        "notes": explanation.notes.iter().map(ToString::to_string).collect::<Json>(),
    })
}
