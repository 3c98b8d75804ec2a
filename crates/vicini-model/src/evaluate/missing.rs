//! How much a missing cell adds to the error.

use vicini_core::Result;
use vicini_core::statistics::quantile;

use crate::Model;
use crate::data::Conformed;
use crate::features::encode;
use crate::settings::{Detail, answers};

/// The cost of a missing cell in a column is measured on this many rows.
const ROWS_TO_BLANK: usize = 1000;

impl Model {
    /// What the errors of a query are multiplied by, for the cells that it lacks.
    pub(crate) fn widening_for_missing_cells(
        &self,
        queries: &Conformed<'_>,
        row: usize,
    ) -> Result<f64> {
        let mut squared = 1.0;
        for &column in
            self.store.roles.inputs.iter().filter(|&&column| queries[column][row].is_nan())
        {
            let widening = self.measured.widenings.get(column, || self.widening_without(column))?;
            squared += (*widening * *widening - 1.0).max(0.0);
        }
        Ok(squared.sqrt())
    }

    /// Validation has already met rows that lack the column if one in twenty does.
    fn widening_without(&self, column: usize) -> Result<f64> {
        let validator = self.own_validator();
        let rows = validator.sample(ROWS_TO_BLANK);
        let values = &self.store.columns[column].values;
        if 20 * rows.iter().filter(|&&row| values[row as usize].is_nan()).count() >= rows.len() {
            return Ok(1.0);
        }
        let large_error = |is_blanked: bool| {
            let errors = validator.map(&self.settings, Some(&self.index), &rows, &|fold| {
                let mut cells = self.store.rows_at(fold.rows);
                if is_blanked {
                    cells[column].values.to_mut().fill(f64::NAN);
                }
                let points = encode(
                    &fold.settings.features,
                    &cells,
                    0..fold.rows.len(),
                    &self.index.executor()?,
                )?;
                let answers = answers(fold.search, &points, Detail::default())?.into_iter();
                let errors = answers
                    .zip(&*cells[self.store.roles.target])
                    .map(|(answer, target)| (answer.value - target).abs());
                Ok(errors.map(|error| Some(error).filter(|error| !error.is_nan())).collect())
            })?;
            let mut errors: Vec<f64> = errors.into_iter().flatten().collect();
            Ok::<_, vicini_core::Error>(if errors.is_empty() {
                f64::NAN
            } else {
                quantile(&mut errors, 0.9)
            })
        };
        Ok(Some(large_error(true)? / large_error(false)?)
            .filter(|ratio| ratio.is_finite())
            .unwrap_or(1.0))
    }
}
