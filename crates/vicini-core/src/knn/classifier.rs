//! kNN classification.

use std::collections::BTreeSet;

use super::Knn;
use super::fitted::Fitted;
use crate::error::{Error, Result};
use crate::index::Index;
use crate::predict::fused::Output;
use crate::predict::{Targets, Task};
use crate::query::Neighbours;
use crate::rows::{Element, IntoColumn, IntoRows, Rows};

/// Predicts the class with the most votes among a query's neighbours. A tied vote goes to the class
/// that sorts first.
///
/// ```
/// # use vicini_core as vicini;
/// let rows = [[0.0], [1.0], [2.0], [9.0]];
/// let model = vicini::Knn::new(3).fit_classifier(&rows, &["low", "low", "high", "high"])?;
/// assert_eq!(model.predict_one(&[0.5])?, "low");
/// assert_eq!(model.classes(), ["high", "low"]);
/// assert_eq!(model.probabilities(&[[0.5]])?, [1.0 / 3.0, 2.0 / 3.0]);
/// # Ok::<(), vicini::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KnnClassifier<Class> {
    fitted: Fitted,
    classes: Vec<Class>,
}

impl Knn {
    /// Copies the rows and their classes, one to a row, into a model.
    pub fn fit_classifier<'a, Class: Clone + Ord>(
        &self,
        rows: impl IntoRows<'a>,
        labels: impl IntoColumn<Class>,
    ) -> Result<KnnClassifier<Class>> {
        let (labels, mut distinct) = (labels.as_column(), BTreeSet::new());
        distinct.extend(labels.iter());
        let classes: Vec<Class> = distinct.into_iter().cloned().collect();
        let number = |label| classes.partition_point(|class| class < label) as f64;
        let values = labels.iter().map(number).collect();
        let targets = Targets { values, columns: 1, row_weights: Vec::new() };
        let fitted = self.fit(rows.into_rows()?.view(), targets, Task::Classify)?;
        Ok(KnnClassifier { fitted, classes })
    }
}

impl<Class: Clone> KnnClassifier<Class> {
    /// The distinct classes, sorted.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// One class for each query.
    pub fn predict<'a>(&self, queries: impl IntoRows<'a>) -> Result<Vec<Class>> {
        self.vote(Some(queries.into_rows()?.view()))
    }

    /// The class for one query.
    pub fn predict_one<T: Element>(&self, query: &[T]) -> Result<Class> {
        Ok(self.predict(Rows::one(query))?.swap_remove(0))
    }

    /// Each class's share of the vote, in the order of [`classes`](Self::classes), one query after
    /// another.
    pub fn probabilities<'a>(&self, queries: impl IntoRows<'a>) -> Result<Vec<f64>> {
        let output = Output::Probabilities(&[self.classes.len()]);
        self.fitted.predict(Some(queries.into_rows()?.view()), output)
    }

    /// For each training row, the vote of all the other rows.
    pub fn leave_one_out(&self) -> Result<Vec<Class>> {
        self.vote(None)
    }

    /// The k nearest rows to each query, whatever their row weights.
    pub fn neighbours<'a>(&self, queries: impl IntoRows<'a>) -> Result<Neighbours> {
        self.index().nearest(queries, self.fitted.method.k)
    }

    /// The training rows, for other searches.
    pub fn index(&self) -> &Index {
        &self.fitted.index
    }

    fn vote(&self, queries: Option<Rows<'_>>) -> Result<Vec<Class>> {
        let class = |(query, winner): (usize, f64)| match winner.is_nan() {
            true => Err(Error::NoNeighbours { query }),
            false => Ok(self.classes[winner as usize].clone()),
        };
        self.fitted.predict(queries, Output::Vote)?.into_iter().enumerate().map(class).collect()
    }
}

#[cfg(feature = "serde")]
impl<Class: serde::Serialize> serde::Serialize for KnnClassifier<Class> {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        (&self.fitted, &self.classes).serialize(output)
    }
}

#[cfg(feature = "serde")]
impl<'de, Class: serde::Deserialize<'de>> serde::Deserialize<'de> for KnnClassifier<Class> {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (fitted, classes) = <(Fitted, Vec<Class>)>::deserialize(input)?;
        fitted.check(1, Some(classes.len())).map_err(serde::de::Error::custom)?;
        Ok(Self { fitted, classes })
    }
}
