//! The quantiles of a query's target, from the calibration for its situation.

use std::sync::Arc;

use foldhash::HashMap;
use vicini_core::{Error, Result};

use super::missing::deviation;
use crate::Model;
use crate::calibration::{Calibration, Case};
use crate::data::Conformed;
use crate::settings::Answer;
use crate::situation::Situation;

/// Gives one model's answers their quantiles.
pub(crate) struct Quantiles<'a> {
    model: &'a Model,
    /// The widest interval that is asked for.
    coverage: f64,
    met: HashMap<Situation, Arc<Calibration>>,
    /// The power of the lead that errors grow with, past the longest that was validated.
    growth: Option<f64>,
}

/// The errors to expect of one answer.
pub(crate) struct Errors {
    calibration: Arc<Calibration>,
    prediction: f64,
    /// See [`Answer::centre`].
    centre: f64,
    /// What the calibration groups its ratios by. For a complete query, that is the prediction.
    band: f64,
    /// What the calibration's ratios are multiplied by.
    pub scale: f64,
    /// How far below 0 the prediction would have been.
    held: f64,
    /// The least and the greatest target that there can be.
    limits: [f64; 2],
}

impl Errors {
    /// The value that the target stays below with this probability.
    pub fn quantile(&self, probability: f64) -> f64 {
        let offset = self.scale * self.calibration.ratio(self.band, probability);
        // A fit that was held at 0 is wrong by about as much as it was moved.
        (self.centre + offset + self.held * (2.0 * probability - 1.0).max(0.0))
            .max(self.limits[0])
            .min(self.limits[1])
    }

    /// The central interval, widened if need be to hold the prediction.
    pub fn interval(&self, coverage: f64) -> [f64; 2] {
        let tail = (1.0 - coverage) / 2.0;
        [self.quantile(tail).min(self.prediction), self.quantile(1.0 - tail).max(self.prediction)]
    }
}

impl<'a> Quantiles<'a> {
    /// Refuses a model with too few rows for an interval of this `coverage`.
    pub fn new(model: &'a Model, coverage: f64) -> Result<Self> {
        if model.classes.is_some() {
            return Err(Error::NoIntervals);
        }
        let too_few = |rows| Error::TooFewForCoverage {
            coverage,
            needed: (coverage / (1.0 - coverage) - 1e-9).ceil().max(1.0) as usize,
            rows,
        };
        match model.calibration(Situation::default()) {
            Ok(usual) if usual.supports(coverage) => {
                Ok(Self { model, coverage, met: HashMap::default(), growth: None })
            }
            Ok(usual) => Err(too_few(usual.rows())),
            Err(Error::NothingToValidate) => Err(too_few(0)),
            Err(error) => Err(error),
        }
    }

    /// For the answer to one row of `queries`.
    pub fn of_query(
        &mut self,
        queries: &Conformed<'_>,
        row: usize,
        answer: &Answer,
    ) -> Result<Errors> {
        let situations = self.model.situations();
        let mut errors = self.of(situations.of_query(queries, row), queries, row, answer)?;
        let beyond = errors.calibration.beyond(answer.difficulty.distance);
        if let Some(pattern) = self.model.pattern(queries, row)? {
            let (own, case) = deviation(&errors.calibration, errors.scale, answer);
            errors.calibration = self.model.calibration_without(&pattern)?;
            (errors.scale, errors.band) = (own * errors.calibration.scale(case), case.prediction);
        }
        if let Some(lead) = situations.lead(queries, row).filter(|&lead| lead > 1.0) {
            // Where the date is part of the distance, the scale has already grown with the lead.
            errors.scale *= (libm::pow(lead, self.growth()?) / beyond).max(1.0);
        }
        Ok(errors)
    }

    /// The same for a row that is known to be in this situation.
    pub fn of(
        &mut self,
        situation: Situation,
        rows: &Conformed<'_>,
        row: usize,
        answer: &Answer,
    ) -> Result<Errors> {
        let (calibration, settings) = (self.calibration(situation)?, &self.model.settings);
        let case = Case {
            prediction: answer.centre(),
            difficulty: answer.difficulty,
            cell: &|column| rows[column][row],
        };
        let [low, high] = calibration.limits;
        // A prediction past a limit shows that it is none.
        let low = if answer.value < low { f64::NEG_INFINITY } else { low };
        let high = if answer.value > high { f64::INFINITY } else { high };
        let is_copy = settings.ensemble.exact_match_decides
            && calibration.are_matches_copies
            && answer.difficulty.distance == 0.0;
        Ok(Errors {
            scale: if is_copy {
                0.0
            } else {
                calibration.scale(case) * settings.optimism.unwrap_or(1.0)
            },
            calibration,
            prediction: answer.value,
            centre: answer.centre(),
            band: answer.centre(),
            held: answer.held,
            limits: [if settings.ensemble.clamp.at_zero { low.max(0.0) } else { low }, high],
        })
    }

    /// Where too few rows can be put in a situation, the nearest that has enough stands in.
    fn calibration(&mut self, situation: Situation) -> Result<Arc<Calibration>> {
        if let Some(calibration) = self.met.get(&situation) {
            return Ok(calibration.clone());
        }
        let calibration = match self.model.calibration(situation) {
            Ok(calibration) if calibration.supports(self.coverage) => calibration,
            Ok(_) | Err(Error::NothingToValidate) => self.calibration(match situation.lead {
                Some(lead @ ..3) => Situation { lead: Some(lead + 1), ..situation },
                Some(_) => Situation { lead: None, ..situation },
                None => Situation::default(),
            })?,
            Err(error) => return Err(error),
        };
        Ok(self.met.entry(situation).or_insert(calibration).clone())
    }

    /// From how the error grew between the two longest leads, and at least as a random walk's does if
    /// those cannot be validated.
    fn growth(&mut self) -> Result<f64> {
        if let Some(growth) = self.growth {
            return Ok(growth);
        }
        let error = |lead| match self
            .model
            .validated(Situation { lead: Some(lead), ..Situation::default() })
        {
            Err(Error::NothingToValidate) => Ok(f64::NAN),
            validated => {
                let pairs = self.model.pairs(&*validated?);
                Ok(pairs.iter().map(|(target, value)| (target - value).abs()).sum::<f64>()
                    / pairs.len() as f64)
            }
        };
        let growth = libm::log2(error(0)? / error(1)?);
        Ok(*self.growth.insert(if growth.is_nan() { 0.5 } else { growth.clamp(0.0, 1.0) }))
    }
}
