//! The values and the sizes that rows may have.

use crate::error::{Error, Input, Result};

/// Rows are numbered in 32 bits.
const MOST_ROWS: usize = u32::MAX as usize;
/// The proofs about rounding and overflow assume no more.
pub(crate) const MOST_COLUMNS: usize = 1 << 20;
/// No absolute value may exceed this, so that differences and their sums stay finite.
pub(crate) const LARGEST_VALUE: f64 = 1e300;

/// The values that a table may hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AllowedValues {
    /// The greatest absolute value, and the least but 0.
    pub largest: f64,
    pub smallest: f64,
    pub nan: bool,
}

impl AllowedValues {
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

/// Refuses training rows that are too few or too many.
pub(crate) fn check_size(rows: usize, columns: usize, most_columns: usize) -> Result<()> {
    let too_many = |what, count, limit| Err(Error::TooMany { what, count, limit });
    match (rows, columns) {
        (0, _) => Err(Error::NoRows),
        (_, 0) => Err(Error::NoColumns),
        _ if rows > MOST_ROWS => too_many("rows", rows, MOST_ROWS),
        _ if columns > most_columns => too_many("columns", columns, most_columns),
        _ => Ok(()),
    }
}
