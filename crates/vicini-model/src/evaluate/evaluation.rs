//! Predictions beside the truth: as scores, by segment, and row by row.

use vicini_core::{Error, Result};

use super::metrics::Metrics;
use super::outcomes::Outcomes;
use super::score::Scores;
use super::segments::divide;
use crate::data::{Cells, Column, Kind, Note, Value};

/// Predictions beside the truth.
///
/// [`by`](Self::by) and [`columns`](Self::columns) line up with its *table*: the test table, or else
/// [`Model::rows`](crate::Model::rows). A longer table is taken to have each row at its id, as the
/// one that the model was fitted from does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// How near they came.
    pub scores: Scores,
    /// The true targets, of the rows that have one.
    pub actual: Cells,
    /// The predictions for those rows.
    pub predicted: Cells,
    /// Rows that were left out, and unusual cells.
    pub notes: Vec<Note>,
    outcomes: Outcomes,
    /// The target and the prediction of each of the outcomes.
    cells: [Cells; 2],
    places: Places,
}

/// Where the outcomes are in their table.
#[derive(Clone, Debug)]
pub(super) struct Places {
    /// The id of each of the table's rows.
    pub ids: Vec<u64>,
    /// Each outcome's row.
    pub rows: Vec<usize>,
}

/// Some of the rows of an [`Evaluation`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Segment {
    /// The cell that they share, or text that names their range or period.
    pub name: Value,
    /// Their scores, and how many they are.
    pub metrics: Metrics,
}

impl Evaluation {
    pub(super) fn new(
        outcomes: Outcomes,
        cells: [Cells; 2],
        places: Places,
        notes: Vec<Note>,
    ) -> Self {
        let scored = outcomes.scored();
        let pairs: Vec<_> = scored
            .iter()
            .map(|&at| (outcomes.rows[at].actual, outcomes.rows[at].predicted))
            .collect();
        let [actual, predicted] =
            cells.each_ref().map(|cells| cells.pick(scored.iter().copied().map(Some)));
        Self {
            scores: outcomes.scorer.scores(&pairs),
            actual,
            predicted,
            notes,
            outcomes,
            cells,
            places,
        }
    }

    /// Every score.
    pub fn metrics(&self) -> Metrics {
        self.outcomes.metrics(&self.outcomes.scored())
    }

    /// The scores by a column of its table: categories by level, numbers with more than 12 values by
    /// fifths, and dates by the shortest period that gives at most 16 segments.
    pub fn by(&self, Column { name, cells }: &Column) -> Result<Vec<Segment>> {
        if cells.kind() == Kind::Vector {
            return Err(Error::ColumnKind {
                name: name.clone(),
                expected: "number",
                found: "vector",
            });
        }
        let (rows, scored) = (self.rows_in(name, cells.len())?, self.outcomes.scored());
        let segment = |(name, part): (Value, Vec<usize>)| Segment {
            name,
            metrics: self.outcomes.metrics(&Vec::from_iter(part.into_iter().map(|at| scored[at]))),
        };
        let cells = cells.pick(scored.iter().map(|&at| Some(rows[at])));
        Ok(divide(&cells).into_iter().map(segment).collect())
    }

    /// Columns to put beside its table, which has so many `rows`: `actual`, `prediction`, either `lower`
    /// and `upper` or the true class's `probability`, and `surprise`. What a row lacks is missing.
    ///
    /// For a number, the surprise is the error over the reach of the 90% interval on that side, so it is
    /// above 1 outside the interval. For a class, it is minus the natural logarithm of the probability.
    pub fn columns(&self, rows: usize) -> Result<Vec<Column>> {
        let (outcomes, mut sources) = (&self.outcomes, vec![None; rows]);
        for (at, row) in self.rows_in("actual", rows)?.into_iter().enumerate() {
            sources[row] = Some(at);
        }
        let column = |name: &str, cells: &Cells| Column {
            name: name.into(),
            cells: cells.pick(sources.iter().copied()),
        };
        let mut columns =
            vec![column("actual", &self.cells[0]), column("prediction", &self.cells[1])];
        if outcomes.classes.is_empty() {
            columns.extend(["lower", "upper"].into_iter().enumerate().map(|(end, name)| {
                let ends =
                    outcomes.rows.iter().map(|row| row.interval.map_or(f64::NAN, |ends| ends[end]));
                column(name, &Cells::typed(self.predicted.kind(), ends.collect()))
            }));
        } else {
            let probabilities = (0..outcomes.rows.len()).map(|at| outcomes.own_probability(at));
            columns.push(column("probability", &Cells::Number(probabilities.collect())));
        }
        columns.push(column("surprise", &Cells::Number(outcomes.surprises())));
        Ok(columns)
    }

    /// The number of rows in its table.
    pub fn row_count(&self) -> usize {
        self.places.ids.len()
    }

    /// Each outcome's row in a column of this length.
    fn rows_in(&self, name: &str, length: usize) -> Result<Vec<usize>> {
        let Places { ids, rows } = &self.places;
        if length == ids.len() {
            Ok(rows.clone())
        } else if ids.last().is_some_and(|&last| last < length as u64) {
            Ok(rows.iter().map(|&row| ids[row] as usize).collect())
        } else {
            Err(Error::ColumnLength { name: name.into(), expected: ids.len(), found: length })
        }
    }
}
