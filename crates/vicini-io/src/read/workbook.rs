//! One sheet of an xlsx workbook, as text cells, so that it is laid out by the same rules as CSV.

use std::fs::File;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Style, Xlsx};
use chrono::NaiveDate;
use vicini_core::{Setting, quoted};
use vicini_model::Note;
use vicini_model::data::cell::{format_date, push_number, shifted};
use vicini_model::data::{RawCell, find_column};

use super::unwind::catching;
use crate::error::{Error, Result};
use crate::grid::{Grid, Grids};
use crate::limits;
use crate::notes::Notes;
use crate::options::Options;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::damaged("xlsx", cause)
}

/// `file`, if there is one, is what `stream` reads.
pub fn open(
    file: Option<File>,
    stream: Box<dyn Read + Send>,
    options: &Options,
    notes: &mut Notes,
) -> Result<Grids> {
    // Packed, it is hardly larger than unpacked.
    if let Some(file) = file {
        limits::WORKBOOK_BYTES.check(file.metadata()?.len() as usize)?;
    }
    let mut bytes = Vec::new();
    stream.take(limits::WORKBOOK_BYTES.most as u64 + 1).read_to_end(&mut bytes)?;
    limits::WORKBOOK_BYTES.check(bytes.len())?;
    catching("xlsx", || choose_sheet(&bytes, options, notes))
}

fn choose_sheet(bytes: &[u8], options: &Options, notes: &mut Notes) -> Result<Grids> {
    check_archive(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    if let Some(name) = &options.sheet {
        let sheets = workbook.sheet_names();
        let by_position = || name.parse::<usize>().ok()?.checked_sub(1);
        return match find_column(&sheets, name, "the workbook")
            .ok()
            .or_else(by_position)
            .and_then(|at| sheets.get(at))
        {
            Some(sheet) => read_sheet(&mut workbook, sheet),
            None => Err(Error::NoSheet { name: name.clone(), sheets }),
        };
    }
    let mut names: Vec<String> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    // The first sheet that holds a table rather than a few notes, or else the first with anything.
    let mut chosen = None;
    for (at, name) in names.iter().enumerate() {
        let sheet = read_sheet(&mut workbook, name)?;
        let grid = &sheet.first;
        let is_table = grid.rows.iter().filter(|&&row| grid.filled(row) > 1).nth(1).is_some();
        if is_table || (chosen.is_none() && !grid.rows.is_empty()) {
            chosen = Some((at, sheet));
        }
        if is_table {
            break;
        }
    }
    let (at, sheet) = chosen.ok_or(Error::Empty)?;
    if names.len() > 1 {
        let note = Note::new(format!("read the sheet {:?}", names.remove(at)));
        notes.add(note.hint(&format!("for {}", quoted(&names)), Setting::Sheet));
    }
    Ok(sheet)
}

/// Counts the bytes that really come out, since an archive can understate them.
fn check_archive(bytes: &[u8]) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(Error::Unsupported("a zip archive or an OpenDocument file"));
    }
    let mut total = 0;
    for at in 0..archive.len() {
        let part = archive.by_index(at).map_err(damaged)?;
        limits::WORKBOOK_BYTES.check((part.size() as usize).saturating_add(total))?;
        let mut part = part.take(limits::WORKBOOK_BYTES.most as u64 + 1);
        total += io::copy(&mut part, &mut io::sink()).map_err(damaged)? as usize;
    }
    limits::WORKBOOK_BYTES.check(total)
}

fn read_sheet(workbook: &mut Workbook<'_>, name: &str) -> Result<Grids> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let is_percent = |style: &Style| {
        style.number_format.as_ref().is_some_and(|format| shows_percent(&format.format_code))
    };
    let (mut grid, percent_styles) =
        (Grid::default(), cells.styles().iter().map(is_percent).collect::<Vec<_>>());
    let (mut line, mut text) = (0, String::new());
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
        text.clear();
        match *cell.get_value() {
            // As the sheet shows it, and as its export to CSV holds it.
            DataRef::Float(value) if percent_styles.get(style) == Some(&true) => {
                RawCell::Percent(shifted(value, 2)).push_to(&mut text)
            }
            _ => push_cell(&mut text, cell.get_value()),
        }
        if text.is_empty() {
            continue;
        }
        let (row, column) = cell.get_position();
        let (row, column) = (u64::from(row) + 1, column as usize);
        if row > line {
            grid.end_row(line);
            line = row;
        }
        if row < line || column < grid.open_cells() {
            return Err(damaged("its cells are out of order"));
        }
        limits::COLUMNS.check(column + 1)?;
        limits::SHEET_CELLS.check(grid.spans.len() - grid.open_cells() + column + 1)?;
        limits::CELL_BYTES.check(text.len())?;
        limits::WORKBOOK_BYTES.check(grid.text.len() + text.len())?;
        (grid.open_cells()..column).for_each(|_| grid.push_cell(""));
        grid.is_number.resize(grid.spans.len(), false);
        grid.is_number.push(matches!(cell.get_value(), DataRef::Float(_)));
        grid.push_cell(&text);
    }
    grid.end_row(line);
    Ok(Grids::sheet(grid))
}

/// Whether a number format multiplies by 100. A percent sign in quotes, in brackets or after an
/// escape is only shown.
fn shows_percent(code: &str) -> bool {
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
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            out.push_str(text)
        }
        DataRef::Error(error) => out.push_str(&error.to_string()),
        DataRef::DateTime(moment) => match moment_text(moment) {
            Some(text) => out.push_str(&text),
            None => push_number(out, moment.as_f64()),
        },
    }
}

/// A date in ISO form, or a time of day or a duration as the sheet shows it.
fn moment_text(moment: &ExcelDateTime) -> Option<String> {
    const END_OF_YEAR_9999: f64 = 2_958_466.0;
    let days = Some(moment.as_f64()).filter(|days| (0.0..END_OF_YEAR_9999).contains(days))?;
    if moment.is_duration() || days < 1.0 {
        let seconds = (days * 86_400.0).round() as u64;
        return Some(format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60));
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let day = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())?;
    let moment = day.and_hms_milli_opt(hour.into(), minute.into(), second.into(), milli.into())?;
    Some(format_date(moment.and_utc().timestamp_millis() as f64 / 1e3))
}
