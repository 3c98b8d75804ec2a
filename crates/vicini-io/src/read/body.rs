//! The rows of data below the header, each cut to the table's columns.

use std::cmp::Ordering;

use vicini_model::Note;
use vicini_model::data::Separator;
use vicini_model::data::cell::NaValues;

use super::footer::footer_start;
use super::layout::{Expected, Layout};
use crate::error::{Error, Result};
use crate::grid::{Grid, Grids, Origin, Row, is_filled};
use crate::limits;
use crate::notes::{Notes, Oddity};
use crate::options::Options;

pub struct Body {
    pub layout: Layout,
    pub origin: Origin,
    missing: NaValues,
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
        let Grids { origin, mut first, rest } = grids;
        let trained = expected.iter().flat_map(|expected| &expected.model.schema().missing);
        let missing = NaValues::new(trained.chain(&options.cells.missing));
        let layout = Layout::find(&mut first, &origin, options.header, &missing, expected, notes)?;
        let body = Self { layout, origin, missing, first: None, rest };
        body.keep_data(&mut first, notes)?;
        Ok(Self { first: Some(first), ..body })
    }

    /// One row whose cells are known to be data.
    pub fn of_row(row: &[(&str, &str)]) -> Self {
        let mut grid = Grid::default();
        row.iter().for_each(|(_, cell)| grid.push_cell(cell));
        grid.end_row(1);
        let names: Vec<String> = row.iter().map(|&(name, _)| name.into()).collect();
        let layout = Layout { labels: names.clone(), names, has_header: true, ..Layout::default() };
        let Grids { origin, first, rest } = Grids::sheet(grid);
        Self { layout, origin, missing: NaValues::default(), first: Some(first), rest }
    }

    /// Past the end of the table, it is empty.
    pub fn next_grid(&mut self, notes: &mut Notes) -> Result<Grid> {
        if let Some(first) = self.first.take() {
            return Ok(first);
        }
        let mut grid = self.rest.next().unwrap_or(Ok(Grid { is_last: true, ..Grid::default() }))?;
        self.keep_data(&mut grid, notes)?;
        Ok(grid)
    }

    fn keep_data(&self, grid: &mut Grid, notes: &mut Notes) -> Result<()> {
        grid.notes.drain(..).for_each(|note| notes.add(note));
        let end = if grid.is_last {
            footer_start(grid, &self.layout, self.origin, &self.missing)
        } else {
            grid.rows.len()
        };
        let mut kept = 0;
        for at in 0..grid.rows.len() {
            let row = grid.rows[at];
            let skipped = if !grid.cells(row).any(is_filled) {
                Oddity::Blank
            } else if at >= end {
                Oddity::Footer
            } else if self.is_comment(grid, row) {
                Oddity::Comment
            } else {
                grid.rows[kept] = self.cut(grid, row, notes)?;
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
        Ok(Row { start: row.start + offset as u32, len: (len - offset).min(width) as u32, ..row })
    }

    fn is_comment(&self, grid: &Grid, row: Row) -> bool {
        let first = grid.cell(row, 0);
        row.len as usize != self.layout.offset + self.layout.names.len()
            && (first == "#" || first.starts_with("# "))
            && !self.origin.is_sheet()
    }
}
