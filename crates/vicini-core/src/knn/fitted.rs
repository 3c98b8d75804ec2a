//! What a regressor and a classifier share: an index, its targets, and the way from one to the other.

use std::sync::OnceLock;

use crate::error::{Error, Result};
use crate::index::Index;
use crate::neighbours::{DynamicIndex, Filter, FilteredSearch};
use crate::predict::fused::{self, Output};
use crate::predict::{Aggregate, Ensemble, Member, Targets, Task, Ties, Weights};
use crate::rows::{Queries, Rows};
use crate::runtime::memory;
use crate::topk::check_k;

/// Bounds the queries that are held as `f64` at once.
const CELLS_PER_CHUNK: usize = 1 << 21;

/// How the neighbours' targets become a prediction.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Method {
    pub k: usize,
    pub weights: Weights,
    pub aggregate: Aggregate,
    pub ties: Ties,
}

impl Method {
    /// Refuses targets that cannot serve so many training rows.
    pub fn check(&self, targets: &Targets, task: Task, rows: usize) -> Result<()> {
        let weights = &targets.row_weights;
        targets.check_rows(rows)?;
        if task == Task::Classify && self.aggregate == Aggregate::Median {
            return Err(Error::MedianOfClasses);
        } else if !weights.is_empty() && weights.len() != rows {
            return Err(Error::parameter("the number of row weights", rows, weights.len()));
        } else if let Some(bad) = weights.iter().find(|&&weight| !Targets::is_row_weight(weight)) {
            return Err(Error::parameter("a row weight", "0, or from 1e-100 to 1e100", bad));
        }
        check_k(self.k, rows - weights.iter().filter(|&&weight| weight == 0.0).count())
    }
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Fitted {
    pub index: Index,
    pub targets: Targets,
    pub method: Method,
    /// Built on first use, since it holds another copy of the rows and the fused path needs none.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub pipeline: OnceLock<(DynamicIndex, Vec<Ensemble>)>,
}

impl Fitted {
    /// Each query's answer, one after another. With no queries, each training row's from the others.
    pub fn predict(&self, queries: Option<Rows<'_>>, output: Output<'_>) -> Result<Vec<f64>> {
        let Method { k, weights, aggregate, ties } = self.method;
        let is_plain = matches!(weights, Weights::Uniform | Weights::Distance)
            && (aggregate, ties) == (Aggregate::Mean, Ties::First)
            && self.targets.row_weights.is_empty();
        // Made either way, since it refuses a k or a column count that does not fit.
        let search = match queries {
            Some(queries) => self.index.search(queries, k)?,
            None => self.index.leave_one_out(k)?,
        };
        match is_plain {
            true => fused::predict(&search, &self.targets, weights == Weights::Distance, output),
            false => self.predict_by_pipeline(queries, output),
        }
    }

    fn predict_by_pipeline(&self, queries: Option<Rows<'_>>, output: Output) -> Result<Vec<f64>> {
        let task = if matches!(output, Output::Mean) { Task::Regress } else { Task::Classify };
        let (index, ensembles) = match self.pipeline.get() {
            Some(built) => built,
            None => {
                let built = self.build_pipeline(task)?;
                self.pipeline.get_or_init(|| built)
            }
        };
        if let Some(queries) = queries {
            // Checked as a whole, so that an error numbers the rows as the caller does.
            Queries::Dense(queries).check(self.index.allowed, &index.executor()?)?;
        }
        let (count, width) =
            (queries.map_or(index.slots(), |rows| rows.len()), output.width(&self.targets));
        let mut answers = memory::zeroed(count.saturating_mul(width))?;
        let step = (CELLS_PER_CHUNK / (index.columns() + width)).max(64);
        for (answers, first) in answers.chunks_mut(step * width).zip((0..).step_by(step)) {
            let rows: Vec<u32> = (first..count.min(first + step)).map(|row| row as u32).collect();
            let mut points = Vec::new();
            match queries {
                Some(queries) => queries.gather(first..first + rows.len(), &mut points),
                None => points = index.points_of(&rows),
            }
            let filter = if queries.is_some() { Filter::All } else { Filter::OtherRows(&rows) };
            for (column, ensemble) in ensembles.iter().enumerate() {
                let search = FilteredSearch::new(index, &self.targets, ensemble);
                let found = FilteredSearch { column, filter, ..search }.map(
                    &points,
                    &|estimator, query| {
                        let value = estimator.predict(query);
                        let wants_votes = matches!(output, Output::Probabilities(_));
                        (
                            value,
                            if wants_votes { estimator.tally.votes.clone() } else { Vec::new() },
                        )
                    },
                )?;
                for (answer, (value, votes)) in answers.chunks_mut(width).zip(found) {
                    match output {
                        Output::Mean | Output::Vote => answer[column] = value,
                        _ => votes.into_iter().for_each(|(class, votes)| answer[class] = votes),
                    }
                }
            }
        }
        Ok(answers)
    }

    /// Each column of targets gets an ensemble of its own, since a local fit's limits depend on it.
    fn build_pipeline(&self, task: Task) -> Result<(DynamicIndex, Vec<Ensemble>)> {
        let (Method { k, weights, aggregate, ties }, targets) = (self.method, &self.targets);
        let mut index = DynamicIndex::new(self.index.clone(), self.index.all_rows().into(), 1.0);
        let weightless = (0..index.slots()).filter(|&row| targets.row_weight(row) == 0.0);
        weightless.for_each(|row| index.remove(row));
        let ensemble = |column: usize| {
            let values = index.live_rows().into_iter().map(|row| targets.get(row as usize, column));
            Ensemble::new(
                task,
                ties,
                Member::new(k, weights, aggregate),
                &values.collect::<Vec<_>>(),
            )
        };
        let ensembles = (0..targets.columns).map(ensemble).collect::<Result<_>>()?;
        Ok((index, ensembles))
    }

    /// Refuses a deserialised model that fitting could not have made. `classes` is their number.
    #[cfg(feature = "serde")]
    pub fn check(&self, columns: usize, classes: Option<usize>) -> Result<()> {
        let Targets { values, columns: found, .. } = &self.targets;
        if *found != columns {
            return Err(Error::parameter("the number of targets for each row", columns, found));
        }
        let allowed = crate::rows::AllowedValues::finite(
            classes.map_or(f64::MAX, |classes| classes as f64 - 1.0),
        );
        let mut cells = values.iter().enumerate();
        cells.try_for_each(|(at, &value)| {
            allowed.check(value, crate::Input::Targets, || (at / columns, at % columns))
        })?;
        let task = if classes.is_some() { Task::Classify } else { Task::Regress };
        self.method.check(&self.targets, task, self.index.row_count())
    }
}
