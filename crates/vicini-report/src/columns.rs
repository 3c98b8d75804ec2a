//! Answers as the columns of an output table.

use vicini::table::{Model, Predictions, Value};
use vicini::{Cells, Column};

use crate::format::cell;

/// The prediction, and then any ends of intervals, quantiles, probabilities or distances.
pub fn prediction_columns(
    model: &Model,
    Predictions { values, interval, quantiles, probabilities, distances, .. }: Predictions,
) -> Vec<Column> {
    let named = |(name, cells): (&str, Cells)| Column { name: name.into(), cells };
    let mut columns = vec![named(("prediction", values))];
    columns.extend(["lower", "upper"].into_iter().zip(interval.into_iter().flatten()).map(named));
    columns.extend(
        quantiles
            .into_iter()
            .map(|(share, cells)| Column { name: format!("quantile_{share}"), cells }),
    );
    if let (Some(shares), Some(classes)) = (probabilities, model.classes()) {
        columns.extend((0..classes.len()).map(|class| Column {
            name: format!("probability_{}", cell(&Value::of(&classes, class))),
            cells: Cells::Number(
                shares.iter().copied().skip(class).step_by(classes.len()).collect(),
            ),
        }));
    }
    columns.extend(distances.map(|distances| named(("distance", Cells::Number(distances)))));
    columns
}
