//! The *trend*: a rough estimate of the target from all of a row's columns, by gradient boosting. It is one
//! more coordinate of a tuned model's distance, so that neighbours are alike in what the columns add up to.
//!
//! It is cross-fitted. The training rows are cut into folds, and each fold has a *booster* that never saw
//! it. A training row takes its value from that booster, and a new row from the mean of them all. Rows are
//! recognised by their cells, so equal rows always lie at the same point.

mod booster;
mod design;
mod fit;
mod folds;
mod growth;
mod inputs;
mod known;
mod learner;
mod linear;
mod pilot;
mod response;
mod screening;
mod soundness;
mod splits;
mod terms;
mod training;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use vicini_core::Result;
use vicini_core::runtime::Executor;

pub(crate) use self::booster::{Basis, Booster, Split, Tree};
pub(crate) use self::growth::Growth;
pub(crate) use self::inputs::{Binning, Input};
use self::known::fingerprints;
pub(crate) use self::known::{Known, NO_FOLD};
pub(crate) use self::linear::Start;
pub(crate) use self::response::Response;
pub(crate) use self::terms::{Shape, Term};
pub(crate) use self::training::Training;
use crate::cache::Cache;
use crate::data::{Conformed, Store};

const ROWS_PER_TASK: usize = 512;
/// Each change of the rows makes new refits, so the old ones must go in time.
const MOST_REFITS: usize = 64;

/// How its boosters were fitted, so that validation can fit more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Recipe {
    pub start: Start,
    pub trees: usize,
    pub growth: Growth,
}

pub(crate) struct Trend {
    pub basis: Arc<Basis>,
    pub recipe: Recipe,
    pub boosters: Vec<Arc<Booster>>,
    /// The columns that it reads, in order, and how far its loss rises without each.
    pub columns: Vec<usize>,
    pub importance: Vec<f64>,
    pub known: Known,
    /// By the ids of the rows that they were fitted on.
    refits: Cache<u64, Booster>,
}

impl Trend {
    /// It knows no rows yet.
    pub fn new(
        basis: impl Into<Arc<Basis>>,
        recipe: Recipe,
        boosters: Vec<Arc<Booster>>,
        importance: Vec<f64>,
    ) -> Self {
        let basis: Arc<Basis> = basis.into();
        Self {
            columns: basis.columns(),
            basis,
            recipe,
            boosters,
            importance,
            known: Known::default(),
            refits: Cache::default(),
        }
    }

    /// How many values a row has: one, or one for each of several classes.
    pub fn outputs(&self) -> usize {
        self.basis.response.outputs()
    }

    /// Roughly how long a new row takes.
    pub fn nanos(&self) -> f64 {
        (self.boosters.len() * self.recipe.trees * self.outputs() + 20 * self.columns.len()) as f64
    }

    /// The values of some rows, one row after another: expected targets, or probabilities.
    pub fn values(
        &self,
        cells: &Conformed<'_>,
        rows: Range<usize>,
        executor: &Executor,
    ) -> Result<Vec<f64>> {
        let means = self.means(cells, rows, executor)?;
        Ok(means.into_iter().map(|mean| self.basis.response.unscaled(mean)).collect())
    }

    /// The same as if every row were new. So a change in one cell changes only what depends on it.
    /// `cell` takes a column and a row.
    pub fn values_as_new(
        &self,
        cell: &(dyn Fn(usize, usize) -> f64 + Sync),
        rows: usize,
        executor: &Executor,
    ) -> Result<Vec<f64>> {
        let mut means = vec![0.0; rows * self.outputs()];
        self.fill(&self.boosters, cell, &Vec::from_iter(0..rows), &mut means, executor)?;
        Ok(means.into_iter().map(|mean| self.basis.response.unscaled(mean)).collect())
    }

    fn means(
        &self,
        cells: &Conformed<'_>,
        rows: Range<usize>,
        executor: &Executor,
    ) -> Result<Vec<f32>> {
        let outputs = self.outputs();
        let (mut means, mut new) = (vec![0.0; rows.len() * outputs], Vec::new());
        for (at, fingerprint) in fingerprints(&self.columns, cells, rows.clone()).iter().enumerate()
        {
            match self.known.means(*fingerprint) {
                Some(own) => means[at * outputs..][..outputs].copy_from_slice(own),
                None => new.push(at),
            }
        }
        let cell = |column: usize, at: usize| cells[column][rows.start + at];
        self.fill(&self.boosters, &cell, &new, &mut means, executor)?;
        Ok(means)
    }

    /// Writes the means that `boosters` give to `rows`, at their places in `out`.
    fn fill(
        &self,
        boosters: &[Arc<Booster>],
        cell: &(dyn Fn(usize, usize) -> f64 + Sync),
        rows: &[usize],
        out: &mut [f32],
        executor: &Executor,
    ) -> Result<()> {
        let (boosters, outputs): (Vec<&Booster>, _) =
            (boosters.iter().map(|own| &**own).collect(), self.outputs());
        let nanos = rows.len() as f64 * self.nanos();
        let found = executor.map(nanos, rows.chunks(ROWS_PER_TASK), |rows| {
            Ok(self.basis.means(&boosters, cell, rows, executor.level()))
        })?;
        for (rows, means) in rows.chunks(ROWS_PER_TASK).zip(found) {
            for (output, means) in means.chunks(rows.len()).enumerate() {
                rows.iter().zip(means).for_each(|(row, &mean)| out[row * outputs + output] = mean);
            }
        }
        Ok(())
    }

    /// The stored rows, each with the means of the booster that `folds` names.
    fn cross_fitted(&self, store: &Store, folds: Vec<u8>, executor: &Executor) -> Result<Known> {
        let (mut means, cell) =
            (vec![0.0; folds.len() * self.outputs()], |column: usize, row: usize| {
                store.columns[column].values[row]
            });
        for fold in (0..self.boosters.len() as u8).chain([NO_FOLD]) {
            let rows: Vec<usize> = (0..folds.len()).filter(|&row| folds[row] == fold).collect();
            self.fill(self.boosters_of(fold), &cell, &rows, &mut means, executor)?;
        }
        Ok(Known::from_parts(
            fingerprints(&self.columns, &store.borrowed(), 0..folds.len()),
            folds,
            means,
        ))
    }

    fn boosters_of(&self, fold: u8) -> &[Arc<Booster>] {
        self.boosters.get(usize::from(fold)).map_or(&self.boosters, std::slice::from_ref)
    }

    fn with_boosters(&self, boosters: Vec<Arc<Booster>>) -> Self {
        Self::new(self.basis.clone(), self.recipe, boosters, Vec::new())
    }

    /// The fold of each stored row.
    pub fn folds(&self, store: &Store) -> Vec<u8> {
        fingerprints(&self.columns, &store.borrowed(), 0..store.ids.len())
            .into_iter()
            .map(|own| self.known.fold(own))
            .collect()
    }

    /// The trend by only the boosters that have not seen this fold.
    pub fn without_fold(&self, fold: u8) -> Self {
        self.with_boosters(self.boosters_of(fold).to_vec())
    }

    /// The trend as it would be, had it seen only these rows.
    pub fn refitted(&self, training: Training<'_>) -> Result<Self> {
        let mix = |key: u64, &row: &u32| {
            fastrand::Rng::with_seed(key ^ training.store.ids[row as usize]).u64(..)
        };
        self.refits.limit(MOST_REFITS);
        let booster =
            self.refits.get(training.rows.iter().fold(0, mix), || self.refit(training))?;
        Ok(self.with_boosters(vec![booster]))
    }
}

/// Only a trend and its own copies are equal.
impl PartialEq for Trend {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Trend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Trend")
            .field("columns", &self.columns)
            .field("recipe", &self.recipe)
            .finish_non_exhaustive()
    }
}
