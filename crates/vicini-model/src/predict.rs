//! Predictions.

use vicini_core::predict::Task;
use vicini_core::{Error, Result};

use crate::Model;
use crate::data::{Cells, Conformed, Frame, Note};
use crate::intervals::Quantiles;
use crate::notes::Findings;
use crate::query::CELLS_PER_CHUNK;
use crate::settings::{Answer, Detail};

/// What to give beside each prediction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras<'a> {
    /// For regression: an interval that should hold this share of true targets.
    pub coverage: Option<f64>,
    /// For regression: for each of these probabilities, the value that the target stays below.
    pub quantiles: &'a [f64],
    /// For classification: each class's probability.
    pub probabilities: bool,
    /// The distance from each query to its nearest training row.
    pub distance: bool,
}

impl Extras<'_> {
    fn detail(&self) -> Detail {
        let difficulty = self.coverage.is_some() || !self.quantiles.is_empty();
        Detail { difficulty, probabilities: self.probabilities }
    }

    /// The coverage of the widest interval that they need, if they need any.
    fn widest(&self) -> Result<Option<f64>> {
        let shares = self.coverage.iter().map(|share| ("the coverage", share));
        let mut shares = shares.chain(self.quantiles.iter().map(|share| ("a quantile", share)));
        if let Some((name, share)) = shares.find(|&(_, &share)| !(share > 0.0 && share < 1.0)) {
            return Err(Error::parameter(name, "between 0 and 1, such as 0.9", share));
        }
        let coverages = self.quantiles.iter().map(|share| (2.0 * share - 1.0).abs());
        Ok(coverages.chain(self.coverage).reduce(f64::max))
    }
}

/// The answers to a table of queries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predictions {
    /// One for each query: a number or a date, or a class. If no row passes the
    /// [filters](Model::filters) for a query, this and all else of it is missing.
    pub values: Cells,
    /// The lower and the upper ends of the intervals, if they were asked for.
    pub interval: Option<[Cells; 2]>,
    /// Each probability that was asked for, with its quantiles.
    pub quantiles: Vec<(f64, Cells)>,
    /// One query after another, in the order of [`Model::classes`], if they were asked for.
    pub probabilities: Option<Vec<f64>>,
    /// From each query to its nearest training row, if they were asked for.
    pub distances: Option<Vec<f64>>,
    /// What is unusual in the queries.
    pub notes: Vec<Note>,
    /// The same, in a form that adds up over batches.
    pub findings: Findings,
}

impl Model {
    /// A prediction for each row of `queries`. Columns are matched by name, and others are ignored.
    ///
    /// Of classes with equal probabilities, the first in [`Model::classes`] wins.
    pub fn predict(&self, queries: &Frame) -> Result<Predictions> {
        self.predict_with(queries, Extras::default())
    }

    /// Refuses extras that this model cannot give, and does the work that all queries share.
    pub fn prepare(&self, extras: Extras<'_>) -> Result<()> {
        if extras.probabilities && self.classes.is_none() {
            return Err(Error::NoProbabilities);
        }
        extras.widest()?.map_or(Ok(()), |coverage| Quantiles::new(self, coverage).map(drop))
    }

    /// [`Model::prepare`] for [`Model::predict_each`].
    pub fn prepare_each(&self, extras: Extras<'_>) -> Result<()> {
        self.each_target()?.into_iter().try_for_each(|own| own.prepare(self.suited(extras, own)))
    }

    /// The predictions for each of its [targets](Model::targets). If some are numbers and some classes,
    /// each gets the extras that suit it.
    pub fn predict_each(&self, queries: &Frame, extras: Extras<'_>) -> Result<Vec<Predictions>> {
        let models = self.each_target()?;
        if !self.shares_search() {
            let each = models.into_iter();
            return each.map(|own| own.predict_with(queries, self.suited(extras, own))).collect();
        }
        let count = queries.row_count();
        let output = |own: &&Self| Output::new(own, self.suited(extras, own), count);
        let mut outputs = models.iter().map(output).collect::<Result<Vec<_>>>()?;
        let (columns, detail, mut findings) =
            (self.conform(queries)?, extras.detail(), Findings::default());
        let step = (CELLS_PER_CHUNK / (self.index.columns() + 8 * models.len())).max(64);
        for first in (0..count).step_by(step) {
            let rows = Vec::from_iter(first..count.min(first + step));
            let each = self.answer_targets(&models, &columns, &rows, detail)?;
            findings.merge(&self.findings(queries, &columns, &rows, &each[0])?);
            for ((output, model), answers) in outputs.iter_mut().zip(&models).zip(each) {
                output.accept(model, &columns, &rows, answers)?;
            }
        }
        Ok(outputs
            .into_iter()
            .zip(models)
            .map(|(own, model)| own.finish(model, findings.clone()))
            .collect())
    }

    /// For the model of one target. An extra that suits no target stays, to be refused.
    fn suited<'a>(&self, extras: Extras<'a>, own: &Self) -> Extras<'a> {
        match own.task() {
            Task::Classify if self.has_task(Task::Regress) => {
                Extras { coverage: None, quantiles: &[], ..extras }
            }
            Task::Regress if self.has_task(Task::Classify) => {
                Extras { probabilities: false, ..extras }
            }
            _ => extras,
        }
    }

    /// Predictions with intervals, quantiles or class probabilities.
    pub fn predict_with(&self, queries: &Frame, extras: Extras<'_>) -> Result<Predictions> {
        let mut output = Output::new(self, extras, queries.row_count())?;
        let columns = self.conform(queries)?;
        let findings =
            self.answer_each(queries, &columns, extras.detail(), &mut |model, rows, answers| {
                output.accept(model, &columns, rows, answers)
            })?;
        Ok(output.finish(self, findings))
    }
}

/// One target's [`Predictions`], while they are filled in.
struct Output<'a> {
    extras: Extras<'a>,
    class_count: usize,
    values: Vec<f64>,
    ends: [Vec<f64>; 2],
    quantiles: Vec<Vec<f64>>,
    probabilities: Vec<f64>,
    distances: Vec<f64>,
}

impl<'a> Output<'a> {
    /// For so many queries. Refuses extras that the model cannot give.
    fn new(model: &Model, extras: Extras<'a>, count: usize) -> Result<Self> {
        model.prepare(extras)?;
        let class_count = model.classes.as_ref().map_or(0, |classes| classes.values.len());
        let column = |is_wanted: bool| vec![f64::NAN; if is_wanted { count } else { 0 }];
        Ok(Self {
            extras,
            class_count,
            values: column(true),
            ends: [(); 2].map(|()| column(extras.coverage.is_some())),
            quantiles: vec![column(!extras.quantiles.is_empty()); extras.quantiles.len()],
            probabilities: vec![
                f64::NAN;
                if extras.probabilities { count * class_count } else { 0 }
            ],
            distances: column(extras.distance),
        })
    }

    /// Takes the `answers` that `model` gave to some `rows` of the queries.
    fn accept(
        &mut self,
        model: &Model,
        queries: &Conformed<'_>,
        rows: &[usize],
        answers: Vec<Answer>,
    ) -> Result<()> {
        let Self { extras, class_count, values, ends, quantiles, probabilities, distances } = self;
        let mut calibrated =
            extras.widest()?.map(|coverage| Quantiles::new(model, coverage)).transpose()?;
        for (&row, answer) in rows.iter().zip(answers) {
            values[row] = answer.value;
            if answer.value.is_nan() {
                continue;
            }
            if extras.distance {
                distances[row] = answer.nearest;
            }
            if extras.probabilities {
                model.fill_probabilities(
                    &answer,
                    &mut probabilities[row * *class_count..][..*class_count],
                );
            }
            let Some(calibrated) = &mut calibrated else { continue };
            let errors = calibrated.of_query(queries, row, &answer)?;
            if let Some(coverage) = extras.coverage {
                [ends[0][row], ends[1][row]] = errors.interval(coverage);
            }
            for (out, &share) in quantiles.iter_mut().zip(extras.quantiles) {
                out[row] = errors.quantile(share);
            }
        }
        Ok(())
    }

    fn finish(self, model: &Model, findings: Findings) -> Predictions {
        let Self { extras, values, ends, quantiles, probabilities, distances, .. } = self;
        let quantiles = quantiles.into_iter().map(|values| model.cells(values));
        Predictions {
            interval: extras.coverage.map(|_| ends.map(|end| model.cells(end))),
            quantiles: extras.quantiles.iter().copied().zip(quantiles).collect(),
            probabilities: extras.probabilities.then_some(probabilities),
            values: model.cells(values),
            distances: extras.distance.then_some(distances),
            notes: findings.notes(),
            findings,
        }
    }
}
