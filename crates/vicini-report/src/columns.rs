//! Answers as the columns of an output table.

use vicini::table::{Comparable, Explanation, Model, Predictions, Value};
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

/// A row for each neighbour of each query.
pub fn explanation_columns(explanations: &[Explanation], target: &str) -> Vec<Column> {
    let rows = || {
        explanations.iter().enumerate().flat_map(|(query, explanation)| {
            explanation.neighbours.iter().map(move |row| (query, row))
        })
    };
    let column = |name: &str, value: &dyn Fn(usize, &Comparable) -> Value| {
        let values: Vec<Value> = rows().map(|(query, row)| value(query, row)).collect();
        let number = |value: &Value| match *value {
            Value::Number(number) => Some(number),
            Value::Missing => Some(f64::NAN),
            _ => None,
        };
        let as_text = || {
            let texts: Vec<String> = values.iter().map(cell).collect();
            Cells::Text(
                texts.iter().map(|text| Some(&text[..]).filter(|text| !text.is_empty())).collect(),
            )
        };
        let numbers = values.iter().map(number).collect::<Option<_>>();
        Column { name: name.into(), cells: numbers.map_or_else(as_text, Cells::Number) }
    };
    let mut columns = vec![
        column("query", &|query, _| Value::Number(query as f64)),
        column("row", &|_, row| Value::Number(row.id as f64)),
        column("distance", &|_, row| Value::Number(row.distance)),
        column("weight", &|_, row| Value::Number(row.weight)),
        column(target, &|_, row| row.target.clone()),
    ];
    let names = explanations.first().map_or(&[][..], |first| &first.columns);
    columns.extend(
        names.iter().enumerate().map(|(at, name)| column(name, &|_, row| row.cells[at].clone())),
    );
    columns
}
