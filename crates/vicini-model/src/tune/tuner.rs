//! The rows that tuning works on, and the validation loss of any settings on them.

use vicini_core::predict::{Member, Task};
use vicini_core::rows::sample_rows;
use vicini_core::statistics::design_effect;
use vicini_core::{Aggregate, Result};

use super::candidates::with_adjusted;
use super::stacking;
use crate::data::{Options, Store};
use crate::settings::{Answer, Detail, Settings};
use crate::tempering::{Tempering, Vote, frequencies};
use crate::validation::{Rarity, Sweep, Validator};

/// Every candidate is tried on this many rows, and the promising ones on more.
pub const FIRST_ROWS: usize = 800;

#[derive(Clone, Copy)]
pub struct Tuner<'a> {
    pub store: &'a Store,
    /// The user's choices, with the textbook's for the rest.
    pub textbook: &'a Settings,
    pub options: &'a Options,
    pub validator: &'a Validator<'a>,
}

/// Settings with a chosen distance, and how many of its weights were learned from the targets.
pub struct Distance {
    pub settings: Settings,
    pub parameters: usize,
}

/// Some settings, and their validation loss.
pub struct Tried {
    pub loss: f64,
    pub settings: Settings,
}

impl Tried {
    /// `other` if its loss is below this share of its own.
    pub fn unless_beaten_by(self, other: Self, share: f64) -> Self {
        if other.loss < share * self.loss { other } else { self }
    }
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
    /// Whether there are errors to go by.
    pub fn can_tune(&self) -> bool {
        self.textbook.ensemble.clamp.range > 0.0 && self.validator.predicted().len() >= 2
    }

    /// `None` unless a class is rare.
    pub fn rarity(&self) -> Option<Rarity<'_>> {
        let has_classes = self.textbook.ensemble.task == Task::Classify;
        has_classes.then(|| Rarity::of(self.validator.targets, &self.validator.rows))?
    }

    /// At most `most` of `rows`, stratified if a class is rare. The losses here allow for that.
    pub fn sample(&self, rows: &[u32], most: usize) -> Vec<u32> {
        self.rarity().map_or_else(|| sample_rows(rows, most), |rarity| rarity.sample(rows, most))
    }

    /// `k`, or more if a class is rare.
    pub fn widened(&self, k: usize) -> usize {
        self.rarity().map_or(k, |rarity| (k as f64 * rarity.widening()) as usize)
    }

    /// See [`Sweep::gram`]. It can be compared with that of other settings.
    pub fn gram(
        &self,
        settings: &Settings,
        candidates: &[Member],
        rows: &[u32],
    ) -> Result<Vec<Vec<f64>>> {
        let settings = &settings.with_members(candidates.to_vec());
        Sweep { validator: self.validator, settings, index: None, rows }
            .gram(self.rarity().as_ref(), None)
    }

    /// The loss of the best stack of a few candidates, and `settings` with the best that is no local fit.
    pub fn tried(&self, mut settings: Settings, rows: &[u32]) -> Result<Tried> {
        settings.locate_drift(self.store);
        let candidates = with_adjusted(self.coarse_candidates(&settings), &settings);
        let gram = self.gram(&settings, &candidates, rows)?;
        let ranked = stacking::ranked(&gram);
        let plain = ranked
            .iter()
            .find(|&&at| matches!(candidates[at].aggregate, Aggregate::Mean | Aggregate::Median));
        settings.ensemble.members = vec![candidates[*plain.unwrap_or(&ranked[0])]];
        Ok(Tried { loss: stacking::loss(&gram, &stacking::stack(&gram, 2)), settings })
    }

    /// The answer for each of `rows` that can be predicted, with the row and its weight.
    fn answers(&self, settings: &Settings, rows: &[u32]) -> Result<Vec<(u32, f64, Answer)>> {
        let (rarity, detail) = (self.rarity(), Detail { probabilities: true, ..Detail::default() });
        let importance = rarity.as_ref().map(|rarity| rarity.importance(rows));
        let weighted = |(row, answer): (u32, Answer)| {
            let importance = importance.as_ref().map_or(1.0, |of| of(row as usize));
            (row, self.validator.targets.row_weight(row as usize) * importance, answer)
        };
        Ok(self
            .validator
            .answers(settings, None, rows, detail)?
            .into_iter()
            .map(weighted)
            .collect())
    }

    /// For classes, `settings` with the tempering that calibrates their validation votes.
    pub fn tempered(&self, settings: Settings) -> Result<Settings> {
        let Some(classes) = self.store.classes(settings.ensemble.task) else { return Ok(settings) };
        let (targets, rows) =
            (self.validator.targets, self.sample(&self.validator.predicted(), 2 * FIRST_ROWS));
        let vote = |(row, weight, answer): (u32, f64, Answer)| Vote {
            class: targets.values[row as usize] as usize,
            weight,
            shares: answer.probabilities,
        };
        let votes: Vec<Vote> = self.answers(&settings, &rows)?.into_iter().map(vote).collect();
        let all =
            targets.values.iter().enumerate().map(|(row, &class)| (class, targets.row_weight(row)));
        let tempering = Tempering::fit(
            &votes,
            &frequencies(classes.values.len(), all),
            self.rarity().is_some(),
        );
        Ok(Settings { tempering: Some(tempering), ..settings })
    }

    /// The loss on each of `rows` that can be predicted.
    pub fn losses(&self, settings: &Settings, rows: &[u32]) -> Result<Vec<Loss>> {
        let loss = |(row, weight, answer): (u32, f64, Answer)| {
            let target = self.validator.targets.values[row as usize];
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
        Ok(self.answers(settings, rows)?.into_iter().map(loss).collect())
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
