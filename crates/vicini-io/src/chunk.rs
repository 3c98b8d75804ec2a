//! Some consecutive rows of a file, as raw columns for the table model.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use vicini_model::data::{Cells, Dialect, Kind, RawCell, RawColumn, RawTable, Texts};

use crate::grid::{Declared, Grid, Origin};
use crate::place::{Place, Places};

pub struct Chunk {
    pub names: Arc<[String]>,
    /// Whether the names come from the file.
    pub has_header: bool,
    pub data: Data,
    /// Whether the table ends here.
    pub is_last: bool,
}

pub enum Data {
    /// From a text file or a sheet.
    Text { grid: Grid, origin: Origin, declared: Arc<[Declared]> },
    /// From a file with types. Columns that were not asked for are `None`.
    Stored { columns: Vec<Option<Stored>>, rows: usize, rows_before: usize },
}

impl Declared {
    fn column(self, cells: Vec<RawCell<'_>>) -> RawColumn<'_> {
        match self {
            Self::Nothing => RawColumn::Cells(cells),
            Self::Categories => RawColumn::Categories(cells),
            // Labels are not examined, so none is taken for a vector.
            Self::Lists => RawColumn::Labels(cells),
        }
    }
}

/// Text that is made only if it is written.
type LazyTexts = LazyLock<Texts, Box<dyn FnOnce() -> Texts + Send>>;

/// A column from a file with types.
pub struct Stored {
    pub values: Values,
    pub declared: Declared,
    /// For ordered categories, their levels from the lowest.
    pub order: Option<Arc<[String]>>,
    /// The type that it is given back as.
    pub kind: Type,
    /// The cells in full, where `values` may have rounded them.
    pub exact: Option<LazyTexts>,
}

pub enum Values {
    /// Kept whole, since an id may not fit an `f64`.
    Integers(Vec<Option<i64>>),
    Cells(Cells),
}

impl From<Values> for Stored {
    fn from(values: Values) -> Self {
        let kind = match &values {
            Values::Integers(_) => Type::Integer,
            Values::Cells(cells) => cells.kind().into(),
        };
        Self { values, declared: Declared::Nothing, order: None, kind, exact: None }
    }
}

impl Stored {
    /// A cell as it is given back.
    pub fn given(&self, row: usize) -> RawCell<'_> {
        match &self.exact {
            Some(texts) => texts.get(row).map_or(RawCell::Missing, RawCell::Text),
            None => self.cell(row),
        }
    }

    /// The number of values in each cell.
    fn width(&self) -> usize {
        match &self.values {
            Values::Cells(Cells::Vector(vectors)) => vectors.width(),
            _ => 1,
        }
    }

    pub fn cell(&self, row: usize) -> RawCell<'_> {
        match &self.values {
            Values::Integers(values) => values[row].map_or(RawCell::Missing, RawCell::Integer),
            Values::Cells(cells) => RawCell::of(cells, row),
        }
    }

    fn raw(&self, rows: usize) -> RawColumn<'_> {
        match &self.values {
            _ if self.declared != Declared::Nothing => {
                self.declared.column((0..rows).map(|row| self.cell(row)).collect())
            }
            Values::Integers(values) => RawColumn::integers(values.iter().copied()),
            Values::Cells(Cells::Text(texts)) => RawColumn::texts(texts),
            Values::Cells(Cells::Vector(vectors)) => RawColumn::Vectors(Cow::Borrowed(vectors)),
            Values::Cells(cells) => {
                RawColumn::Typed(cells.kind(), cells.numbers().unwrap_or_default().into())
            }
        }
    }
}

impl Chunk {
    /// The number of its cells, with each element of a vector counted as one.
    pub fn value_count(&self) -> usize {
        match &self.data {
            Data::Text { grid, .. } => grid.spans.len(),
            Data::Stored { columns, rows, .. } => {
                rows * columns.iter().flatten().map(Stored::width).sum::<usize>()
            }
        }
    }

    /// Records the places of its rows, which follow `before` others.
    pub fn locate(&self, before: usize, places: &mut Places) {
        match &self.data {
            Data::Text { grid, origin, .. } => (before..)
                .zip(&grid.rows)
                .for_each(|(at, &row)| places.record(at, origin.place(row))),
            Data::Stored { rows_before, .. } => {
                places.record(before, Place::Row(*rows_before as u64 + 1))
            }
        }
    }
}

impl RawTable for Chunk {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn row_count(&self) -> usize {
        match &self.data {
            Data::Text { grid, .. } => grid.rows.len(),
            Data::Stored { rows, .. } => *rows,
        }
    }

    fn column(&self, position: usize) -> Cow<'_, RawColumn<'_>> {
        Cow::Owned(match &self.data {
            Data::Text { grid, declared, .. } => declared[position]
                .column(grid.rows.iter().map(|&row| grid.raw(row, position)).collect()),
            Data::Stored { columns, rows, .. } => columns[position]
                .as_ref()
                .map_or(RawColumn::Cells(Vec::new()), |stored| stored.raw(*rows)),
        })
    }

    fn order(&self, position: usize) -> Option<&[String]> {
        let Data::Stored { columns, .. } = &self.data else { return None };
        columns[position].as_ref()?.order.as_deref()
    }

    fn dialect(&self) -> Dialect {
        let dialect = Dialect { lacks_header: !self.has_header, ..Dialect::default() };
        let Data::Text { grid, origin, .. } = &self.data else { return dialect };
        let encoding = grid.encoding.map(str::to_owned);
        Dialect { separator: origin.separator(), encoding, ..dialect }
    }
}

/// The type of a column in a format that has types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Integer,
    Number,
    Boolean,
    Date,
    Text,
    /// The text of a number that an `f64` may not hold.
    Digits,
    /// The text of a date. Only a sheet gets the date itself.
    DateText,
    /// The text of a list. Only JSON gets the list itself.
    Json,
}

impl Type {
    /// Whether its cells are given back as text.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Digits | Self::DateText | Self::Json)
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Number => Self::Number,
            Kind::Boolean => Self::Boolean,
            Kind::Date => Self::Date,
            Kind::Vector => Self::Json,
            _ => Self::Text,
        }
    }
}
