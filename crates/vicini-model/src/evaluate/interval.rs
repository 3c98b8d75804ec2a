//! The widths of prediction intervals, from the model's calibration.

use vicini_core::statistics::{quantile_of_sorted, sorted};
use vicini_core::{Error, Result};

use super::validation::Rule;
use crate::Model;
use crate::calibration::{Calibration, Difficulty};
use crate::data::Conformed;
use crate::settings::{Detail, answers};

/// The cost of a missing cell in a column is measured on this many rows.
const ROWS_TO_BLANK: usize = 1000;

impl Model {
    /// A function from a query's difficulty to half the width of its interval.
    pub(crate) fn margin(&self, coverage: f64) -> Result<impl Fn(Difficulty) -> f64> {
        if self.classes.is_some() {
            return Err(Error::NoIntervals);
        } else if !(coverage > 0.0 && coverage < 1.0) {
            return Err(Error::parameter("the coverage", "between 0 and 1, such as 0.9", coverage));
        }
        let too_few = |rows| Error::TooFewForCoverage {
            coverage,
            needed: (coverage / (1.0 - coverage) - 1e-9).ceil() as usize,
            rows,
        };
        let Calibration { normaliser, ratios, .. } = match self.calibration() {
            Err(Error::NothingToValidate) => return Err(too_few(0)),
            calibration => calibration?,
        };
        // A new row's ratio is as likely to fall between any two of these, or beyond either end.
        let rank = ((ratios.len() + 1) as f64 * coverage - 1e-9).ceil().max(1.0) as usize;
        let ratio = ratios.get(rank - 1).ok_or_else(|| too_few(ratios.len()))?
            * self.settings.optimism.unwrap_or(1.0);
        Ok(move |difficulty| ratio * normaliser.apply(difficulty))
    }

    /// Widens the margins of queries that lack a cell which training rows seldom lack. Validation
    /// has not met such rows, so their errors are measured apart, one column at a time.
    pub(crate) fn widen_for_missing_cells(
        &self,
        queries: &Conformed<'_>,
        coverage: f64,
        margins: &mut [f64],
    ) -> Result<()> {
        let Calibration { errors, errors_without, .. } = self.calibration()?;
        let usual = quantile_of_sorted(errors, coverage);
        for &column in &self.store.roles.inputs {
            if !queries[column].iter().any(|cell| cell.is_nan()) {
                continue;
            }
            let errors = match errors_without[column].get() {
                Some(errors) => errors,
                None => {
                    let errors = self.errors_without(column)?;
                    errors_without[column].get_or_init(|| errors)
                }
            };
            if errors.is_empty() {
                continue;
            }
            let extra =
                (quantile_of_sorted(errors, coverage).powi(2) - usual * usual).max(0.0).sqrt();
            for (margin, _) in
                margins.iter_mut().zip(&*queries[column]).filter(|(_, cell)| cell.is_nan())
            {
                *margin = libm::hypot(*margin, extra);
            }
        }
        Ok(())
    }

    /// The validation errors of rows with `column` blanked, in order. Empty if one row in twenty lacks
    /// it anyway.
    fn errors_without(&self, column: usize) -> Result<Vec<f64>> {
        let rule = Rule::of(&self.store);
        let rows = rule.sample(&self.index, ROWS_TO_BLANK);
        let mut cells = self.store.rows_at(&rows);
        if 20 * cells[column].iter().filter(|cell| cell.is_nan()).count() >= rows.len() {
            return Ok(Vec::new());
        }
        cells[column].values.to_mut().fill(f64::NAN);
        let points = self.encode(&cells, 0..rows.len())?;
        let answers = answers(rule.restrict(self.search(), &rows), &points, Detail::default())?;
        let errors = answers
            .iter()
            .zip(&*cells[self.store.roles.target])
            .map(|(answer, target)| (answer.value - target).abs());
        Ok(sorted(errors.filter(|error| !error.is_nan()).collect()))
    }
}
