//! Borrowed tables of numbers, in `f32` or `f64`.

mod input;

use fearless_simd::{Simd, dispatch};

pub(crate) use self::input::CowRows;
pub use self::input::{IntoColumn, IntoRows};
use crate::error::{Error, Input, Result};
use crate::runtime::Executor;
use crate::runtime::memory::{self, prefetch};

/// A number that rows can hold: `f32` or `f64`. Distances are computed in `f64` either way.
pub trait Element: bytemuck::Pod + Into<f64> + PartialOrd + Send + Sync + sealed::Sealed {}

impl Element for f32 {}
impl Element for f64 {}

mod sealed {
    use super::{OwnedRows, Values};

    pub trait Sealed: Sized {
        fn erase(values: &[Self]) -> Values<'_>;
        fn own(values: Vec<Self>, columns: usize) -> OwnedRows;
        /// The nearest value of this type.
        fn narrow(value: f64) -> Self;
        /// The largest magnitude, or NaN if there is one. Bits order as magnitudes do, NaN last.
        fn largest(values: &[Self]) -> f64;
    }

    macro_rules! seal {
        ($float:ty, $variant:ident) => {
            impl Sealed for $float {
                #[inline(always)]
                fn erase(values: &[Self]) -> Values<'_> {
                    Values::$variant(values)
                }

                fn own(values: Vec<Self>, columns: usize) -> OwnedRows {
                    OwnedRows::$variant(values, columns)
                }

                #[inline(always)]
                fn narrow(value: f64) -> Self {
                    value as Self
                }

                #[inline(always)]
                fn largest(values: &[Self]) -> f64 {
                    let mut largest = 0;
                    for value in values {
                        largest = value.abs().to_bits().cast_signed().max(largest);
                    }
                    <$float>::from_bits(largest.cast_unsigned()).into()
                }
            }
        };
    }
    seal!(f32, F32);
    seal!(f64, F64);
}

/// The numbers of some [`Rows`], one row after another.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Values<'a> {
    /// Single precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

/// Evaluates `$body` with `$matrix` bound to the typed [`Matrix`] behind `$rows`.
macro_rules! with_matrix {
    ($rows:expr, $matrix:ident => $body:expr) => {{
        let rows: $crate::Rows<'_> = $rows;
        match rows.values() {
            $crate::Values::F32(values) => {
                let $matrix = $crate::rows::Matrix { values, columns: rows.columns() };
                $body
            }
            $crate::Values::F64(values) => {
                let $matrix = $crate::rows::Matrix { values, columns: rows.columns() };
                $body
            }
        }
    }};
}
pub(crate) use with_matrix;

/// A borrowed table of `f32` or `f64` numbers, stored one row after another.
///
/// Functions take [`IntoRows`], so most tables can be passed as they are. For a flat slice whose
/// column count is known only at run time, use [`Rows::new`].
///
/// ```
/// use vicini::Rows;
///
/// let fixed = Rows::from(&[[1.0, 2.0], [3.0, 4.0]]);
/// let flat = Rows::new(&[1.0_f32, 2.0, 3.0, 4.0], 2)?;
/// assert_eq!((fixed.len(), fixed.columns()), (flat.len(), flat.columns()));
/// # Ok::<(), vicini::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    values: Values<'a>,
    len: usize,
    columns: usize,
}

impl<'a> Rows<'a> {
    /// Views `values` as rows of `columns` numbers. Fails unless they divide evenly.
    pub fn new<T: Element>(values: &'a [T], columns: usize) -> Result<Self> {
        if columns == 0 {
            return Err(Error::NoColumns);
        }
        if !values.len().is_multiple_of(columns) {
            return Err(Error::Ragged { values: values.len(), columns });
        }
        Ok(Self { values: T::erase(values), len: values.len() / columns, columns })
    }

    /// Views `values` as one row.
    pub fn one<T: Element>(values: &'a [T]) -> Self {
        Self { values: T::erase(values), len: 1, columns: values.len() }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The numbers themselves.
    pub fn values(&self) -> Values<'a> {
        self.values
    }

    /// Appends the chosen rows to `out`, as `f64`.
    pub(crate) fn gather(self, chosen: impl Iterator<Item = usize>, out: &mut Vec<f64>) {
        with_matrix!(self, matrix => matrix.gather(chosen, out));
    }

    /// Appends every value to `out`, as `f64`.
    pub(crate) fn append_all(self, out: &mut Vec<f64>) {
        match self.values {
            Values::F32(values) => out.extend(values.iter().copied().map(f64::from)),
            Values::F64(values) => out.extend_from_slice(values),
        }
    }

    pub(crate) fn prefetch(self, chosen: impl Iterator<Item = usize>) {
        with_matrix!(self, matrix => chosen.for_each(|row| matrix.prefetch(row)));
    }

    /// Checks every value, and returns the largest magnitude.
    pub(crate) fn check(self, input: Input, allowed: Cell, executor: &Executor) -> Result<f64> {
        with_matrix!(self, matrix => matrix.check(input, allowed, executor))
    }
}

/// What a cell may hold.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub largest: f64,
    /// The least magnitude but 0.
    pub smallest: f64,
    pub nan: bool,
}

impl Cell {
    pub fn finite(largest: f64) -> Self {
        Self { largest, smallest: 0.0, nan: false }
    }

    /// `place` gives the row and the column, if they are needed for an error.
    #[inline]
    pub fn check(
        self,
        value: f64,
        input: Input,
        place: impl FnOnce() -> (usize, usize),
    ) -> Result<()> {
        let in_range = (self.smallest..=self.largest).contains(&value.abs());
        if in_range || value == 0.0 || (self.nan && value.is_nan()) {
            return Ok(());
        }
        let (row, column) = place();
        Err(match value.is_finite() {
            true if value.abs() < self.smallest => {
                Error::TooSmall { input, row, column, value, limit: self.smallest }
            }
            true => Error::TooLarge { input, row, column, value, limit: self.largest },
            false => Error::NotFinite { input, row, column, value },
        })
    }
}

/// A copy of some rows, with their column count.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum OwnedRows {
    F32(Vec<f32>, usize),
    F64(Vec<f64>, usize),
}

impl OwnedRows {
    pub fn copy(rows: Rows<'_>) -> Result<Self> {
        Ok(match rows.values {
            Values::F32(values) => Self::F32(memory::copy(values)?, rows.columns),
            Values::F64(values) => Self::F64(memory::copy(values)?, rows.columns),
        })
    }

    pub fn view(&self) -> Rows<'_> {
        let (values, cells, columns) = match self {
            Self::F32(values, columns) => (Values::F32(values), values.len(), *columns),
            Self::F64(values, columns) => (Values::F64(values), values.len(), *columns),
        };
        Rows { values, len: cells / columns.max(1), columns }
    }
}

impl<'a, T: Element, const COLUMNS: usize> From<&'a [[T; COLUMNS]]> for Rows<'a> {
    fn from(rows: &'a [[T; COLUMNS]]) -> Self {
        Self { values: T::erase(rows.as_flattened()), len: rows.len(), columns: COLUMNS }
    }
}

impl<'a, T: Element, const COLUMNS: usize, const LEN: usize> From<&'a [[T; COLUMNS]; LEN]>
    for Rows<'a>
{
    fn from(rows: &'a [[T; COLUMNS]; LEN]) -> Self {
        rows.as_slice().into()
    }
}

impl<'a, T: Element, const COLUMNS: usize> From<&'a Vec<[T; COLUMNS]>> for Rows<'a> {
    fn from(rows: &'a Vec<[T; COLUMNS]>) -> Self {
        rows.as_slice().into()
    }
}

/// [`Rows`] with their element type known, and at least one column.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, T> {
    pub values: &'a [T],
    pub columns: usize,
}

impl<'a, T: Element> Matrix<'a, T> {
    pub fn len(&self) -> usize {
        self.values.len() / self.columns
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        &self.values[row * self.columns..][..self.columns]
    }

    #[inline(always)]
    pub fn cell(&self, row: u32, column: usize) -> f64 {
        self.values[row as usize * self.columns + column].into()
    }

    /// Starts fetching both ends of a row. The hardware finds the middle of a long one.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        prefetch(&self.values[row * self.columns]);
        prefetch(&self.values[row * self.columns + self.columns - 1]);
    }

    pub fn gather(&self, chosen: impl Iterator<Item = usize>, out: &mut Vec<f64>) {
        for row in chosen {
            out.extend(self.row(row).iter().map(|&value| value.into()));
        }
    }

    fn check(&self, input: Input, allowed: Cell, executor: &Executor) -> Result<f64> {
        #[inline(always)]
        fn largest<S: Simd, T: Element>(_: S, values: &[T]) -> f64 {
            T::largest(values)
        }

        let nanos = self.values.len() as f64 * 0.4;
        let largest = executor.map(nanos, self.values.chunks(1 << 17), |chunk| {
            Ok(dispatch!(executor.level(), simd => largest(simd, chunk)))
        })?;
        if allowed.smallest == 0.0 && largest.iter().all(|&largest| largest <= allowed.largest) {
            return Ok(largest.into_iter().fold(0.0, f64::max));
        }
        let mut largest = 0.0_f64;
        for (position, &value) in self.values.iter().enumerate() {
            allowed.check(value.into(), input, || {
                (position / self.columns, position % self.columns)
            })?;
            largest = largest.max(value.into().abs());
        }
        Ok(largest)
    }
}
