//! `vicini info`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use vicini::{Cells, Column, Texts};
use vicini_table::{
    Conventions, DateOrder, Decimal, Reader, Separator, Table, format_date, kind_name,
};

use crate::flags::ReadingFlags;
use crate::report;

#[derive(Args)]
pub struct Info {
    /// CSV or other text, Parquet or xlsx; - for standard input
    table: PathBuf,

    /// Give the report as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ReadingFlags,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let name = report::input_name(&self.table);
        let table = Reader::open(&self.table, &self.reading.options())
            .and_then(|reader| reader.read(|_| true))
            .with_context(|| name.clone())?;
        report::notes(&name, &table.notes);
        let text = if self.json { as_json(&table) } else { as_text(&table) };
        let mut out = io::stdout();
        writeln!(out, "{text}").and_then(|()| out.flush()).context("standard output")
    }
}

fn as_json(table: &Table) -> String {
    let describe = |Column { name, cells }: &Column| {
        let mut column =
            json!({"name": name, "type": kind_name(cells.kind()), "missing": missing(cells)});
        if let Cells::Number(values) = cells {
            column["mean"] = mean(values).into();
        }
        column
    };
    let columns: Vec<_> = table.frame.columns().iter().map(describe).collect();
    json!({"rows": table.frame.row_count(), "columns": columns}).to_string()
}

fn as_text(table: &Table) -> String {
    let columns = table.frame.columns();
    let shown = |name: &str| name.replace(char::is_control, " ");
    let width =
        columns.iter().map(|column| column.name.chars().count()).max().unwrap_or(0).clamp(6, 60);
    let line = |name: &str, kind: &str, missing: &str, values: &str| {
        format!("{:width$}  {kind:7}  {missing:>7}  {values}", shown(name))
    };
    let mut lines = vec![format!("rows: {}", table.frame.row_count())];
    lines.extend(conventions(&table.conventions));
    lines.extend([String::new(), line("column", "type", "missing", "values")]);
    for Column { name, cells } in columns {
        lines.push(line(
            name,
            kind_name(cells.kind()),
            &missing(cells).to_string(),
            &summary(cells),
        ));
    }
    lines.join("\n")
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
            format!("{} to {}, mean {}", rounded(low), rounded(high), rounded(mean(values)))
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

/// To seven significant digits.
fn rounded(value: f64) -> String {
    let value: f64 = format!("{value:.6e}").parse().unwrap_or(value);
    format!("{value:?}").trim_end_matches(".0").into()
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
