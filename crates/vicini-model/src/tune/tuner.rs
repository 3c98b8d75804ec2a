//! The rows that tuning works on, and the validation loss of any settings on them.

use vicini_core::Result;
use vicini_core::neighbours::DynamicIndex;
use vicini_core::predict::{Member, Task};
use vicini_core::statistics::design_effect;

use crate::data::{Options, Store};
use crate::features::coordinates;
use crate::settings::{Answer, Detail, Settings};
use crate::validation::{Sweep, Validator};

/// Every candidate is tried on this many rows, and the promising ones on more.
pub const FIRST_ROWS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Tuner<'a> {
    pub store: &'a Store,
    /// The user's choices, with the textbook's for the rest.
    pub textbook: &'a Settings,
    pub options: &'a Options,
    pub validator: &'a Validator<'a>,
}

/// One row's loss, times its row weight. For regression both are the squared error.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    /// For classes, the Brier score.
    pub minimised: f64,
    /// For classes, 1 for a wrong one.
    pub reported: f64,
    pub row: u32,
    /// For regression, with its sign.
    error: f64,
}

impl Loss {
    pub fn total(losses: Vec<Self>) -> Self {
        let add = |sum: Self, loss: Self| Self {
            minimised: sum.minimised + loss.minimised,
            reported: sum.reported + loss.reported,
            ..sum
        };
        losses.into_iter().fold(Self::default(), add)
    }
}

impl Tuner<'_> {
    /// Whether fewer local fits are to be tried, since their time grows with the coordinates.
    pub fn has_wide_vectors(&self) -> bool {
        self.store.has_vectors() && coordinates(&self.textbook.features) > 32
    }

    /// See [`Sweep::gram`].
    pub fn gram(
        &self,
        settings: &Settings,
        index: Option<&DynamicIndex>,
        candidates: &[Member],
        rows: &[u32],
    ) -> Result<Vec<Vec<f64>>> {
        let settings = &settings.with_members(candidates.to_vec());
        Sweep { validator: self.validator, settings, index, rows }.gram()
    }

    /// The loss on each of `rows` that can be predicted.
    pub fn losses(&self, settings: &Settings, rows: &[u32]) -> Result<Vec<Loss>> {
        let (targets, detail) =
            (self.validator.targets, Detail { probabilities: true, ..Detail::default() });
        let loss = |(row, answer): (u32, Answer)| {
            let (target, weight) = (targets.values[row as usize], targets.row_weight(row as usize));
            let error = (answer.value - target) / settings.ensemble.clamp.range;
            let term =
                |&(class, p): &(usize, f64)| p * (p - 2.0 * f64::from(class as f64 == target));
            let (minimised, reported, error) = match settings.ensemble.task {
                Task::Regress => (error * error, error * error, error),
                _ => {
                    let brier = 1.0 + answer.probabilities.iter().map(term).sum::<f64>();
                    (brier, f64::from(answer.value != target), brier)
                }
            };
            Loss { minimised: weight * minimised, reported: weight * reported, row, error }
        };
        Ok(self.validator.answers(settings, None, rows, detail)?.into_iter().map(loss).collect())
    }

    /// How many times larger a squared error is on new rows than on those that `parameters` were fitted
    /// to, by Akaike's rule. The rows count as fewer where their errors go together, or where a few of
    /// the sampled `losses` make up their sum.
    pub fn optimism(&self, parameters: usize, losses: &[Loss], of: fn(&Loss) -> f64) -> f64 {
        let (sum, squares) = losses
            .iter()
            .map(of)
            .fold((0.0, 0.0), |(sum, squares), loss| (sum + loss, squares + loss * loss));
        // Kish's effective sample size, as a fraction. Normal errors have kurtosis 3, and so give 1.
        let share = if squares > 0.0 {
            (3.0 * sum * sum / (losses.len() as f64 * squares)).min(1.0)
        } else {
            1.0
        };
        let (rows, errors): (Vec<u32>, Vec<f64>) =
            losses.iter().map(|loss| (loss.row, loss.error)).unzip();
        let all = self.validator.predicted().len() as f64;
        // The clusters of all the rows are larger than those of the sample.
        let excess = design_effect(&errors, &self.validator.rule.clusters(&rows)) - 1.0;
        1.0 + parameters as f64 * (1.0 + excess * all / rows.len().max(1) as f64) / (share * all)
    }
}
