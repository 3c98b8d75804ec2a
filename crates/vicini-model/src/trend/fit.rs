//! Fits a trend: a pilot, and then a booster for each fold.

use vicini_core::Result;
use vicini_core::predict::Task;
use vicini_core::statistics::sorted;

use super::booster::Booster;
use super::folds::{Folds, TREES_PER_CHECK};
use super::growth::Growth;
use super::learner::Learner;
use super::pilot::Pilot;
use super::response::Response;
use super::training::Training;
use super::{NO_FOLD, Recipe, Trend};
use crate::data::Kind;

/// A trend is fitted on a sample of at most this many rows.
const MOST_ROWS: usize = 200_000;
const FEWEST_ROWS: usize = 60;
const FOLDS: usize = 6;
const MOST_TREES: usize = 500;
const MOST_COLUMNS_FOR_TREES: usize = 150;

impl Trend {
    /// `None` if no column shows an effect, or the rows are too few to tell.
    pub fn fit(training: Training<'_>, task: Task) -> Result<Option<Self>> {
        let Training { store, rows, executor, .. } = training;
        let mut inputs = store.roles.inputs.clone();
        inputs.retain(|&column| {
            store.columns[column].kind != Kind::Vector && !store.is_weightless(column)
        });
        inputs.sort_unstable();
        if rows.len() < FEWEST_ROWS || inputs.is_empty() {
            return Ok(None);
        }
        let Some(pilot) = Pilot::best(training, task, &inputs)? else { return Ok(None) };

        let (columns, importance): (Vec<usize>, Vec<f64>) = pilot.columns.into_iter().unzip();
        let mut basis = training.basis(pilot.response, &columns, pilot.has_start)?;
        if let Some(&least) = sorted(importance.clone()).iter().nth_back(MOST_COLUMNS_FOR_TREES - 1)
        {
            // The others count through the linear start alone.
            let has_term = |column| basis.terms.iter().any(|term| term.column == column);
            let is_minor =
                |column| columns.binary_search(&column).is_ok_and(|at| importance[at] < least);
            basis.inputs.retain(|input| !(is_minor(input.column) && has_term(input.column)));
        }
        let design = training.design(&basis, MOST_ROWS, FOLDS)?;
        if design.folds.len() < 2 || basis.inputs.is_empty() {
            return Ok(None);
        }
        let mut folds = Folds::new(&design, FOLDS, executor);
        let (start, unexplained) = folds.start()?;
        let most = (300 + rows.len() / 10).min(MOST_TREES);
        // A table that needs more of the trees gets longer steps, so that they are enough.
        let growth = Growth::new(rows.len(), ((14.0 + 24.5 * pilot.need) / most as f64) as f32);
        let trees = folds.boost(growth, most)?;

        let boosters = folds.learners.into_iter().map(|own| own.booster.into()).collect();
        let mut fold_of = vec![NO_FOLD; store.ids.len()];
        for (fold, range) in design.folds.iter().enumerate() {
            design.rows[range.clone()].iter().for_each(|&row| fold_of[row as usize] = fold as u8);
        }
        if matches!(basis.response, Response::Identity { .. }) {
            // Only a line that explains nearly everything is followed far past the rows.
            basis.terms.iter_mut().for_each(|term| term.extend((0.02 / unexplained).min(1e3)));
        }
        let mut trend = Self::new(basis, Recipe { start, trees, growth }, boosters, importance);
        trend.known = trend.cross_fitted(store, fold_of, executor)?;
        Ok(trend.is_sound(store).then_some(trend))
    }

    /// One more booster, by its recipe, from only these rows.
    pub(super) fn refit(&self, training: Training<'_>) -> Result<Booster> {
        let (design, Recipe { start, trees, growth }) =
            (training.design(&self.basis, MOST_ROWS, 1)?, self.recipe);
        let mut learner = Learner::new(&design, 0..0, training.executor.level());
        (0..start.steps).for_each(|_| learner.step());
        learner.restart(learner.booster.coefficients.clone(), start.kept);
        for _ in 0..trees / TREES_PER_CHECK {
            training.executor.check()?;
            learner.grow(growth, TREES_PER_CHECK);
        }
        Ok(learner.booster)
    }
}
