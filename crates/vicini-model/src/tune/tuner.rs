//! The rows that tuning works on, and the validation loss of any settings on them.

use vicini_core::Result;
use vicini_core::neighbours::{DynamicIndex, FilteredSearch};
use vicini_core::predict::{Member, Targets, Task};

use crate::data::{Options, Resources, Store};
use crate::evaluate::{Rule, Sweep};
use crate::features::coordinates;
use crate::settings::{Answer, Detail, Settings};

/// Every candidate is tried on this many rows, and the promising ones on more.
pub const FIRST_ROWS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Tuner<'a> {
    pub store: &'a Store,
    /// The user's choices, with the textbook's for the rest.
    pub textbook: &'a Settings,
    pub options: &'a Options,
    pub resources: &'a Resources,
    pub targets: &'a Targets,
    /// Rows that take no part, in order.
    pub hidden: &'a [u32],
    pub rule: Rule<'a>,
}

/// For regression both are the squared error.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    /// For classes, the Brier score.
    pub minimised: f64,
    /// For classes, 1 for a wrong one.
    pub reported: f64,
}

impl Loss {
    pub fn total(losses: Vec<Self>) -> Self {
        let add = |sum: Self, loss: Self| Self {
            minimised: sum.minimised + loss.minimised,
            reported: sum.reported + loss.reported,
        };
        losses.into_iter().fold(Self::default(), add)
    }
}

impl Tuner<'_> {
    /// The number of rows that take part.
    pub fn rows(&self) -> usize {
        self.store.ids.len() - self.hidden.len()
    }

    /// Whether fewer local fits are to be tried, since their time grows with the coordinates.
    pub fn has_wide_vectors(&self) -> bool {
        self.store.has_vectors() && coordinates(&self.textbook.features) > 32
    }

    /// Those of them that the rule predicts.
    pub fn validation_rows(&self) -> Vec<u32> {
        let shown =
            (0..self.store.ids.len() as u32).filter(|row| self.hidden.binary_search(row).is_err());
        self.rule.eligible(shown.collect())
    }

    pub fn index(&self, settings: &Settings) -> Result<DynamicIndex> {
        let mut index = settings.index(self.store, self.resources)?;
        self.hidden.iter().for_each(|&row| index.remove(row as usize));
        Ok(index)
    }

    pub fn answers(
        &self,
        settings: &Settings,
        rows: &[u32],
        detail: Detail,
    ) -> Result<Vec<Answer>> {
        let index = self.index(settings)?;
        self.rule.answers(
            FilteredSearch::new(&index, self.targets, &settings.ensemble),
            rows,
            detail,
        )
    }

    /// See [`Sweep::gram`].
    pub fn gram(
        &self,
        index: &DynamicIndex,
        candidates: &[Member],
        rows: &[u32],
    ) -> Result<Vec<Vec<f64>>> {
        let candidates = self.textbook.ensemble.with_members(candidates.to_vec());
        Sweep {
            search: FilteredSearch::new(index, self.targets, &candidates),
            rule: self.rule,
            rows,
        }
        .gram()
    }

    /// The loss on each of `rows` that can be predicted, times its row weight.
    pub fn losses(&self, settings: &Settings, rows: &[u32]) -> Result<Vec<Loss>> {
        let eligible = self.validation_rows();
        let rows: Vec<u32> =
            rows.iter().copied().filter(|row| eligible.binary_search(row).is_ok()).collect();
        let answers =
            self.answers(settings, &rows, Detail { difficulty: false, probabilities: true })?;
        let loss = |(&row, answer): (&u32, Answer)| {
            let (target, weight) =
                (self.targets.values[row as usize], self.targets.row_weight(row as usize));
            let squared = ((answer.value - target) / settings.ensemble.clamp.range).powi(2);
            let term =
                |&(class, p): &(usize, f64)| p * (p - 2.0 * f64::from(class as f64 == target));
            let (minimised, reported) = match settings.ensemble.task {
                Task::Regress => (squared, squared),
                _ => (
                    1.0 + answer.probabilities.iter().map(term).sum::<f64>(),
                    f64::from(answer.value != target),
                ),
            };
            Loss { minimised: weight * minimised, reported: weight * reported }
        };
        Ok(rows
            .iter()
            .zip(answers)
            .filter(|(_, answer)| !answer.value.is_nan())
            .map(loss)
            .collect())
    }
}

/// How many times larger a squared error is on new rows than on the `rows` that `parameters` were
/// fitted to, by Akaike's rule. Where a few of the sampled `losses` make up their sum, the rows count
/// as few.
pub fn optimism(parameters: usize, rows: usize, losses: impl Iterator<Item = f64>) -> f64 {
    let (count, sum, squares) = losses.fold((0.0, 0.0, 0.0), |(count, sum, squares), loss| {
        (count + 1.0, sum + loss, squares + loss * loss)
    });
    // Kish's effective sample size, as a fraction. Normal errors have kurtosis 3, and so give 1.
    let effective =
        if squares > 0.0 { (3.0 * sum * sum / (count * squares)).min(1.0) } else { 1.0 };
    1.0 + parameters as f64 / (effective * rows as f64)
}
