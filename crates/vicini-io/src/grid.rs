//! Rows of text cells in one buffer.

use vicini_model::Note;
use vicini_model::data::{RawCell, Separator};

use crate::error::Result;
use crate::place::Place;

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Its line or sheet row, from 1.
    pub line: u64,
    /// Its first cell, in `Grid::spans`.
    pub start: u32,
    pub len: u32,
}

#[derive(Debug, Default)]
pub struct Grid {
    pub text: String,
    /// Where each cell starts and ends in `text`.
    pub spans: Vec<(u32, u32)>,
    pub rows: Vec<Row>,
    /// Whether each cell is stored as a number, whose text then has no other reading. It may end early.
    pub is_number: Vec<bool>,
    /// The separator, if `text` is the file's own and has no quotes, so a row can be copied whole.
    pub verbatim: Option<u8>,
    /// Whether the table ends here.
    pub is_last: bool,
    pub ending: Ending,
    /// What decoding has found so far.
    pub encoding: Option<&'static str>,
    pub notes: Vec<Note>,
}

/// How the text of a grid's last row ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    LineBreak,
    NoBreak,
    InQuotes,
}

impl Grid {
    /// Empty past the end of the row.
    #[inline]
    pub fn cell(&self, row: Row, column: usize) -> &str {
        if column >= row.len as usize {
            return "";
        }
        let (start, end) = self.spans[row.start as usize + column];
        &self.text[start as usize..end as usize]
    }

    #[inline(always)]
    pub fn raw(&self, row: Row, column: usize) -> RawCell<'_> {
        let text = self.cell(row, column);
        if text.is_empty() || self.is_number.get(row.start as usize + column) != Some(&true) {
            return RawCell::Text(text);
        }
        let number = text.trim_end_matches('%').parse().unwrap_or(f64::NAN);
        if text.ends_with('%') { RawCell::Percent(number) } else { RawCell::Number(number) }
    }

    pub fn cells(&self, row: Row) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        (0..row.len as usize).map(move |column| self.cell(row, column))
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |&row| self.cell(row, column))
    }

    /// The text from a row's first cell to its last.
    pub fn whole(&self, row: Row) -> &str {
        let spans = &self.spans[row.start as usize..][..row.len as usize];
        match (spans.first(), spans.last()) {
            (Some(first), Some(last)) => &self.text[first.0 as usize..last.1 as usize],
            _ => "",
        }
    }

    /// The number of cells up to the last that holds anything.
    pub fn extent(&self, row: Row) -> usize {
        self.cells(row).rposition(is_filled).map_or(0, |last| last + 1)
    }

    pub fn filled(&self, row: Row) -> usize {
        self.cells(row).filter(|cell| is_filled(cell)).count()
    }

    pub fn push_cell(&mut self, cell: &str) {
        let start = self.text.len() as u32;
        self.text.push_str(cell);
        self.spans.push((start, self.text.len() as u32));
    }

    /// Appends a cell that is stored as a number. A long integer stays text, which keeps its digits.
    pub fn push_number(&mut self, cell: &str) {
        let digits = cell.trim_start_matches('-');
        if digits.len() <= 15 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            self.is_number.resize(self.spans.len(), false);
            self.is_number.push(true);
        }
        self.push_cell(cell);
    }

    pub fn has_number(&self, row: Row) -> bool {
        self.is_number.iter().skip(row.start as usize).take(row.len as usize).any(|&is| is)
    }

    /// Gives the row at each position `len` cells, each from the column `source`, or empty past its end.
    pub fn rearrange(&mut self, len: impl Fn(usize) -> usize, source: impl Fn(usize) -> usize) {
        let (mut spans, mut is_number) = (Vec::new(), Vec::new());
        for (at, row) in self.rows.iter_mut().enumerate() {
            let start = spans.len() as u32;
            for column in (0..len(at)).map(&source) {
                let cell = (column < row.len as usize).then_some(row.start as usize + column);
                spans.push(cell.map_or((0, 0), |cell| self.spans[cell]));
                is_number.push(cell.and_then(|cell| self.is_number.get(cell)) == Some(&true));
            }
            (row.start, row.len) = (start, spans.len() as u32 - start);
        }
        (self.spans, self.is_number) = (spans, is_number);
    }

    /// The number of cells pushed since the last row ended.
    pub fn open_cells(&self) -> usize {
        self.spans.len() - self.rows.last().map_or(0, |row| (row.start + row.len) as usize)
    }

    pub fn end_row(&mut self, line: u64) {
        let len = self.open_cells() as u32;
        if len > 0 {
            self.rows.push(Row { line, start: self.spans.len() as u32 - len, len });
        }
    }
}

/// A file that was saved twice has cells that hold only the other program's separators.
pub fn is_filled(cell: &str) -> bool {
    cell.chars().any(|letter| !letter.is_whitespace() && !matches!(letter, ',' | ';' | '\x1a'))
}

/// Where grids come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Text(Option<Separator>),
    /// Cells with positions of their own.
    Sheet,
    /// The same, on lines of text: JSON lines and ARFF.
    Records,
}

impl Origin {
    pub fn place(&self, row: Row) -> Place {
        match self {
            Self::Text(_) | Self::Records => Place::Line(row.line),
            Self::Sheet => Place::Row(row.line),
        }
    }

    pub fn separator(&self) -> Option<Separator> {
        match self {
            Self::Text(separator) => *separator,
            Self::Sheet | Self::Records => None,
        }
    }

    /// Whether cells have positions and types of their own, as in a sheet.
    pub fn is_sheet(&self) -> bool {
        !matches!(self, Self::Text(_))
    }
}

/// The columns of a format that names them apart from its rows.
pub struct Named {
    pub names: Vec<String>,
    pub declared: Vec<Declared>,
}

/// A table of text cells, before its layout is known.
pub struct Grids {
    pub origin: Origin,
    /// With these, every row is data.
    pub named: Option<Named>,
    pub first: Grid,
    pub rest: Box<dyn Iterator<Item = Result<Grid>> + Send>,
}

impl Grids {
    pub fn sheet(grid: Grid) -> Self {
        let first = Grid { is_last: true, ..grid };
        Self { origin: Origin::Sheet, named: None, first, rest: Box::new(std::iter::empty()) }
    }
}

/// What a file says of a column, beyond its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Nothing,
    Categories,
    /// Lists that are not vectors, as text.
    Lists,
}
