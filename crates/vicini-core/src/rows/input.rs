//! The forms in which callers can give rows and targets.

use std::borrow::Cow;

use super::dense::{Element, OwnedRows, Rows};
use crate::error::{Error, Result};

/// A table of `f32` or `f64` numbers:
///
/// - [`Rows`], or a reference to an array, slice or `Vec` of fixed-size rows;
/// - a reference to a `Vec` or slice of `Vec`s, all of one length;
/// - with the `ndarray` feature, an `ArrayView2` or `&Array2` in any layout.
///
/// Rows that do not lie one after another in memory are copied first.
pub trait IntoRows<'a> {
    #[doc(hidden)]
    fn into_rows(self) -> Result<CowRows<'a>>;
}

pub enum CowRows<'a> {
    Borrowed(Rows<'a>),
    Owned(OwnedRows),
}

impl CowRows<'_> {
    #[inline]
    pub(crate) fn view(&self) -> Rows<'_> {
        match self {
            Self::Borrowed(rows) => *rows,
            Self::Owned(rows) => rows.view(),
        }
    }
}

impl<'a, Contiguous: Into<Rows<'a>>> IntoRows<'a> for Contiguous {
    fn into_rows(self) -> Result<CowRows<'a>> {
        Ok(CowRows::Borrowed(self.into()))
    }
}

impl<'a, T: Element> IntoRows<'a> for &[Vec<T>] {
    fn into_rows(self) -> Result<CowRows<'a>> {
        let expected = self.first().map_or(0, Vec::len);
        match self.iter().position(|row| row.len() != expected) {
            Some(row) => Err(Error::RowLength { row, expected, found: self[row].len() }),
            None if expected == 0 && !self.is_empty() => Err(Error::NoColumns),
            None => Ok(CowRows::Owned(OwnedRows::new(self.concat(), expected))),
        }
    }
}

impl<'a, T: Element> IntoRows<'a> for &Vec<Vec<T>> {
    fn into_rows(self) -> Result<CowRows<'a>> {
        self.as_slice().into_rows()
    }
}

#[cfg(feature = "ndarray")]
impl<'a, T: Element> IntoRows<'a> for ndarray::ArrayView2<'a, T> {
    fn into_rows(self) -> Result<CowRows<'a>> {
        match self.to_slice() {
            Some(values) => Rows::new(values, self.ncols()).map(CowRows::Borrowed),
            None => {
                Ok(CowRows::Owned(OwnedRows::new(self.iter().copied().collect(), self.ncols())))
            }
        }
    }
}

#[cfg(feature = "ndarray")]
impl<'a, T: Element> IntoRows<'a> for &'a ndarray::Array2<T> {
    fn into_rows(self) -> Result<CowRows<'a>> {
        self.view().into_rows()
    }
}

/// One target or class for each row: a reference to an array, slice or `Vec`, or with the `ndarray`
/// feature an `ArrayView1`.
pub trait IntoColumn<T: Clone> {
    #[doc(hidden)]
    fn as_column(&self) -> Cow<'_, [T]>;
}

impl<T: Clone, Slice: AsRef<[T]> + ?Sized> IntoColumn<T> for &Slice {
    fn as_column(&self) -> Cow<'_, [T]> {
        Cow::Borrowed(self.as_ref())
    }
}

#[cfg(feature = "ndarray")]
impl<T: Clone> IntoColumn<T> for ndarray::ArrayView1<'_, T> {
    fn as_column(&self) -> Cow<'_, [T]> {
        self.as_slice().map_or_else(|| self.to_vec().into(), Cow::Borrowed)
    }
}
