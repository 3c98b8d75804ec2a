//! An explanation at full precision.

use serde_json::{Map, Value as Json, json};
use vicini::table::{Adjusted, Comparable, Explanation, Value};

use super::layout::{Layout, total_weight};
use crate::format::cell_json;

/// The grid, and every neighbour with its signed weight.
pub fn explanation_json(explanation: &Explanation) -> Json {
    let (layout, Explanation { columns, grid, .. }) = (Layout::new(explanation), explanation);
    let named = |cells: &[Value]| -> Map<_, _> {
        columns.iter().cloned().zip(cells.iter().map(cell_json)).collect()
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
    let adjusted = |row: &Adjusted| {
        let amounts = columns.iter().zip(&row.adjustments).filter(|&(_, &amount)| amount != 0.0);
        json!({
            "row": layout.neighbour(row).id,
            "weight": row.weight,
            "target": cell_json(&layout.neighbour(row).target),
            "adjustments": amounts.map(|(name, &amount)| (name.clone(), amount)).collect::<Json>(),
            "adjusted": cell_json(&row.value),
        })
    };
    let comparable = |row: &Adjusted| {
        let mut json = adjusted(row);
        let lines = layout.lines.iter();
        json["differences"] = (lines
            .filter_map(|line| Some((line.name.clone(), layout.difference(line, row)?))))
        .collect();
        json
    };
    let others = Some(&grid.others).filter(|others| !others.is_empty() && !layout.is_vote());
    let rates = columns.iter().zip(&grid.rates);
    let votes = explanation.votes.iter();
    let votes = votes.map(|(class, share)| json!({"class": cell_json(class), "share": share}));
    json!({
        "target": explanation.target,
        "prediction": cell_json(&explanation.prediction),
        "query": named(&explanation.query),
        "comparables": grid.comparables.iter().map(comparable).collect::<Json>(),
        "others": {
            "weight": total_weight(&grid.others),
            "adjusted": others.map(|others| cell_json(&layout.means(others)[1])),
            "rows": grid.others.iter().map(adjusted).collect::<Json>(),
        },
        "rates": rates.filter_map(|(name, rate)| Some((name.clone(), (*rate)?))).collect::<Json>(),
        "remainder": grid.remainder,
        "neighbours": explanation.neighbours.iter().map(neighbour).collect::<Json>(),
        "votes": votes.collect::<Json>(),
        "distance_shares": explanation.distance_shares.iter().cloned().collect::<Json>(),
        "far": explanation.is_far,
        "notes": explanation.notes.iter().map(ToString::to_string).collect::<Json>(),
    })
}
