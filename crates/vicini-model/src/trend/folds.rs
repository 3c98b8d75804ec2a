//! Advances the boosters of all the folds in step, until their pooled loss on the rows that they hold out
//! stops falling.

use vicini_core::Result;
use vicini_core::runtime::Executor;

use super::design::Design;
use super::growth::Growth;
use super::learner::Learner;
use super::linear::{MOST_STEPS, Start};

/// The loss is measured after every so many trees.
pub(super) const TREES_PER_CHECK: usize = 10;

pub(super) struct Folds<'a> {
    pub learners: Vec<Learner<'a>>,
    executor: &'a Executor<'a>,
}

impl<'a> Folds<'a> {
    /// For at most `most` of the design's folds.
    pub fn new(design: &'a Design<'a>, most: usize, executor: &'a Executor<'a>) -> Self {
        let learner =
            |fold: &std::ops::Range<usize>| Learner::new(design, fold.clone(), executor.level());
        Self { learners: design.folds.iter().take(most).map(learner).collect(), executor }
    }

    /// `work` takes about so many `passes` over the cells.
    pub fn each<T: Send>(
        &mut self,
        passes: usize,
        work: impl Fn(&mut Learner<'a>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let design = self.learners[0].design;
        let nanos = (passes * design.len() * design.codes.len() * self.learners.len()) as f64 / 2.0;
        self.executor.map(nanos, self.learners.iter_mut(), |learner| Ok(work(learner)))
    }

    /// The pooled loss after `advance`.
    fn loss_after(
        &mut self,
        passes: usize,
        advance: impl Fn(&mut Learner<'a>) + Sync,
    ) -> Result<f64> {
        let losses = self.each(passes, |learner| {
            advance(learner);
            learner.held_out_loss(|mean, own| learner.design.basis.response.loss(mean, own))
        })?;
        Ok(losses.into_iter().sum())
    }

    /// Fits the linear start. Returns how, and the share of the loss that it leaves.
    pub fn start(&mut self) -> Result<(Start, f64)> {
        const PATIENCE: usize = 6;
        let coefficients = |folds: &Self| {
            Vec::from_iter(folds.learners.iter().map(|own| own.booster.coefficients.clone()))
        };
        let first = self.loss_after(0, |_| {})?;
        let (mut least, mut steps, mut best) = (first, 0, coefficients(self));
        for step in 1..=MOST_STEPS {
            let loss = self.loss_after(1, Learner::step)?;
            if loss < 0.998 * least {
                (least, steps, best) = (loss, step, coefficients(self));
            } else if step >= steps + PATIENCE {
                break;
            }
        }
        // A line misleads most on far rows. So unless it explains nearly everything, trees do part of its work.
        let start = Start { steps, kept: (1.0 - 0.4 * (10.0 * least / first).min(1.0)) as f32 };
        self.learners
            .iter_mut()
            .zip(best)
            .for_each(|(learner, best)| learner.restart(best, start.kept));
        Ok((start, least / first))
    }

    /// Adds up to `most` trees, and returns how many it keeps.
    pub fn boost(&mut self, growth: Growth, most: usize) -> Result<usize> {
        const PATIENCE: usize = 3 * TREES_PER_CHECK;
        let (mut least, mut trees) = (self.loss_after(0, |_| {})?, 0);
        let mut scores = Vec::from_iter(self.learners.iter().map(|own| own.scores.clone()));
        for grown in (TREES_PER_CHECK..=most).step_by(TREES_PER_CHECK) {
            let loss = self.loss_after(30, |learner| learner.grow(growth, TREES_PER_CHECK))?;
            if loss < 0.999 * least {
                (least, trees) = (loss, grown);
                scores
                    .iter_mut()
                    .zip(&self.learners)
                    .for_each(|(kept, own)| kept.copy_from_slice(&own.scores));
            } else if grown >= trees + PATIENCE {
                break;
            }
        }
        for (learner, scores) in self.learners.iter_mut().zip(scores) {
            learner.booster.trees.truncate(trees);
            learner.scores = scores;
        }
        Ok(trees)
    }
}
