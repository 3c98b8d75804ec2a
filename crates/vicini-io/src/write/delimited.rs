//! CSV and TSV. A row that needs no change is copied whole.

use vicini_model::data::RawCell;

use super::destination::{Destination, WRITE_BYTES, drain};
use super::format::FileFormat;
use super::rows::Rows;
use crate::error::Result;

pub struct Delimited {
    separator: u8,
    text: String,
}

impl Delimited {
    pub fn new(separator: u8) -> Self {
        Self { separator, text: String::new() }
    }

    fn push(&mut self, column: usize, value: RawCell<'_>) {
        if column > 0 {
            self.text.push(self.separator.into());
        }
        let is_special = |byte| byte == self.separator || matches!(byte, b'"' | b'\n' | b'\r');
        match value {
            RawCell::Text(cell) if cell.bytes().any(is_special) => {
                for (at, part) in cell.split('"').enumerate() {
                    self.text.extend([if at == 0 { "\"" } else { "\"\"" }, part]);
                }
                self.text.push('"');
            }
            value => value.push_to(&mut self.text),
        }
    }
}

impl FileFormat for Delimited {
    fn start(&mut self, names: &[String], _: &Rows<'_>) -> Result<()> {
        names.iter().enumerate().for_each(|(column, name)| self.push(column, RawCell::Text(name)));
        self.text.push('\n');
        Ok(())
    }

    fn write(&mut self, rows: &Rows<'_>, out: &mut Destination) -> Result<()> {
        let (own_width, width) = (rows.own_width(), rows.width());
        for record in rows.records() {
            let start = self.text.len();
            let written = record.text().map_or(0, |_| own_width);
            match record.text() {
                Some((grid, row))
                    if grid.verbatim == Some(self.separator)
                        && row.len as usize == own_width
                        && !record.is_filled() =>
                {
                    self.text.push_str(grid.whole(row));
                }
                Some(_) => (0..own_width).for_each(|at| self.push(at, record.text_cell(at))),
                None => {}
            }
            (written..width).for_each(|column| self.push(column, record.cell(column)));
            // Readers pass over an empty line, which would lose the row.
            self.text.push_str(if self.text.len() == start { "\"\"\n" } else { "\n" });
            drain(&mut self.text, WRITE_BYTES, out)?;
        }
        Ok(drain(&mut self.text, 0, out)?)
    }
}
