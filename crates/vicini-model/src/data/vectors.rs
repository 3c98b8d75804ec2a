//! A column whose cells are lists of numbers, such as embeddings.

use std::fmt::{Display, Write};

use fearless_simd::dispatch;
use vicini_core::rows::Floats;
use vicini_core::runtime::{Executor, memory};
use vicini_core::{CellFault, Element, Runtime, Values};

/// One list of numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Vector<'a> {
    /// Single precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

impl<'a> Vector<'a> {
    /// How many numbers it has.
    pub fn len(self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Its numbers, in double precision.
    pub fn iter(self) -> impl Iterator<Item = f64> + Clone + 'a {
        let (single, double): (&[f32], &[f64]) = match self {
            Self::F32(values) => (values, &[]),
            Self::F64(values) => (&[], values),
        };
        single.iter().map(|&value| f64::from(value)).chain(double.iter().copied())
    }

    /// Writes its numbers at the start of `out`.
    #[inline]
    pub(crate) fn copy_to<T: Element>(self, out: &mut [T]) {
        match self {
            Self::F32(values) => {
                out.iter_mut().zip(values).for_each(|(out, &value)| *out = T::narrow(value.into()))
            }
            Self::F64(values) => {
                out.iter_mut().zip(values).for_each(|(out, &value)| *out = T::narrow(value))
            }
        }
    }

    /// The greatest absolute value, or `None` for a missing cell: one that is empty or holds a NaN.
    #[inline(always)]
    fn largest(self) -> Option<f64> {
        #[inline(always)]
        fn of<T: Element>(values: &[T]) -> f64 {
            T::max_abs(values)
        }
        let largest = match self {
            Self::F32(values) => of(values),
            Self::F64(values) => of(values),
        };
        (!self.is_empty() && !largest.is_nan()).then_some(largest)
    }

    fn values(self) -> Values<'a> {
        match self {
            Self::F32(values) => Values::F32(values),
            Self::F64(values) => Values::F64(values),
        }
    }
}

/// Vectors of one length, in the precision that they came in. A list that is empty, or that holds a
/// NaN, is a missing cell. Clones share their numbers until one is changed.
#[derive(Clone, Debug, Default)]
pub struct Vectors {
    rows: usize,
    /// 0 while every cell is missing.
    width: usize,
    /// One vector after another. A missing one is all NaN.
    values: Floats,
    /// No number has a greater absolute value. It is found while the numbers are copied, which saves
    /// the model and the index a pass each.
    largest: f64,
}

impl Vectors {
    /// No cells yet, and only vectors of this length to come.
    pub fn with_width(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// Copies `cells` on the threads of `runtime`. The inner error is for the first list of another
    /// length, with its row.
    pub fn copied(
        cells: &[Option<Vector<'_>>],
        runtime: &Runtime,
    ) -> vicini_core::Result<Result<Self, (usize, CellFault)>> {
        let lists = || cells.iter().flatten().filter(|list| !list.is_empty());
        let mut blank = Self::default();
        for (row, cell) in cells.iter().enumerate() {
            if let Err(fault) = blank.agree_on_width(cell.map_or(0, Vector::len)) {
                return Ok(Err((row, fault)));
            }
        }
        let (rows, width) = (cells.len(), blank.width);
        if width == 0 {
            return Ok(Ok(Self { rows, ..blank }));
        }
        let executor = Executor::new(runtime)?;
        let (values, largest) = match lists().all(|list| matches!(list, Vector::F32(_))) {
            true => copy_all::<f32>(cells, width, &executor)?,
            false => copy_all::<f64>(cells, width, &executor)?,
        };
        Ok(Ok(Self { rows, width, values, largest }))
    }

    /// `values` has `width` numbers for each of the `rows`. `None` unless each vector is all NaN or
    /// has none.
    pub(crate) fn from_floats(values: Floats, rows: usize, width: usize) -> Option<Self> {
        let mut vectors = Self { rows, width, values, largest: 0.0 };
        for row in 0..rows {
            let vector = vectors.stored(row..row + 1);
            match vector.largest() {
                Some(largest) => vectors.largest = vectors.largest.max(largest),
                None if vector.iter().all(f64::is_nan) => {}
                None => return None,
            }
        }
        Some(vectors)
    }

    /// The number of cells, missing ones included.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The length of each vector, or 0 if all are missing.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One cell, or `None` if it is missing. Panics if there is no such row.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Vector<'_>> {
        let vector = self.stored(row..row + 1);
        vector.iter().next().filter(|first| !first.is_nan()).map(|_| vector)
    }

    /// The numbers of some rows, as one list.
    #[inline]
    fn stored(&self, rows: std::ops::Range<usize>) -> Vector<'_> {
        let range = rows.start * self.width..rows.end * self.width;
        match &self.values {
            Floats::F32(values) => Vector::F32(&values[range]),
            Floats::F64(values) => Vector::F64(&values[range]),
        }
    }

    /// All the numbers, row after row. It is for vicini's other crates.
    #[doc(hidden)]
    pub fn floats(&self) -> &Floats {
        &self.values
    }

    pub(crate) fn largest(&self) -> f64 {
        self.largest
    }

    /// The row and the value of the first number whose size is above `limit`.
    pub(crate) fn first_above(&self, limit: f64) -> Option<(usize, f64)> {
        let above = |row| Some((row, self.get(row)?.iter().find(|value| value.abs() > limit)?));
        (self.largest > limit).then(|| (0..self.rows).find_map(above))?
    }

    /// Appends a cell. A list of another length is refused.
    pub fn push(&mut self, cell: Option<Vector<'_>>) -> Result<(), CellFault> {
        self.agree_on_width(cell.map_or(0, Vector::len))?;
        if let Some((vector, largest)) = cell.zip(cell.and_then(Vector::largest)) {
            self.largest = self.largest.max(largest);
            if matches!(vector, Vector::F64(_)) {
                self.values.widen();
            }
            self.values.extend(vector.values());
        }
        self.resize(self.rows + 1);
        Ok(())
    }

    /// Appends a cell of text such as `[0.1, 0.2]`.
    pub(crate) fn push_text(&mut self, text: &str) -> Result<(), CellFault> {
        let values = parse(text).ok_or(CellFault::WrongType("a list of numbers"))?;
        self.push(Some(Vector::F64(&values)))
    }

    /// Refuses vectors of another length. The fault comes with the row of the first.
    pub(crate) fn check_width(&self, expected: usize) -> Result<(), (usize, CellFault)> {
        let first = || (0..self.rows).find(|&row| self.get(row).is_some());
        match (self.width != expected).then(first).flatten() {
            Some(row) => Err((row, CellFault::OtherLength { expected, found: self.width })),
            None => Ok(()),
        }
    }

    /// Appends all of `other`. If there are no cells yet, its numbers are shared and not copied.
    pub(crate) fn append(&mut self, other: &Self) -> Result<(), (usize, CellFault)> {
        if self.width != 0 {
            other.check_width(self.width)?;
        }
        let fits = self.agree_on_width(other.width).is_ok() && other.width == self.width;
        if fits && self.rows == 0 {
            self.values = other.values.clone();
        } else if fits {
            self.values.extend(other.stored(0..other.rows).values());
        }
        self.largest = self.largest.max(other.largest);
        self.resize(self.rows + other.rows);
        Ok(())
    }

    /// The same, and widens its own numbers if theirs are wider.
    pub(crate) fn append_exactly(&mut self, other: &Self) -> Result<(), (usize, CellFault)> {
        if matches!(other.values, Floats::F64(_)) {
            self.values.widen();
        }
        self.append(other)
    }

    /// The chosen rows, which must rise. If that is all of them, the numbers are shared.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        if rows.len() == self.rows {
            return self.clone();
        }
        let size = rows.len() * self.width;
        let mut values = match self.values {
            Floats::F32(_) => Floats::from(Vec::<f32>::with_capacity(size)),
            Floats::F64(_) => Floats::from(Vec::<f64>::with_capacity(size)),
        };
        rows.iter().for_each(|&row| values.extend(self.stored(row..row + 1).values()));
        let largest = rows.iter().filter_map(|&row| self.get(row)?.largest()).fold(0.0, f64::max);
        Self { rows: rows.len(), width: self.width, values, largest }
    }

    /// Drops rows from the end, or appends missing ones.
    pub(crate) fn resize(&mut self, rows: usize) {
        self.rows = rows;
        self.values.resize(rows * self.width);
    }

    /// The first length other than 0 becomes the width.
    fn agree_on_width(&mut self, found: usize) -> Result<(), CellFault> {
        if self.width == 0 {
            self.width = found;
            self.resize(self.rows);
        } else if found != 0 && found != self.width {
            return Err(CellFault::OtherLength { expected: self.width, found });
        }
        Ok(())
    }
}

/// The numbers of all the cells, and their greatest absolute value.
fn copy_all<T: Element>(
    cells: &[Option<Vector<'_>>],
    width: usize,
    executor: &Executor,
) -> vicini_core::Result<(Floats, f64)>
where
    Floats: From<Vec<T>>,
{
    // Each task has huge pages of its own, so that no thread waits while another clears one.
    let rows_per_task = (1_usize << 20).div_ceil(width);
    let mut values = memory::zeroed_with_room::<T>(cells.len().saturating_mul(width))?;
    let tasks = values.chunks_mut(rows_per_task * width).zip(cells.chunks(rows_per_task));
    let each = executor.map(0.5 * (cells.len() * width) as f64, tasks, |(values, cells)| {
        Ok(dispatch!(executor.level(), _ => copy_rows(cells, values, width)))
    })?;
    Ok((values.into(), each.into_iter().fold(0.0, f64::max)))
}

#[inline(always)]
fn copy_rows<T: Element>(cells: &[Option<Vector<'_>>], out: &mut [T], width: usize) -> f64 {
    let mut largest = 0.0_f64;
    for (out, cell) in out.chunks_exact_mut(width).zip(cells) {
        if let Some(vector) = cell
            && let Some(own) = vector.largest()
        {
            vector.copy_to(out);
            largest = largest.max(own);
        } else {
            out.fill(T::narrow(f64::NAN));
        }
    }
    largest
}

/// The numbers of a trimmed cell such as `[0.1, 0.2]`, or `[0.1 0.2]` as NumPy prints it.
pub(super) fn parse(text: &str) -> Option<Vec<f64>> {
    let list = text.strip_prefix('[')?.strip_suffix(']')?;
    let numbers = list.split([',', ' ', '\n', '\r']).filter(|part| !part.is_empty());
    numbers.map(|part| fast_float2::parse(part).ok()).collect()
}

/// Appends a vector as JSON. Whole numbers have no point, so that a list which is read as a category
/// is the same text whatever its type.
pub(super) fn push_vector(out: &mut String, vector: Vector<'_>) {
    fn push_all(out: &mut String, values: &[impl Display]) {
        for (at, value) in values.iter().enumerate() {
            _ = write!(out, "{}{value}", if at == 0 { "" } else { ", " });
        }
    }
    out.push('[');
    match vector {
        Vector::F32(values) => push_all(out, values),
        Vector::F64(values) => push_all(out, values),
    }
    out.push(']');
}
