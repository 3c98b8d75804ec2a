//! Finds the table among its rows: where it starts, whether it has a header, and its columns.

use vicini_core::{Setting, quoted};
use vicini_model::data::cell::{CellType, NaValues, tidy};
use vicini_model::data::{Kind, Separator, name_key};
use vicini_model::{Model, Note, Purpose};

use super::dialect::mode;
use crate::error::{Error, Result};
use crate::grid::{Grid, Origin, Row, is_filled};
use crate::limits;
use crate::names::make_distinct;
use crate::notes::{Notes, Oddity};

const SAMPLE_ROWS: usize = 100;

/// What is known of a table of queries before it is opened.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub model: &'a Model,
    pub purpose: Purpose,
}

#[derive(Default)]
pub struct Layout {
    pub names: Vec<String>,
    /// The names as they were typed.
    pub labels: Vec<String>,
    pub has_header: bool,
    /// The header's cells, from the first column of the file, if they could not be a row of data.
    pub header: Vec<String>,
    /// The number of empty columns left of the table.
    pub offset: usize,
    /// Whether each column holds values rather than words.
    pub holds_values: Vec<bool>,
}

impl Layout {
    /// That of a format that names its columns apart from its rows.
    pub fn named(mut names: Vec<String>, notes: &mut Notes) -> Result<Self> {
        limits::COLUMNS.check(names.len())?;
        if names.is_empty() {
            return Err(Error::Empty);
        }
        make_distinct(&mut names, notes);
        Ok(Self { labels: names.clone(), names, has_header: true, ..Self::default() })
    }

    /// Whether a row is the header again, as in files that were joined.
    #[inline]
    pub fn is_header(&self, grid: &Grid, row: Row) -> bool {
        let is_same = |(column, name): (usize, &String)| {
            let cell = grid.cell(row, column);
            cell.len() >= name.len() && bare(cell).eq_ignore_ascii_case(name)
        };
        !self.header.is_empty()
            && self.header.iter().enumerate().all(is_same)
            && grid.extent(row) == self.header.len()
    }

    /// Leaves in `grid` only the rows below the header.
    pub fn find(
        grid: &mut Grid,
        origin: &Origin,
        header: Option<bool>,
        missing: &NaValues,
        expected: Option<Expected<'_>>,
        notes: &mut Notes,
    ) -> Result<Self> {
        let top = Top::new(grid, missing, expected)?;
        let (start, looks_named) = top.start();
        let has_header = header.unwrap_or(looks_named);
        let (first, mut body) = (top.rows[start], start + usize::from(has_header));
        top.rows[..start].iter().for_each(|&row| notes.count(Oddity::Title, origin.place(row)));
        if has_header && header.is_none() && top.is_numbered(start) {
            let note = Note::new(format!("took the numbers in {} for names", origin.place(first)));
            notes.add(note.hint_value("if they are data", Setting::Header, "false"));
        }
        if has_header && body + 1 < top.rows.len() && top.is_units(body) {
            notes.count(Oddity::Units, origin.place(top.rows[body]));
            body += 1;
        }
        let body_line = top.rows[..body].last().map_or(0, |row| row.line + 1);
        let usual_len = mode(top.rows[body..].iter().map(|row| row.len as usize)).unwrap_or(0);
        let kinds = top.kinds;
        grid.rows.retain(|row| row.line >= body_line);

        // R leaves the column of row names out of the header.
        let lacks_corner = has_header
            && matches!(origin.separator(), Some(Separator::Whitespace | Separator::Byte(b'\t')))
            && usual_len == first.len as usize + 1
            && grid.rows.iter().all(|&row| grid.extent(row) == usual_len);
        let room = match origin {
            Origin::Sheet | Origin::Records => usize::MAX,
            Origin::Text(_) if has_header && !lacks_corner => first.len as usize,
            Origin::Text(_) => usual_len,
        };
        let rows = || grid.rows.iter().copied().chain([first]);
        let end =
            rows().map(|row| grid.extent(row)).filter(|&end| end <= room).max().unwrap_or(room);
        let indents = rows().filter_map(|row| grid.cells(row).position(is_filled));
        let offset = if has_header || origin.is_sheet() { indents.min().unwrap_or(0) } else { 0 };

        let (mut names, mut labels): (Vec<String>, Vec<String>);
        if has_header {
            let label = |column: usize| column.checked_sub(usize::from(lacks_corner));
            let label = |column| label(column).map_or("", |at| grid.cell(first, at));
            labels = (offset..end).map(|column| label(column).into()).collect();
            // NumPy writes its header as a comment.
            let name = |label: &String| tidy(label.strip_prefix("# ").unwrap_or(label)).into();
            names = labels.iter().map(name).collect();
            let typed = names.clone();
            make_distinct(&mut names, notes);
            let renamed = (0..names.len()).filter(|&at| names[at] != typed[at]);
            renamed.for_each(|at| labels[at].clone_from(&names[at]));
        } else {
            names = names_by_position(expected, usual_len.saturating_sub(offset), end - offset)?;
            labels = names.clone();
            if header.is_none() {
                let note =
                    Note::new(format!("found no header, so the columns are {}", quoted(&names)));
                notes.add(note.hint_value("if there is one", Setting::Header, "true"));
            }
        }
        let columns = offset..offset + names.len();
        let holds_values: Vec<bool> =
            columns.map(|at| kinds.get(at).is_some_and(Option::is_some)).collect();
        let has_word = grid.cells(first).any(|cell| CellType::of(cell, missing) == CellType::Word);
        let is_distinct =
            has_header && has_word && (names.len() > 1 || holds_values.contains(&true));
        let cells = grid.cells(first).take(if is_distinct { grid.extent(first) } else { 0 });
        let header = cells.map(|cell| bare(cell).into()).collect();
        Ok(Self { names, labels, has_header, header, offset, holds_values })
    }
}

/// A name without the byte-order mark of a joined file, nor the quotes that the mark hides.
#[inline]
fn bare(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'#'..=b'~', .., b'#'..=b'~'] => cell,
        _ => cell.trim_matches([' ', '"', '\u{feff}']),
    }
}

/// The rows have so many `cells`, of which the last may be empty throughout.
pub fn names_by_position(
    expected: Option<Expected<'_>>,
    cells: usize,
    filled: usize,
) -> Result<Vec<String>> {
    let Some(Expected { model, purpose }) = expected else {
        return Ok((1..=filled).map(|at| at.to_string()).collect());
    };
    let names = |count| purpose.names_by_position(model, count);
    Ok(names(cells.max(filled)).or_else(|_| names(filled))?)
}

/// The first rows that are not blank.
struct Top<'a> {
    grid: &'a Grid,
    missing: &'a NaValues,
    expected: Option<Expected<'a>>,
    rows: Vec<Row>,
    /// How many cells a row of data usually fills, and the first row that fills as many.
    usual: usize,
    first_full: usize,
    /// For each column, the kind of most cells below that row, unless they are words.
    kinds: Vec<Option<Kind>>,
}

/// How a row's cells compare with the columns of values below.
#[derive(Default)]
struct Fit {
    fits: usize,
    misfits: usize,
    missing: usize,
}

impl<'a> Top<'a> {
    fn new(grid: &'a Grid, missing: &'a NaValues, expected: Option<Expected<'a>>) -> Result<Self> {
        limits::COLUMNS.check(grid.rows.iter().map(|row| row.len as usize).max().unwrap_or(0))?;
        let is_comment = |row: Row| grid.cell(row, 0).starts_with('#');
        let mut rows = Vec::new();
        let mut sampled = 0;
        for &row in grid.rows.iter().filter(|&&row| grid.extent(row) > 0) {
            rows.push(row);
            sampled += usize::from(!is_comment(row));
            if sampled == SAMPLE_ROWS || rows.len() == 10 * SAMPLE_ROWS {
                break;
            }
        }
        // Comments above the table are a title, unless every row starts as they do.
        let comments = rows.iter().position(|&row| !is_comment(row)).unwrap_or(0);
        let filled = || rows[comments..].iter().map(|&row| grid.filled(row));
        let usual = mode(filled()).ok_or(Error::Empty)?;
        let first_full = comments + filled().position(|count| count >= usual).unwrap_or(0);
        let below = &rows[first_full + 1..];
        let kind = |column| {
            let classes = below.iter().map(|&row| CellType::of(grid.cell(row, column), missing));
            let classes: Vec<CellType> = classes.collect();
            let count = |class| classes.iter().filter(|&&other| other == class).count();
            let most = |&kind: &Kind| count(CellType::Value(kind)) >= count(CellType::Word).max(1);
            [Kind::Number, Kind::Date, Kind::Boolean].into_iter().find(most)
        };
        let kinds =
            (0..below.iter().map(|row| row.len as usize).max().unwrap_or(0)).map(kind).collect();
        Ok(Self { grid, missing, expected, rows, usual, first_full, kinds })
    }

    /// The table's first row, and whether it looks like a header.
    fn start(&self) -> (usize, bool) {
        let mut start = self.first_full;
        while self.is_wide_title(start) {
            start += 1;
        }
        if self.is_header(start) {
            return (start, true);
        }
        // Rows of data with empty cells, and a header with some, come before the first full row.
        while start > 0 {
            let (row, fit) = (self.rows[start - 1], self.fit(start - 1));
            let filled = self.grid.filled(row);
            let is_comment = self.grid.cell(row, 0).starts_with('#');
            let spans_table = 2 * filled >= self.usual
                && (filled > 1 || !is_filled(self.grid.cell(row, 0)))
                && (!is_comment || row.len == self.rows[start].len);
            if spans_table && self.is_header(start - 1) {
                return (start - 1, true);
            }
            if is_comment || fit.misfits > 0 || fit.fits + fit.missing == 0 {
                break;
            }
            start -= 1;
        }
        (start, false)
    }

    fn fit(&self, at: usize) -> Fit {
        let mut fit = Fit::default();
        for (column, cell) in self.grid.cells(self.rows[at]).enumerate() {
            match (CellType::of(cell, self.missing), self.kinds.get(column).copied().flatten()) {
                (CellType::Missing, Some(_)) => fit.missing += 1,
                (CellType::Value(kind), Some(usual)) if kind == usual => fit.fits += 1,
                (CellType::Value(_) | CellType::Word, Some(_)) => fit.misfits += 1,
                (CellType::Value(Kind::Number | Kind::Date), None) => fit.fits += 1,
                _ => {}
            }
        }
        fit
    }

    fn is_header(&self, at: usize) -> bool {
        let fit = self.fit(at);
        let was_named =
            self.expected.is_none_or(|expected| !expected.model.schema().dialect.lacks_header);
        (fit.misfits > 0 && fit.misfits >= fit.fits)
            || (was_named
                && ((fit.fits + fit.missing == 0 && !self.recurs(at))
                    || self.is_numbered(at)
                    || self.names_wanted(at)))
    }

    /// Whether most of the row's cells occur again in their columns, as categories do.
    fn recurs(&self, at: usize) -> bool {
        let (row, mut below) = (self.rows[at], self.rows[at + 1..].to_vec());
        // A header comes again too, but only whole.
        let bare_cells = |row| self.grid.cells(row).map(bare);
        below.retain(|&other| row.len == 1 || !bare_cells(other).eq(bare_cells(row)));
        let recurs = |&(column, cell): &(usize, &str)| {
            is_filled(cell) && below.iter().any(|&other| self.grid.cell(other, column) == cell)
        };
        2 * self.grid.cells(row).enumerate().filter(recurs).count() > self.grid.filled(row)
    }

    /// Whether the row names every wanted column. Positions, such as 1 and 2, could be data.
    fn names_wanted(&self, at: usize) -> bool {
        let Some(Expected { model, purpose }) = self.expected else { return false };
        let wanted = purpose.needed_names(model);
        let cells: std::collections::HashSet<_> =
            self.grid.cells(self.rows[at]).map(name_key).collect();
        let is_position = |(at, name): (usize, &String)| *name == (at + 1).to_string();
        !wanted.iter().enumerate().all(is_position)
            && wanted.iter().all(|name| cells.contains(&name_key(name)))
    }

    /// Whether the row's numbers count up as years do, or from 0 as pandas' default names do,
    /// above numbers of another sort.
    fn is_numbered(&self, at: usize) -> bool {
        let Some(&next) = self.rows.get(at + 1) else { return false };
        let integer = |row, column| self.grid.cell(row, column).trim().parse::<i32>().ok();
        let run: Vec<(usize, i32)> = (0..self.rows[at].len as usize)
            .filter_map(|column| Some((column, integer(self.rows[at], column)?)))
            .collect();
        let is_year = |value: i32| (1800..2200).contains(&value);
        let differs_below = |&(column, _): &(usize, i32)| match (run[0].1, integer(next, column)) {
            (0, below) => below.is_none() && self.grid.cell(next, column).contains('.'),
            (first, below) => is_year(first) && !below.is_some_and(is_year),
        };
        run.len() >= 2
            && run.len() == self.fit(at).fits
            && run.windows(2).all(|pair| pair[0].1.checked_add(1) == Some(pair[1].1))
            && run.iter().any(differs_below)
    }

    /// Whether a row is as full as the table's, but is set apart from a header that follows it.
    fn is_wide_title(&self, at: usize) -> bool {
        let [row, next, data, ..] = self.rows[at..] else { return false };
        let (fit, below) = (self.fit(at), self.fit(at + 1));
        let is_apart = next.line > row.line + 1 || (row.len != data.len && next.len == data.len);
        let is_label = self.grid.cell(row, 0).trim_end().ends_with(':');
        below.misfits > 0
            && below.fits + below.missing == 0
            && self.grid.filled(next) >= self.usual
            && (is_apart || is_label || (fit.fits > 0 && below.misfits > 1))
    }

    /// A word among values is a fault to report. Words with no values beside them are units.
    fn is_units(&self, at: usize) -> bool {
        let fit = self.fit(at);
        let is_bracketed = |cell: &str| !is_filled(cell) || cell.trim().starts_with(['(', '[']);
        let has_several_values = self.kinds.iter().flatten().count() > 1;
        fit.fits == 0
            && fit.misfits > 0
            && (has_several_values || self.grid.cells(self.rows[at]).all(is_bracketed))
    }
}
