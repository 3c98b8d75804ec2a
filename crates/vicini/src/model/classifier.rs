//! kNN classification.

use std::collections::BTreeSet;

use super::Knn;
use crate::error::{Error, Result};
use crate::predict::{Labels, Probabilities, Vote, Weights};
use crate::rows::{Element, Rows};
use crate::search::{Index, Neighbours, Search};

/// Predicts the class with the most votes among a query's neighbours. A tied vote goes to the class
/// that sorts first.
///
/// ```
/// let rows = [[0.0], [1.0], [2.0], [9.0]];
/// let model = vicini::Knn::new(3).fit_classifier(&rows, &["low", "low", "high", "high"])?;
/// assert_eq!(model.predict_one(&[0.5])?, "low");
/// assert_eq!(model.classes(), ["high", "low"]);
/// assert_eq!(model.probabilities(&[[0.5]])?, [1.0 / 3.0, 2.0 / 3.0]);
/// # Ok::<(), vicini::Error>(())
/// ```
#[derive(Debug)]
pub struct KnnClassifier<Class> {
    index: Index,
    classes: Vec<Class>,
    labels: Labels,
    k: usize,
    weights: Weights,
}

impl Knn {
    /// Copies the rows and their classes, one to a row, into a model.
    pub fn fit_classifier<'a, Class: Clone + Ord>(
        &self,
        rows: impl Into<Rows<'a>>,
        labels: &[Class],
    ) -> Result<KnnClassifier<Class>> {
        let mut distinct = BTreeSet::new();
        distinct.extend(labels);
        let classes: Vec<Class> = distinct.into_iter().cloned().collect();
        let number = |label| classes.partition_point(|class| class < label) as u32;
        let labels = Labels::new(labels.iter().map(number).collect(), 1)?;
        let index = self.index(rows.into(), |rows| labels.check_rows(rows))?;
        Ok(KnnClassifier { index, classes, labels, k: self.k, weights: self.weights })
    }
}

impl<Class: Clone> KnnClassifier<Class> {
    /// The distinct classes, sorted.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// One class for each query.
    pub fn predict<'a>(&self, queries: impl Into<Rows<'a>>) -> Result<Vec<Class>> {
        self.vote(&self.index.search(queries.into(), self.k)?)
    }

    /// The class for one query.
    pub fn predict_one<T: Element>(&self, query: &[T]) -> Result<Class> {
        Ok(self.predict(Rows::one(query))?.swap_remove(0))
    }

    /// Each class's share of the vote, in the order of [`classes`](Self::classes), one query after
    /// another.
    pub fn probabilities<'a>(&self, queries: impl Into<Rows<'a>>) -> Result<Vec<f64>> {
        self.index
            .search(queries.into(), self.k)?
            .summarise(Probabilities(&self.labels), self.weights)
    }

    /// For each training row, the vote of all the other rows.
    pub fn leave_one_out(&self) -> Result<Vec<Class>> {
        self.vote(&self.index.leave_one_out(self.k)?)
    }

    /// The rows behind each query's vote.
    pub fn neighbours<'a>(&self, queries: impl Into<Rows<'a>>) -> Result<Neighbours> {
        self.index.nearest(queries.into(), self.k)
    }

    /// The training rows, for other searches.
    pub fn index(&self) -> &Index {
        &self.index
    }

    fn vote(&self, search: &Search<'_>) -> Result<Vec<Class>> {
        let winners = search.summarise(Vote(&self.labels), self.weights)?;
        let class = |(query, winner): (usize, u32)| {
            self.classes.get(winner as usize).cloned().ok_or(Error::NoNeighbours { query })
        };
        winners.into_iter().enumerate().map(class).collect()
    }
}
