//! JSON lines: one object for each row.

use vicini_model::data::RawCell;

use super::destination::{Destination, WRITE_BYTES, drain};
use super::format::FileFormat;
use super::rows::Rows;
use crate::chunk::Type;
use crate::error::Result;

#[derive(Default)]
pub struct JsonLines {
    /// The names, as JSON strings.
    keys: Vec<String>,
}

fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Whether a cell can stand in a line of JSON as it is. A list that NumPy printed cannot.
fn is_json(cell: &str) -> bool {
    !cell.contains(['\n', '\r']) && serde_json::from_str::<serde_json::Value>(cell).is_ok()
}

impl FileFormat for JsonLines {
    fn start(&mut self, names: &[String], _: &Rows<'_>) -> Result<()> {
        self.keys = names.iter().map(|name| string(name)).collect();
        Ok(())
    }

    fn write(&mut self, rows: &Rows<'_>, out: &mut Destination) -> Result<()> {
        let mut text = String::new();
        let types = rows.types();
        for record in rows.records() {
            for (column, key) in self.keys.iter().enumerate() {
                text.extend([if column == 0 { "{" } else { "," }, key, ":"]);
                match record.cell(column) {
                    RawCell::Missing => text.push_str("null"),
                    cell if types[column].is_text() => {
                        let cell = cell.text();
                        match matches!(types[column], Type::Digits | Type::Json) && is_json(&cell) {
                            true => text.push_str(&cell),
                            false => text.push_str(&string(&cell)),
                        }
                    }
                    RawCell::Number(value) if !value.is_finite() => text.push_str("null"),
                    RawCell::Text(cell) => text.push_str(&string(cell)),
                    date @ RawCell::Date(_) => text.push_str(&string(&date.text())),
                    RawCell::Percent(value) => RawCell::Number(value).push_to(&mut text),
                    value => value.push_to(&mut text),
                }
            }
            text.push_str("}\n");
            drain(&mut text, WRITE_BYTES, out)?;
        }
        Ok(drain(&mut text, 0, out)?)
    }
}
