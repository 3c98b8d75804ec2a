//! Conformal prediction intervals.
//!
//! Each validation error is divided by the *difficulty* of its row, which is read from the row's
//! neighbours. A new row's interval is its own difficulty times a quantile of those ratios. Any
//! measure of difficulty gives the right coverage; a good one gives narrow intervals.

use std::sync::OnceLock;

use libm::pow;

use super::answer::Detail;
use super::evaluate::{CHECKED_ROWS, Rule};
use super::options::Task;
use super::store::Conformed;
use super::{Model, features};
use crate::error::{Error, Result};
use crate::model::quantile;
use crate::predict::{Neighbourhood, weighted_mean};
use crate::search::sample_rows;

/// With fewer rows, choosing a gauge would fit their errors too well.
const ENOUGH_TO_CHOOSE: usize = 400;

/// The cost of a gap in a column is measured on this many rows.
const ROWS_FOR_GAPS: usize = 1000;

#[derive(Clone, Copy, Default)]
pub(super) struct Difficulty {
    /// How far the nearest targets lie from the prediction.
    pub spread: f64,
    /// The distance to the nearest row.
    distance: f64,
}

impl Difficulty {
    /// How many neighbours it reads.
    pub const K: usize = 16;

    pub fn of(near: &Neighbourhood, prediction: f64) -> Self {
        let voters = near.nearest(Self::K);
        // Nearer rows count for more, by rank.
        let term = |voter: &crate::predict::Voter| {
            ((voter.target - prediction).abs(), voter.weight / (3.0 + voter.before + voter.tied))
        };
        Self {
            spread: weighted_mean(voters.iter().map(term)),
            distance: voters.first().map_or(0.0, |voter| voter.distance),
        }
    }
}

/// Turns a difficulty into one number: each part, over its mean and plus a floor, to a power.
#[derive(Clone, Copy)]
struct Gauge {
    typical: Difficulty,
    floors: (f64, f64),
    powers: (f64, f64),
}

impl Gauge {
    fn read(&self, Difficulty { spread, distance }: Difficulty) -> f64 {
        let part =
            |value: f64, typical: f64, floor: f64, power: f64| match typical > 0.0 && power > 0.0 {
                true => pow(value / typical + floor, power),
                false => 1.0,
            };
        part(spread, self.typical.spread, self.floors.0, self.powers.0)
            * part(distance, self.typical.distance, self.floors.1, self.powers.1)
    }

    /// The gauge that gives the narrowest 90% intervals on these errors.
    fn choose(errors: &[(f64, Difficulty)]) -> Self {
        let mean = |part: fn(&Difficulty) -> f64| {
            errors.iter().map(|(_, difficulty)| part(difficulty)).sum::<f64>() / errors.len() as f64
        };
        let typical =
            Difficulty { spread: mean(|part| part.spread), distance: mean(|part| part.distance) };
        if errors.len() < ENOUGH_TO_CHOOSE {
            return Self { typical, floors: (0.5, 1.0), powers: (0.75, 0.25) };
        }
        let sample: Vec<_> = errors.iter().step_by(errors.len().div_ceil(4000)).collect();
        let width = |gauge: &Self| {
            let readings: Vec<f64> =
                sample.iter().map(|&&(_, difficulty)| gauge.read(difficulty)).collect();
            let mut ratios: Vec<f64> =
                sample.iter().zip(&readings).map(|((error, _), reading)| error / reading).collect();
            let quantiles = [0.85, 0.9, 0.95].map(|share| quantile(&mut ratios, share));
            quantiles.iter().sum::<f64>() * readings.iter().sum::<f64>()
        };
        let spreads = [(1.0, 0.0), (0.3, 0.5), (0.05, 0.5), (0.3, 1.0), (0.05, 0.75), (0.05, 1.0)];
        let distances = [(1.0, 0.0), (1.0, 0.5), (0.1, 0.25), (0.1, 0.5)];
        let gauges = spreads.iter().flat_map(|spread| {
            distances.map(|distance| Self {
                typical,
                floors: (spread.0, distance.0),
                powers: (spread.1, distance.1),
            })
        });
        let widths = gauges.map(|gauge| (width(&gauge), gauge));
        widths
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(Self { typical, floors: (1.0, 1.0), powers: (0.0, 0.0) }, |(_, gauge)| gauge)
    }
}

/// What the model's own validation showed.
pub(super) struct Calibration {
    /// Each checked row's target and prediction.
    pub pairs: Vec<(f64, f64)>,
    gauge: Gauge,
    /// Each error over its difficulty, in order.
    ratios: Vec<f64>,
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
        let mut ratios: Vec<f64> =
            errors.iter().map(|&(error, difficulty)| error / gauge.read(difficulty)).collect();
        ratios.sort_unstable_by(f64::total_cmp);
        let pairs = checked.into_iter().map(|(actual, answer)| (actual, answer.value)).collect();
        let gap_errors = vec![OnceLock::new(); self.store.columns.len()];
        Ok(self.calibration.get_or_init(|| Calibration { pairs, gauge, ratios, gap_errors }))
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
        let Calibration { pairs, gap_errors, .. } = self.calibration()?;
        let mut usual = None;
        for &column in &self.store.roles.inputs {
            if !queries[column].iter().any(|cell| cell.is_nan()) {
                continue;
            }
            let mut errors = match gap_errors[column].get() {
                Some(errors) => errors.clone(),
                None => {
                    let errors = self.errors_without(column)?;
                    gap_errors[column].get_or_init(|| errors).clone()
                }
            };
            if errors.is_empty() {
                continue;
            }
            let usual = *usual.get_or_insert_with(|| {
                let mut errors: Vec<f64> =
                    pairs.iter().map(|(actual, value)| (actual - value).abs()).collect();
                quantile(&mut errors, coverage)
            });
            let extra = (quantile(&mut errors, coverage).powi(2) - usual * usual).max(0.0).sqrt();
            for (margin, _) in
                margins.iter_mut().zip(&*queries[column]).filter(|(_, cell)| cell.is_nan())
            {
                *margin = libm::hypot(*margin, extra);
            }
        }
        Ok(())
    }

    /// The validation errors of rows with `column` blanked. Empty if one row in twenty lacks it anyway.
    fn errors_without(&self, column: usize) -> Result<Vec<f64>> {
        let rule = Rule::of(&self.store);
        let rows = sample_rows(&rule.eligible(self.space.live_rows()), ROWS_FOR_GAPS);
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
        Ok(errors.filter(|error| !error.is_nan()).collect())
    }
}
