//! The validation error at each k.

use super::Model;
use super::options::Task;
use super::tune::Sweep;
use super::validation::{CHECKED_ROWS, Rule};
use crate::error::{Error, Result};
use crate::predict::{Aggregate, Recipe, Weighting};

/// The validation error of the plain weighted mean or vote, for each k from 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The weighting that this curve is for.
    pub weights: Weighting,
    /// The RMSE, or for classes the share that were wrong. The first is for k = 1.
    pub errors: Vec<f64>,
}

impl Model {
    /// The validation error of every k up to `greatest_k`, for each of `weightings`, from one search.
    /// Large models are sampled.
    pub fn curves(&self, greatest_k: usize, weightings: &[Weighting]) -> Result<Vec<Curve>> {
        let greatest_k = greatest_k.min(self.row_count() - 1);
        let of = |&weights| (1..=greatest_k).map(move |k| Recipe::new(k, weights, Aggregate::Mean));
        let recipes: Vec<Recipe> = weightings.iter().flat_map(of).collect();
        let losses = self.losses(&recipes)?;
        let error = |loss: &f64| {
            if self.task() == Task::Regress { loss.sqrt() * self.error_unit() } else { *loss }
        };
        let curve = |(&weights, losses): (&Weighting, &[f64])| Curve {
            weights,
            errors: losses.iter().map(error).collect(),
        };
        match losses.first() {
            Some(loss) if !loss.is_nan() => {
                Ok(weightings.iter().zip(losses.chunks(greatest_k)).map(curve).collect())
            }
            _ => Err(Error::NothingToValidate),
        }
    }

    /// The validation loss of its main recipe, aggregate included, at each k from 1 to `greatest_k`:
    /// the mean squared error, or for classes the share that were wrong.
    pub fn losses_by_k(&self, greatest_k: usize) -> Result<Vec<f64>> {
        let main = self.settings.recipes[0];
        let recipes: Vec<Recipe> =
            (1..=greatest_k.min(self.row_count() - 1)).map(|k| Recipe { k, ..main }).collect();
        self.losses(&recipes)
    }

    fn losses(&self, recipes: &[Recipe]) -> Result<Vec<f64>> {
        let rule = Rule::of(&self.store);
        let rows = rule.sample(&self.space, CHECKED_ROWS);
        if recipes.is_empty() || rows.is_empty() {
            return Err(Error::NothingToValidate);
        }
        Sweep { settings: &self.settings, space: &self.space, rule, rows: &rows }.errors(recipes)
    }
}
