//! Which columns a trend needs, by permutation importance (Breiman 2001) on the rows that it holds out.

use super::booster::Split;
use super::learner::Learner;

/// Each fold is measured on at most this many rows.
const MOST_ROWS: usize = 4096;
/// A column with this t statistic has shown that it matters.
const PROVEN: f64 = 2.5;
const PROVEN_TOGETHER: f64 = 1.5;
/// Scores move only this share of the way to those of the shuffled column, which is partly to average it
/// out. That helps where it was fitted to noise, so such a column's rise is below 0 and not just near it.
const SHUFFLED_SHARE: f32 = 0.7;

/// How far the loss rises when a column is shuffled, and the variance of that.
#[derive(Clone, Copy, Default)]
pub(super) struct Rise {
    pub sum: f64,
    pub variance: f64,
}

impl Rise {
    pub fn plus(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, variance: self.variance + other.variance }
    }

    fn t_statistic(self) -> f64 {
        if self.variance > 0.0 { self.sum / self.variance.sqrt() } else { 0.0 }
    }
}

/// Of the columns and their rises, those to keep, in order. Columns that have not shown their worth alone
/// stay if they show it together.
pub(super) fn worth_keeping(mut rises: Vec<(usize, Rise)>) -> Vec<(usize, f64)> {
    let is_proven = |rise: Rise| rise.t_statistic() > PROVEN;
    let weak = rises.iter().map(|&(_, rise)| rise).filter(|&rise| !is_proven(rise));
    let help_together = weak.fold(Rise::default(), Rise::plus).t_statistic() > PROVEN_TOGETHER;
    rises.retain(|&(_, rise)| is_proven(rise) || (help_together && rise.sum > 0.0));
    rises.into_iter().map(|(column, rise)| (column, rise.sum.max(0.0))).collect()
}

impl Learner<'_> {
    /// One for each of `columns`, which are in order. Only the trees that ask about a column are applied again.
    pub(super) fn rises(&self, columns: &[usize]) -> Vec<Rise> {
        let (design, basis) = (self.design, self.design.basis);
        let padding =
            design.weights[self.held_out.clone()].iter().rev().take_while(|&&own| own == 0.0);
        let count = (self.held_out.len() - padding.count()).min(MOST_ROWS);
        let rows = self.held_out.start..self.held_out.start + count;
        let column_of = |split: &Split| basis.inputs[split.input as usize].column;
        let mut trees = vec![Vec::new(); design.store.columns.len()];
        for (number, tree) in self.booster.trees.iter().enumerate() {
            tree.splits.iter().for_each(|split| trees[column_of(split)].push(number));
        }
        let scores: Vec<f32> =
            self.scores.chunks(design.len()).flat_map(|own| &own[rows.clone()]).copied().collect();
        let losses = |mut scores: Vec<f32>| {
            basis.response.invert(&mut scores);
            let mut losses = vec![0.0; count];
            for (means, observed) in scores.chunks(count).zip(&design.observed) {
                for ((loss, &mean), at) in losses.iter_mut().zip(means).zip(rows.clone()) {
                    *loss +=
                        f64::from(design.weights[at]) * basis.response.loss(mean, observed[at]);
                }
            }
            losses
        };
        let usual = losses(scores.clone());
        // The rows are in a random order, so half a turn shuffles them, and parts those of a cluster.
        fn turned<T: Clone>(cells: &[T]) -> Vec<T> {
            [&cells[cells.len() / 2..], &cells[..cells.len() / 2]].concat()
        }

        let rise = |&column: &usize| {
            // The column's part of the scores, as it is and shuffled.
            let [before, after] = [false, true].map(|is_shuffled| {
                let (mut part, mut leaves) = (vec![0.0; scores.len()], vec![0; count]);
                for (part, coefficients) in part.chunks_mut(count).zip(&self.booster.coefficients) {
                    let terms = basis.parts(coefficients).zip(&design.values);
                    for ((term, own), values) in
                        terms.filter(|((term, _), _)| term.column == column)
                    {
                        let values = &values[rows.clone()];
                        term.add_effect(
                            own,
                            &if is_shuffled { turned(values) } else { values.to_vec() },
                            part,
                        );
                    }
                }
                for same in trees[column].chunk_by(|a, b| a == b) {
                    let tree = &self.booster.trees[same[0]];
                    leaves.fill(0);
                    for (level, split) in tree.splits.iter().enumerate() {
                        let codes = &self.codes(split.input as usize)[rows.clone()];
                        match is_shuffled && column_of(split) == column {
                            true => split.apply(level, &turned(codes), &mut leaves),
                            false => split.apply(level, codes, &mut leaves),
                        }
                    }
                    part.chunks_mut(count)
                        .enumerate()
                        .for_each(|(output, part)| tree.add_scores(output, &leaves, part));
                }
                part
            });
            let shuffled = scores
                .iter()
                .zip(before.iter().zip(after))
                .map(|(score, (before, after))| score + SHUFFLED_SHARE * (after - before));
            let changes: Vec<f64> = losses(shuffled.collect())
                .iter()
                .zip(&usual)
                .map(|(own, usual)| own - usual)
                .collect();
            let sum: f64 = changes.iter().sum();
            Rise {
                sum,
                variance: changes.iter().map(|change| (change - sum / count as f64).powi(2)).sum(),
            }
        };
        columns.iter().map(rise).collect()
    }
}
