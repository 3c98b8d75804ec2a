//! JSON lines: one object for each row.

use super::destination::{Destination, WRITE_BYTES, drain};
use super::{Format, Rows};
use crate::batch::Value;
use crate::error::Result;

#[derive(Default)]
pub struct JsonLines {
    /// The names, as JSON strings.
    keys: Vec<String>,
}

fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl Format for JsonLines {
    fn start(&mut self, names: &[String], _: &Rows<'_>) -> Result<()> {
        self.keys = names.iter().map(|name| string(name)).collect();
        Ok(())
    }

    fn write(&mut self, rows: &Rows<'_>, out: &mut Destination) -> Result<()> {
        let mut text = String::new();
        for record in rows.records() {
            for (column, key) in self.keys.iter().enumerate() {
                text.extend([if column == 0 { "{" } else { "," }, key, ":"]);
                match record.value(column) {
                    Value::Missing => text.push_str("null"),
                    Value::Number(value) if !value.is_finite() => text.push_str("null"),
                    Value::Text(cell) => text.push_str(&string(cell)),
                    date @ Value::Date(_) => text.push_str(&string(&date.text())),
                    value => value.push_to(&mut text),
                }
            }
            text.push_str("}\n");
            drain(&mut text, WRITE_BYTES, out)?;
        }
        Ok(drain(&mut text, 0, out)?)
    }
}
