//! The columns that a model keeps, and how other tables' columns are converted to them.

use std::borrow::Cow;
use std::ops::Deref;

use foldhash::HashMap;
use vicini_core::{CellFault, Error, Result, Unreadable};

use super::cell::NaValues;
use super::entities::as_codes;
use super::frame::{Cells, Column, Kind, Texts};
use super::raw::RawCell;
use super::schema::{Field, Format};
use super::value::Value;
use super::vectors::{Vector, Vectors};

/// No cell may be larger, so that squares and their sums stay finite.
pub(crate) const LARGEST_CELL: f64 = 1e100;
/// The number of a text that the model has not seen.
pub(crate) const UNSEEN: f64 = -1.0;

const WITHIN_LARGEST: &str = "finite, and below 1e100";

/// Cells as a [`StoredColumn`] holds them.
#[derive(Default)]
pub(crate) struct ConformedColumn<'a> {
    pub values: Cow<'a, [f64]>,
    /// For a vector column, what `values` are positions in.
    pub vectors: Option<&'a Vectors>,
}

impl<'a> ConformedColumn<'a> {
    pub fn of(values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self { values: values.into(), vectors: None }
    }

    /// One row's vector, unless it is missing.
    #[inline]
    pub fn vector(&self, row: usize) -> Option<Vector<'a>> {
        let position = Some(self.values[row]).filter(|position| !position.is_nan())?;
        self.vectors?.get(position as usize)
    }
}

impl Deref for ConformedColumn<'_> {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.values
    }
}

/// A column of the training rows. Text is held as the number of its level, a vector as its position
/// in `vectors`, and NaN is missing.
#[derive(Clone, Debug)]
pub(crate) struct StoredColumn {
    pub name: String,
    pub kind: Kind,
    pub levels: Vec<String>,
    pub values: Vec<f64>,
    /// For a vector column, one for each row.
    pub vectors: Vectors,
    /// Whether its levels began in the user's [order](super::order). An input then never gets another.
    pub is_ordered: bool,
    /// Whether levels that differ only in case or outer spaces stay apart.
    is_verbatim: bool,
    /// Whether its levels may be numbers, which a frame may hold as such.
    is_code: bool,
    /// Each level's number, by its [`StoredColumn::identity`].
    numbers: HashMap<String, usize>,
}

/// What spellings of one level have in common. Case tells short codes apart, but not words.
pub(super) fn spelling(text: &str) -> String {
    let text = text.trim();
    if text.chars().count() > 2 || text.eq_ignore_ascii_case("no") {
        text.to_lowercase()
    } else {
        text.to_owned()
    }
}

impl StoredColumn {
    pub fn new(Field { name, format, .. }: &Field, levels: Vec<String>, values: Vec<f64>) -> Self {
        let (name, kind, is_verbatim) = (name.clone(), format.kind(), *format == Format::Label);
        let (vectors, numbers) = Default::default();
        let mut column = Self {
            name,
            kind,
            levels,
            values,
            vectors,
            is_verbatim,
            is_ordered: format.order().is_some(),
            is_code: matches!(format, Format::Code { .. } | Format::Ordered { .. }),
            numbers,
        };
        column.index_levels();
        column
    }

    /// Replaces the rows of a vector column.
    pub fn set_vectors(&mut self, vectors: Vectors) {
        (self.values, self.vectors) = (positions(&vectors).collect(), vectors);
    }

    /// Appends the `kept` rows of a conformed column.
    pub fn append(&mut self, new: &ConformedColumn<'_>, kept: &[usize]) -> Result<()> {
        // Room to spare, so that the first rows added do not copy the column.
        self.values.reserve(kept.len() + kept.len() / 16);
        let first = self.values.len();
        if let Some(vectors) = new.vectors {
            let added = vectors.select(kept);
            self.vectors.append(&added).map_err(|fault| unreadable(&self.name, &added, fault))?;
            let position = |(&row, at)| if f64::is_nan(new[row]) { f64::NAN } else { at as f64 };
            self.values.extend(kept.iter().zip(first..).map(position));
        } else {
            self.values.extend(kept.iter().map(|&row| new[row]));
        }
        self.resize_vectors();
        Ok(())
    }

    /// To be called when rows have been dropped from the end, or missing ones appended.
    pub fn resize_vectors(&mut self) {
        if self.kind == Kind::Vector {
            self.vectors.resize(self.values.len());
        }
    }

    /// No cells yet, for another table's column to be read into.
    pub fn empty_cells(&self) -> Cells {
        match self.kind {
            Kind::Vector => Cells::Vector(Vectors::with_width(self.vectors.width())),
            kind => Cells::empty(kind),
        }
    }

    /// Some of its `values`, as a conformed column.
    pub fn view<'a>(&'a self, values: Cow<'a, [f64]>) -> ConformedColumn<'a> {
        ConformedColumn { values, vectors: (self.kind == Kind::Vector).then_some(&self.vectors) }
    }

    /// An empty column that will spell each level as its order does, or else as `column` most often does.
    pub fn like(field: &Field, column: &Column) -> Self {
        let mut kept = Self::new(field, Vec::new(), Vec::new());
        if let Some(order) = field.format.order() {
            order.iter().for_each(|level| _ = kept.learn(level));
        } else if let Cells::Text(texts) = &column.cells {
            let mut levels: Vec<_> = texts.levels().iter().map(|level| (0_i64, level)).collect();
            texts
                .codes()
                .iter()
                .filter(|&&code| code != Texts::MISSING)
                .for_each(|&code| levels[code as usize].0 -= 1);
            levels.sort_unstable();
            levels.into_iter().for_each(|(_, level)| _ = kept.learn(level));
        } else if let Cells::Vector(vectors) = &column.cells {
            kept.vectors = Vectors::with_width(vectors.width());
        }
        kept
    }

    /// What all the texts that count as this level have in common.
    fn identity(&self, level: &str) -> String {
        if self.is_verbatim { level.to_owned() } else { spelling(level) }
    }

    /// The level that `text` is or, failing that, the only one that it is a spelling of.
    pub fn respell<'a>(&'a self, text: &'a str) -> &'a str {
        let mut alike = self.levels.iter().filter(|level| spelling(level) == spelling(text));
        match self.numbers.contains_key(text) {
            true => text,
            false => alike.next().filter(|_| alike.next().is_none()).map_or(text, |level| level),
        }
    }

    /// Two spellings in `column` that are taken as one level, if there are any.
    pub fn merged_spellings<'a>(&'a self, column: &'a Column) -> Option<(&'a str, &'a str)> {
        let Cells::Text(texts) = &column.cells else { return None };
        let pair = |level: &'a String| {
            Some((level.trim(), self.levels[*self.numbers.get(&self.identity(level))?].trim()))
        };
        let are_fewer = self.levels.len() < texts.levels().len();
        texts
            .levels()
            .iter()
            .filter(|_| are_fewer)
            .filter_map(pair)
            .find(|(given, kept)| given != kept)
    }

    /// To be called when the levels have changed.
    pub fn index_levels(&mut self) {
        self.numbers = self.levels.iter().map(|level| self.identity(level)).zip(0..).collect();
    }

    /// Renumbers the levels, so it does not suit a column that features are made from.
    pub fn drop_unused_levels(&mut self) {
        if self.kind == Kind::Text {
            let (old, mut values) =
                (std::mem::take(&mut self.levels), std::mem::take(&mut self.values));
            self.numbers.clear();
            for value in values.iter_mut().filter(|value| !value.is_nan()) {
                *value = self.learn(&old[*value as usize]) as f64;
            }
            self.values = values;
        }
    }

    /// The number of a level, which is added if it is new.
    pub fn learn(&mut self, level: &str) -> usize {
        *self.numbers.entry(self.identity(level)).or_insert_with(|| {
            self.levels.push(if self.is_verbatim { level } else { level.trim() }.to_owned());
            self.levels.len() - 1
        })
    }

    /// `cells`, with numbers as text if this column's are codes.
    pub fn as_own<'a>(&self, cells: &'a Cells) -> Cow<'a, Cells> {
        if self.is_code && cells.kind() == Kind::Number {
            Cow::Owned(as_codes(cells))
        } else {
            Cow::Borrowed(cells)
        }
    }

    /// The cells of another table's column, as this column would hold them.
    pub fn conform<'a>(
        &self,
        column: &'a Column,
        missing: &NaValues,
    ) -> Result<ConformedColumn<'a>> {
        let (name, expected, found) = (&column.name, self.kind, column.cells.kind());
        let wrong_kind = || Error::ColumnKind {
            name: name.clone(),
            expected: expected.name(),
            found: found.name(),
        };
        if let Cow::Owned(cells) = self.as_own(&column.cells) {
            let codes = Column { name: name.clone(), cells };
            return Ok(ConformedColumn::of(self.conform(&codes, missing)?.values.into_owned()));
        }
        let values: Cow<'_, [f64]> = match &column.cells {
            Cells::Text(texts) if expected == Kind::Text || texts.levels().is_empty() => {
                let number = |level: &String| match self.numbers.get(&self.identity(level)) {
                    Some(&number) => number as f64,
                    None if !level.is_empty() && missing.has_own(level) => f64::NAN,
                    None => UNSEEN,
                };
                let numbers: Vec<f64> = texts.levels().iter().map(number).collect();
                let number = |&code: &u32| numbers.get(code as usize).copied().unwrap_or(f64::NAN);
                return Ok(ConformedColumn::of(Cow::from_iter(texts.codes().iter().map(number))));
            }
            Cells::Vector(vectors) if expected == Kind::Vector => {
                let width = self.vectors.width();
                vectors.check_width(width).map_err(|fault| unreadable(name, vectors, fault))?;
                if let Some((row, value)) = vectors.first_above(LARGEST_CELL) {
                    let (name, expected) = (name.clone(), WITHIN_LARGEST);
                    return Err(Error::BadCell { name, row, value, expected });
                }
                let values = positions(vectors).collect();
                // Lists of another length can be left only if each held a NaN, and so is missing.
                let vectors = Some(vectors).filter(|vectors| vectors.width() == width);
                return Ok(ConformedColumn { values, vectors });
            }
            Cells::Text(_) | Cells::Vector(_) => return Err(wrong_kind()),
            Cells::Number(values) if missing.has_numbers() => {
                values.iter().map(|&value| missing.filter(value)).collect()
            }
            Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => values.into(),
        };
        let interchangeable =
            [expected, found].iter().all(|kind| matches!(kind, Kind::Number | Kind::Boolean));
        if expected != found && !interchangeable && values.iter().any(|value| !value.is_nan()) {
            return Err(wrong_kind());
        }
        match expected {
            Kind::Boolean => {
                require(name, &values, "true or false", |value| value == 0.0 || value == 1.0)?
            }
            Kind::Date => require(
                name,
                &values,
                "a date that a calendar has, in seconds since 1970",
                |value| value.abs() < 8e12,
            )?,
            _ => require(name, &values, WITHIN_LARGEST, |value| value.abs() <= LARGEST_CELL)?,
        }
        Ok(ConformedColumn::of(values))
    }

    /// The text that a value stands for, unless it is missing or [`UNSEEN`].
    pub fn level(&self, value: f64) -> Option<&str> {
        numbered(&self.levels, value).map(String::as_str)
    }

    pub fn value(&self, number: f64) -> Value {
        match self.level(number) {
            Some(level) => Value::Text(level.to_owned()),
            None if self.kind == Kind::Vector && !number.is_nan() => {
                Value::Vector(self.vectors.width())
            }
            None => Value::from_number(self.kind, number),
        }
    }

    /// Some rows of this column, which must rise, as a frame would hold them.
    pub fn cells_at(&self, rows: &[usize]) -> Cells {
        match self.kind {
            Kind::Vector => Cells::Vector(self.vectors.select(rows)),
            _ => self.cells(rows.iter().map(|&row| self.values[row]).collect()),
        }
    }

    /// Values of a column that holds no vectors, as a frame would hold them.
    pub fn cells(&self, values: Vec<f64>) -> Cells {
        match self.kind {
            Kind::Text => Cells::Text(values.into_iter().map(|value| self.level(value)).collect()),
            kind => Cells::typed(kind, values),
        }
    }
}

/// The position of each vector, or NaN for one that is missing.
fn positions(vectors: &Vectors) -> impl Iterator<Item = f64> {
    (0..vectors.len()).map(|row| vectors.get(row).map_or(f64::NAN, |_| row as f64))
}

fn unreadable(name: &str, vectors: &Vectors, (row, fault): (usize, CellFault)) -> Error {
    let cell = vectors.get(row).map_or(RawCell::Missing, RawCell::Vector).text();
    Error::UnreadableCells(vec![Unreadable::one(name, row, &cell, fault)])
}

/// The item with this number. NaN and negative numbers, which would cast to 0, have none.
#[inline]
pub(crate) fn numbered<T>(items: &[T], number: f64) -> Option<&T> {
    items.get(number as usize).filter(|_| number >= 0.0)
}

/// Refuses the first cell that is neither missing nor `allowed`.
pub(crate) fn require(
    name: &str,
    values: &[f64],
    expected: &'static str,
    allowed: impl Fn(f64) -> bool,
) -> Result<()> {
    match values.iter().position(|&value| !value.is_nan() && !allowed(value)) {
        Some(row) => {
            Err(Error::BadCell { name: name.to_owned(), row, value: values[row], expected })
        }
        None => Ok(()),
    }
}
