//! Predictions.

use super::column::{UNSEEN, numbered};
use super::options::{Metric, Note};
use super::settings::{Answer, Detail};
use super::store::Conformed;
use super::survey::LeftOut;
use super::{Model, features};
use crate::error::{Error, Result};
use crate::frame::{Cells, Frame, Kind};
use crate::value::Value;

/// Bounds the features that are held at once.
const CELLS_PER_CHUNK: usize = 1 << 21;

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
    pub fn predict(&self, queries: &Frame) -> Result<Predictions> {
        self.predict_with(queries, Extras::default())
    }

    /// Refuses extras that this model cannot give, and does the work that all queries share.
    pub fn prepare(&self, extras: Extras) -> Result<()> {
        if extras.probabilities && self.classes.is_none() {
            return Err(Error::Conflict("only classification has probabilities".into()));
        }
        extras.coverage.map_or(Ok(()), |coverage| self.margin(coverage).map(drop))
    }

    /// Predictions with intervals or class probabilities.
    pub fn predict_with(&self, queries: &Frame, extras: Extras) -> Result<Predictions> {
        self.prepare(extras)?;
        let class_count = self.classes.as_ref().map_or(0, |classes| classes.values.len());
        let margin = extras.coverage.map(|coverage| self.margin(coverage)).transpose()?;
        let detail = Detail { difficulty: margin.is_some(), shares: extras.probabilities };
        let (columns, notes) = self.conform(queries)?;

        let (mut values, mut margins, mut shares) =
            (Vec::with_capacity(queries.row_count()), Vec::new(), Vec::new());
        self.answer_in_chunks(&columns, queries.row_count(), detail, |answer| {
            values.push(answer.value);
            margins.extend(margin.as_ref().map(|margin| margin(answer.difficulty)));
            if extras.probabilities {
                let start = shares.len();
                shares.resize(start + class_count, 0.0);
                answer.shares.iter().for_each(|&(class, share)| shares[start + class] = share);
            }
        })?;
        if let Some(coverage) = extras.coverage {
            self.widen_for_gaps(&columns, coverage, &mut margins)?;
        }
        let floor = if self.settings.is_amount { 0.0 } else { f64::NEG_INFINITY };
        let end = |side: f64| {
            let end = |(value, margin): (&f64, &f64)| (value + side * margin).max(floor);
            self.cells(values.iter().zip(&margins).map(end).collect())
        };
        let interval = margin.map(|_| [end(-1.0), end(1.0)]);
        Ok(Predictions {
            interval,
            probabilities: extras.probabilities.then_some(shares),
            values: self.cells(values),
            notes,
        })
    }

    pub(super) fn answer_in_chunks(
        &self,
        columns: &Conformed<'_>,
        rows: usize,
        detail: Detail,
        mut accept: impl FnMut(Answer),
    ) -> Result<()> {
        let step = (CELLS_PER_CHUNK / (self.settings.features.len() + 8)).max(64);
        for first in (0..rows).step_by(step) {
            let points = features::encode(
                &self.settings.features,
                columns,
                first..rows.min(first + step),
                &self.space.crew()?,
            )?;
            let answers = self.settings.answers(&self.space, &points, LeftOut::Nothing, detail);
            answers
                .map_err(|error| self.in_own_terms(error, columns, first))?
                .into_iter()
                .for_each(&mut accept);
        }
        Ok(())
    }

    /// Turns an error about a feature into one about its column.
    pub(super) fn in_own_terms(
        &self,
        error: Error,
        columns: &Conformed<'_>,
        first_row: usize,
    ) -> Error {
        let (Error::TooLarge { row, column, .. } | Error::NotFinite { row, column, .. }) = error
        else {
            return error;
        };
        let (column, row) = (self.settings.features[column].column, first_row + row);
        let (name, value) = (
            self.store.columns[column].name.clone(),
            columns[column].get(row).copied().unwrap_or(f64::NAN),
        );
        Error::BadCell {
            name,
            row,
            value,
            expected: "near enough to the training rows to measure from",
        }
    }

    /// The input columns of `queries`, and notes on what is unusual in them.
    pub(super) fn conform<'a>(&self, queries: &'a Frame) -> Result<(Conformed<'a>, Vec<Note>)> {
        let columns = self.store.conform(queries)?;
        if self.settings.metric == Metric::Haversine {
            features::check_places(&self.store, &columns)?;
        }
        let mut notes = Vec::from_iter(self.store.missing_cells_note(&columns, "queries"));
        for (hint, &column) in self.store.roles.inputs.iter().enumerate() {
            if self.store.columns[column].kind == Kind::Text
                && let Some(row) = columns[column].iter().position(|&value| value == UNSEEN)
                && let Cells::Text(texts) =
                    &self.store.source(queries, column, hint, "the queries")?.cells
            {
                let (name, example) =
                    (&self.store.columns[column].name, texts.get(row).unwrap_or_default());
                notes.push(Note::new(format!(
                    "{name:?} has values that no training row has, such as {example:?}; they count as different from every row"
                )));
            }
        }
        Ok((columns, notes))
    }

    /// A predicted value, in the target's own terms.
    pub(super) fn value(&self, value: f64) -> Value {
        Value::of(&self.cells(vec![value]), 0)
    }

    /// Predicted values, in the target's own terms.
    pub(super) fn cells(&self, values: Vec<f64>) -> Cells {
        match (&self.classes, self.store.target().kind) {
            (Some(classes), _) => {
                let class = |class| *numbered(&classes.values, class).unwrap_or(&f64::NAN);
                self.store.target().cells(values.into_iter().map(class).collect())
            }
            (None, Kind::Date) => Cells::Date(values),
            (None, _) => Cells::Number(values),
        }
    }
}
