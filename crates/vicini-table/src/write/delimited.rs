//! CSV and TSV. A row that needs no change is copied whole.

use super::destination::{Destination, WRITE_BYTES, drain};
use super::{Format, Rows};
use crate::batch::Value;
use crate::error::Result;

pub struct Delimited {
    separator: u8,
    text: String,
}

impl Delimited {
    pub fn new(separator: u8) -> Self {
        Self { separator, text: String::new() }
    }

    fn push(&mut self, column: usize, value: Value<'_>) {
        if column > 0 {
            self.text.push(self.separator.into());
        }
        let is_special = |byte| byte == self.separator || matches!(byte, b'"' | b'\n' | b'\r');
        match value {
            Value::Text(cell) if cell.bytes().any(is_special) => {
                for (at, part) in cell.split('"').enumerate() {
                    self.text.extend([if at == 0 { "\"" } else { "\"\"" }, part]);
                }
                self.text.push('"');
            }
            value => value.push_to(&mut self.text),
        }
    }
}

impl Format for Delimited {
    fn start(&mut self, names: &[String], _: &Rows<'_>) -> Result<()> {
        names.iter().enumerate().for_each(|(column, name)| self.push(column, Value::Text(name)));
        self.text.push('\n');
        Ok(())
    }

    fn write(&mut self, rows: &Rows<'_>, out: &mut Destination) -> Result<()> {
        let (typed_width, width) = (rows.typed_width(), rows.width());
        for record in rows.records() {
            let start = self.text.len();
            match record.typed {
                Some((grid, row))
                    if grid.verbatim == Some(self.separator) && row.len as usize == typed_width =>
                {
                    self.text.push_str(grid.whole(row));
                }
                Some((grid, row)) => {
                    (0..typed_width).for_each(|at| self.push(at, Value::Text(grid.cell(row, at))));
                }
                None => {}
            }
            (typed_width..width).for_each(|column| self.push(column, record.value(column)));
            // Readers pass over an empty line, which would lose the row.
            self.text.push_str(if self.text.len() == start { "\"\"\n" } else { "\n" });
            drain(&mut self.text, WRITE_BYTES, out)?;
        }
        Ok(drain(&mut self.text, 0, out)?)
    }
}
