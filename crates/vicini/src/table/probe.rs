//! What a chart of a model needs, beyond its scores.

use super::answer::Detail;
use super::evaluate::{CHECKED_ROWS, Rule};
use super::{Model, tune};
use crate::error::{Error, Result};
use crate::frame::Cells;
use crate::predict::Recipe;
use crate::search::sample_rows;

/// Training rows, each predicted under the model's own validation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeldOut {
    /// The rows' ids.
    pub ids: Vec<u64>,
    /// Their targets.
    pub actual: Cells,
    /// Their predictions, which are missing for a row that has no others to go by.
    pub predicted: Cells,
}

impl Model {
    /// Predicts a sample of at most `most_rows` training rows from the others.
    pub fn held_out(&self, most_rows: usize) -> Result<HeldOut> {
        let rule = Rule::of(&self.store);
        let rows = sample_rows(&rule.eligible(self.space.live_rows()), most_rows);
        let answers = self.settings.validate(&self.space, &rows, Some(rule), Detail::default())?;
        let targets = rows.iter().map(|&row| self.space.votes.targets[row as usize]);
        Ok(HeldOut {
            ids: rows.iter().map(|&row| self.store.ids[row as usize]).collect(),
            actual: self.cells(targets.collect()),
            predicted: self.cells(answers.iter().map(|answer| answer.value).collect()),
        })
    }

    /// The validation loss of its main recipe, aggregate included, at each k from 1 to `greatest_k`:
    /// the mean squared error, or for classes the share that were wrong.
    pub fn losses_by_k(&self, greatest_k: usize) -> Result<Vec<f64>> {
        let main = self.settings.recipes[0];
        let recipes: Vec<Recipe> =
            (1..=greatest_k.min(self.row_count() - 1)).map(|k| Recipe { k, ..main }).collect();
        let rule = Rule::of(&self.store);
        let rows = sample_rows(&rule.eligible(self.space.live_rows()), CHECKED_ROWS);
        if recipes.is_empty() || rows.is_empty() {
            return Err(Error::NothingToValidate);
        }
        tune::Sweep { settings: &self.settings, space: &self.space, rule, rows: &rows }
            .errors(&recipes)
    }
}
