//! The errors of queries that lack cells, measured on training rows that have lost theirs.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::quality::FixedState;
use vicini_core::{Error, Result};

use crate::Model;
use crate::calibration::{Calibration, Case, Difficulty, Observed};
use crate::data::Conformed;
use crate::impute::Blanked;
use crate::settings::{Answer, Detail};
use crate::situation::{Pattern, Situation};

const ROWS_TO_BLANK: usize = 1500;
/// With at most this many inputs, each set of missing ones is measured by itself.
const FEW_INPUTS: usize = 5;

impl Model {
    /// `None` if nothing is filled in for this query.
    pub(super) fn pattern(&self, queries: &Conformed<'_>, row: usize) -> Result<Option<Pattern>> {
        if self.imputed_columns(queries, &[row])?.is_empty() {
            return Ok(None);
        }
        let inputs = &self.store.roles.inputs;
        let is_narrow = inputs.len() <= FEW_INPUTS;
        let missing: Vec<usize> =
            inputs.iter().copied().filter(|&column| queries[column][row].is_nan()).collect();
        Ok(Some(match missing.len() {
            count if count == 1 || is_narrow => Pattern::Columns(missing),
            count => Pattern::Several(count.next_power_of_two()),
        }))
    }

    /// Of errors as multiples of their [`deviation`].
    pub(super) fn calibration_without(&self, pattern: &Pattern) -> Result<Arc<Calibration>> {
        self.measured.blanked.get(pattern.clone(), || {
            let (validator, inputs) = (self.own_validator(), &self.store.roles.inputs);
            let loses = |row: u32, column: usize| match pattern {
                Pattern::Columns(columns) => columns.contains(&column),
                Pattern::Several(most) => {
                    // Its position among the live rows, which is the same in a saved copy.
                    let position = validator.rows.partition_point(|&own| own < row) as u32;
                    let hash = FixedState::default().hash_one((position, column as u64));
                    hash % (4 * inputs.len() as u64) < 3 * *most as u64
                }
            };
            let (rows, mut imputed) = (&validator.sample(ROWS_TO_BLANK), Vec::new());
            for &column in &self.used {
                let values = &self.store.columns[column].values;
                let is_lacked = |&row: &u32| loses(row, column) || values[row as usize].is_nan();
                if rows.iter().any(is_lacked) {
                    imputed.extend(self.method(column)?.map(|method| (column, method)));
                }
            }
            let blanked = Blanked { rows, loses: &loses, imputed: &imputed };
            let found =
                self.answer_blanked(blanked, Detail { difficulty: true, probabilities: false })?;
            if found.is_empty() {
                return Err(Error::NothingToValidate);
            }
            let usual = self.calibration(Situation::default())?;
            let observed = found.iter().map(|&(row, ref answer)| {
                let cell = &|column: usize| match loses(row, column) {
                    true => f64::NAN,
                    false => self.store.columns[column].values[row as usize],
                };
                let (prediction, difficulty) = (answer.centre(), answer.difficulty);
                let scale = usual.scale(Case { prediction, difficulty, cell });
                let error = self.targets.values[row as usize] - prediction;
                let (deviation, Case { prediction, difficulty, .. }) =
                    deviation(&usual, scale, answer);
                let ratio =
                    Some(error / deviation).filter(|ratio| ratio.is_finite()).unwrap_or(0.0);
                Observed { row: row as usize, target: prediction + ratio, prediction, difficulty }
            });
            let rows: Vec<u32> = found.iter().map(|&(row, _)| row).collect();
            let (observed, clusters) =
                (observed.collect::<Vec<_>>(), validator.rule.clusters(&rows));
            Ok(Calibration::new(&observed, &clusters, &self.store, &[], &[]))
        })
    }
}

/// By Rubin's rules, the variance of an answer is that of a `complete` one of this `scale`, plus that
/// between its draws. Returns the root of that, and the case to calibrate it by. The root already holds
/// what the neighbours and the cells say, so the case has only the draws' share, as its prediction.
pub(super) fn deviation(
    complete: &Calibration,
    scale: f64,
    answer: &Answer,
) -> (f64, Case<'static>) {
    // One standard deviation either way, were the errors normal.
    let [low, high] = [0.16, 0.84].map(|share| complete.ratio(answer.centre(), share));
    let between = answer.between_draws.sqrt();
    let deviation = libm::hypot(scale * (high - low) / 2.0, between);
    let prediction = if between > 0.0 { between / deviation } else { 0.0 };
    let difficulty = Difficulty { spread: 1.0, distance: 1.0 };
    (deviation, Case { prediction, difficulty, cell: &|_| f64::NAN })
}
