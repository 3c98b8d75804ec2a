//! Predictions.

use vicini_core::{Error, Result};

use crate::Model;
use crate::data::{Cells, Frame, Note};
use crate::settings::Detail;

/// What to give beside each prediction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    /// For regression: an interval that should hold this share of true targets.
    pub coverage: Option<f64>,
    /// For classification: each class's share of the vote.
    pub probabilities: bool,
}

/// The answers to a table of queries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predictions {
    /// One for each query: a number or a date, or a class.
    pub values: Cells,
    /// The lower and the upper ends of the intervals, if they were asked for.
    pub interval: Option<[Cells; 2]>,
    /// One query after another, in the order of [`Model::classes`], if they were asked for.
    pub probabilities: Option<Vec<f64>>,
    /// Unseen categories and missing cells that were met.
    pub notes: Vec<Note>,
}

impl Model {
    /// A prediction for each row of `queries`. Columns are matched by name, and others are ignored.
    ///
    /// Of classes with equal probabilities, the first in [`Model::classes`] wins.
    pub fn predict(&self, queries: &Frame) -> Result<Predictions> {
        self.predict_with(queries, Extras::default())
    }

    /// Refuses extras that this model cannot give, and does the work that all queries share.
    pub fn prepare(&self, extras: Extras) -> Result<()> {
        if extras.probabilities && self.classes.is_none() {
            return Err(Error::NoProbabilities);
        }
        extras.coverage.map_or(Ok(()), |coverage| self.margin(coverage).map(drop))
    }

    /// Predictions with intervals or class probabilities.
    pub fn predict_with(&self, queries: &Frame, extras: Extras) -> Result<Predictions> {
        self.prepare(extras)?;
        let class_count = self.classes.as_ref().map_or(0, |classes| classes.values.len());
        let margin = extras.coverage.map(|coverage| self.margin(coverage)).transpose()?;
        let detail = Detail { difficulty: margin.is_some(), probabilities: extras.probabilities };
        let (columns, notes) = self.conform(queries)?;

        let (mut values, mut margins, mut probabilities) =
            (Vec::with_capacity(queries.row_count()), Vec::new(), Vec::new());
        self.answer_each(&columns, queries.row_count(), detail, &mut |answer| {
            values.push(answer.value);
            margins.extend(margin.as_ref().map(|margin| margin(answer.difficulty)));
            if extras.probabilities {
                let start = probabilities.len();
                probabilities.resize(start + class_count, 0.0);
                answer
                    .probabilities
                    .iter()
                    .for_each(|&(class, votes)| probabilities[start + class] = votes);
            }
        })?;
        if let Some(coverage) = extras.coverage {
            self.widen_for_missing_cells(&columns, coverage, &mut margins)?;
        }
        let floor = if self.settings.ensemble.clamp.at_zero { 0.0 } else { f64::NEG_INFINITY };
        let end = |side: f64| {
            let end = |(value, margin): (&f64, &f64)| (value + side * margin).max(floor);
            self.cells(values.iter().zip(&margins).map(end).collect())
        };
        let interval = margin.map(|_| [end(-1.0), end(1.0)]);
        Ok(Predictions {
            interval,
            probabilities: extras.probabilities.then_some(probabilities),
            values: self.cells(values),
            notes,
        })
    }
}
