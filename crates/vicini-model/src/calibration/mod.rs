//! Normalised conformal prediction (Papadopoulos and others, 2011).
//!
//! Each validation error is divided by the difficulty of its row, which is read from the row's
//! neighbours. A new row's interval is its own difficulty times a quantile of those ratios. Any
//! measure of difficulty gives the right coverage; a good one gives narrow intervals.

mod difficulty;

use std::sync::OnceLock;

use vicini_core::statistics::sorted;

pub(crate) use self::difficulty::{Difficulty, Normaliser};

/// What a model's own validation showed.
#[derive(Clone)]
pub(crate) struct Calibration {
    /// Each validation row's target and prediction.
    pub pairs: Vec<(f64, f64)>,
    pub normaliser: Normaliser,
    /// Each error over its difficulty, in order.
    pub ratios: Vec<f64>,
    /// The errors themselves, in order.
    pub errors: Vec<f64>,
    /// For each column, once a query has lacked it: the errors with that column blanked, in order.
    pub errors_without: Vec<OnceLock<Vec<f64>>>,
}

impl Calibration {
    /// `difficulties` has one for each of `pairs`, or none for classes.
    pub fn new(pairs: Vec<(f64, f64)>, difficulties: Vec<Difficulty>, columns: usize) -> Self {
        let errors = pairs.iter().map(|(actual, predicted)| (actual - predicted).abs());
        let errors: Vec<(f64, Difficulty)> = errors.zip(difficulties).collect();
        let normaliser = Normaliser::choose(&errors);
        let ratio = |&(error, difficulty): &(f64, Difficulty)| error / normaliser.apply(difficulty);
        Self {
            pairs,
            normaliser,
            ratios: sorted(errors.iter().map(ratio).collect()),
            errors: sorted(errors.iter().map(|&(error, _)| error).collect()),
            errors_without: vec![OnceLock::new(); columns],
        }
    }
}
