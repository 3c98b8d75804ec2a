//! From a vote to the probabilities of the classes.

use crate::Model;
use crate::settings::Answer;
use crate::tempering::frequencies;

impl Model {
    /// Writes a probability for every class: tempered if it was tuned, and otherwise its share of the vote.
    pub(crate) fn fill_probabilities(&self, answer: &Answer, out: &mut [f64]) {
        let Some(tempering) = self.settings.tempering else {
            out.fill(0.0);
            return answer.probabilities.iter().for_each(|&(class, share)| out[class] = share);
        };
        let tempered = self.measured.tempered.get_or_init(|| {
            let rows = self.index.live_rows().into_iter().map(|row| row as usize);
            let rows = rows.map(|row| (self.targets.values[row], self.targets.row_weight(row)));
            tempering.with(frequencies(out.len(), rows))
        });
        tempered.fill(&answer.probabilities, out);
    }

    /// If it has class weights, that of each of [`Model::classes`].
    pub fn class_weights(&self) -> Option<Vec<f64>> {
        let (weights, classes) = (self.store.class_weights.as_ref()?, self.classes.as_ref()?);
        Some(classes.values.iter().map(|&value| weights.of(value)).collect())
    }

    /// Whether those were chosen to balance the classes.
    pub fn is_balanced(&self) -> bool {
        self.store.class_weights.as_ref().is_some_and(|weights| weights.is_balanced)
    }
}
