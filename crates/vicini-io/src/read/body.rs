//! The rows of data below the header, each cut to the table's columns.

use std::cmp::Ordering;
use std::sync::Arc;

use vicini_model::data::Separator;
use vicini_model::data::cell::NaValues;
use vicini_model::{Note, Purpose};

use super::footer::Footer;
use super::layout::{Expected, Layout};
use super::lists;
use super::rows::Rows;
use crate::chunk::Data;
use crate::error::{Error, Result};
use crate::grid::{Declared, Ending, Grid, Grids, Named, Origin, Row, is_filled};
use crate::limits;
use crate::notes::{Notes, Oddity};
use crate::options::Options;

pub struct Body {
    layout: Layout,
    origin: Origin,
    declared: Arc<[Declared]>,
    missing: NaValues,
    /// Whether the format has no rows but those of data.
    is_all_data: bool,
    /// Whether the rows are to be predicted, so that none that could be a query is skipped.
    is_queries: bool,
    /// Whether a full row of empty cells is one that has every cell missing.
    keeps_empty_rows: bool,
    allow_truncated: bool,
    /// The line below the last row, once that is known.
    next_line: Option<u64>,
    first: Option<Grid>,
    rest: Box<dyn Iterator<Item = Result<Grid>> + Send>,
}

impl Body {
    pub fn new(
        grids: Grids,
        options: &Options,
        expected: Option<Expected<'_>>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let Grids { origin, named, mut first, rest } = grids;
        let trained = expected.iter().flat_map(|expected| &expected.model.schema().missing);
        let missing = NaValues::new(trained.chain(&options.cells.missing));
        let is_all_data = named.is_some();
        let (layout, mut declared) = match named {
            Some(Named { names, declared }) => (Layout::named(names, notes)?, declared),
            None => {
                let layout =
                    Layout::find(&mut first, &origin, options.header, &missing, expected, notes)?;
                let declared = vec![Declared::Nothing; layout.names.len()];
                (layout, declared)
            }
        };
        let is_queries = expected.is_some_and(|expected| expected.purpose == Purpose::Predict);
        let mut body = Self {
            next_line: layout.has_header.then_some(layout.body_line),
            layout,
            origin,
            declared: Arc::default(),
            missing,
            is_all_data,
            is_queries,
            keeps_empty_rows: is_queries || options.keep_empty_rows,
            allow_truncated: options.allow_truncated,
            first: None,
            rest,
        };
        body.keep_data(&mut first, notes)?;
        lists::declare(&first, &mut declared, &body.missing);
        let columns = body.layout.names.iter().zip(&declared).filter(|_| expected.is_none());
        for (name, _) in columns.filter(|&(_, &declared)| declared == Declared::Lists) {
            notes.add(lists::note(name));
        }
        Ok(Self { first: Some(first), declared: declared.into(), ..body })
    }

    /// One row whose cells are known to be data.
    pub fn of_row(row: &[(&str, &str)]) -> Self {
        let mut grid = Grid::default();
        row.iter().for_each(|(_, cell)| grid.push_cell(cell));
        grid.end_row(1);
        let names: Vec<String> = row.iter().map(|&(name, _)| name.into()).collect();
        let layout = Layout { labels: names.clone(), names, has_header: true, ..Layout::default() };
        let Grids { origin, first, rest, .. } = Grids::sheet(grid);
        Self {
            layout,
            origin,
            declared: vec![Declared::Nothing; row.len()].into(),
            missing: NaValues::default(),
            is_all_data: true,
            is_queries: true,
            keeps_empty_rows: true,
            allow_truncated: false,
            next_line: None,
            first: Some(first),
            rest,
        }
    }

    /// Past the end of the table, it is empty.
    fn next_grid(&mut self, notes: &mut Notes) -> Result<Grid> {
        if let Some(first) = self.first.take() {
            return Ok(first);
        }
        let mut grid = self.rest.next().unwrap_or(Ok(Grid { is_last: true, ..Grid::default() }))?;
        self.keep_data(&mut grid, notes)?;
        Ok(grid)
    }

    fn keep_data(&mut self, grid: &mut Grid, notes: &mut Notes) -> Result<()> {
        grid.notes.drain(..).for_each(|note| notes.add(note));
        if self.is_all_data {
            return Ok(());
        } else if self.keeps_empty_rows && self.origin == Origin::Text(None) {
            self.restore_empty_lines(grid)?;
        }
        let Self { ref layout, origin, ref missing, is_queries, .. } = *self;
        let footer = Footer { layout, origin, missing, is_queries };
        let end = if grid.is_last { footer.start(grid) } else { grid.rows.len() };
        // The last row may be cut off.
        let (plain_end, mut kept) = (end.min(grid.rows.len().saturating_sub(1)), 0);
        for at in 0..grid.rows.len() {
            let row = grid.rows[at];
            if at < plain_end && layout.is_plainly_data(grid, row) {
                grid.rows[kept] = row;
                kept += 1;
                continue;
            }
            let is_blank = !grid.cells(row).any(is_filled);
            let skipped = if is_blank && !(self.keeps_empty_rows && at < end && !self.is_short(row))
            {
                Oddity::Blank
            } else if layout.is_header(grid, row) {
                Oddity::Header
            } else if at >= end {
                Oddity::Footer
            } else if self.is_comment(grid, row) {
                Oddity::Comment
            } else {
                let is_cut_off = at + 1 == grid.rows.len() && self.is_cut_off(grid, row, notes);
                grid.rows[kept] = match is_cut_off {
                    true => self.keep_cut_off(row, notes)?,
                    false => self.cut(grid, row, notes)?,
                };
                kept += 1;
                continue;
            };
            notes.count(skipped, self.origin.place(row));
        }
        grid.rows.truncate(kept);
        // A short row takes a few bytes in the file, but a cell of each column in memory.
        let cells = kept.saturating_mul(self.layout.names.len());
        match self.origin.is_sheet() {
            true => limits::SHEET_CELLS.check(cells),
            false => limits::ABSENT_CELLS.check(cells.saturating_sub(grid.spans.len())),
        }
    }

    /// In a file of one column, an empty line above a row is a missing cell, as Polars writes it.
    fn restore_empty_lines(&mut self, grid: &mut Grid) -> Result<()> {
        // A file whose line ends were converted twice has one below every row.
        if grid.text.contains("\r\r\n") {
            return Ok(());
        }
        let start = grid.spans.len() as u32;
        grid.push_cell("");
        for row in std::mem::take(&mut grid.rows) {
            let empty = self.next_line.unwrap_or(row.line)..row.line;
            let count = empty.end.saturating_sub(empty.start) as usize;
            limits::ABSENT_CELLS.check(grid.rows.len() + count)?;
            grid.rows.extend(empty.map(|line| Row { line, start, len: 1 }).chain([row]));
            self.next_line = Some(row.line + grid.cell(row, 0).lines().count().max(1) as u64);
        }
        Ok(())
    }

    fn is_short(&self, row: Row) -> bool {
        (row.len as usize) < self.layout.offset + self.layout.names.len()
    }

    /// Whether the text stops inside `last`. A short row is no sign of that if others are short too.
    fn is_cut_off(&self, grid: &Grid, last: Row, notes: &Notes) -> bool {
        match grid.ending {
            Ending::LineBreak => false,
            Ending::NoBreak => self.is_short(last) && !notes.has(Oddity::Short),
            Ending::InQuotes => true,
        }
    }

    fn keep_cut_off(&self, row: Row, notes: &mut Notes) -> Result<Row> {
        let place = self.origin.place(row);
        if !self.allow_truncated {
            return Err(Error::Truncated(place));
        }
        notes.add(Note::new(format!(
            "{place} is cut off, so its cells are missing from the cut one on"
        )));
        // The last cell may be only the start of its value.
        Ok(self.within_table(Row { len: row.len - 1, ..row }))
    }

    fn within_table(&self, row: Row) -> Row {
        let offset = row.len.min(self.layout.offset as u32);
        let len = (row.len - offset).min(self.layout.names.len() as u32);
        Row { start: row.start + offset, len, ..row }
    }

    fn cut(&self, grid: &Grid, row: Row, notes: &mut Notes) -> Result<Row> {
        let (offset, width) = (self.layout.offset, self.layout.names.len());
        let (place, len) = (self.origin.place(row), row.len as usize);
        let wrong_count = |found| Err(Error::CellCount { place, expected: width, found });
        if grid.cells(row).take(offset).any(is_filled) {
            return wrong_count(width + offset);
        }
        match len.cmp(&(offset + width)) {
            Ordering::Greater if grid.extent(row) > offset + width => {
                return wrong_count(grid.extent(row) - offset);
            }
            _ if self.origin.is_sheet() => {}
            Ordering::Greater => notes.add(Note::new("ignored separators at the ends of the rows")),
            // Between spaces, nothing shows which cell is the absent one.
            Ordering::Less if self.origin.separator() == Some(Separator::Whitespace) => {
                return wrong_count(len);
            }
            Ordering::Less => notes.count(Oddity::Short, place),
            Ordering::Equal => {}
        }
        Ok(self.within_table(row))
    }

    fn is_comment(&self, grid: &Grid, row: Row) -> bool {
        let first = grid.cell(row, 0);
        row.len as usize != self.layout.offset + self.layout.names.len()
            && (first == "#" || first.starts_with("# "))
            && !self.origin.is_sheet()
    }
}

impl Rows for Body {
    fn names(&self) -> &[String] {
        &self.layout.names
    }

    fn labels(&self) -> &[String] {
        &self.layout.labels
    }

    fn has_header(&self) -> bool {
        self.layout.has_header
    }

    fn read(&mut self, _: &[usize], notes: &mut Notes) -> Result<(bool, Data)> {
        let grid = self.next_grid(notes)?;
        Ok((
            grid.is_last,
            Data::Text { grid, origin: self.origin, declared: self.declared.clone() },
        ))
    }
}
