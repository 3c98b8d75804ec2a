//! Borrowed sparse rows.

use super::allowed::AllowedValues;
use crate::error::{Error, Input, Result};

/// Borrowed rows in compressed sparse row (CSR) form.
#[derive(Clone, Copy, Debug)]
pub struct SparseRows<'a> {
    pub(crate) starts: &'a [u64],
    pub(crate) indices: &'a [u32],
    pub(crate) values: &'a [f64],
    pub(crate) columns: usize,
}

impl<'a> SparseRows<'a> {
    /// Row `i` holds `values[starts[i]..starts[i + 1]]`, in the columns that the same range of
    /// `indices` gives.
    ///
    /// Fails if these do not fit together. An index also needs each row's columns in rising order.
    pub fn new(
        starts: &'a [u64],
        indices: &'a [u32],
        values: &'a [f64],
        columns: usize,
    ) -> Result<Self> {
        let (stored, limit) = (indices.len().min(values.len()) as u64, u32::MAX as usize);
        if !starts.is_sorted() || starts.last().is_none_or(|&end| end > stored) {
            let expected = "rising, and within their cells";
            return Err(Error::parameter("sparse rows' starts", expected, "as given"));
        } else if columns > limit {
            return Err(Error::TooMany { what: "columns", count: columns, limit });
        }
        match indices.iter().max().filter(|&&column| column as usize >= columns) {
            Some(column) => {
                Err(Error::parameter("a sparse cell's column", format!("below {columns}"), column))
            }
            None => Ok(Self { starts, indices, values, columns }),
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of stored values.
    pub(crate) fn stored(&self) -> usize {
        (self.starts[self.len()] - self.starts[0]) as usize
    }

    /// The stored (column, value) pairs of a row.
    #[inline]
    pub(crate) fn row(self, row: usize) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone {
        let stored = self.starts[row] as usize..self.starts[row + 1] as usize;
        self.indices[stored.clone()].iter().copied().zip(self.values[stored].iter().copied())
    }

    /// Appends one row to `out`, with its zeros.
    pub(crate) fn append_row(&self, row: usize, out: &mut Vec<f64>) {
        let start = out.len();
        out.resize(start + self.columns, 0.0);
        self.row(row).for_each(|(column, value)| out[start + column as usize] = value);
    }

    /// Checks the values and the order of the columns, and returns the greatest absolute value.
    pub(crate) fn check(&self, input: Input, allowed: AllowedValues) -> Result<f64> {
        let mut largest = 0.0_f64;
        for row in 0..self.len() {
            if !self.row(row).is_sorted_by(|a, b| a.0 < b.0) {
                let (name, found) =
                    ("a sparse row's columns", format!("as in row {row} of {input}"));
                return Err(Error::parameter(name, "distinct and rising", found));
            }
            for (column, value) in self.row(row) {
                allowed.check(value, input, || (row, column as usize))?;
                largest = largest.max(value.abs());
            }
        }
        Ok(largest)
    }
}
