//! Each row's target beside its prediction, as plain numbers.

use super::score::Scorer;
use crate::Model;
use crate::data::{Cells, Value};
use crate::settings::Answer;

/// The share of targets that an evaluation's intervals should hold.
pub(super) const COVERAGE: f64 = 0.9;
/// Half the width of such an interval, in standard deviations of normal errors.
const HALF_WIDTH: f64 = 1.645;
/// With more rows times classes than this, the scores that need probabilities are left out.
const MOST_PROBABILITIES: usize = 1 << 26;

/// A class is given by its number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outcome {
    /// NaN if the row has no target.
    pub actual: f64,
    pub predicted: f64,
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub(super) struct Outcomes {
    pub rows: Vec<Outcome>,
    pub scorer: Scorer,
    /// The model's classes, of which there are `known_classes`, and then those that only the rows have.
    pub classes: Vec<Value>,
    pub known_classes: usize,
    /// Those of the model's classes, one row after another. Empty if they were not found.
    pub probabilities: Vec<f64>,
}

impl Outcomes {
    /// With no rows yet.
    pub fn new(model: &Model) -> Self {
        let named = |cells: Cells| Vec::from_iter((0..cells.len()).map(|at| Value::of(&cells, at)));
        let classes = model.classes().map_or(Vec::new(), named);
        Self {
            rows: Vec::new(),
            scorer: model.scorer(),
            known_classes: classes.len(),
            classes,
            probabilities: Vec::new(),
        }
    }

    /// Whether so many `rows` are to have probabilities.
    pub fn takes_probabilities(&self, rows: usize) -> bool {
        (1..=MOST_PROBABILITIES).contains(&rows.saturating_mul(self.known_classes))
    }

    /// Appends the answer for a training row, and its probabilities if it has votes.
    pub fn push(&mut self, model: &Model, row: u32, answer: &Answer, interval: Option<[f64; 2]>) {
        self.rows.push(Outcome {
            actual: model.targets.values[row as usize],
            predicted: answer.value,
            interval,
        });
        if !answer.probabilities.is_empty() {
            let first = self.probabilities.len();
            self.probabilities.resize(first + self.known_classes, 0.0);
            model.fill_probabilities(answer, &mut self.probabilities[first..]);
        }
    }

    /// The positions of the rows that have a target and a prediction.
    pub fn scored(&self) -> Vec<usize> {
        (0..self.rows.len())
            .filter(|&at| !self.rows[at].actual.is_nan() && !self.rows[at].predicted.is_nan())
            .collect()
    }

    pub fn probability(&self, at: usize, class: usize) -> f64 {
        match self.probabilities.get(at * self.known_classes..) {
            None | Some([]) => f64::NAN,
            Some(own) => own[..self.known_classes].get(class).copied().unwrap_or(0.0),
        }
    }

    /// That of a row's true class.
    pub fn own_probability(&self, at: usize) -> f64 {
        let actual = self.rows[at].actual;
        if actual.is_nan() { actual } else { self.probability(at, actual as usize) }
    }

    /// A probability of 0 counts as the machine epsilon, as in scikit-learn.
    pub fn log_loss(&self, at: usize) -> f64 {
        0.0 - libm::log(self.own_probability(at).clamp(f64::EPSILON, 1.0))
    }

    /// Each row's log loss, or for a number its error over the reach of its interval on that side. So a
    /// target outside its interval has more than 1.
    pub fn surprises(&self) -> Vec<f64> {
        if !self.classes.is_empty() {
            return (0..self.rows.len()).map(|at| self.log_loss(at)).collect();
        }
        let scored = self.scored();
        let squares =
            scored.iter().map(|&at| (self.rows[at].actual - self.rows[at].predicted).powi(2));
        let usual = HALF_WIDTH * (squares.sum::<f64>() / scored.len() as f64).sqrt();
        let surprise = |&Outcome { actual, predicted, interval }: &Outcome| {
            let reach = match interval {
                // An interval may end at its prediction, as at 0.
                Some([lower, upper]) if upper > lower => {
                    (if actual < predicted { predicted - lower } else { upper - predicted })
                        .max(0.02 * (upper - lower))
                }
                _ => usual,
            };
            if actual == predicted { 0.0 } else { (actual - predicted).abs() / reach }
        };
        self.rows.iter().map(surprise).collect()
    }
}
