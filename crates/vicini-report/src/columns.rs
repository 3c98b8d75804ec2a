//! Answers as the columns of an output table.

use vicini::table::{Model, Predictions, Value};
use vicini::{Cells, Column};

use crate::format::cell;
use crate::targets::columns_by_target;

/// For each target, the prediction and then any ends of intervals, quantiles or probabilities. Any
/// distances come last.
pub fn prediction_columns(
    model: &Model,
    mut each: Vec<Predictions>,
) -> vicini::Result<Vec<Column>> {
    let distances = each.first_mut().and_then(|first| first.distances.take());
    let each = model.each_target()?.into_iter().zip(each).map(|(model, own)| of_target(model, own));
    let mut columns = columns_by_target(model, each);
    columns
        .extend(distances.map(|own| Column { name: "distance".into(), cells: Cells::Number(own) }));
    Ok(columns)
}

fn of_target(
    model: &Model,
    Predictions { values, interval, quantiles, probabilities, .. }: Predictions,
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
    columns
}
