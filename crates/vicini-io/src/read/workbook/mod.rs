//! One sheet of a workbook, as text cells, so that it is laid out by the same rules as CSV.

mod cells;
mod merged;

use std::io::{BufReader, Cursor, Read, Seek, SeekFrom};

use calamine::{
    Data, DataRef, Dimensions, Ods, OdsError, Range, Reader, SheetType, SheetVisible, Sheets,
    Style, Xls, XlsError, Xlsb, Xlsx, XlsxError,
};
use vicini_core::{Setting, quoted};
use vicini_model::Note;
use zip::ZipArchive;

use self::cells::{Sheet, shows_percent};
use super::input::Input;
use super::packed::{Zip, zip_error};
use super::sheet;
use super::unwind::catching;
use crate::error::{Error, Result};
use crate::grid::{Grid, Grids};
use crate::limits;
use crate::notes::Notes;
use crate::options::Options;

struct Workbook<'a> {
    format: &'static str,
    sheets: Sheets<Cursor<&'a [u8]>>,
    bytes: &'a [u8],
    /// False if it has no merged cells, which take a second pass over a sheet to find.
    may_merge: bool,
}

/// An xls workbook, or a newer one that has a password.
pub fn open_xls(input: Input, options: &Options, notes: &mut Notes) -> Result<Grids> {
    let bytes = &input.hold(&limits::WORKBOOK_BYTES)?[..];
    catching("xls", || {
        let sheets = match Xls::new(Cursor::new(bytes)) {
            Ok(workbook) => Sheets::Xls(workbook),
            Err(XlsError::Password) => return Err(Error::Password),
            Err(error) => {
                return Err(match Xlsx::new(Cursor::new(bytes)) {
                    Err(XlsxError::Password) => Error::Password,
                    _ => Error::damaged("xls", error),
                });
            }
        };
        Workbook { format: "xls", sheets, bytes, may_merge: true }.choose_sheet(options, notes)
    })
}

/// An xlsx, xlsb or ods workbook.
pub fn open_zip(zip: Zip, options: &Options, notes: &mut Notes) -> Result<Grids> {
    let format = match () {
        _ if zip.has("mimetype") => "ods",
        _ if zip.has("xl/workbook.bin") => "xlsb",
        _ if zip.has("word/document.xml") => return Err(Error::Unsupported("a Word document")),
        _ => "xlsx",
    };
    let mut file = zip.into_inner();
    // Packed, it is hardly larger than unpacked.
    limits::WORKBOOK_BYTES.check(file.seek(SeekFrom::End(0))? as usize)?;
    file.rewind()?;
    let bytes = &Input::Stream(file).hold(&limits::WORKBOOK_BYTES)?[..];
    catching(format, || {
        let (may_merge, input) = (scan_parts(bytes)? || format == "xlsb", Cursor::new(bytes));
        let sheets = match format {
            "ods" => Ods::new(input).map(Sheets::Ods).map_err(calamine::Error::from),
            "xlsb" => Xlsb::new(input).map(Sheets::Xlsb).map_err(calamine::Error::from),
            _ => Xlsx::new(input).map(Sheets::Xlsx).map_err(calamine::Error::from),
        };
        let sheets = sheets.map_err(|error| match error {
            calamine::Error::Ods(OdsError::Password) => Error::Password,
            calamine::Error::Ods(OdsError::InvalidMime(_)) => {
                Error::Unsupported("a document that is not a spreadsheet")
            }
            error => Error::damaged(format, error),
        })?;
        Workbook { format, sheets, bytes, may_merge }.choose_sheet(options, notes)
    })
}

/// Counts the bytes that really come out, since an archive can understate them. Returns whether they
/// mention merged cells.
fn scan_parts(bytes: &[u8]) -> Result<bool> {
    const BLOCK_BYTES: u64 = 64 << 10;
    const MARKS: [&[u8]; 2] = [b"mergeCell", b"-spanned="];
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(zip_error)?;
    let (mut total, mut has_mark, mut block) = (0, false, Vec::new());
    for at in 0..archive.len() {
        let mut part = archive.by_index(at).map_err(zip_error)?;
        limits::WORKBOOK_BYTES.check((part.size() as usize).saturating_add(total))?;
        loop {
            // The end of the last block stays, in case a mark lies across the two.
            block.drain(..block.len().saturating_sub(16));
            let read = part.by_ref().take(BLOCK_BYTES).read_to_end(&mut block);
            match read.map_err(|error| zip_error(error.into()))? {
                0 => break,
                len => total += len,
            }
            limits::WORKBOOK_BYTES.check(total)?;
            has_mark |= MARKS.iter().any(|mark| memchr::memmem::find(&block, mark).is_some());
        }
    }
    Ok(has_mark)
}

impl Workbook<'_> {
    fn choose_sheet(mut self, options: &Options, notes: &mut Notes) -> Result<Grids> {
        let names = self.sheets.sheet_names();
        let (at, mut grid) = match &options.sheet {
            Some(asked) => {
                let at = sheet::find(&names, asked)?;
                (at, self.read(&names[at])?)
            }
            None => self.first_table(&names, notes)?,
        };
        if self.may_merge {
            let merges = self.merges(at, &names[at]);
            merged::spread(
                &mut grid,
                &merges.map_err(|error| Error::damaged(self.format, error))?,
            )?;
        }
        Ok(Grids::sheet(grid))
    }

    /// The first sheet that holds a table rather than a few notes, or else the first with anything.
    fn first_table(&mut self, names: &[String], notes: &mut Notes) -> Result<(usize, Grid)> {
        let is_shown = |&at: &usize| {
            let sheet = &self.sheets.sheets_metadata()[at];
            sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
        };
        let (shown, mut chosen) = (Vec::from_iter((0..names.len()).filter(is_shown)), None);
        for &at in &shown {
            let grid = self.read(&names[at])?;
            let is_table = grid.rows.iter().filter(|&&row| grid.filled(row) > 1).nth(1).is_some();
            if is_table || (chosen.is_none() && !grid.rows.is_empty()) {
                chosen = Some((at, grid));
            }
            if is_table {
                break;
            }
        }
        let (at, grid) = chosen.ok_or(Error::Empty)?;
        if shown.len() > 1 {
            let others =
                Vec::from_iter(shown.iter().filter(|&&other| other != at).map(|&at| &names[at]));
            let note = Note::new(format!("read the sheet {:?}", names[at]));
            notes.add(note.hint(&format!("for {}", quoted(&others)), Setting::Sheet));
        }
        Ok((at, grid))
    }

    fn read(&mut self, name: &str) -> Result<Grid> {
        let (mut sheet, format) = (Sheet::default(), self.format);
        let damaged = |error: &dyn std::fmt::Display| Error::damaged(format, error);
        match &mut self.sheets {
            Sheets::Xlsx(workbook) => {
                let mut cells = workbook.worksheet_cells_reader(name).map_err(|e| damaged(&e))?;
                let is_percent = |style: &Style| {
                    style.number_format.as_ref().is_some_and(|own| shows_percent(&own.format_code))
                };
                let percents: Vec<bool> = cells.styles().iter().map(is_percent).collect();
                while let Some((cell, style)) =
                    cells.next_cell_with_style_id().map_err(|e| damaged(&e))?
                {
                    let is_percent = percents.get(style) == Some(&true);
                    sheet.push(cell.get_position(), cell.get_value(), is_percent)?;
                }
            }
            Sheets::Xlsb(workbook) => {
                let mut cells = workbook.worksheet_cells_reader(name).map_err(|e| damaged(&e))?;
                while let Some(cell) = cells.next_cell().map_err(|e| damaged(&e))? {
                    sheet.push(cell.get_position(), cell.get_value(), false)?;
                }
            }
            sheets => {
                push_range(&sheets.worksheet_range(name).map_err(|e| damaged(&e))?, &mut sheet)?
            }
        }
        Ok(sheet.finish())
    }

    fn merges(
        &mut self,
        at: usize,
        name: &str,
    ) -> Result<Vec<Dimensions>, Box<dyn std::error::Error>> {
        Ok(match &mut self.sheets {
            Sheets::Xlsx(workbook) => workbook.merge_cells_by_sheet_name(name)?,
            Sheets::Xlsb(workbook) => workbook.merge_cells_by_sheet_name(name)?,
            Sheets::Xls(workbook) => workbook.merge_cells_by_sheet_name(name)?,
            Sheets::Ods(_) => {
                let mut archive = ZipArchive::new(Cursor::new(self.bytes))?;
                merged::in_ods(BufReader::new(archive.by_name("content.xml")?), at)?
            }
        })
    }
}

/// calamine gives a sheet of xls or ods only whole.
fn push_range(range: &Range<Data>, sheet: &mut Sheet) -> Result<()> {
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, cell) in range.used_cells() {
        let cell = match cell {
            Data::Empty => DataRef::Empty,
            Data::Int(value) => DataRef::Int(*value),
            Data::Float(value) => DataRef::Float(*value),
            Data::Bool(value) => DataRef::Bool(*value),
            Data::DateTime(moment) => DataRef::DateTime(*moment),
            Data::String(text) | Data::DateTimeIso(text) => DataRef::SharedString(text),
            Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
            Data::Error(error) => DataRef::Error(error.clone()),
        };
        sheet.push((top + row as u32, left + column as u32), &cell, false)?;
    }
    Ok(())
}
