//! The error at each k.

use serde_json::Value as Json;
use vicini::table::{Curve, Task};

use crate::format::{aligned, number};

/// The error of each k, for each weighting. The least is marked.
pub fn curves_text(curves: &[Curve], task: Task) -> String {
    let least =
        curves.iter().flat_map(|curve| &curve.errors).copied().fold(f64::INFINITY, f64::min);
    let mut rows = vec![
        ["k".to_owned()]
            .into_iter()
            .chain(curves.iter().map(|curve| curve.weights.to_string()))
            .collect(),
    ];
    for k in 0..curves.first().map_or(0, |curve| curve.errors.len()) {
        let mut row = vec![(k + 1).to_string()];
        row.extend(curves.iter().map(|curve| number(curve.errors[k])));
        row.extend(
            curves
                .iter()
                .find(|curve| curve.errors[k] == least)
                .map(|curve| format!("<- least ({})", curve.weights)),
        );
        rows.push(row);
    }
    let measure = if task == Task::Regress {
        "RMSE of the plain weighted mean"
    } else {
        "Share wrong of the plain weighted vote"
    };
    format!("{measure}, by k:\n{}", aligned(&rows))
}

/// Each weighting's errors, from k = 1.
pub fn curves_json(curves: &[Curve]) -> Json {
    curves.iter().map(|curve| (curve.weights.name(), curve.errors.clone())).collect()
}
