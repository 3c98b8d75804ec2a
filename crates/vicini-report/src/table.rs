//! What a table holds, and how it was written.

use serde_json::{Value as Json, json};
use vicini::table::{Field, Format, Schema, Separator, Value};
use vicini::{Cells, Column, Frame};
use vicini_core::statistics::extent;
use vicini_model::data::cell::format_date;

use crate::format::{aligned, cell, number};

/// Each column's name, type, count of missing cells and mean.
pub fn columns_json(frame: &Frame) -> Json {
    frame.columns().iter().map(describe).collect()
}

fn describe(Column { name, cells }: &Column) -> Json {
    let mut column =
        json!({"name": name, "type": cells.kind().name(), "missing": cells.missing_count()});
    if let Cells::Number(values) = cells {
        column["mean"] = mean(values).into();
    }
    column
}

/// The row count, the lines `about` the table, and a line for each column.
pub fn table_text(frame: &Frame, schema: &Schema, about: &[String]) -> String {
    let row = |(Column { name, cells }, field): (&Column, &Field)| {
        vec![
            name.clone(),
            cells.kind().to_string(),
            cells.missing_count().to_string(),
            summary(cells, &field.format),
        ]
    };
    let mut rows = vec![["column", "type", "missing", "values"].map(String::from).to_vec()];
    rows.extend(frame.columns().iter().zip(&schema.fields).map(row));
    let about: String = about.iter().map(|line| format!("{line}\n")).collect();
    format!("rows: {}\n{about}\n{}", frame.row_count(), aligned(&rows))
}

/// The separator, decimal marks, date orders and encoding that were found.
pub fn spelling_lines(Schema { dialect, fields, .. }: &Schema) -> Vec<String> {
    let separator = dialect.separator.map(|separator| match separator {
        Separator::Byte(byte) => format!("separator: {:?}", char::from(byte)),
        _ => "separator: whitespace".into(),
    });
    let mut marks: Vec<String> = (fields.iter())
        .filter_map(|field| match field.format {
            Format::Number { decimal, .. } => Some(format!("decimal mark: {}", decimal?)),
            Format::Date { order } => Some(format!("date order: {}", order?)),
            _ => None,
        })
        .collect();
    marks.sort();
    marks.dedup();
    let encoding = dialect.encoding.as_ref().map(|name| format!("encoding: {name}"));
    separator.into_iter().chain(marks).chain(encoding).collect()
}

fn summary(cells: &Cells, format: &Format) -> String {
    match cells {
        _ if cells.missing_count() == cells.len() => "none".into(),
        Cells::Number(values) => {
            let (low, high) = extent(present(values));
            format!("{} to {}, mean {}", number(low), number(high), number(mean(values)))
        }
        Cells::Date(values) => {
            let (first, last) = extent(present(values));
            format!("{} to {}", format_date(first), format_date(last))
        }
        Cells::Boolean(values) => {
            format!("{:.0}% {}", 100.0 * mean(values), cell(&format.show(Value::Boolean(true))))
        }
        Cells::Text(texts) => {
            let levels = texts.levels();
            let short =
                |level: &String| format!("{:?}", level.chars().take(24).collect::<String>());
            let first: Vec<String> = levels.iter().take(3).map(short).collect();
            let more = if levels.len() > first.len() { ", ..." } else { "" };
            format!("{} distinct: {}{more}", levels.len(), first.join(", "))
        }
        _ => String::new(),
    }
}

fn present(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().copied().filter(|value| !value.is_nan())
}

/// NaN if every value is missing, which JSON shows as null.
fn mean(values: &[f64]) -> f64 {
    present(values).sum::<f64>() / present(values).count() as f64
}
