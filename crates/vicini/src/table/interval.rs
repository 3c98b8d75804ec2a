//! Conformal prediction intervals.
//!
//! Each validation error is divided by the *difficulty* of its row, which is read from the row's
//! neighbours. A new row's interval is its own difficulty times a quantile of those ratios. Any
//! measure of difficulty gives the right coverage; a good one gives narrow intervals.

use std::sync::OnceLock;

use super::difficulty::{Difficulty, Gauge};
use super::options::Task;
use super::settings::Detail;
use super::store::Conformed;
use super::validation::{CHECKED_ROWS, Rule};
use super::{Model, features};
use crate::error::{Error, Result};
use crate::predict::quantile_of_sorted;

/// The cost of a gap in a column is measured on this many rows.
const ROWS_FOR_GAPS: usize = 1000;

/// What the model's own validation showed.
pub(super) struct Calibration {
    /// Each checked row's target and prediction.
    pub pairs: Vec<(f64, f64)>,
    gauge: Gauge,
    /// Each error over its difficulty, in order.
    ratios: Vec<f64>,
    /// The errors themselves, in order.
    errors: Vec<f64>,
    /// For each column, once a query has lacked it: see [`Model::errors_without`].
    gap_errors: Vec<OnceLock<Vec<f64>>>,
}

impl Model {
    pub(super) fn calibration(&self) -> Result<&Calibration> {
        if let Some(calibration) = self.calibration.get() {
            return Ok(calibration);
        }
        let detail = Detail { difficulty: self.task() == Task::Regress, shares: false };
        let checked = self.checked(Some(Rule::of(&self.store)), CHECKED_ROWS, detail)?;
        if checked.is_empty() {
            return Err(Error::NothingToValidate);
        }
        let errors = checked
            .iter()
            .map(|(actual, answer)| ((actual - answer.value).abs(), answer.difficulty));
        let errors: Vec<_> = errors.filter(|_| detail.difficulty).collect();
        let gauge = Gauge::choose(&errors);
        let ratios =
            sorted(errors.iter().map(|&(error, difficulty)| error / gauge.read(difficulty)));
        let errors = sorted(errors.iter().map(|&(error, _)| error));
        let pairs = checked.into_iter().map(|(actual, answer)| (actual, answer.value)).collect();
        let gap_errors = vec![OnceLock::new(); self.store.columns.len()];
        Ok(self.calibration.get_or_init(|| Calibration {
            pairs,
            gauge,
            ratios,
            errors,
            gap_errors,
        }))
    }

    /// A function from a query's difficulty to half the width of its interval.
    pub(super) fn margin(&self, coverage: f64) -> Result<impl Fn(Difficulty) -> f64> {
        if self.task() == Task::Classify {
            return Err(Error::Conflict(
                "only regression has intervals; classes have probabilities".into(),
            ));
        } else if !(coverage > 0.0 && coverage < 1.0) {
            return Err(Error::parameter("the coverage", "between 0 and 1, such as 0.9", coverage));
        }
        let too_few = |rows| Error::TooFewForCoverage {
            coverage,
            needed: (coverage / (1.0 - coverage) - 1e-9).ceil() as usize,
            rows,
        };
        let Calibration { gauge, ratios, .. } = match self.calibration() {
            Err(Error::NothingToValidate) => return Err(too_few(0)),
            calibration => calibration?,
        };
        // A new row's ratio is as likely to fall in any of the gaps between these.
        let rank = ((ratios.len() + 1) as f64 * coverage - 1e-9).ceil().max(1.0) as usize;
        let ratio = ratios.get(rank - 1).ok_or_else(|| too_few(ratios.len()))?
            * self.settings.optimism.unwrap_or(1.0);
        Ok(move |difficulty| ratio * gauge.read(difficulty))
    }

    /// Widens the margins of queries that lack a cell which training rows seldom lack. Validation
    /// has not met such rows, so their errors are measured apart, one column at a time.
    pub(super) fn widen_for_gaps(
        &self,
        queries: &Conformed<'_>,
        coverage: f64,
        margins: &mut [f64],
    ) -> Result<()> {
        let Calibration { errors, gap_errors, .. } = self.calibration()?;
        let usual = quantile_of_sorted(errors, coverage);
        for &column in &self.store.roles.inputs {
            if !queries[column].iter().any(|cell| cell.is_nan()) {
                continue;
            }
            let errors = match gap_errors[column].get() {
                Some(errors) => errors,
                None => {
                    let errors = self.errors_without(column)?;
                    gap_errors[column].get_or_init(|| errors)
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
        let rows = rule.sample(&self.space, ROWS_FOR_GAPS);
        let of_rows = |values: &[f64]| rows.iter().map(|&row| values[row as usize]).collect();
        let mut cells: Conformed<'_> =
            self.store.columns.iter().map(|kept| of_rows(&kept.values)).collect();
        if 20 * cells[column].iter().filter(|cell| cell.is_nan()).count() >= rows.len() {
            return Ok(Vec::new());
        }
        cells[column].to_mut().fill(f64::NAN);
        let points =
            features::encode(&self.settings.features, &cells, 0..rows.len(), &self.space.crew()?)?;
        let answers =
            self.settings.answers(&self.space, &points, rule.left_out(&rows), Detail::default())?;
        let errors = answers
            .iter()
            .zip(&*cells[self.store.roles.target])
            .map(|(answer, target)| (answer.value - target).abs());
        Ok(sorted(errors.filter(|error| !error.is_nan())))
    }
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}
