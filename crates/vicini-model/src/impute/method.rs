//! Chooses by validation how each column is filled in, when a query first lacks it.

use vicini_core::Result;
use vicini_core::rows::sample_rows;

use super::answer::Incomplete;
use crate::Model;
use crate::data::{Conformed, Kind};
use crate::donors::Method;
use crate::settings::{Answer, Detail};

/// With this many training rows that lack a column, validation can tell whether that says something.
const ENOUGH_LACKING: usize = 10;
const ROWS_TO_COMPARE: usize = 400;
/// The share of the usual method's loss that the other must come below.
const CLEARLY_BETTER: f64 = 0.92;

/// Training rows with some of their cells taken away.
pub(crate) struct Blanked<'a> {
    pub rows: &'a [u32],
    /// Whether a row loses its cell in a column.
    pub loses: &'a dyn Fn(u32, usize) -> bool,
    /// The columns to fill in, in order.
    pub imputed: &'a [(usize, Method)],
}

impl Model {
    /// The columns, in order, that one of `rows` lacks and that are filled in from its other cells.
    pub(crate) fn imputed_columns(
        &self,
        queries: &Conformed<'_>,
        rows: &[usize],
    ) -> Result<Vec<(usize, Method)>> {
        let mut imputed = Vec::new();
        for &column in &self.used {
            let cells = &queries[column][..];
            if rows.iter().any(|&row| cells[row].is_nan()) {
                imputed.extend(self.method(column)?.map(|method| (column, method)));
            }
        }
        Ok(imputed)
    }

    /// `None` if a missing cell is better left to count as it does in the training rows, where it may
    /// say something of the target.
    pub(crate) fn method(&self, column: usize) -> Result<Option<Method>> {
        let decide = || {
            let (kept, live) = (&self.store.columns[column], self.index.live_rows());
            let is_lacking = |row: &u32| kept.values[*row as usize].is_nan();
            let count = live.iter().filter(|row| is_lacking(row)).count();
            let is_a_level =
                kept.is_nominal() && count < ENOUGH_LACKING && 20 * count >= live.len();
            if kept.kind == Kind::Vector || count == live.len() || is_a_level {
                return Ok(None);
            } else if self.store.roles.has_several_targets() {
                // A choice by one target's error would give it other neighbours than the rest.
                let is_a_level = kept.kind == Kind::Text && count >= ENOUGH_LACKING;
                return Ok((!is_a_level).then_some(Method::Regression));
            }
            let (lacking, others): (Vec<u32>, Vec<u32>) =
                self.own_validator().predicted().into_iter().partition(is_lacking);
            let loss = |rows: &[u32], method: Option<Method>| -> Result<f64> {
                let blanked = Blanked {
                    rows: &sample_rows(rows, ROWS_TO_COMPARE),
                    loses: &|_, own| own == column,
                    imputed: &Vec::from_iter(method.map(|method| (column, method))),
                };
                let detail = Detail { probabilities: self.classes.is_some(), difficulty: false };
                let found = self.answer_blanked(blanked, detail)?;
                Ok(found.iter().map(|(row, answer)| self.loss(*row, answer)).sum())
            };
            let [usual, other] = [Method::Regression, Method::Proximity].map(Some);
            // The other needs several draws, and so more rows than the comparables.
            let is_other_better = self.comparables().is_none()
                && self.donors().is_irregular(column)
                && !others.is_empty()
                && loss(&others, other)? < CLEARLY_BETTER * loss(&others, usual)?;
            let method = if is_other_better { other } else { usual };
            let is_informative =
                lacking.len() >= ENOUGH_LACKING && loss(&lacking, None)? <= loss(&lacking, method)?;
            Ok(method.filter(|_| !is_informative))
        };
        self.measured.methods.get(column, decide).map(|method| *method)
    }

    /// The squared error of an answer to a training row, or for classes its Brier score.
    pub(crate) fn loss(&self, row: u32, answer: &Answer) -> f64 {
        let target = self.targets.values[row as usize];
        let term = |&(class, share): &(usize, f64)| {
            share * (share - 2.0 * f64::from(class as f64 == target))
        };
        match self.classes {
            None => (answer.value - target).powi(2),
            Some(_) => 1.0 + answer.probabilities.iter().map(term).sum::<f64>(),
        }
    }

    /// Under its own validation, the answer for each of those rows that some row may inform.
    pub(crate) fn answer_blanked(
        &self,
        Blanked { rows, loses, imputed }: Blanked<'_>,
        detail: Detail,
    ) -> Result<Vec<(u32, Answer)>> {
        let found = self.own_validator().map(&self.settings, Some(&self.index), rows, &|fold| {
            let mut cells = self.store.rows_at(fold.rows);
            for &column in &self.store.roles.inputs {
                let own = cells[column].values.to_mut().iter_mut().zip(fold.rows);
                own.filter(|(_, row)| loses(**row, column)).for_each(|(cell, _)| *cell = f64::NAN);
            }
            let (features, rows) = (&fold.settings.features, &Vec::from_iter(0..fold.rows.len()));
            let incomplete = Incomplete { queries: &cells, rows, imputed, features };
            let found = self.answer_incomplete(incomplete, fold.search, detail)?.into_iter();
            Ok(found.map(|answer| Some(answer).filter(|answer| !answer.value.is_nan())).collect())
        })?;
        Ok(rows.iter().zip(found).filter_map(|(&row, answer)| Some((row, answer?))).collect())
    }
}
