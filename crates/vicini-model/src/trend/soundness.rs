//! Whether a trend's parts hold together, so that a damaged file cannot make it panic or run for ever.

use super::booster::{Booster, DEEPEST, Tree};
use super::inputs::{Binning, CODES, Input};
use super::known::NO_FOLD;
use super::linear::MOST_STEPS;
use super::terms::Shape;
use super::{Recipe, Trend};
use crate::data::{Kind, Store};

impl Trend {
    /// Its columns must be among those of `store`.
    pub fn is_sound(&self, store: &Store) -> bool {
        let (basis, outputs) = (&*self.basis, self.outputs());
        let is_input =
            |Input { column, binning }: &Input| match (binning, store.columns[*column].kind) {
                (Binning::Ordered { edges, .. }, kind) => {
                    kind != Kind::Vector && edges.len() < CODES
                }
                (Binning::Levels { .. }, kind) => kind == Kind::Text,
                (Binning::Statistic { output }, kind) => kind == Kind::Text && *output < outputs,
            };
        let has_few_levels = |column: usize, shape: &Shape| match *shape {
            Shape::Levels { count } => count <= store.columns[column].levels.len(),
            Shape::Number { .. } => true,
        };
        let is_tree = |Tree { splits, leaves, unit }: &Tree| {
            splits.len() <= DEEPEST
                && leaves.len() == outputs << splits.len()
                && unit.is_finite()
                && splits.iter().all(|split| (split.input as usize) < basis.inputs.len())
        };
        let is_linear =
            |own: &Vec<f32>| own.len() == basis.width() && own.iter().all(|one| one.is_finite());
        let Recipe { start, trees, growth } = self.recipe;
        let is_booster = |own: &Booster| {
            own.statistics.len() == basis.inputs.len()
                && own.coefficients.len() == outputs
                && own.coefficients.iter().all(is_linear)
                && own.trees.len() == trees
                && own.trees.iter().all(is_tree)
        };
        !basis.inputs.is_empty()
            && basis.inputs.iter().all(is_input)
            && basis.terms.iter().all(|term| has_few_levels(term.column, &term.shape))
            && (1..usize::from(NO_FOLD)).contains(&self.boosters.len())
            && self.boosters.iter().all(|own| is_booster(own))
            && (start.steps <= MOST_STEPS && growth.depth <= DEEPEST)
            && self.importance.len() == self.columns.len()
            && self.known.is_sound(outputs)
    }
}
