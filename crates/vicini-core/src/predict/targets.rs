//! What the training rows bring to a prediction.

use crate::error::{Error, Input, Result};
use crate::rows::{AllowedValues, Rows};
use crate::runtime::{Executor, Runtime, memory};

/// The targets of the training rows, and their row weights.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Targets {
    /// Numbers, or the numbers of classes from 0, one row after another.
    pub values: Vec<f64>,
    /// How many targets each row has.
    pub columns: usize,
    /// One for each row, or none if all are 1.
    pub row_weights: Vec<f64>,
}

impl Targets {
    /// Copies `targets`, which must be finite.
    pub fn new(targets: Rows<'_>) -> Result<Self> {
        if targets.columns() == 0 {
            return Err(Error::NoColumns);
        }
        let runtime = Runtime::default().threads(1);
        targets.check(
            Input::Targets,
            AllowedValues::finite(f64::MAX),
            &Executor::new(&runtime)?,
        )?;
        let mut values = memory::zeroed(targets.len() * targets.columns())?;
        values.clear();
        targets.append_all(&mut values);
        Ok(Self { values, columns: targets.columns(), row_weights: Vec::new() })
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.values.len() / self.columns
    }

    /// One target.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.values[row * self.columns + column]
    }

    /// One row weight.
    #[inline]
    pub fn row_weight(&self, row: usize) -> f64 {
        self.row_weights.get(row).copied().unwrap_or(1.0)
    }

    /// Whether a row weight is 0, or of a size at which sums and products of weights stay finite.
    pub fn is_row_weight(weight: f64) -> bool {
        weight == 0.0 || (1e-100..=1e100).contains(&weight)
    }

    pub(crate) fn check_rows(&self, rows: usize) -> Result<()> {
        let targets = self.row_count();
        if targets == rows { Ok(()) } else { Err(Error::TargetCount { rows, targets }) }
    }
}
