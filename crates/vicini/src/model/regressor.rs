//! kNN regression.

use std::marker::PhantomData;

use super::Knn;
use crate::error::Result;
use crate::predict::{Mean, Targets, Weights};
use crate::rows::{Element, Rows};
use crate::search::{Index, Neighbours, Search};

/// What a [`KnnRegressor`] predicts: one `f64`, or an array of them for several targets at once.
pub trait Target: bytemuck::Pod + sealed::Sealed {}

impl Target for f64 {}
impl<const N: usize> Target for [f64; N] {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f64 {}
    impl<const N: usize> Sealed for [f64; N] {}
}

/// Predicts the mean target of a query's neighbours.
///
/// ```
/// let rows = [[0.0_f32], [1.0], [5.0]];
/// let targets = [[1.0, 10.0], [3.0, 30.0], [9.0, 90.0]];
/// let model = vicini::Knn::new(2).fit_regressor(&rows, &targets)?;
/// assert_eq!(model.predict(&[[0.0], [6.0]])?, [[2.0, 20.0], [6.0, 60.0]]);
/// assert_eq!(model.leave_one_out()?[0], [6.0, 60.0]);
/// # Ok::<(), vicini::Error>(())
/// ```
#[derive(Debug)]
pub struct KnnRegressor<Y = f64> {
    index: Index,
    targets: Targets,
    k: usize,
    weights: Weights,
    predicts: PhantomData<Y>,
}

impl Knn {
    /// Copies the rows and their targets, one to a row, into a model.
    pub fn fit_regressor<'a, Y: Target>(
        &self,
        rows: impl Into<Rows<'a>>,
        targets: &[Y],
    ) -> Result<KnnRegressor<Y>> {
        let columns = size_of::<Y>() / size_of::<f64>();
        let targets = Targets::new(Rows::new::<f64>(bytemuck::cast_slice(targets), columns)?)?;
        let index = self.index(rows.into(), |rows| targets.check_rows(rows))?;
        Ok(KnnRegressor { index, targets, k: self.k, weights: self.weights, predicts: PhantomData })
    }
}

impl<Y: Target> KnnRegressor<Y> {
    /// One prediction for each query.
    pub fn predict<'a>(&self, queries: impl Into<Rows<'a>>) -> Result<Vec<Y>> {
        self.mean(&self.index.search(queries.into(), self.k)?)
    }

    /// The prediction for one query.
    pub fn predict_one<T: Element>(&self, query: &[T]) -> Result<Y> {
        Ok(self.predict(Rows::one(query))?[0])
    }

    /// For each training row, the prediction from all the other rows.
    pub fn leave_one_out(&self) -> Result<Vec<Y>> {
        self.mean(&self.index.leave_one_out(self.k)?)
    }

    /// The rows behind each query's prediction.
    pub fn neighbours<'a>(&self, queries: impl Into<Rows<'a>>) -> Result<Neighbours> {
        self.index.nearest(queries.into(), self.k)
    }

    /// The training rows, for other searches.
    pub fn index(&self) -> &Index {
        &self.index
    }

    fn mean(&self, search: &Search<'_>) -> Result<Vec<Y>> {
        let means = search.summarise(Mean(&self.targets), self.weights)?;
        Ok(bytemuck::allocation::try_cast_vec(means)
            .unwrap_or_else(|(_, means)| bytemuck::cast_slice(&means).to_vec()))
    }
}
