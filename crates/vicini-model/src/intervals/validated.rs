//! Training rows that were predicted as if they were in some situation, and the calibration that follows.

use std::sync::Arc;

use vicini_core::{Error, Result};

use crate::Model;
use crate::calibration::{Calibration, Observed};
use crate::model::Validated;
use crate::settings::Detail;
use crate::situation::Situation;

/// Estimates of error use a sample of at most this many rows.
pub(crate) const VALIDATION_ROWS: usize = 20_000;
/// For a situation other than the usual one, of which one table of queries may meet many.
const ROWS_FOR_OTHERS: usize = 5000;

impl Model {
    /// A sample of its rows, each predicted as a query in that situation would be.
    pub(crate) fn validated(&self, situation: Situation) -> Result<Arc<Validated>> {
        self.measured.validated.get(situation, || {
            let live = self.index.live_rows();
            let validator =
                self.validator(self.situations().rule(&self.store, &live, situation), live);
            let rows = validator.sample(if situation == Situation::default() {
                VALIDATION_ROWS
            } else {
                ROWS_FOR_OTHERS
            });
            let detail = Detail {
                difficulty: self.classes.is_none(),
                probabilities: self.classes.is_some(),
            };
            let answers = validator.answers(&self.settings, Some(&self.index), &rows, detail)?;
            let rows: Vec<u32> = answers.iter().map(|&(row, _)| row).collect();
            match answers.is_empty() {
                true => Err(Error::NothingToValidate),
                false => Ok(Validated { clusters: validator.rule.clusters(&rows), answers }),
            }
        })
    }

    /// Each of those rows' target and prediction.
    pub(crate) fn pairs(&self, validated: &Validated) -> Vec<(f64, f64)> {
        validated
            .answers
            .iter()
            .map(|(row, answer)| (self.targets.values[*row as usize], answer.value))
            .collect()
    }

    /// For regression.
    pub(crate) fn calibration(&self, situation: Situation) -> Result<Arc<Calibration>> {
        self.measured.calibrations.get(situation, || {
            let validated = self.validated(situation)?;
            let observed = validated.answers.iter().map(|(row, answer)| Observed {
                row: *row as usize,
                target: self.targets.values[*row as usize],
                prediction: answer.centre(),
                difficulty: answer.difficulty,
            });
            // Those that distance is measured by come first, since only so many are read.
            let (mut columns, used) = (
                self.situations().familiar_inputs(&self.store, situation),
                self.settings.used_columns(),
            );
            columns.sort_by_key(|column| !used.contains(column));
            let targets: Vec<f64> = self
                .index
                .live_rows()
                .iter()
                .map(|&row| self.targets.values[row as usize])
                .collect();
            Ok(Calibration::new(
                &observed.collect::<Vec<_>>(),
                &validated.clusters,
                &self.store,
                &columns,
                &targets,
            ))
        })
    }
}
