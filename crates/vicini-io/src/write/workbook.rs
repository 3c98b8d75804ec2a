//! An xlsx workbook of one sheet. Text is always stored as a string, never as a formula.

use chrono::{Datelike, NaiveTime};
use rust_xlsxwriter::{Format as Style, XlsxError};
use vicini_model::data::RawCell;
use vicini_model::data::cell::{shifted, to_datetime};

use super::destination::Destination;
use super::format::FileFormat;
use super::rows::Rows;
use crate::error::{Error, Result};

const MOST_ROWS: usize = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
/// Spreadsheets keep 15 digits.
const LARGEST_INTEGER: u64 = 999_999_999_999_999;
/// 1970-01-01 in a spreadsheet's count of days.
const UNIX_EPOCH: f64 = 25_569.0;

#[derive(Default)]
pub struct Workbook {
    book: rust_xlsxwriter::Workbook,
    rows: usize,
}

fn failed(error: XlsxError) -> Error {
    match error {
        XlsxError::IoError(error) => error.into(),
        XlsxError::MaxStringLengthExceeded => Error::XlsxLimit("32,767 characters in a cell"),
        other => Error::Encode { format: "xlsx", cause: other.to_string() },
    }
}

impl FileFormat for Workbook {
    fn start(&mut self, names: &[String], _: &Rows<'_>) -> Result<()> {
        if names.len() > MOST_COLUMNS {
            return Err(Error::XlsxLimit("16,384 columns"));
        }
        let (sheet, bold) = (self.book.add_worksheet(), Style::new().set_bold());
        sheet.set_freeze_panes(1, 0).map_err(failed)?;
        for (column, name) in (0..).zip(names) {
            // Wide enough for a date and time, which would otherwise show as ####.
            sheet.set_column_width(column, 18).map_err(failed)?;
            sheet.write_string_with_format(0, column, name, &bold).map_err(failed)?;
        }
        Ok(())
    }

    fn write(&mut self, rows: &Rows<'_>, _: &mut Destination) -> Result<()> {
        if self.rows + rows.count > MOST_ROWS {
            return Err(Error::XlsxLimit("1,048,575 rows below its header"));
        }
        let sheet = self.book.worksheet_from_index(0).map_err(failed)?;
        let [day, moment, whole_percent, percent] =
            ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "0%", "0.0#%"]
                .map(|code| Style::new().set_num_format(code));
        for record in rows.records() {
            self.rows += 1;
            for column in 0..rows.width() {
                let (row, at, value) = (self.rows as u32, column as u16, record.cell(column));
                match value {
                    RawCell::Missing => continue,
                    RawCell::Number(number) => sheet.write_number(row, at, number),
                    RawCell::Integer(number) if number.unsigned_abs() <= LARGEST_INTEGER => {
                        sheet.write_number(row, at, number as f64)
                    }
                    RawCell::Percent(points) => {
                        let style = if points.fract() == 0.0 { &whole_percent } else { &percent };
                        sheet.write_number_with_format(row, at, shifted(points, -2), style)
                    }
                    RawCell::Boolean(truth) => sheet.write_boolean(row, at, truth),
                    RawCell::Date(seconds) => match to_datetime(seconds) {
                        Some(time) if (1901..=9999).contains(&time.year()) => {
                            let style = if time.time() == NaiveTime::MIN { &day } else { &moment };
                            sheet.write_number_with_format(
                                row,
                                at,
                                seconds / 86_400.0 + UNIX_EPOCH,
                                style,
                            )
                        }
                        _ => sheet.write_string(row, at, value.text()),
                    },
                    _ => sheet.write_string(row, at, value.text()),
                }
                .map_err(failed)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Destination) -> Result<()> {
        Ok(out.stream().write_all(&self.book.save_to_buffer().map_err(failed)?)?)
    }
}
