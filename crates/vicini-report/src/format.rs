//! Numbers, cells and tables, for people to read.

use serde_json::Value as Json;
use vicini::table::Value;
use vicini::{Cells, Hint, Setting};
use vicini_core::counted;
use vicini_model::data::cell::format_date;
pub use vicini_model::data::readable as number;

/// A cell, for people to read.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Number(value) => number(*value),
        Value::Boolean(value) => value.to_string(),
        Value::Date(seconds) => format_date(*seconds),
        Value::Text(text) => text.clone(),
        Value::Vector(len) => format!("[{}]", counted(*len, "number")),
        _ => String::new(),
    }
}

/// A cell, at full precision. Dates are ISO 8601 text, and a vector is only described.
pub fn cell_json(value: &Value) -> Json {
    match value {
        Value::Missing => Json::Null,
        Value::Number(value) => (*value).into(),
        Value::Boolean(value) => (*value).into(),
        _ => cell(value).into(),
    }
}

/// JSON as compact text.
pub fn json_text(json: &Json) -> String {
    serde_json::to_string(json).unwrap_or_default()
}

/// A list of cells, each as [`cell_json`] gives it.
pub fn cells_json(cells: &Cells) -> Json {
    (0..cells.len()).map(|row| cell_json(&Value::of(cells, row))).collect()
}

/// The command's flag for a hint, with its value.
pub fn flag(Hint { setting, value, .. }: &Hint) -> String {
    let name = setting.name().replace('_', "-");
    match (setting, value.as_deref()) {
        (Setting::K, _) => "a smaller -k".into(),
        (Setting::Header, Some("false")) => "--no-header".into(),
        (Setting::Header | Setting::AllowTruncated, _) | (_, None) => format!("--{name}"),
        (_, Some(word))
            if word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)) =>
        {
            format!("--{name} {word}")
        }
        (_, Some(text)) => format!("--{name} {text:?}"),
    }
}

/// Control characters from a file could otherwise drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Rows in columns, the first of them the headings. Numbers are aligned on the right.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let layout = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        let is_numeric = cells.clone().skip(1).all(|cell| {
            let digits = cell.trim_end_matches('%').replace(',', "");
            cell.is_empty() || cell == "-" || digits.parse::<f64>().is_ok()
        });
        (cells.map(|cell| cell.chars().count()).max().unwrap_or(0).min(60), is_numeric)
    };
    let layouts: Vec<_> = (0..columns).map(layout).collect();
    let line = |row: &Vec<String>| {
        let pad = |(cell, &(width, is_numeric)): (&String, _)| match is_numeric {
            true => format!("{:>width$}", printable(cell)),
            false => format!("{:width$}", printable(cell)),
        };
        row.iter().zip(&layouts).map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The largest few shares, such as "area 61%, rooms 20%".
pub(crate) fn shares(shares: impl ExactSizeIterator<Item = (String, f64)>) -> String {
    const SHOWN: usize = 10;
    let more = if shares.len() > SHOWN {
        format!(" and {} more", shares.len() - SHOWN)
    } else {
        String::new()
    };
    let shown: Vec<_> = shares
        .take(SHOWN)
        .map(|(name, share)| format!("{} {:.0}%", printable(&name), 100.0 * share))
        .collect();
    shown.join(", ") + &more
}
