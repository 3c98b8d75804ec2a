//! Predicts rows whose targets are known: test rows, or the training rows from one another.

use vicini_core::{Error, Result, counted};

use super::score::Scores;
use crate::Model;
use crate::data::{Cells, Frame, Names, Note};
use crate::settings::{Detail, answers};
use crate::validation::{Rule, Validation};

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
    /// Their predictions.
    pub predicted: Cells,
}

impl Model {
    /// Predicts the rows of `test`, which needs the model's inputs and its target.
    pub fn evaluate(&self, test: &Frame) -> Result<Evaluation> {
        let columns = self.conform(test)?;
        let source = &test.columns()[test.names("the test rows").find(self.target().0)?];
        let truth = self.store.target().conform(source, &self.store.missing())?;
        let mut predicted = vec![0.0; test.row_count()];
        let findings =
            self.answer_each(test, &columns, Detail::default(), &mut |_, rows, answers| {
                rows.iter().zip(answers).for_each(|(&row, answer)| predicted[row] = answer.value);
                Ok(())
            })?;

        let mut notes = findings.notes();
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
        let (live, alone) = (self.index.live_rows(), Rule::leave_one_out(&self.store));
        let is_own_date = validation.is_some() && validation == self.forward_validation().as_ref();
        if let (true, Some(forecaster)) = (is_own_date, self.forecaster()?) {
            return forecaster.validate(validation, most_rows);
        }
        let own = Rule::of(&self.store, &live);
        let rule = match validation {
            None | Some(Validation::LeaveOneOut) => alone,
            Some(Validation::ByGroup(name)) => Rule { groups: Some(values(name)?), ..alone },
            Some(Validation::ForwardInTime(name)) => {
                own.forward(values(name)?, &live, self.store.roles.horizon)
            }
        };
        if matches!(validation, Some(Validation::ForwardInTime(_))) && rule.blocks.is_none() {
            return Err(Error::NothingToValidate);
        }
        let (validator, mut pairs) = (self.validator(rule, live), Vec::new());
        for rows in validator.sample(most_rows).chunks(1 << 18) {
            let answers = match validation {
                Some(_) => {
                    validator.answers(&self.settings, Some(&self.index), rows, Detail::default())?
                }
                None => rows
                    .iter()
                    .copied()
                    .zip(answers(self.search(), &self.index.points_of(rows), Detail::default())?)
                    .collect(),
            };
            pairs.extend(
                answers
                    .iter()
                    .map(|(row, answer)| (self.targets.values[*row as usize], answer.value)),
            );
        }
        if pairs.is_empty() {
            return Err(Error::NothingToValidate);
        }
        Ok(self.evaluation(&pairs, Vec::new()))
    }

    /// Predicts a sample of at most `most_rows` training rows from the others.
    pub fn held_out(&self, most_rows: usize) -> Result<HeldOut> {
        let validator = self.own_validator();
        let answers = validator.answers(
            &self.settings,
            Some(&self.index),
            &validator.sample(most_rows),
            Detail::default(),
        )?;
        Ok(HeldOut {
            ids: answers.iter().map(|(row, _)| self.store.ids[*row as usize]).collect(),
            actual: self
                .cells(answers.iter().map(|(row, _)| self.targets.values[*row as usize]).collect()),
            predicted: self.cells(answers.iter().map(|(_, answer)| answer.value).collect()),
        })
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
