//! What a table holds, and how it was written.

use serde_json::{Value as Json, json};
use vicini::table::{Field, Format, Schema, Separator, Value};
use vicini::{Cells, Column, Frame};
use vicini_core::quoted;
use vicini_core::statistics::extent;
use vicini_model::data::cell::format_date;

use crate::format::{aligned, cell, number};

/// Each column's name, type and count of missing cells, and any mean, unit or length.
pub fn columns_json(frame: &Frame, schema: &Schema) -> Json {
    frame.columns().iter().zip(&schema.fields).map(describe).collect()
}

fn describe((Column { name, cells }, field): (&Column, &Field)) -> Json {
    let mut column =
        json!({"name": name, "type": cells.kind().name(), "missing": cells.missing_count()});
    if let Cells::Number(values) = cells {
        column["mean"] = mean(values).into();
    } else if let Cells::Vector(vectors) = cells {
        column["length"] = vectors.width().into();
    }
    if let Some(unit) = field.format.unit() {
        column["unit"] = unit.into();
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
    let decimal = |format: &Format| match format {
        Format::Number { decimal, .. } => decimal.map(|mark| mark.name()),
        _ => None,
    };
    let order = |format: &Format| match format {
        Format::Date { order } => order.map(|order| order.name()),
        _ => None,
    };
    let marks = [
        spelling_line("decimal mark", fields, decimal),
        spelling_line("date order", fields, order),
    ];
    let encoding = dialect.encoding.as_ref().map(|name| format!("encoding: {name}"));
    separator.into_iter().chain(marks.into_iter().flatten()).chain(encoding).collect()
}

/// Names the columns with the first spelling, if there are two.
fn spelling_line(what: &str, fields: &[Field], of: fn(&Format) -> Option<&str>) -> Option<String> {
    let spellings = || fields.iter().filter_map(|field| of(&field.format));
    let (first, last) = (spellings().min()?, spellings().max()?);
    let with_first = fields.iter().filter(|field| of(&field.format) == Some(first));
    let names: Vec<&str> = with_first.map(|field| field.name.as_str()).collect();
    Some(match first == last {
        true => format!("{what}: {first}"),
        false => format!("{what}: {first} in {}, and {last} elsewhere", quoted(&names)),
    })
}

fn summary(cells: &Cells, format: &Format) -> String {
    match cells {
        _ if cells.missing_count() == cells.len() => "none".into(),
        Cells::Number(values) => {
            let (low, high) = extent(present(values));
            let [low, high, mean] = [low, high, mean(values)].map(|value| match format {
                Format::Duration { .. } => cell(&format.show(Value::Number(value.round()))),
                _ => number(value),
            });
            let unit = format
                .unit()
                .filter(|_| !matches!(format, Format::Duration { .. }))
                .map_or(String::new(), |unit| format!(", in {unit}"));
            format!("{low} to {high}, mean {mean}{unit}")
        }
        Cells::Vector(vectors) => format!("{} numbers each", vectors.width()),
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
