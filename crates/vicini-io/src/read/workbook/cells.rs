//! The cells of a sheet, as text.

use calamine::{DataRef, ExcelDateTime};
use chrono::NaiveDate;
use vicini_model::data::RawCell;
use vicini_model::data::cell::{CellType, NaValues, format_date, push_number, shifted};

use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::limits;

/// Builds a grid from cells that come row by row.
#[derive(Default)]
pub struct Sheet {
    grid: Grid,
    line: u64,
    text: String,
}

impl Sheet {
    /// The row and the column count from 0.
    pub fn push(&mut self, at: (u32, u32), cell: &DataRef<'_>, is_percent: bool) -> Result<()> {
        let Self { grid, line, text } = self;
        text.clear();
        match *cell {
            // As the sheet shows it, and as its export to CSV holds it.
            DataRef::Float(value) if is_percent => {
                RawCell::Percent(shifted(value, 2)).push_to(text)
            }
            _ => push_cell(text, cell),
        }
        if text.is_empty() {
            return Ok(());
        }
        let (row, column) = (u64::from(at.0) + 1, at.1 as usize);
        if row > *line {
            grid.end_row(*line);
            *line = row;
        }
        if row < *line || column < grid.open_cells() {
            return Err(Error::damaged("spreadsheet", "its cells are out of order"));
        }
        limits::COLUMNS.check(column + 1)?;
        limits::SHEET_CELLS.check(grid.spans.len() - grid.open_cells() + column + 1)?;
        limits::CELL_BYTES.check(text.len())?;
        limits::WORKBOOK_BYTES.check(grid.text.len() + text.len())?;
        (grid.open_cells()..column).for_each(|_| grid.push_cell(""));
        match cell {
            DataRef::Float(_) | DataRef::Int(_) => grid.push_number(text),
            _ => grid.push_cell(text),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Grid {
        self.grid.end_row(self.line);
        self.grid
    }
}

/// Whether a number format multiplies by 100. A percent sign in quotes, in brackets or after an
/// escape is only shown.
pub fn shows_percent(code: &str) -> bool {
    let mut letters = code.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '%' => return true,
            '"' => _ = letters.find(|&end| end == '"'),
            '[' => _ = letters.find(|&end| end == ']'),
            '\\' | '_' | '*' => _ = letters.next(),
            _ => {}
        }
    }
    false
}

fn push_cell(out: &mut String, cell: &DataRef<'_>) {
    match cell {
        DataRef::Empty => {}
        DataRef::Int(value) => out.push_str(&value.to_string()),
        DataRef::Float(value) => push_number(out, *value),
        DataRef::Bool(value) => out.push_str(if *value { "TRUE" } else { "FALSE" }),
        DataRef::SharedString(text) => out.push_str(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) => out.push_str(text),
        DataRef::DurationIso(text) => {
            out.push_str(&iso_seconds(text).map_or_else(|| text.clone(), clock))
        }
        // Each version of Excel brings new errors, and all are missing cells.
        DataRef::Error(error) => {
            let text = error.to_string();
            let is_known = CellType::of(&text, &NaValues::default()) == CellType::Missing;
            out.push_str(if is_known { &text } else { "#N/A" });
        }
        DataRef::DateTime(moment) => match moment_text(moment) {
            Some(text) => out.push_str(&text),
            None => push_number(out, moment.as_f64()),
        },
    }
}

/// A date in ISO form, or a time of day or a duration as the sheet shows it.
fn moment_text(moment: &ExcelDateTime) -> Option<String> {
    const END_OF_YEAR_9999: f64 = 2_958_466.0;
    let days = Some(moment.as_f64()).filter(|days| days.abs() < END_OF_YEAR_9999)?;
    if moment.is_duration() || (0.0..1.0).contains(&days) {
        return Some(clock(days * 86_400.0));
    } else if days < 0.0 {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let day = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())?;
    let moment = day.and_hms_milli_opt(hour.into(), minute.into(), second.into(), milli.into())?;
    Some(format_date(moment.and_utc().timestamp_millis() as f64 / 1e3))
}

/// `hh:mm:ss`, with any milliseconds.
fn clock(seconds: f64) -> String {
    let (sign, millis) =
        (if seconds < 0.0 { "-" } else { "" }, (seconds.abs() * 1e3).round() as u64);
    let (hours, minutes, seconds) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
    let text = format!("{sign}{hours:02}:{minutes:02}:{seconds:02}.{:03}", millis % 1000);
    text.trim_end_matches(".000").into()
}

/// The length of a duration such as `PT06H15M00S`, as ods stores a time.
fn iso_seconds(text: &str) -> Option<f64> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let (mut rest, mut seconds) = (text.strip_prefix('P')?, 0.0);
    for (unit, length) in [('D', 86_400.0), ('H', 3600.0), ('M', 60.0), ('S', 1.0)] {
        if let Some((count, after)) = rest.split_once(unit) {
            seconds += length * count.trim_start_matches('T').parse::<f64>().ok()?;
            rest = after;
        }
    }
    rest.is_empty().then_some(sign * seconds)
}
