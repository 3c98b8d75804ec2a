//! The scores to expect on the user's next rows, for each kind of row that they could be.

use vicini_core::predict::Task;
use vicini_core::{Error, Result};

use super::metrics::ClassMetrics;
use super::outcomes::Outcomes;
use super::score::{Score, Scores};
use crate::Model;
use crate::data::Kind;
use crate::features::SECONDS_PER_DAY;
use crate::settings::Answer;
use crate::situation::{Novelty, Situation};
use crate::validation::{Blocks, Validation};

/// Where one kind of row has this many times the error of the usual kind, its figure is the headline.
const MUCH_HARDER: f64 = 1.25;

/// The scores to expect on one kind of row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expectation {
    /// How rows of that kind were imitated.
    pub validation: Validation,
    /// With an allowance for the tuning having seen the same rows.
    pub scores: Scores,
    /// For classes: their recalls and more, with no such allowance.
    pub classes: Option<ClassMetrics>,
    /// For later rows: how far ahead they were, at most. It is in days if the times are dates.
    pub lead: Option<f64>,
    /// For later rows: the score of always predicting the last known target.
    pub last_known: Option<Score>,
}

impl Model {
    /// The validation that it was fitted with.
    pub fn validation(&self) -> Validation {
        let name = |column: usize| self.store.columns[column].name.clone();
        let has_cells =
            |&column: &usize| self.store.columns[column].values.iter().any(|cell| !cell.is_nan());
        let time = self.store.roles.time.filter(|_| self.situations().time.is_some());
        match (time, self.store.roles.group.filter(has_cells)) {
            (Some(column), _) => Validation::ForwardInTime(name(column)),
            (_, Some(column)) => Validation::ByGroup(name(column)),
            _ => Validation::LeaveOneOut,
        }
    }

    /// A validation by the most complete date among its inputs, unless it was fitted with a time column.
    pub fn forward_validation(&self) -> Option<Validation> {
        let column = self.store.time_column().filter(|_| self.store.roles.time.is_none())?;
        Some(Validation::ForwardInTime(self.store.columns[column].name.clone()))
    }

    /// The scores to expect on new rows: the first of [`Model::expectations`].
    pub fn expected(&self) -> Result<Scores> {
        Ok(self.expectations()?[0].scores)
    }

    /// The scores for rows like the training rows, for later rows if a date takes part, and for rows of
    /// a known and of a new group, id or place.
    ///
    /// Those under its own [validation](Model::validation) come first. But if that is leave-one-out and
    /// another kind of row is much harder, those do, since nothing says that the next rows will be easy.
    pub fn expectations(&self) -> Result<Vec<Expectation>> {
        let mut all = vec![self.expectation(Situation::default(), self.validation())?];
        let with = |novelty| Situation { novelty, lead: None };
        let forward = self.forward_validation().map(|_| self.forward_expectation());
        let is_by_group = matches!(self.validation(), Validation::ByGroup(_));
        let known = is_by_group
            .then(|| self.expectation(with(Novelty::KnownGroup), Validation::LeaveOneOut));
        let kinds = self
            .situations()
            .entities
            .iter()
            .enumerate()
            .filter(|_| self.validation() == Validation::LeaveOneOut);
        let new = kinds.map(|(at, kind)| {
            self.for_new_entities()?
                .expectation(with(Novelty::Entity(at)), Validation::ByGroup(kind.name.clone()))
        });
        for expectation in forward.into_iter().chain(known).chain(new) {
            match expectation {
                Err(Error::NothingToValidate) => {}
                expectation => all.push(expectation?),
            }
        }
        let error = |at: usize| all[at].scores.model.error();
        let hardest = (0..all.len()).max_by(|&a, &b| error(a).total_cmp(&error(b))).unwrap_or(0);
        if self.validation() == Validation::LeaveOneOut && error(hardest) > MUCH_HARDER * error(0) {
            all[..=hardest].rotate_right(1);
        }
        Ok(all)
    }

    fn forward_expectation(&self) -> Result<Expectation> {
        let model = self.for_later_rows()?;
        let (column, _) = model.situations().time.ok_or(Error::NothingToValidate)?;
        let validation = Validation::ForwardInTime(self.store.columns[column].name.clone());
        model.expectation(
            Situation { novelty: Novelty::Usual, lead: Some(Situation::IN_BLOCKS) },
            validation,
        )
    }

    fn expectation(&self, situation: Situation, validation: Validation) -> Result<Expectation> {
        let validated = self.validated(situation)?;
        let (mut pairs, optimism) = (self.pairs(&validated), self.settings.optimism.unwrap_or(1.0));
        let mut scores = self.scores(&pairs);
        scores.model = scores.model.worsened(optimism);
        let classes = self.classes.as_ref().and_then(|_| {
            let mut outcomes = Outcomes::new(self);
            let in_full = outcomes.takes_probabilities(validated.answers.len());
            for (row, answer) in &validated.answers {
                let bare = Answer { value: answer.value, ..Answer::default() };
                outcomes.push(self, *row, if in_full { answer } else { &bare }, None);
            }
            outcomes.metrics(&outcomes.scored()).classes
        });
        let mut expectation =
            Expectation { validation, scores, classes, lead: None, last_known: None };

        let live = self.index.live_rows();
        if let (Some(blocks), Some((column, _))) =
            (self.situations().rule(&self.store, &live, situation).blocks, self.situations().time)
        {
            let is_dated = self.store.columns[column].kind == Kind::Date;
            expectation.lead = Some(blocks.lead() / if is_dated { SECONDS_PER_DAY } else { 1.0 });
            let last_known = self.last_known(blocks, live);
            pairs
                .iter_mut()
                .zip(&validated.answers)
                .for_each(|(pair, (row, _))| pair.1 = last_known(*row as usize));
            expectation.last_known = Some(self.scores(&pairs).model);
        }
        Ok(expectation)
    }

    /// For a row, the target at the latest time that may inform it: the mean, if several rows have that time.
    fn last_known(&self, blocks: Blocks<'_>, mut rows: Vec<u32>) -> impl Fn(usize) -> f64 {
        let time = |row: &u32| blocks.times[*row as usize];
        rows.retain(|row| !time(row).is_nan());
        rows.sort_by(|a, b| time(a).total_cmp(&time(b)));
        let target = |row: &u32| self.targets.values[*row as usize];
        let summary = |rows: &[u32]| match self.task() {
            Task::Regress => {
                (time(&rows[0]), rows.iter().map(target).sum::<f64>() / rows.len() as f64)
            }
            _ => (time(&rows[0]), target(&rows[rows.len() - 1])),
        };
        let known: Vec<(f64, f64)> =
            rows.chunk_by(|a, b| time(a) == time(b)).map(summary).collect();
        move |row| {
            known[known.partition_point(|&(time, _)| time <= blocks.origin(row)).saturating_sub(1)]
                .1
        }
    }
}
