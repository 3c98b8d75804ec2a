//! Predicts rows whose targets are known: test rows, or the training rows from one another.

use vicini_core::{Error, Result, counted};

use super::score::{Score, Scores};
use super::validation::{Rule, VALIDATION_ROWS, Validation};
use crate::Model;
use crate::calibration::Calibration;
use crate::data::{Cells, Frame, Kind, Names, Note};
use crate::settings::{Answer, Detail, answers};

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

/// Training rows, each predicted under the model's own validation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeldOut {
    /// The rows' ids.
    pub ids: Vec<u64>,
    /// Their targets.
    pub actual: Cells,
    /// Their predictions, which are missing for a row that has no others to go by.
    pub predicted: Cells,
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
        let source = &test.columns()[test.names("the test rows").find(self.target().0)?];
        let truth = self.store.target().conform(source, &self.store.missing())?;
        let mut predicted = Vec::new();
        self.answer_each(&columns, test.row_count(), Detail::default(), &mut |answer| {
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
            let name = |&row: &usize| self.store.target().level(truth[row]).or(texts.get(row));
            evaluation.actual = Cells::Text(known.iter().map(name).collect());
        } else if self.classes.is_some() {
            evaluation.actual = self.target_cells(known.iter().map(|&row| truth[row]).collect());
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
            let names =
                Names::new(self.store.columns.iter().map(|column| &column.name), "the model");
            self.store.single_values(names.find(name)?)
        };
        let rule = match validation {
            None => None,
            Some(Validation::LeaveOneOut) => Some(Rule::leave_one_out(&self.store)),
            Some(Validation::ByGroup(name)) => Some(Rule::ByGroup(values(name)?)),
            Some(Validation::ForwardInTime(name)) => Some(Rule::ForwardInTime(values(name)?)),
        };
        let pairs = self.validated(rule, most_rows, Detail::default())?;
        let pairs: Vec<_> =
            pairs.into_iter().map(|(actual, answer)| (actual, answer.value)).collect();
        if pairs.is_empty() {
            return Err(Error::NothingToValidate);
        }
        Ok(self.evaluation(&pairs, Vec::new()))
    }

    /// Predicts a sample of at most `most_rows` training rows from the others.
    pub fn held_out(&self, most_rows: usize) -> Result<HeldOut> {
        let rule = Rule::of(&self.store);
        let rows = rule.sample(&self.index, most_rows);
        let answers = rule.answers(self.search(), &rows, Detail::default())?;
        let targets = rows.iter().map(|&row| self.targets.values[row as usize]);
        Ok(HeldOut {
            ids: rows.iter().map(|&row| self.store.ids[row as usize]).collect(),
            actual: self.cells(targets.collect()),
            predicted: self.cells(answers.iter().map(|answer| answer.value).collect()),
        })
    }

    /// Each predicted row's target and answer.
    fn validated(
        &self,
        rule: Option<Rule<'_>>,
        most_rows: usize,
        detail: Detail,
    ) -> Result<Vec<(f64, Answer)>> {
        let rows = rule.unwrap_or(Rule::LeaveOneOut).sample(&self.index, most_rows);
        let mut pairs = Vec::with_capacity(rows.len());
        for rows in rows.chunks(1 << 18) {
            let answers = match rule {
                Some(rule) => rule.answers(self.search(), rows, detail)?,
                None => answers(self.search(), &self.index.points_of(rows), detail)?,
            };
            let targets = rows.iter().map(|&row| self.targets.values[row as usize]);
            pairs.extend(targets.zip(answers).filter(|(_, answer)| !answer.value.is_nan()));
        }
        Ok(pairs)
    }

    pub(super) fn calibration(&self) -> Result<&Calibration> {
        if let Some(calibration) = self.calibration.get() {
            return Ok(calibration);
        }
        let detail = Detail { difficulty: self.classes.is_none(), probabilities: false };
        let validated = self.validated(Some(Rule::of(&self.store)), VALIDATION_ROWS, detail)?;
        if validated.is_empty() {
            return Err(Error::NothingToValidate);
        }
        let pairs = validated.iter().map(|(actual, answer)| (*actual, answer.value)).collect();
        let difficulties =
            validated.iter().filter(|_| detail.difficulty).map(|(_, answer)| answer.difficulty);
        let calibration = Calibration::new(pairs, difficulties.collect(), self.store.columns.len());
        Ok(self.calibration.get_or_init(|| calibration))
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

    fn evaluation(&self, pairs: &[(f64, f64)], notes: Vec<Note>) -> Evaluation {
        let (actual, predicted) = pairs.iter().copied().unzip();
        Evaluation {
            scores: self.scores(pairs),
            actual: self.cells(actual),
            predicted: self.cells(predicted),
            notes,
        }
    }
}
