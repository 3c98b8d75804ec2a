//! Predicts rows whose targets are known: test rows, or the training rows from one another.

use foldhash::HashMap;
use vicini_core::{Error, Result, counted};

use super::evaluation::{Evaluation, Places};
use super::outcomes::{COVERAGE, Outcome, Outcomes};
use crate::data::{Cells, Frame, Names, Note, Value};
use crate::intervals::Quantiles;
use crate::settings::{Answer, Detail, answers};
use crate::situation::Situation;
use crate::validation::{Rule, Validation};
use crate::{Extras, Model};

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
        let (count, mut outcomes) = (test.row_count(), Outcomes::new(self));
        let source = &test.columns()[test.names("the test rows").find(self.target().0)?];
        let truth = self.store.target().conform(source, &self.store.missing())?;
        let extras = Extras {
            coverage: self.quantiles_if_any()?.map(|_| COVERAGE),
            probabilities: outcomes.takes_probabilities(count),
            ..Extras::default()
        };
        let mut found = self.predict_with(test, extras)?;
        match truth.iter().filter(|value| value.is_nan()).count() {
            unknown if unknown == count => return Err(Error::NoTargets),
            0 => {}
            unknown => found.notes.push(Note::new(format!(
                "left out of the scores {} with no {:?}",
                counted(unknown, "test row"),
                source.name
            ))),
        }

        let actual = match &source.cells {
            // A class that the model has not seen keeps its own name.
            Cells::Text(texts) => {
                let name = |row| self.store.target().level(truth[row]).or(texts.get(row));
                Cells::Text(
                    (0..count).map(|row| name(row).filter(|_| !truth[row].is_nan())).collect(),
                )
            }
            _ if self.classes.is_some() => self.target_cells(truth.to_vec()),
            _ => self.cells(truth.to_vec()),
        };
        let [targets, values] = [&actual, &found.values].map(|cells| match self.classes {
            Some(_) => class_numbers(cells, &mut outcomes.classes),
            None => cells.numbers().unwrap_or_default().to_vec(),
        });
        let ends = found
            .interval
            .as_ref()
            .map(|ends| ends.each_ref().map(|end| end.numbers().unwrap_or_default()));
        outcomes.rows.extend((0..count).map(|row| Outcome {
            actual: targets[row],
            predicted: values[row],
            interval: ends.map(|ends| ends.map(|end| end[row])),
        }));
        match outcomes.rows.iter().filter(|row| row.predicted.is_nan()).count() {
            0 => {}
            _ if outcomes.scored().is_empty() => return Err(Error::FiltersPassNothing),
            count => found.notes.push(unmatched_note(count, "test row")),
        }
        outcomes.probabilities = found.probabilities.unwrap_or_default();
        let places = Places { ids: (0..count as u64).collect(), rows: (0..count).collect() };
        Ok(Evaluation::new(outcomes, [actual, found.values], places, found.notes))
    }

    /// The same for the training rows, each predicted under the model's own [validation](Model::validation).
    pub fn evaluate_by_validation(&self) -> Result<Evaluation> {
        let rule = Rule::of(&self.store, &self.index.live_rows());
        if self.store.roles.time.is_some() && rule.blocks.is_none() {
            return Err(Error::NothingToValidate);
        }
        self.evaluate_under(Some(rule), usize::MAX, true)
    }

    /// An evaluation for each of its [targets](Model::targets): on `test`, or else by validation. A note that
    /// holds for several is with the first of them.
    pub fn evaluate_each(&self, test: Option<&Frame>) -> Result<Vec<Evaluation>> {
        let mut said = foldhash::HashSet::default();
        let evaluate = |model: &Self| {
            let mut own =
                test.map_or_else(|| model.evaluate_by_validation(), |test| model.evaluate(test))?;
            own.notes.retain(|note| said.insert(note.to_string()));
            Ok(own)
        };
        self.each_target()?.into_iter().map(evaluate).collect()
    }

    /// Predicts the training rows, or a sample of `most_rows` of them, under `validation`. With
    /// `None`, each row is among its own neighbours, which gives the training error. It finds no
    /// intervals or probabilities.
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
        if is_own_date && self.settings.later.is_some() {
            return self.for_later_rows()?.validate(validation, most_rows);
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
        self.evaluate_under(validation.map(|_| rule), most_rows, false)
    }

    /// With no `rule`, each row is among its own neighbours.
    fn evaluate_under(
        &self,
        rule: Option<Rule<'_>>,
        most_rows: usize,
        in_full: bool,
    ) -> Result<Evaluation> {
        let live = self.index.live_rows();
        let validator = self.validator(rule.unwrap_or_default(), live.clone());
        let (sample, mut outcomes) = (validator.sample(most_rows), Outcomes::new(self));
        let mut quantiles = if in_full { self.quantiles_if_any()? } else { None };
        let detail = Detail {
            difficulty: quantiles.is_some(),
            probabilities: in_full && outcomes.takes_probabilities(sample.len()),
        };
        let (columns, mut places) =
            (self.store.borrowed(), Places { ids: self.ids(), rows: Vec::new() });
        for rows in sample.chunks(1 << 18) {
            let answers = match rule {
                Some(_) => validator.answers(&self.settings, Some(&self.index), rows, detail)?,
                None => self.training_answers(rows, detail)?,
            };
            for (row, answer) in answers {
                let errors = quantiles
                    .as_mut()
                    .map(|own| own.of(Situation::default(), &columns, row as usize, &answer));
                outcomes.push(
                    self,
                    row,
                    &answer,
                    errors.transpose()?.map(|errors| errors.interval(COVERAGE)),
                );
                places.rows.push(live.partition_point(|&other| other < row));
            }
        }
        if outcomes.rows.is_empty() {
            return Err(Error::NothingToValidate);
        }
        let unmatched = sample.len() - outcomes.rows.len();
        let notes = (unmatched > 0 && !self.store.roles.filters.is_empty())
            .then(|| unmatched_note(unmatched, "row"));
        let (actual, predicted) =
            outcomes.rows.iter().map(|row| (row.actual, row.predicted)).unzip();
        Ok(Evaluation::new(
            outcomes,
            [self.cells(actual), self.cells(predicted)],
            places,
            Vec::from_iter(notes),
        ))
    }

    /// The answer for each of `rows` that some row passes the filters for. That may be itself.
    fn training_answers(&self, rows: &[u32], detail: Detail) -> Result<Vec<(u32, Answer)>> {
        let (points, numbers) =
            (self.index.points_of(rows), Vec::from_iter(rows.iter().map(|&row| row as usize)));
        let found = self.with_search(&self.store.borrowed(), &numbers, |search| {
            answers(search, &points, detail)
        })?;
        Ok(rows.iter().copied().zip(found).filter(|(_, answer)| !answer.value.is_nan()).collect())
    }

    /// `None` for classes, and with too few rows for an interval.
    fn quantiles_if_any(&self) -> Result<Option<Quantiles<'_>>> {
        match Quantiles::new(self, COVERAGE) {
            Err(Error::NoIntervals | Error::TooFewForCoverage { .. }) => Ok(None),
            quantiles => quantiles.map(Some),
        }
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
}

fn unmatched_note(count: usize, noun: &str) -> Note {
    Note::new(format!(
        "left out of the scores {} for which no row passes the filters",
        counted(count, noun)
    ))
}

/// Each cell's position in `classes`, which gets those that it lacks. NaN for a missing cell.
fn class_numbers(cells: &Cells, classes: &mut Vec<Value>) -> Vec<f64> {
    let key = |value: &Value| match *value {
        Value::Number(number) | Value::Date(number) => ((number + 0.0).to_bits(), String::new()),
        Value::Boolean(truth) => (truth.into(), String::new()),
        Value::Text(ref text) => (0, text.clone()),
        _ => Default::default(),
    };
    let mut numbers: HashMap<_, usize> = classes.iter().map(key).zip(0..).collect();
    let number = |row| match Value::of(cells, row) {
        Value::Missing => f64::NAN,
        class => *numbers.entry(key(&class)).or_insert_with(|| {
            classes.push(class);
            classes.len() - 1
        }) as f64,
    };
    (0..cells.len()).map(number).collect()
}
