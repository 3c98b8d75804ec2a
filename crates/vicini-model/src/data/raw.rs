//! Columns as a front end has them, before anything is assumed about their cells.

use std::borrow::Cow;
use std::fmt::Write;

use super::frame::{Cells, Kind, Texts};
use super::print::{format_date, push_number};
use super::schema::Dialect;
use super::vectors::{Vector, Vectors, push_vector};

/// One cell of a file, a data frame or a request.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum RawCell<'a> {
    /// An empty cell, or a null.
    Missing,
    /// Text, which may spell any of the others.
    Text(&'a str),
    /// A whole number, kept apart since an id may not fit an `f64`.
    Integer(i64),
    /// A number, or a duration in seconds. NaN is a missing cell.
    Number(f64),
    /// A number that a spreadsheet shows as a percentage: 12 for 12%.
    Percent(f64),
    /// True or false.
    Boolean(bool),
    /// Seconds since 1970-01-01 00:00 UTC.
    Date(f64),
    /// A list of numbers.
    Vector(Vector<'a>),
}

impl<'a> RawCell<'a> {
    /// A value of a column of numbers, booleans or dates.
    #[inline]
    pub fn typed(kind: Kind, value: f64) -> Self {
        match kind {
            _ if value.is_nan() => Self::Missing,
            Kind::Boolean => Self::Boolean(value != 0.0),
            Kind::Date => Self::Date(value),
            _ => Self::Number(value),
        }
    }

    /// One of `cells`. Panics if there is no such row.
    #[inline]
    pub fn of(cells: &'a Cells, row: usize) -> Self {
        match cells {
            Cells::Text(texts) => texts.get(row).map_or(Self::Missing, Self::Text),
            Cells::Vector(vectors) => vectors.get(row).map_or(Self::Missing, Self::Vector),
            Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => {
                Self::typed(cells.kind(), values[row])
            }
        }
    }

    /// Appends it as a text file would hold it, so that 3 and 3.0 are the same text.
    pub fn push_to(self, out: &mut String) {
        match self {
            Self::Missing => {}
            Self::Text(text) => out.push_str(text),
            Self::Integer(value) => _ = write!(out, "{value}"),
            Self::Number(value) if value.is_nan() => {}
            Self::Number(value) => push_number(out, value),
            Self::Percent(value) => {
                push_number(out, value);
                out.push('%');
            }
            Self::Boolean(value) => _ = write!(out, "{value}"),
            Self::Date(seconds) => out.push_str(&format_date(seconds)),
            Self::Vector(vector) => push_vector(out, vector),
        }
    }

    /// The same text by itself.
    pub fn text(self) -> Cow<'a, str> {
        if let Self::Text(text) = self {
            return text.into();
        }
        let mut text = String::new();
        self.push_to(&mut text);
        text.into()
    }
}

/// The cells of one column, with what their source says of their type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RawColumn<'a> {
    /// Cells whose type is to be found from their values.
    Cells(Vec<RawCell<'a>>),
    /// Numbers, booleans or dates, as [`Cells`] hold them.
    Typed(Kind, Cow<'a, [f64]>),
    /// Cells that are categories, even if they look like numbers.
    Categories(Vec<RawCell<'a>>),
    /// Categories that must come back exactly as they were given.
    Labels(Vec<RawCell<'a>>),
    /// Lists of numbers, all of one length.
    Vectors(Cow<'a, Vectors>),
}

impl<'a> RawColumn<'a> {
    /// Whole numbers: as one list of `f64` if that holds them all exactly, which is quicker to read.
    pub fn integers(values: impl Iterator<Item = Option<i64>> + Clone) -> Self {
        if values.clone().flatten().all(|value| value.unsigned_abs() <= 1 << 53) {
            let number = |value: Option<i64>| value.map_or(f64::NAN, |value| value as f64);
            return Self::Typed(Kind::Number, values.map(number).collect());
        }
        Self::Cells(values.map(|value| value.map_or(RawCell::Missing, RawCell::Integer)).collect())
    }

    /// Text whose type is to be found.
    pub fn texts(texts: &'a Texts) -> Self {
        let cell = |row| RawCell::Text(texts.get(row).unwrap_or_default());
        Self::Cells((0..texts.codes().len()).map(cell).collect())
    }

    /// The number of cells.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        match self {
            Self::Typed(_, values) => values.len(),
            Self::Vectors(vectors) => vectors.len(),
            _ => self.cells().len(),
        }
    }

    /// Its cells, one by one.
    pub fn cells(&self) -> Cow<'_, [RawCell<'_>]> {
        match self {
            Self::Vectors(vectors) => {
                let cell = |row| vectors.get(row).map_or(RawCell::Missing, RawCell::Vector);
                (0..vectors.len()).map(cell).collect()
            }
            Self::Typed(kind, values) => {
                values.iter().map(|&value| RawCell::typed(*kind, value)).collect()
            }
            Self::Cells(cells) | Self::Categories(cells) | Self::Labels(cells) => cells[..].into(),
        }
    }
}

/// Some or all of the rows of a table, as raw columns. It is all that a front end has to supply.
pub trait RawTable: Sync {
    /// The names of all the columns.
    fn names(&self) -> &[String];

    /// The number of rows.
    fn row_count(&self) -> usize;

    /// The column at this position among the names. One that is not used may be left empty.
    fn column(&self, position: usize) -> Cow<'_, RawColumn<'_>>;

    /// The levels of the column at this position from the lowest, if its source says that they have an order.
    fn order(&self, _position: usize) -> Option<&[String]> {
        None
    }

    /// How its file lays out its cells.
    fn dialect(&self) -> Dialect {
        Dialect::default()
    }
}

/// A [`RawTable`] in memory.
#[derive(Clone, Debug, Default)]
pub struct RawFrame<'a> {
    names: Vec<String>,
    columns: Vec<RawColumn<'a>>,
}

impl<'a, Name: Into<String>> FromIterator<(Name, RawColumn<'a>)> for RawFrame<'a> {
    fn from_iter<Columns: IntoIterator<Item = (Name, RawColumn<'a>)>>(columns: Columns) -> Self {
        let (names, columns) =
            columns.into_iter().map(|(name, cells)| (name.into(), cells)).unzip();
        Self { names, columns }
    }
}

impl RawTable for RawFrame<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn row_count(&self) -> usize {
        self.columns.iter().map(RawColumn::len).max().unwrap_or(0)
    }

    fn column(&self, position: usize) -> Cow<'_, RawColumn<'_>> {
        Cow::Borrowed(&self.columns[position])
    }
}
