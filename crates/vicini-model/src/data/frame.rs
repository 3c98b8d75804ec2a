//! Tables as people keep them: named columns of numbers, booleans, dates and text.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use vicini_core::{Error, Result, named};

use super::names::Names;
use super::vectors::Vectors;

named! {
    /// What a column holds.
    pub enum Kind as "a column's type" {
        /// Numbers.
        Number = "number",
        /// True or false.
        Boolean = "boolean",
        /// Dates, with or without a time of day.
        Date = "date",
        /// Text, such as the names of categories.
        Text = "text",
        /// Lists of numbers of one length, such as embeddings.
        Vector = "vector",
    }
}

/// The cells of one column. NaN marks a missing number, boolean or date.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Cells {
    /// Numbers.
    Number(Vec<f64>),
    /// 1 for true and 0 for false.
    Boolean(Vec<f64>),
    /// Seconds since 1970-01-01 00:00 UTC.
    Date(Vec<f64>),
    /// Text.
    Text(Texts),
    /// Lists of numbers.
    Vector(Vectors),
}

impl Cells {
    /// The cells at some `rows`, and a missing one for each `None`. It is not for vectors.
    #[doc(hidden)]
    pub fn pick(&self, rows: impl Iterator<Item = Option<usize>>) -> Cells {
        match self {
            Cells::Text(texts) => Cells::Text(rows.map(|row| texts.get(row?)).collect()),
            _ => {
                let values = self.numbers().unwrap_or_default();
                Cells::typed(
                    self.kind(),
                    rows.map(|row| row.map_or(f64::NAN, |row| values[row])).collect(),
                )
            }
        }
    }

    /// No cells of this kind.
    pub fn empty(kind: Kind) -> Self {
        Self::typed(kind, Vec::new())
    }

    /// Numbers, booleans or dates. For text and vectors, `values` are dropped.
    pub fn typed(kind: Kind, values: Vec<f64>) -> Self {
        match kind {
            Kind::Number => Self::Number(values),
            Kind::Boolean => Self::Boolean(values),
            Kind::Date => Self::Date(values),
            Kind::Text => Self::Text(Texts::default()),
            Kind::Vector => Self::Vector(Vectors::default()),
        }
    }

    /// What the cells hold.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Number(_) => Kind::Number,
            Self::Boolean(_) => Kind::Boolean,
            Self::Date(_) => Kind::Date,
            Self::Text(_) => Kind::Text,
            Self::Vector(_) => Kind::Vector,
        }
    }

    /// The number of cells, missing ones included.
    pub fn len(&self) -> usize {
        match self {
            Self::Number(values) | Self::Boolean(values) | Self::Date(values) => values.len(),
            Self::Text(texts) => texts.codes.len(),
            Self::Vector(vectors) => vectors.len(),
        }
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of missing cells.
    pub fn missing_count(&self) -> usize {
        match self {
            Self::Text(texts) => texts.codes.iter().filter(|&&code| code == Texts::MISSING).count(),
            Self::Vector(vectors) => {
                (0..vectors.len()).filter(|&row| vectors.get(row).is_none()).count()
            }
            _ => self.numbers().unwrap_or_default().iter().filter(|value| value.is_nan()).count(),
        }
    }

    /// The values, unless they are text or vectors.
    pub fn numbers(&self) -> Option<&[f64]> {
        match self {
            Self::Number(values) | Self::Boolean(values) | Self::Date(values) => Some(values),
            Self::Text(_) | Self::Vector(_) => None,
        }
    }
}

/// A column of text that stores each distinct text, or *level*, once.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    codes: Vec<u32>,
    levels: Vec<String>,
    by_level: HashTable<u32>,
    hasher: RandomState,
}

impl Texts {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// Appends a cell. `None` is a missing one.
    pub fn push(&mut self, cell: Option<&str>) {
        let code = cell.map_or(Self::MISSING, |text| self.intern(text));
        self.codes.push(code);
    }

    /// One cell, or `None` if it is missing. Panics if there is no such row.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.levels.get(self.codes[row] as usize).map(String::as_str)
    }

    /// Each cell's position in [`levels`](Self::levels), or [`MISSING`](Self::MISSING).
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The distinct texts, in order of first appearance.
    pub fn levels(&self) -> &[String] {
        &self.levels
    }

    fn intern(&mut self, text: &str) -> u32 {
        let Self { levels, by_level, hasher, .. } = self;
        let entry = by_level.entry(
            hasher.hash_one(text),
            |&code| levels[code as usize] == text,
            |&code| hasher.hash_one(levels[code as usize].as_str()),
        );
        let new_level = || {
            levels.push(text.to_owned());
            levels.len() as u32 - 1
        };
        *entry.or_insert_with(new_level).get()
    }
}

impl<'a> FromIterator<Option<&'a str>> for Texts {
    fn from_iter<Cells: IntoIterator<Item = Option<&'a str>>>(cells: Cells) -> Self {
        let mut texts = Self::default();
        cells.into_iter().for_each(|cell| texts.push(cell));
        texts
    }
}

/// A named column.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its cells, one for each row.
    pub cells: Cells,
}

/// A table: columns of equal length.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    columns: Vec<Column>,
}

impl Frame {
    /// Fails unless every column has the same length.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        let frame = Self { columns };
        let expected = frame.row_count();
        match frame.columns.iter().find(|column| column.cells.len() != expected) {
            Some(Column { name, cells }) => {
                Err(Error::ColumnLength { name: name.clone(), expected, found: cells.len() })
            }
            None => Ok(frame),
        }
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// A copy of some rows. Panics if they go past the last.
    pub fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        let slice = |Column { name, cells }: &Column| {
            let cells = match cells {
                Cells::Text(texts) => Cells::Text(rows.clone().map(|row| texts.get(row)).collect()),
                Cells::Vector(vectors) => {
                    Cells::Vector(vectors.select(&Vec::from_iter(rows.clone())))
                }
                _ => Cells::typed(
                    cells.kind(),
                    cells.numbers().unwrap_or_default()[rows.clone()].into(),
                ),
            };
            Column { name: name.clone(), cells }
        };
        Self { columns: self.columns.iter().map(slice).collect() }
    }

    pub(crate) fn names(&self, input: &'static str) -> Names<'_> {
        Names::new(self.columns.iter().map(|column| &column.name), input)
    }

    /// Takes the columns out.
    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }
}
