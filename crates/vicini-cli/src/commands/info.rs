//! `vicini info`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::{Value as Json, json};
use vicini::io::Reader;
use vicini::table::{Field, Format, Model, RawCell, Schema, Separator, Value};
use vicini::{Cells, Column, Frame};
use vicini_core::statistics::extent;
use vicini_model::data::cell::format_date;
use vicini_report::{cell, number};

use crate::flags::ReadingFlags;
use crate::output::ReportFlags;
use crate::{report, source};

#[derive(Args)]
#[command(after_help = "Examples:\n  vicini info homes.csv\n  vicini info homes.vicini --json")]
pub struct Info {
    /// A saved model, or a table: CSV or other text, Parquet or xlsx; - for standard input
    source: PathBuf,

    #[command(flatten)]
    report: ReportFlags,

    #[command(flatten)]
    reading: ReadingFlags,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let output = self.report.open(&[&self.source])?;
        let (name, options) = (report::input_name(&self.source), self.reading.options());
        let (frame, schema, mut json, about) = if source::is_saved_model(&self.source) {
            let model = Model::load(&self.source, source::resources(&options, Some(0)))?;
            (
                model.rows()?,
                model.schema().clone(),
                vicini_report::settings_json(&model),
                vicini_report::settings_lines(&model),
            )
        } else {
            let table = Reader::open(&self.source, &options)
                .and_then(|reader| reader.read())
                .context(name.clone())?
                .table;
            report::notes(&name, &table.notes);
            let about = spellings(&table.schema).collect();
            (table.frame, table.schema, json!({}), about)
        };
        json["rows"] = frame.row_count().into();
        json["columns"] = frame.columns().iter().map(describe).collect();
        output.finish(&as_text(&frame, &schema, &about), &json, None)
    }
}

fn describe(Column { name, cells }: &Column) -> Json {
    let mut column = json!({"name": name, "type": cells.kind().name(), "missing": missing(cells)});
    if let Cells::Number(values) = cells {
        column["mean"] = mean(values).into();
    }
    column
}

fn as_text(frame: &Frame, schema: &Schema, about: &[String]) -> String {
    let row = |(Column { name, cells }, field): (&Column, &Field)| {
        vec![
            name.clone(),
            cells.kind().to_string(),
            missing(cells).to_string(),
            summary(cells, &field.format),
        ]
    };
    let mut rows = vec![["column", "type", "missing", "values"].map(String::from).to_vec()];
    rows.extend(frame.columns().iter().zip(&schema.fields).map(row));
    let about: String = about.iter().map(|line| format!("{line}\n")).collect();
    format!("rows: {}\n{about}\n{}", frame.row_count(), vicini_report::aligned(&rows))
}

fn spellings(Schema { dialect, fields, .. }: &Schema) -> impl Iterator<Item = String> {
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
    separator.into_iter().chain(marks).chain(encoding)
}

fn summary(cells: &Cells, format: &Format) -> String {
    match cells {
        _ if missing(cells) == cells.len() => "none".into(),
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

fn missing(cells: &Cells) -> usize {
    (0..cells.len()).filter(|&row| RawCell::of(cells, row) == RawCell::Missing).count()
}
