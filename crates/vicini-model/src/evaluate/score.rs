//! How near predictions came to the truth.

use vicini_core::predict::Task;
use vicini_core::statistics::weighted_mean;

use crate::Model;
use crate::data::Kind;
use crate::features::SECONDS_PER_DAY;
use crate::settings::Answer;

/// How near some predictions came.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Score {
    /// For numbers. Errors in dates are in days.
    Errors {
        /// The root of the mean squared error.
        rmse: f64,
        /// The mean absolute error.
        mae: f64,
        /// One minus the squared error over the targets' own variance; NaN if they have none.
        r2: f64,
    },
    /// For classes: the share that were right.
    Accuracy(f64),
}

impl Score {
    /// The RMSE, or for classes the root of the share that were wrong.
    pub(super) fn error(self) -> f64 {
        match self {
            Self::Errors { rmse, .. } => rmse,
            Self::Accuracy(right) => (1.0 - right).sqrt(),
        }
    }

    /// With that error multiplied by `factor`.
    pub(super) fn worsened(self, factor: f64) -> Self {
        match self {
            Self::Errors { rmse, mae, r2 } => Self::Errors {
                rmse: rmse * factor,
                mae: mae * factor,
                r2: 1.0 - (1.0 - r2) * factor * factor,
            },
            Self::Accuracy(right) => {
                Self::Accuracy((1.0 - (1.0 - right) * factor * factor).max(0.0))
            }
        }
    }
}

/// A model's score beside that of always predicting the training mean, or the commonest class.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// How many rows were predicted.
    pub rows: usize,
    /// The model's.
    pub model: Score,
    /// The baseline's.
    pub baseline: Score,
}

impl Model {
    /// What an error in the target is multiplied by, to be reported.
    pub(super) fn error_unit(&self) -> f64 {
        if self.store.target().kind == Kind::Date { SECONDS_PER_DAY.recip() } else { 1.0 }
    }

    /// `pairs` are a target and its prediction.
    pub(super) fn scores(&self, pairs: &[(f64, f64)]) -> Scores {
        self.scorer().scores(pairs)
    }

    pub(super) fn scorer(&self) -> Scorer {
        Scorer { task: self.task(), always: self.baseline().value, unit: self.error_unit() }
    }

    /// The training mean, or the commonest class with every class's share.
    pub(crate) fn baseline(&self) -> Answer {
        let live = self.index.live_rows();
        let terms = live
            .iter()
            .map(|&row| (self.targets.values[row as usize], self.store.row_weight(row as usize)));
        let mut answer = Answer::default();
        answer.value = match &self.classes {
            None => weighted_mean(terms),
            Some(classes) => {
                let mut totals = vec![0.0; classes.values.len()];
                terms.for_each(|(class, weight)| totals[class as usize] += weight);
                let total: f64 = totals.iter().sum();
                answer.probabilities = totals.iter().map(|own| own / total).enumerate().collect();
                (0..totals.len())
                    .rev()
                    .max_by(|&a, &b| totals[a].total_cmp(&totals[b]))
                    .unwrap_or(0) as f64
            }
        };
        answer
    }
}

/// What scoring needs of a model.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scorer {
    task: Task,
    /// The baseline's prediction.
    always: f64,
    /// See [`Model::error_unit`].
    pub unit: f64,
}

impl Scorer {
    pub fn scores(self, pairs: &[(f64, f64)]) -> Scores {
        let mean = |value: &dyn Fn(&(f64, f64)) -> f64| {
            pairs.iter().map(value).sum::<f64>() / pairs.len() as f64
        };
        let score = |predicted: &dyn Fn(f64) -> f64| match self.task {
            Task::Classify => {
                Score::Accuracy(mean(&|&(actual, guess)| f64::from(actual == predicted(guess))))
            }
            _ => {
                let squared = mean(&|&(actual, guess)| (actual - predicted(guess)).powi(2));
                let centre = mean(&|&(actual, _)| actual);
                let variance = mean(&|&(actual, _)| (actual - centre).powi(2));
                Score::Errors {
                    rmse: squared.sqrt() * self.unit,
                    mae: mean(&|&(actual, guess)| (actual - predicted(guess)).abs()) * self.unit,
                    r2: if variance > 0.0 { 1.0 - squared / variance } else { f64::NAN },
                }
            }
        };
        Scores {
            rows: pairs.len(),
            model: score(&|guess| guess),
            baseline: score(&|_| self.always),
        }
    }
}
