//! Regression: the weighted mean of the neighbours' targets.

use super::summary::check_rows;
use super::summary::sealed::Summarise;
use crate::error::{Error, Input, Result};
use crate::rows::{Cell, Rows, with_matrix};
use crate::runtime::{Crew, Runtime, memory};
use crate::search::Neighbour;

/// The numbers to predict: one or more for each training row, all finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Targets {
    values: Vec<f64>,
    columns: usize,
}

impl Targets {
    /// Copies `targets`, which has a row for each training row and a column for each target.
    pub fn new<'a>(targets: impl Into<Rows<'a>>) -> Result<Self> {
        let targets = targets.into();
        if targets.columns() == 0 {
            return Err(Error::NoColumns);
        }
        targets.check(
            Input::Targets,
            Cell::finite(f64::MAX),
            &Crew::new(&Runtime::default().threads(1))?,
        )?;
        let mut values = memory::zeroed(targets.len() * targets.columns())?;
        values.clear();
        with_matrix!(targets, matrix => {
            values.extend(matrix.values.iter().map(|&value| Into::<f64>::into(value)));
        });
        Ok(Self { values, columns: targets.columns() })
    }

    /// The number of targets for each row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// All of them, one row after another.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn check_rows(&self, rows: usize) -> Result<()> {
        check_rows((&self.values, self.columns), rows)
    }
}

/// The weighted mean of the neighbours' targets: a value for each column of them. It is NaN for a
/// query with no neighbours, or no weight.
#[derive(Clone, Copy, Debug)]
pub struct Mean<'a>(pub &'a Targets);

impl Summarise for Mean<'_> {
    type Value = f64;
    type Target = f64;

    fn targets(&self) -> (&[f64], usize) {
        (&self.0.values, self.0.columns)
    }

    fn width(&self) -> usize {
        self.0.columns
    }

    #[inline]
    fn summarise(
        &self,
        neighbours: &[Neighbour],
        weights: &[f64],
        _: &mut Vec<f64>,
        means: &mut [f64],
    ) {
        let Targets { values, columns } = self.0;
        for (column, mean) in means.iter_mut().enumerate() {
            let targets =
                neighbours.iter().map(|neighbour| values[neighbour.row * columns + column]);
            *mean = weighted_mean(targets.zip(weights.iter().copied()));
        }
    }
}

/// Of (value, weight) pairs. Sums in their order, and divides once.
#[inline]
pub(crate) fn weighted_mean(terms: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    match terms.clone().fold((0.0, 0.0), add_term) {
        // The sum overflowed, though the mean need not.
        (sum, total) if !sum.is_finite() => {
            terms.map(|(value, weight)| value * (weight / total)).sum()
        }
        (sum, total) => sum / total,
    }
}

/// Adds a (value, weight) pair to the running sum and the running weight.
#[inline]
pub(crate) fn add_term((sum, total): (f64, f64), (value, weight): (f64, f64)) -> (f64, f64) {
    (sum + value * weight, total + weight)
}
