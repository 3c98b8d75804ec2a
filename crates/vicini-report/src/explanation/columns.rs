//! Explanations as the columns of one table.

use vicini::table::{Adjusted, Comparable, Explanation, Value};
use vicini::{Cells, Column};

use crate::format::cell;

struct Row<'a> {
    query: usize,
    target: &'a str,
    own: &'a Comparable,
    /// `None` if it has no positive weight.
    adjusted: Option<&'a Adjusted>,
}

/// A row for each neighbour of each query. If any is adjusted, the grid's columns come last.
///
/// Each query has an explanation for each of the `targets`. With several, `target` says which a row is for,
/// and `value` holds the neighbour's.
pub fn explanation_columns(explanations: &[Explanation], targets: &[&str]) -> Vec<Column> {
    let mut rows = Vec::new();
    for (at, explanation) in explanations.iter().enumerate() {
        let (first, query, target) = (rows.len(), at / targets.len(), &*explanation.target);
        rows.extend(explanation.neighbours.iter().map(|own| Row {
            query,
            target,
            own,
            adjusted: None,
        }));
        explanation.grid.rows().for_each(|own| rows[first + own.neighbour].adjusted = Some(own));
    }
    let column = |name: &str, value: &dyn Fn(&Row<'_>) -> Value| {
        let values: Vec<Value> = rows.iter().map(value).collect();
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
        column("query", &|row| Value::Number(row.query as f64)),
        column("row", &|row| Value::Number(row.own.id as f64)),
        column("distance", &|row| Value::Number(row.own.distance)),
        column("weight", &|row| Value::Number(row.own.weight)),
        column(if let [only] = targets { only } else { "value" }, &|row| row.own.target.clone()),
    ];
    if targets.len() > 1 {
        columns.insert(1, column("target", &|row| Value::Text(row.target.into())));
    }
    let names = explanations.first().map_or(&[][..], |first| &first.columns);
    columns.extend(
        names.iter().enumerate().map(|(at, name)| column(name, &|row| row.own.cells[at].clone())),
    );
    if explanations.iter().any(|explanation| explanation.grid.is_adjusted) {
        let of_grid = |name: &str, value: &dyn Fn(&Adjusted) -> Value| {
            column(name, &|row| row.adjusted.map_or(Value::Missing, value))
        };
        columns.push(of_grid("comparable_weight", &|row| Value::Number(row.weight)));
        for (at, name) in names.iter().enumerate().skip(explanations[0].id_columns) {
            let amount = |row: &Adjusted| Value::Number(*row.adjustments.get(at).unwrap_or(&0.0));
            columns.push(of_grid(&format!("adjustment_{name}"), &amount));
        }
        columns.push(of_grid("adjusted", &|row| row.value.clone()));
    }
    columns
}
