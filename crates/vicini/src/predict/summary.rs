//! Runs a summary over each query's neighbours.

use super::Weights;
use crate::error::{Error, Result};
use crate::runtime::memory;
use crate::search::{Neighbour, Neighbours, Search, take};

/// Turns a query's weighted neighbours into an answer: a [`Mean`](crate::Mean), a
/// [`Vote`](crate::Vote) or [`Probabilities`](crate::Probabilities).
pub trait Summary: sealed::Summarise {}

impl<T: sealed::Summarise> Summary for T {}

pub(super) mod sealed {
    use crate::search::Neighbour;

    pub trait Summarise: Copy + Sync {
        /// What an answer is made of.
        type Value: bytemuck::Zeroable + Send;
        /// What the neighbours' rows are looked up in.
        type Target: Copy + Sync;

        /// One row after another, and how many belong to each.
        fn targets(&self) -> (&[Self::Target], usize);

        /// How many values an answer has.
        fn width(&self) -> usize;

        /// `answer` starts as zeros. `scratch` is kept from one query to the next.
        fn summarise(
            &self,
            neighbours: &[Neighbour],
            weights: &[f64],
            scratch: &mut Vec<f64>,
            answer: &mut [Self::Value],
        );
    }
}

pub(crate) fn check_rows<T>((targets, columns): (&[T], usize), rows: usize) -> Result<()> {
    let targets = targets.len() / columns;
    if targets == rows { Ok(()) } else { Err(Error::TargetCount { rows, targets }) }
}

impl Search<'_> {
    /// Each query's answer, one after another, without keeping its neighbours.
    ///
    /// ```
    /// use vicini::{Index, Mean, Targets, Weights};
    ///
    /// let index = Index::new(&[[0.0], [1.0], [5.0]])?;
    /// let targets = Targets::new(&[[10.0], [20.0], [90.0]])?;
    /// let means = index.leave_one_out(1)?.summarise(Mean(&targets), Weights::Uniform)?;
    /// assert_eq!(means, [20.0, 10.0, 20.0]);
    /// # Ok::<(), vicini::Error>(())
    /// ```
    pub fn summarise<S: Summary>(&self, summary: S, weights: Weights) -> Result<Vec<S::Value>> {
        check_rows(summary.targets(), self.row_count())?;
        let width = summary.width();
        let mut answers = memory::zeroed(self.query_count().saturating_mul(width))?;
        let mut rest = answers.as_mut_slice();
        self.run(
            (summary.targets().0, weights != Weights::Uniform),
            |queries| (take(&mut rest, queries * width), Vec::new(), Vec::new()),
            |(answers, shares, scratch), offset, neighbours| {
                weights.of(neighbours.iter().map(|neighbour| neighbour.distance), shares);
                summary.summarise(
                    neighbours,
                    shares,
                    scratch,
                    &mut answers[offset * width..][..width],
                );
            },
        )?;
        Ok(answers)
    }
}

impl Neighbours {
    /// The weight of every neighbour, query after query. They are not normalised.
    pub fn weights(&self, weights: Weights) -> Vec<f64> {
        let (mut all, mut one) = (Vec::with_capacity(self.all_rows().len()), Vec::new());
        for query in 0..self.query_count() {
            weights.of(self.distances(query).iter().copied(), &mut one);
            all.extend_from_slice(&one);
        }
        all
    }

    /// Each query's answer, with weights of your own: one for each neighbour, query after query.
    pub fn summarise<S: Summary>(&self, summary: S, weights: &[f64]) -> Result<Vec<S::Value>> {
        let (targets, columns) = summary.targets();
        if weights.len() != self.all_rows().len() {
            return Err(Error::parameter(
                "the number of weights",
                self.all_rows().len(),
                weights.len(),
            ));
        } else if let Some(&row) =
            self.all_rows().iter().find(|&&row| row >= targets.len() / columns)
        {
            return Err(Error::TargetCount {
                rows: row.saturating_add(1),
                targets: targets.len() / columns,
            });
        }
        let mut answers = memory::zeroed(self.query_count().saturating_mul(summary.width()))?;
        let (mut neighbours, mut scratch) = (Vec::<Neighbour>::new(), Vec::new());
        for (query, answer) in answers.chunks_mut(summary.width().max(1)).enumerate() {
            neighbours.clear();
            neighbours.extend(self.of(query));
            summary.summarise(&neighbours, &weights[self.range(query)], &mut scratch, answer);
        }
        Ok(answers)
    }
}
