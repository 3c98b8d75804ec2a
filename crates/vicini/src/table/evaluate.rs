//! How well a model does.

use std::fmt;

use super::answer::{Answer, Detail};
use super::options::{Note, Task, counted};
use super::space::Space;
use super::store::Store;
use super::survey::LeftOut;
use super::{Model, Settings, tune};
use crate::error::{Error, Result};
use crate::frame::{Cells, Frame, Kind};
use crate::predict::{Aggregate, Recipe, Weighting};
use crate::search::sample_rows;

/// Estimates of error use a sample of at most this many rows.
pub(super) const CHECKED_ROWS: usize = 20_000;

/// Which rows a training row is predicted from, when it stands in for a new one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Validation {
    /// All the others, but for copies of a record that was entered twice.
    LeaveOneOut,
    /// Those outside its group, by this column.
    ByGroup(String),
    /// Those before it, by this column. Only the later half of the rows are predicted.
    ForwardInTime(String),
}

impl fmt::Display for Validation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeaveOneOut => formatter.write_str("leave-one-out"),
            Self::ByGroup(column) => write!(formatter, "leaving out each {column}"),
            Self::ForwardInTime(column) => write!(formatter, "forward in time by {column}"),
        }
    }
}

/// A [`Validation`], with its column's values.
#[derive(Clone, Copy)]
pub(super) enum Rule<'a> {
    LeaveOneOut,
    ByGroup(&'a [f64]),
    ForwardInTime(&'a [f64]),
}

impl<'a> Rule<'a> {
    pub fn of(store: &'a Store) -> Self {
        match (store.roles.group, store.roles.time) {
            (Some(column), _) => Self::ByGroup(&store.columns[column].values),
            (_, Some(column)) => Self::ForwardInTime(&store.columns[column].values),
            _ => Self::leave_one_out(store),
        }
    }

    fn leave_one_out(store: &'a Store) -> Self {
        store.originals().map_or(Self::LeaveOneOut, Self::ByGroup)
    }

    /// Those of `rows` that it predicts.
    pub fn eligible(self, mut rows: Vec<u32>) -> Vec<u32> {
        if let Self::ForwardInTime(times) = self {
            let mut present = super::features::present(
                &rows.iter().map(|&row| times[row as usize]).collect::<Vec<_>>(),
            );
            let (first, middle) = (
                crate::model::quantile(&mut present, 0.0),
                crate::model::quantile(&mut present, 0.5),
            );
            rows.retain(|&row| times[row as usize] >= middle && times[row as usize] > first);
        }
        rows
    }

    pub fn left_out(self, rows: &'a [u32]) -> LeftOut<'a> {
        match self {
            Self::LeaveOneOut => LeftOut::Itself(rows),
            Self::ByGroup(groups) => LeftOut::SameGroup(rows, groups),
            Self::ForwardInTime(times) => LeftOut::NotEarlier(rows, times),
        }
    }
}

impl Settings {
    /// The answers for some training rows, each predicted under `rule`.
    pub(super) fn validate(
        &self,
        space: &Space,
        rows: &[u32],
        rule: Option<Rule<'_>>,
        detail: Detail,
    ) -> Result<Vec<Answer>> {
        let left_out = rule.map_or(LeftOut::Nothing, |rule| rule.left_out(rows));
        self.answers(space, &space.points_of(rows), left_out, detail)
    }
}

/// How near some predictions came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Score {
    /// For numbers. Errors in dates are in days.
    Errors {
        /// The root of the mean squared error.
        rmse: f64,
        /// The mean absolute error.
        mae: f64,
        /// One minus the squared error over the targets' own variance; NaN if they have none.
        r2: f64,
    },
    /// For classes: the share that were right.
    Accuracy(f64),
}

/// A model's score beside that of always predicting the training mean, or the commonest class.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// How many rows were predicted.
    pub rows: usize,
    /// The model's.
    pub model: Score,
    /// The baseline's.
    pub baseline: Score,
}

/// Predictions beside the truth.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// How near they came.
    pub scores: Scores,
    /// The true targets.
    pub actual: Cells,
    /// The predictions.
    pub predicted: Cells,
    /// Rows that were left out, and unusual cells.
    pub notes: Vec<Note>,
}

/// The validation error of the plain weighted mean or vote, for each k from 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The weighting that this curve is for.
    pub weights: Weighting,
    /// The RMSE, or for classes the share that were wrong. The first is for k = 1.
    pub errors: Vec<f64>,
}

impl Model {
    /// The validation that it was fitted with.
    pub fn validation(&self) -> Validation {
        let name = |column: usize| self.store.columns[column].name.clone();
        match (self.store.roles.group, self.store.roles.time) {
            (Some(column), _) => Validation::ByGroup(name(column)),
            (_, Some(column)) => Validation::ForwardInTime(name(column)),
            _ => Validation::LeaveOneOut,
        }
    }

    /// A validation by the first date among its inputs, unless it was fitted with a time column.
    pub fn forward_validation(&self) -> Option<Validation> {
        let date = self.inputs().into_iter().find(|&(_, kind)| kind == Kind::Date);
        date.filter(|_| self.store.roles.time.is_none())
            .map(|(name, _)| Validation::ForwardInTime(name.to_owned()))
    }

    /// Predicts the rows of `test`, which needs the model's inputs and its target.
    pub fn evaluate(&self, test: &Frame) -> Result<Evaluation> {
        let (columns, mut notes) = self.conform(test)?;
        let source = self.store.source(test, self.store.roles.target, 0, "the test rows")?;
        let truth = self.store.target().conform(source)?;
        let mut predicted = Vec::new();
        self.answer_in_chunks(&columns, test.row_count(), Detail::default(), |answer| {
            predicted.push(answer.value)
        })?;

        let known: Vec<usize> = (0..truth.len()).filter(|&row| !truth[row].is_nan()).collect();
        if known.is_empty() {
            return Err(Error::NoTargets);
        } else if known.len() < truth.len() {
            let dropped = counted(truth.len() - known.len(), "test row");
            notes.push(Note::new(format!("left out {dropped} with no {:?}", source.name)));
        }
        let number = |value: f64| match &self.classes {
            Some(classes) => classes.number(value).map_or(-1.0, |class| class as f64),
            None => value,
        };
        let pairs: Vec<_> = known.iter().map(|&row| (number(truth[row]), predicted[row])).collect();
        let mut evaluation = self.evaluation(&pairs, notes);
        // A class that the model has not seen keeps its own name.
        if let Cells::Text(texts) = &source.cells {
            let name = |&row: &usize| {
                self.store
                    .target()
                    .levels
                    .get(truth[row] as usize)
                    .filter(|_| truth[row] >= 0.0)
                    .map(String::as_str)
                    .or(texts.get(row))
            };
            evaluation.actual = Cells::Text(known.iter().map(name).collect());
        } else if self.classes.is_some() {
            evaluation.actual =
                self.store.target().cells(known.iter().map(|&row| truth[row]).collect());
        }
        Ok(evaluation)
    }

    /// Predicts the training rows, or a sample of `most_rows` of them, under `validation`. With
    /// `None`, each row is among its own neighbours, which gives the training error.
    pub fn validate(
        &self,
        validation: Option<&Validation>,
        most_rows: usize,
    ) -> Result<Evaluation> {
        let values = |name: &str| {
            let names: Vec<&str> = self.columns().into_iter().map(|(name, _)| name).collect();
            super::find_column(&names, name, "the model")
                .map(|column| &self.store.columns[column].values[..])
        };
        let rule = match validation {
            None => None,
            Some(Validation::LeaveOneOut) => Some(Rule::leave_one_out(&self.store)),
            Some(Validation::ByGroup(name)) => Some(Rule::ByGroup(values(name)?)),
            Some(Validation::ForwardInTime(name)) => Some(Rule::ForwardInTime(values(name)?)),
        };
        let pairs = self.checked(rule, most_rows, Detail::default())?;
        let pairs: Vec<_> =
            pairs.into_iter().map(|(actual, answer)| (actual, answer.value)).collect();
        if pairs.is_empty() {
            return Err(Error::NothingToValidate);
        }
        Ok(self.evaluation(&pairs, Vec::new()))
    }

    /// Each predicted row's target and answer.
    pub(super) fn checked(
        &self,
        rule: Option<Rule<'_>>,
        most_rows: usize,
        detail: Detail,
    ) -> Result<Vec<(f64, Answer)>> {
        let rows = sample_rows(
            &rule.unwrap_or(Rule::LeaveOneOut).eligible(self.space.live_rows()),
            most_rows,
        );
        let mut pairs = Vec::with_capacity(rows.len());
        for rows in rows.chunks(1 << 18) {
            let answers = self.settings.validate(&self.space, rows, rule, detail)?;
            let targets = rows.iter().map(|&row| self.space.votes.targets[row as usize]);
            pairs.extend(targets.zip(answers).filter(|(_, answer)| !answer.value.is_nan()));
        }
        Ok(pairs)
    }

    /// The scores to expect on new rows: those of its own validation, allowing for the tuning having
    /// seen the same rows.
    pub fn expected(&self) -> Result<Scores> {
        let mut scores = self.scores(&self.calibration()?.pairs);
        let optimism = self.settings.optimism.unwrap_or(1.0);
        scores.model = match scores.model {
            Score::Errors { rmse, mae, r2 } => Score::Errors {
                rmse: rmse * optimism,
                mae: mae * optimism,
                r2: 1.0 - (1.0 - r2) * optimism * optimism,
            },
            Score::Accuracy(right) => {
                Score::Accuracy((1.0 - (1.0 - right) * optimism * optimism).max(0.0))
            }
        };
        Ok(scores)
    }

    /// The validation error of every k up to `greatest_k`, for each of `weightings`, from one search.
    /// Large models are sampled.
    pub fn curves(&self, greatest_k: usize, weightings: &[Weighting]) -> Result<Vec<Curve>> {
        let greatest_k = greatest_k.min(self.row_count() - 1);
        let of = |&weights| (1..=greatest_k).map(move |k| Recipe::new(k, weights, Aggregate::Mean));
        let recipes: Vec<Recipe> = weightings.iter().flat_map(of).collect();
        let rule = Rule::of(&self.store);
        let rows = sample_rows(&rule.eligible(self.space.live_rows()), CHECKED_ROWS);
        let losses =
            tune::Sweep { settings: &self.settings, space: &self.space, rule, rows: &rows }
                .errors(&recipes)?;
        let error = |loss: &f64| {
            if self.task() == Task::Regress { loss.sqrt() * self.error_unit() } else { *loss }
        };
        let curve = |(&weights, losses): (&Weighting, &[f64])| Curve {
            weights,
            errors: losses.iter().map(error).collect(),
        };
        match losses.first() {
            Some(loss) if !loss.is_nan() => {
                Ok(weightings.iter().zip(losses.chunks(greatest_k)).map(curve).collect())
            }
            _ => Err(Error::NothingToValidate),
        }
    }

    fn error_unit(&self) -> f64 {
        if self.store.target().kind == Kind::Date {
            super::features::SECONDS_PER_DAY.recip()
        } else {
            1.0
        }
    }

    fn evaluation(&self, pairs: &[(f64, f64)], notes: Vec<Note>) -> Evaluation {
        let (actual, predicted) = pairs.iter().copied().unzip();
        Evaluation {
            scores: self.scores(pairs),
            actual: self.cells(actual),
            predicted: self.cells(predicted),
            notes,
        }
    }

    fn scores(&self, pairs: &[(f64, f64)]) -> Scores {
        let votes = &self.space.votes;
        let live = self.space.live_rows();
        let terms =
            live.iter().map(|&row| (votes.targets[row as usize], votes.weight(row as usize)));
        let always = match &self.classes {
            None => crate::predict::weighted_mean(terms),
            Some(classes) => {
                let mut totals = vec![0.0; classes.values.len()];
                terms.for_each(|(class, weight)| totals[class as usize] += weight);
                (0..totals.len())
                    .rev()
                    .max_by(|&a, &b| totals[a].total_cmp(&totals[b]))
                    .unwrap_or(0) as f64
            }
        };
        let mean = |value: &dyn Fn(&(f64, f64)) -> f64| {
            pairs.iter().map(value).sum::<f64>() / pairs.len() as f64
        };
        let score = |predicted: &dyn Fn(f64) -> f64| match self.task() {
            Task::Classify => {
                Score::Accuracy(mean(&|&(actual, guess)| f64::from(actual == predicted(guess))))
            }
            Task::Regress => {
                let squared = mean(&|&(actual, guess)| (actual - predicted(guess)).powi(2));
                let centre = mean(&|&(actual, _)| actual);
                let variance = mean(&|&(actual, _)| (actual - centre).powi(2));
                Score::Errors {
                    rmse: squared.sqrt() * self.error_unit(),
                    mae: mean(&|&(actual, guess)| (actual - predicted(guess)).abs())
                        * self.error_unit(),
                    r2: if variance > 0.0 { 1.0 - squared / variance } else { f64::NAN },
                }
            }
        };
        Scores { rows: pairs.len(), model: score(&|guess| guess), baseline: score(&|_| always) }
    }
}
