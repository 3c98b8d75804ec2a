//! A growing list of numbers in either precision, which several owners can share.

use std::ops::Range;
use std::sync::Arc;

use super::dense::{Rows, Values};
use crate::error::Result;

/// Numbers in single or double precision. Clones share them until one is changed.
#[derive(Clone, Debug)]
pub enum Floats {
    /// Single precision.
    F32(Arc<Vec<f32>>),
    /// Double precision.
    F64(Arc<Vec<f64>>),
}

impl Default for Floats {
    fn default() -> Self {
        Self::F32(Arc::default())
    }
}

impl From<Vec<f32>> for Floats {
    fn from(values: Vec<f32>) -> Self {
        Self::F32(values.into())
    }
}

impl From<Vec<f64>> for Floats {
    fn from(values: Vec<f64>) -> Self {
        Self::F64(values.into())
    }
}

impl Floats {
    /// Whether single precision holds all of `values` exactly.
    pub fn fit_f32(values: &[f64]) -> bool {
        values.iter().all(|&value| f64::from(value as f32) == value || value.is_nan())
    }

    /// No numbers, in the same precision.
    pub fn empty_like(&self) -> Self {
        if let Self::F32(_) = self { Self::default() } else { Vec::<f64>::new().into() }
    }

    /// How many numbers there are.
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The numbers in `range`.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Values<'_> {
        match self {
            Self::F32(values) => Values::F32(&values[range]),
            Self::F64(values) => Values::F64(&values[range]),
        }
    }

    /// All the numbers, as rows of so many `columns`.
    pub fn rows(&self, columns: usize) -> Result<Rows<'_>> {
        match self {
            Self::F32(values) => Rows::new(values, columns),
            Self::F64(values) => Rows::new(values, columns),
        }
    }

    /// Appends `new`. Single precision is given up only if it would round one of them.
    pub fn extend(&mut self, new: Values<'_>) {
        if matches!((&*self, new), (Self::F32(_), Values::F64(new)) if !Self::fit_f32(new)) {
            self.widen();
        }
        match (self, new) {
            (Self::F32(own), Values::F32(new)) => Arc::make_mut(own).extend_from_slice(new),
            (Self::F64(own), Values::F64(new)) => Arc::make_mut(own).extend_from_slice(new),
            (Self::F32(own), Values::F64(new)) => {
                Arc::make_mut(own).extend(new.iter().map(|&value| value as f32))
            }
            (Self::F64(own), Values::F32(new)) => {
                Arc::make_mut(own).extend(new.iter().map(|&value| f64::from(value)))
            }
        }
    }

    /// Changes to double precision.
    pub fn widen(&mut self) {
        if let Self::F32(values) = self {
            *self = values.iter().map(|&value| f64::from(value)).collect::<Vec<_>>().into();
        }
    }

    /// Drops numbers from the end, or appends NaN.
    pub fn resize(&mut self, len: usize) {
        match self {
            _ if len == self.len() => {}
            Self::F32(values) => Arc::make_mut(values).resize(len, f32::NAN),
            Self::F64(values) => Arc::make_mut(values).resize(len, f64::NAN),
        }
    }
}
