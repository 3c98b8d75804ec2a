//! Borrowed sparse rows.

use crate::error::{Error, Input, Result};
use crate::rows::Cell;
use crate::runtime::memory;

/// Borrowed rows in compressed sparse row (CSR) form.
#[derive(Clone, Copy, Debug)]
pub struct SparseRows<'a> {
    starts: &'a [u64],
    cell_columns: &'a [u32],
    values: &'a [f64],
    columns: usize,
}

impl<'a> SparseRows<'a> {
    /// Row `i` holds the cells `starts[i]..starts[i + 1]` of `cell_columns` and `values`.
    ///
    /// Fails if these do not fit together. An index also needs each row's columns in rising order.
    pub fn new(
        starts: &'a [u64],
        cell_columns: &'a [u32],
        values: &'a [f64],
        columns: usize,
    ) -> Result<Self> {
        let stored = cell_columns.len().min(values.len()) as u64;
        if !starts.is_sorted() || starts.last().is_none_or(|&end| end > stored) {
            return Err(Error::parameter(
                "sparse rows' starts",
                "rising, and within their cells",
                "as given",
            ));
        } else if columns > u32::MAX as usize {
            return Err(Error::TooMany {
                what: "columns",
                count: columns,
                limit: u32::MAX as usize,
            });
        }
        match cell_columns.iter().max().filter(|&&column| column as usize >= columns) {
            Some(column) => {
                Err(Error::parameter("a sparse cell's column", format!("below {columns}"), column))
            }
            None => Ok(Self::trusted(starts, cell_columns, values, columns)),
        }
    }

    pub(super) fn trusted(
        starts: &'a [u64],
        cell_columns: &'a [u32],
        values: &'a [f64],
        columns: usize,
    ) -> Self {
        Self { starts, cell_columns, values, columns }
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

    /// The number of stored cells.
    pub(crate) fn stored(&self) -> usize {
        (self.starts[self.len()] - self.starts[0]) as usize
    }

    /// The column and the value of each stored cell of a row.
    #[inline]
    pub(crate) fn cells(
        &self,
        row: usize,
    ) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone + use<'a> {
        let cells = self.starts[row] as usize..self.starts[row + 1] as usize;
        self.cell_columns[cells.clone()].iter().copied().zip(self.values[cells].iter().copied())
    }

    /// The starts, the cells' columns and their values.
    pub(super) fn copy(&self) -> Result<(Vec<u64>, Vec<u32>, Vec<f64>)> {
        let end = self.starts[self.len()] as usize;
        Ok((
            self.starts.to_vec(),
            memory::copy(&self.cell_columns[..end])?,
            memory::copy(&self.values[..end])?,
        ))
    }

    /// Checks the values and the order of the columns, and returns the largest magnitude.
    pub(crate) fn check(&self, input: Input, allowed: Cell) -> Result<f64> {
        let mut largest = 0.0_f64;
        for row in 0..self.len() {
            if !self.cells(row).is_sorted_by(|a, b| a.0 < b.0) {
                let found = format!("as in row {row} of {input}");
                return Err(Error::parameter(
                    "a sparse row's columns",
                    "distinct and rising",
                    found,
                ));
            }
            for (column, value) in self.cells(row) {
                allowed.check(value, input, || (row, column as usize))?;
                largest = largest.max(value.abs());
            }
        }
        Ok(largest)
    }
}
