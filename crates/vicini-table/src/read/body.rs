//! The rows of data below the header, each cut to the table's columns.

use std::cmp::Ordering;

use super::convert::{Job, convert};
use super::layout::{Expected, Layout};
use crate::cell::{Class, Marks, Survey};
use crate::error::{Error, Result};
use crate::grid::{Grid, Grids, Origin, Row, is_filled};
use crate::limits;
use crate::note::{Note, Oddity};
use crate::options::{Options, Separator};
use crate::place::Places;

const MOST_FOOTER_ROWS: usize = 30;
const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale"];

pub struct Body {
    pub layout: Layout,
    pub origin: Origin,
    pub marks: Marks,
    pub encoding: Option<&'static str>,
    /// What the first grid shows of each column.
    pub surveys: Vec<Survey>,
    /// Whether the first grid is the whole table.
    pub is_all_surveyed: bool,
    threads: usize,
    first: Option<Grid>,
    rest: Box<dyn Iterator<Item = Result<Grid>> + Send>,
}

impl Body {
    pub fn new(
        grids: Grids,
        options: &Options,
        expected: &Expected<'_>,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let Grids { origin, mut first, rest } = grids;
        let marks = Marks::new(&options.missing);
        let layout = Layout::find(&mut first, &origin, options.header, &marks, expected, notes)?;
        let mut body = Self::with_layout(layout, origin, marks, rest);
        if !first.is_last {
            body.threads = options.thread_count();
        }
        body.keep_data(&mut first, notes)?;
        body.survey(first);
        Ok(body)
    }

    /// One row whose cells are known to be data.
    pub fn of_row(row: &[(&str, &str)], options: &Options) -> Self {
        let mut grid = Grid { is_last: true, ..Grid::default() };
        row.iter().for_each(|(_, cell)| grid.push_cell(cell));
        grid.end_row(1);
        let names: Vec<String> = row.iter().map(|&(name, _)| name.into()).collect();
        let holds_values = vec![false; row.len()];
        let layout =
            Layout { labels: names.clone(), names, has_header: true, offset: 0, holds_values };
        let fractions =
            row.iter().map(|(_, cell)| cell.contains('.') && !cell.contains(',')).collect();
        let (origin, marks) = (Origin::Sheet { fractions }, Marks::new(&options.missing));
        let mut body = Self::with_layout(layout, origin, marks, Box::new(std::iter::empty()));
        body.survey(grid);
        body
    }

    fn with_layout(
        layout: Layout,
        origin: Origin,
        marks: Marks,
        rest: Box<dyn Iterator<Item = Result<Grid>> + Send>,
    ) -> Self {
        Self {
            layout,
            origin,
            marks,
            encoding: None,
            surveys: Vec::new(),
            is_all_surveyed: false,
            threads: 1,
            first: None,
            rest,
        }
    }

    fn survey(&mut self, first: Grid) {
        for column in 0..self.layout.names.len() {
            let mut survey = Survey::of(first.column(column), &self.marks);
            if let Origin::Sheet { fractions } = &self.origin {
                survey.stores_fractions = fractions.get(self.layout.offset + column) == Some(&true);
            }
            self.surveys.push(survey);
        }
        self.is_all_surveyed = first.is_last;
        self.first = Some(first);
    }

    pub fn next_grid(&mut self, notes: &mut Vec<Note>) -> Result<Option<Grid>> {
        if let Some(first) = self.first.take() {
            return Ok(Some(first));
        }
        let Some(mut grid) = self.rest.next().transpose()? else { return Ok(None) };
        self.keep_data(&mut grid, notes)?;
        Ok(Some(grid))
    }

    /// Appends a grid's cells to the columns of `jobs`.
    pub fn convert(&self, grid: &Grid, jobs: Vec<Job<'_>>) -> Result<()> {
        let Some((at, column, fault)) = convert(grid, jobs, &self.marks, self.threads) else {
            return Ok(());
        };
        let row = grid.rows[at];
        Err(fault.at(self.origin.place(row), &self.layout.names[column], grid.cell(row, column)))
    }

    /// Records the places of a grid's rows, which follow `before` others.
    pub fn locate(&self, grid: &Grid, before: usize, places: &mut Places) {
        for (at, &row) in grid.rows.iter().enumerate() {
            places.record(before + at, self.origin.place(row));
        }
    }

    fn keep_data(&mut self, grid: &mut Grid, notes: &mut Vec<Note>) -> Result<()> {
        self.encoding = grid.encoding;
        grid.notes.drain(..).for_each(|note| note.add_once(notes));
        let end = if grid.is_last { self.footer_start(grid) } else { grid.rows.len() };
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
            Note::count(notes, skipped, self.origin.place(row));
        }
        grid.rows.truncate(kept);
        // A short row takes a few bytes in the file, but a cell of each column in memory.
        let cells = kept.saturating_mul(self.layout.names.len());
        match self.origin.is_sheet() {
            true => limits::SHEET_CELLS.check(cells),
            false => limits::ABSENT_CELLS.check(cells.saturating_sub(grid.spans.len())),
        }
    }

    fn cut(&self, grid: &Grid, row: Row, notes: &mut Vec<Note>) -> Result<Row> {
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
            Ordering::Greater => Note::StraySeparators.add_once(notes),
            // Between spaces, nothing shows which cell is the absent one.
            Ordering::Less if self.origin.separator() == Some(Separator::Whitespace) => {
                return wrong_count(len);
            }
            Ordering::Less => Note::count(notes, Oddity::Short, place),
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

    fn footer_start(&self, grid: &Grid) -> usize {
        let filled = (0..grid.rows.len()).rev().filter(|&at| grid.extent(grid.rows[at]) > 0);
        let footer = filled.take(MOST_FOOTER_ROWS).take_while(|&at| self.is_footer(grid, at));
        footer.last().unwrap_or(grid.rows.len())
    }

    fn is_footer(&self, grid: &Grid, at: usize) -> bool {
        let row = grid.rows[at];
        let Some(column) = grid.cells(row).position(is_filled) else { return true };
        let (label, width) = (grid.cell(row, column).trim(), self.layout.names.len());
        let class = |cell| Class::of(cell, &self.marks);
        // A label that the column has had before is one of its categories.
        if class(label) != Class::Word
            || grid.column(column).take(at).any(|cell| cell.trim() == label)
        {
            return false;
        }
        let holds_values = |column: usize| {
            let column = column.checked_sub(self.layout.offset);
            column.and_then(|column| self.layout.holds_values.get(column)) == Some(&true)
        };
        let lowercase = label.trim_end_matches(':').to_lowercase();
        let is_summary = holds_values(column) && ["mean", "average"].contains(&&*lowercase);
        let is_remark = label.ends_with(':') || label.contains(": ") || label.starts_with("```");
        let has_values = grid.cells(row).any(|cell| matches!(class(cell), Class::Value(_)));
        let is_misshapen =
            !self.origin.is_sheet() && row.len as usize != self.layout.offset + width;
        let is_alone = width > 1 && grid.filled(row) == 1;
        let is_sentence = width > 2 && label.split_whitespace().count() > 3;
        (at > 0 && (TOTALS.contains(&&*lowercase) || is_summary))
            || (is_alone && (is_misshapen || is_remark || is_sentence || holds_values(column)))
            || (is_misshapen && (is_remark || (!has_values && holds_values(column))))
    }
}
