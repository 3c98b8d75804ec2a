//! Regression: the weighted mean of the neighbours' targets.

use super::Weights;
use crate::error::{Error, Input, Result};
use crate::rows::Rows;
use crate::runtime::{Crew, Runtime, memory};
use crate::search::{Neighbour, Search};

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
        targets.check(Input::Targets, f64::MAX, &Crew::new(&Runtime::default().threads(1))?)?;
        let mut values = memory::zeroed(targets.len() * targets.columns())?;
        values.clear();
        crate::rows::with_matrix!(targets, matrix => {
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
        let targets = self.values.len() / self.columns;
        if targets == rows { Ok(()) } else { Err(Error::TargetCount { rows, targets }) }
    }

    /// Sums in the order of the neighbours, and divides once.
    #[inline]
    fn mean(&self, neighbours: &[Neighbour], weights: &[f64], means: &mut [f64]) {
        let total: f64 = weights.iter().sum();
        for (column, mean) in means.iter_mut().enumerate() {
            let target = |neighbour: &Neighbour| self.values[neighbour.row * self.columns + column];
            let terms = neighbours.iter().map(target).zip(weights);
            *mean = terms.clone().fold(0.0, |sum, (target, weight)| sum + target * weight) / total;
            if !mean.is_finite() {
                // The sum overflowed, though the mean need not.
                *mean = terms.map(|(target, weight)| target * (weight / total)).sum();
            }
        }
    }
}

impl Search<'_> {
    /// The weighted mean of each query's neighbours' targets: `targets.columns()` values a query.
    pub fn mean(&self, targets: &Targets, weights: Weights) -> Result<Vec<f64>> {
        targets.check_rows(self.row_count())?;
        self.summarise(&targets.values, targets.columns, || {
            let mut scratch = Vec::new();
            move |neighbours: &[Neighbour], means: &mut [f64]| {
                weights.of(neighbours, &mut scratch);
                targets.mean(neighbours, &scratch, means);
            }
        })
    }
}
