//! Notes on a model that has just been fitted.

use vicini_core::{Result, Setting, quoted};

use super::leak::leaked_inputs;
use crate::Model;
use crate::data::Note;
use crate::settings::{Answer, Detail};

const ROWS_FOR_SKILL: usize = 2000;

impl Model {
    /// A model with a given k is fitted without any validation, so its skill is left to a report.
    pub(crate) fn fitted_notes(&self) -> Result<Vec<Note>> {
        let (each, mut notes) = (self.each_target()?, Vec::new());
        for own in &each {
            let leak = |column: usize| {
                let (name, target) = (&own.store.columns[column].name, own.target().0);
                Note::new(format!(
                    "{name:?} gives away the target {target:?}, so errors look far smaller than they \
                     will be where it is not known"
                ))
                .hint_value("to leave it out", Setting::Ignore, name)
            };
            notes.extend(leaked_inputs(&own.store, own.task()).into_iter().map(leak));
        }
        let roles = &self.store.roles;
        let unused = roles
            .unused
            .iter()
            .filter(|&&at| roles.may_be_absent(at) && !self.store.is_weightless(at));
        if let names @ [_, ..] = &Vec::from_iter(unused.map(|&at| &self.store.columns[at].name))[..]
        {
            notes.push(Note::new(format!(
                "not used, since tuning gave no weight to {}",
                quoted(names)
            )));
        }
        if self.comparables().is_some() && self.settings.trend().is_none() {
            notes.push(Note::new(
                "the comparables are not adjusted, since the model has no trend; that takes 60 rows, \
                 a column with a clear effect, and learned column weights",
            ));
        }
        for own in each.into_iter().filter(|own| own.is_tuned()) {
            notes.extend(own.skill_note()?);
        }
        Ok(notes)
    }

    /// A note, if validation shows it to be no better than always the mean or the commonest class.
    pub fn skill_note(&self) -> Result<Option<Note>> {
        let (validator, is_vote) = (self.own_validator(), self.classes.is_some());
        let detail = Detail { probabilities: is_vote, difficulty: false };
        let rows = validator.sample(ROWS_FOR_SKILL);
        let found = validator.answers(&self.settings, Some(&self.index), &rows, detail)?;
        let baseline = self.baseline();
        let optimism = self.settings.optimism.unwrap_or(1.0).powi(2);
        let gains = |loss: &dyn Fn(u32, &Answer) -> f64| {
            let pairs =
                found.iter().map(|(row, own)| (loss(*row, &baseline), optimism * loss(*row, own)));
            is_a_gain(&pairs.collect::<Vec<_>>())
        };
        // A rare class may never win a vote, and yet its probability be of use.
        let is_wrong = |row: u32, answer: &Answer| {
            f64::from(answer.value != self.targets.values[row as usize])
        };
        let has_skill =
            gains(&|row, answer| self.loss(row, answer)) || (is_vote && gains(&is_wrong));
        let always = if is_vote { "commonest class" } else { "mean" };
        let mut text = format!("the model is no better than always predicting the {always}");
        if self.store.roles.has_several_targets() {
            text += &format!(" of {:?}", self.target().0);
        }
        Ok((!has_skill).then(|| Note::new(text)))
    }
}

/// Whether the second of each pair of losses is the smaller: by a tenth, or by a hundredth and by more
/// than two standard errors. With no loss at all, nothing is wrong.
fn is_a_gain(losses: &[(f64, f64)]) -> bool {
    let total: f64 = losses.iter().map(|(baseline, _)| baseline).sum();
    let gains = || losses.iter().map(|(baseline, own)| (baseline - own) / total);
    let gain: f64 = gains().sum();
    let variance: f64 = gains().map(|own| (own - gain / losses.len() as f64).powi(2)).sum();
    total == 0.0 || gain > (2.0 * variance.sqrt()).clamp(0.01, 0.1)
}
