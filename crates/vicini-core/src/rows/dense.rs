//! Borrowed tables of numbers, in `f32` or `f64`.

use std::ops::Range;

use fearless_simd::dispatch;

use super::allowed::AllowedValues;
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
        /// The greatest absolute value, or NaN if there is one: the bits of NaN sort last.
        fn max_abs(values: &[Self]) -> f64;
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
                fn max_abs(values: &[Self]) -> f64 {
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
/// Functions take [`IntoRows`](crate::IntoRows), so most tables can be passed as they are. For a
/// flat slice whose column count is known only at run time, use [`Rows::new`].
///
/// ```
/// # use vicini_core as vicini;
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

    /// The bytes of all the values.
    pub(crate) fn bytes(self) -> &'a [u8] {
        with_matrix!(self, matrix => bytemuck::cast_slice(matrix.values))
    }

    /// The same columns, and only the rows in `range`.
    #[inline]
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        let within = range.start * self.columns..range.end * self.columns;
        let values = with_matrix!(self, matrix => sealed::Sealed::erase(&matrix.values[within]));
        Self { values, len: range.len(), ..self }
    }

    /// The values of one row.
    #[inline(always)]
    pub(crate) fn row(self, row: usize) -> Values<'a> {
        with_matrix!(self, matrix => sealed::Sealed::erase(matrix.row(row)))
    }

    /// Appends one row to `out`, as `f64`.
    #[inline]
    pub(crate) fn append_row(self, row: usize, out: &mut Vec<f64>) {
        with_matrix!(self, matrix => append(matrix.row(row), out));
    }

    /// Appends the chosen rows to `out`, as `f64`.
    pub(crate) fn gather(self, chosen: impl Iterator<Item = usize>, out: &mut Vec<f64>) {
        with_matrix!(self, matrix => for row in chosen {
            append(matrix.row(row), out);
        });
    }

    /// A copy of the chosen rows, as `f64`.
    pub(crate) fn select(self, chosen: &[u32]) -> Vec<f64> {
        let mut values = Vec::with_capacity(chosen.len() * self.columns);
        self.gather(chosen.iter().map(|&row| row as usize), &mut values);
        values
    }

    /// Appends every value to `out`, as `f64`.
    pub(crate) fn append_all(self, out: &mut Vec<f64>) {
        with_matrix!(self, matrix => append(matrix.values, out));
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, row: usize) {
        with_matrix!(self, matrix => matrix.prefetch(row));
    }

    /// Checks every value, and returns the greatest absolute value.
    pub(crate) fn check(
        self,
        input: Input,
        allowed: AllowedValues,
        executor: &Executor,
    ) -> Result<f64> {
        const VALUES_PER_JOB: usize = 1 << 17;
        // As an integer, the greatest is NaN if there is one.
        let max_abs = |rows: Rows<'_>| {
            with_matrix!(rows, matrix => {
                dispatch!(executor.level(), _ => sealed::Sealed::max_abs(matrix.values).to_bits())
            })
        };
        let (values, step) = (self.len * self.columns, VALUES_PER_JOB / self.columns.max(1) + 1);
        let largest = f64::from_bits(if self.len <= step {
            max_abs(self)
        } else {
            let jobs = (0..self.len).step_by(step).map(|first| first..self.len.min(first + step));
            let each =
                executor.map(0.4 * values as f64, jobs, |job| Ok(max_abs(self.slice(job))))?;
            each.into_iter().fold(0, u64::max)
        });
        if allowed.smallest == 0.0 && largest <= allowed.largest {
            return Ok(largest);
        }
        with_matrix!(self, matrix => matrix.check_each(input, allowed))
    }
}

#[inline]
fn append<T: Element>(values: &[T], out: &mut Vec<f64>) {
    out.extend(values.iter().map(|&value| value.into()));
}

/// A copy of some rows, with their column count.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum OwnedRows {
    F32(Vec<f32>, usize),
    F64(Vec<f64>, usize),
}

impl OwnedRows {
    pub fn copy(rows: Rows<'_>) -> Result<Self> {
        with_matrix!(rows, matrix => Ok(Self::new(memory::copy(matrix.values)?, rows.columns)))
    }

    pub fn new<T: Element>(values: Vec<T>, columns: usize) -> Self {
        T::own(values, columns)
    }

    #[inline]
    pub fn view(&self) -> Rows<'_> {
        let (values, count, columns) = match self {
            Self::F32(values, columns) => (Values::F32(values), values.len(), *columns),
            Self::F64(values, columns) => (Values::F64(values), values.len(), *columns),
        };
        Rows { values, len: count / columns.max(1), columns }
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
    pub fn erase(self) -> Rows<'a> {
        Rows { values: T::erase(self.values), len: self.len(), columns: self.columns }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        &self.values[row * self.columns..][..self.columns]
    }

    #[inline(always)]
    pub fn value(&self, row: usize, column: usize) -> f64 {
        self.values[row * self.columns + column].into()
    }

    /// Starts fetching both ends of a row. The hardware finds the middle of a long one.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        prefetch(&self.values[row * self.columns]);
        prefetch(&self.values[row * self.columns + self.columns - 1]);
    }

    /// The slow check, which finds the first value that is not allowed.
    fn check_each(&self, input: Input, allowed: AllowedValues) -> Result<f64> {
        let mut largest = 0.0_f64;
        for (position, &value) in self.values.iter().enumerate() {
            let place = || (position / self.columns, position % self.columns);
            allowed.check(value.into(), input, place)?;
            largest = largest.max(value.into().abs());
        }
        Ok(largest)
    }
}
