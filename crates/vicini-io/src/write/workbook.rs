//! An xlsx workbook of one sheet. Text is always stored as a string, never as a formula.

use chrono::{Datelike, NaiveTime};
use rust_xlsxwriter::{Format as Style, XlsxError};
use vicini_core::statistics::quantile;
use vicini_model::data::RawCell;
use vicini_model::data::cell::{shifted, to_datetime};

use super::destination::Destination;
use super::format::FileFormat;
use super::rows::{Record, Rows};
use crate::chunk::Type;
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
    /// For each column, how it shows its numbers.
    styles: Vec<Option<Style>>,
}

fn failed(error: XlsxError) -> Error {
    match error {
        XlsxError::IoError(error) => error.into(),
        XlsxError::MaxStringLengthExceeded => Error::XlsxLimit("32,767 characters in a cell"),
        other => Error::Encode { format: "xlsx", cause: other.to_string() },
    }
}

/// Shows about five digits of a column of results, going by its median. Whole numbers need no format.
fn number_style(rows: &Rows<'_>, column: usize) -> Option<Style> {
    let size = |record: Record<'_>| match record.cell(column) {
        RawCell::Number(number) if number != 0.0 => Some(number.abs()),
        _ => None,
    };
    let mut sizes: Vec<f64> = rows.records().filter_map(size).collect();
    if sizes.iter().all(|size| size.fract() == 0.0 && *size < 1e4) {
        return None;
    }
    Some(Style::new().set_num_format(match quantile(&mut sizes, 0.5) {
        1e4.. => "#,##0",
        10.0.. => "0.00",
        0.01.. => "0.0000",
        _ => "0.0000E+00",
    }))
}

/// A cell, with the text of a number or a date as that, if a sheet can hold all that the text says.
fn typed<'a>(record: &Record<'a>, column: usize, kind: Type) -> RawCell<'a> {
    let cell = record.cell(column);
    let value = match (kind, cell) {
        (Type::Digits, RawCell::Text(text)) => {
            let digits =
                text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit);
            text.parse().ok().filter(|_| digits.count() <= 15).map(RawCell::Number)
        }
        (Type::DateText, RawCell::Text(text)) if is_plain_date(text.trim()) => record.date(column),
        _ => None,
    };
    value.unwrap_or(cell)
}

/// Whether a date names its day, unlike `March 2024`, and has no zone nor less than a millisecond.
fn is_plain_date(text: &str) -> bool {
    let numbers = text.split(|letter: char| !letter.is_ascii_digit()).filter(|n| !n.is_empty());
    let time = text.split_once(':').map_or("", |(_, time)| time.trim_end_matches(['A', 'P', 'M']));
    let fraction = time.split_once('.').map_or("", |(_, fraction)| fraction.trim_end_matches('0'));
    numbers.count() > 1
        && text.chars().count() >= 8
        && !time.contains(|letter: char| letter.is_ascii_uppercase() || "+-".contains(letter))
        && fraction.len() <= 3
}

impl FileFormat for Workbook {
    fn start(&mut self, names: &[String], rows: &Rows<'_>) -> Result<()> {
        if names.len() > MOST_COLUMNS {
            return Err(Error::XlsxLimit("16,384 columns"));
        }
        let style = |column| (column >= rows.own_width()).then(|| number_style(rows, column))?;
        self.styles = (0..names.len()).map(style).collect();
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
        let types = rows.types();
        for record in rows.records() {
            self.rows += 1;
            for (column, &kind) in types.iter().enumerate() {
                let (row, at) = (self.rows as u32, column as u16);
                match typed(&record, column, kind) {
                    RawCell::Missing => continue,
                    RawCell::Number(number) => match &self.styles[column] {
                        Some(style) => sheet.write_number_with_format(row, at, number, style),
                        None => sheet.write_number(row, at, number),
                    },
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
                        _ => sheet.write_string(row, at, record.cell(column).text()),
                    },
                    value => sheet.write_string(row, at, value.text()),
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
