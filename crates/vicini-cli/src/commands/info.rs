//! `vicini info`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::{Value, json};
use vicini::table::Model;
use vicini::{Cells, Column, Frame, Texts};
use vicini_report::number;
use vicini_table::{Conventions, DateOrder, Decimal, Reader, Separator, format_date};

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
        let (frame, mut json, about) = if source::is_saved_model(&self.source) {
            let model = Model::load(&self.source, source::resources(&options, Some(0)))?;
            (
                model.rows()?,
                vicini_report::settings_json(&model),
                vicini_report::settings_lines(&model),
            )
        } else {
            let table = Reader::open(&self.source, &options)
                .and_then(|reader| reader.read(|_| true))
                .context(name.clone())?;
            report::notes(&name, &table.notes);
            (table.frame, json!({}), conventions(&table.conventions).collect())
        };
        json["rows"] = frame.row_count().into();
        json["columns"] = frame.columns().iter().map(describe).collect();
        output.finish(&as_text(&frame, &about), &json, None)
    }
}

fn describe(Column { name, cells }: &Column) -> Value {
    let mut column = json!({"name": name, "type": cells.kind(), "missing": missing(cells)});
    if let Cells::Number(values) = cells {
        column["mean"] = mean(values).into();
    }
    column
}

fn as_text(frame: &Frame, about: &[String]) -> String {
    let row = |Column { name, cells }: &Column| {
        vec![name.clone(), cells.kind().to_string(), missing(cells).to_string(), summary(cells)]
    };
    let mut rows = vec![["column", "type", "missing", "values"].map(String::from).to_vec()];
    rows.extend(frame.columns().iter().map(row));
    let about: String = about.iter().map(|line| format!("{line}\n")).collect();
    format!("rows: {}\n{about}\n{}", frame.row_count(), vicini_report::aligned(&rows))
}

fn conventions(found: &Conventions) -> impl Iterator<Item = String> {
    let separator = found.separator.map(|separator| match separator {
        Separator::Byte(byte) => format!("separator: {:?}", char::from(byte)),
        Separator::Whitespace => "separator: whitespace".into(),
    });
    let decimal = found.decimal.map(|decimal| match decimal {
        Decimal::Point => "decimal mark: point".into(),
        Decimal::Comma => "decimal mark: comma".into(),
    });
    let order = found.date_order.map(|order| match order {
        DateOrder::DayFirst => "date order: dmy".into(),
        DateOrder::MonthFirst => "date order: mdy".into(),
    });
    let encoding = found.encoding.as_ref().map(|name| format!("encoding: {name}"));
    [separator, decimal, order, encoding].into_iter().flatten()
}

fn summary(cells: &Cells) -> String {
    let extent = |values| {
        let extreme = |pick: fn(f64, f64) -> f64| present(values).fold(f64::NAN, pick);
        (extreme(f64::min), extreme(f64::max))
    };
    match cells {
        _ if missing(cells) == cells.len() => "none".into(),
        Cells::Number(values) => {
            let (low, high) = extent(values);
            format!("{} to {}, mean {}", number(low), number(high), number(mean(values)))
        }
        Cells::Date(values) => {
            let (first, last) = extent(values);
            format!("{} to {}", format_date(first), format_date(last))
        }
        Cells::Boolean(values) => format!("{:.0}% true", 100.0 * mean(values)),
        Cells::Text(texts) => {
            let levels = texts.levels();
            let short =
                |level: &String| format!("{:?}", level.chars().take(24).collect::<String>());
            let first: Vec<String> = levels.iter().take(3).map(short).collect();
            let more = if levels.len() > first.len() { ", ..." } else { "" };
            format!("{} distinct: {}{more}", levels.len(), first.join(", "))
        }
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
    match cells {
        Cells::Text(texts) => texts.codes().iter().filter(|&&code| code == Texts::MISSING).count(),
        Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => {
            values.len() - present(values).count()
        }
    }
}
