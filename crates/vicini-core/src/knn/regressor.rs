//! kNN regression.

use std::marker::PhantomData;

use super::Knn;
use super::fitted::Fitted;
use crate::error::Result;
use crate::index::Index;
use crate::predict::fused::Output;
use crate::predict::{Targets, Task};
use crate::query::Neighbours;
use crate::rows::{Element, IntoColumn, IntoRows, Rows};

/// What a [`KnnRegressor`] predicts: one `f64`, or an array of them for several targets at once.
pub trait Target: bytemuck::Pod + sealed::Sealed {}

impl Target for f64 {}
impl<const N: usize> Target for [f64; N] {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f64 {}
    impl<const N: usize> Sealed for [f64; N] {}
}

/// Predicts a number, or several, from the targets of a query's neighbours.
///
/// ```
/// # use vicini_core as vicini;
/// let rows = [[0.0_f32], [1.0], [5.0]];
/// let targets = [[1.0, 10.0], [3.0, 30.0], [9.0, 90.0]];
/// let model = vicini::Knn::new(2).fit_regressor(&rows, &targets)?;
/// assert_eq!(model.predict(&[[0.0], [6.0]])?, [[2.0, 20.0], [6.0, 60.0]]);
/// assert_eq!(model.leave_one_out()?[0], [6.0, 60.0]);
/// # Ok::<(), vicini::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(transparent, bound = ""))]
pub struct KnnRegressor<Y = f64> {
    fitted: Fitted,
    #[cfg_attr(feature = "serde", serde(skip))]
    predicts: PhantomData<Y>,
}

impl Knn {
    /// Copies the rows and their targets, one to a row, into a model.
    pub fn fit_regressor<'a, Y: Target>(
        &self,
        rows: impl IntoRows<'a>,
        targets: impl IntoColumn<Y>,
    ) -> Result<KnnRegressor<Y>> {
        let values = targets.as_column();
        let targets = Rows::new::<f64>(bytemuck::cast_slice(&values), size_of::<Y>() / 8)?;
        let fitted = self.fit(rows.into_rows()?.view(), Targets::new(targets)?, Task::Regress)?;
        Ok(KnnRegressor { fitted, predicts: PhantomData })
    }
}

impl<Y: Target> KnnRegressor<Y> {
    /// One prediction for each query.
    pub fn predict<'a>(&self, queries: impl IntoRows<'a>) -> Result<Vec<Y>> {
        self.means(Some(queries.into_rows()?.view()))
    }

    /// The prediction for one query.
    pub fn predict_one<T: Element>(&self, query: &[T]) -> Result<Y> {
        Ok(self.predict(Rows::one(query))?[0])
    }

    /// For each training row, the prediction from all the other rows.
    pub fn leave_one_out(&self) -> Result<Vec<Y>> {
        self.means(None)
    }

    /// The k nearest rows to each query, whatever their row weights.
    pub fn neighbours<'a>(&self, queries: impl IntoRows<'a>) -> Result<Neighbours> {
        self.index().nearest(queries, self.fitted.method.k)
    }

    /// The training rows, for other searches.
    pub fn index(&self) -> &Index {
        &self.fitted.index
    }

    fn means(&self, queries: Option<Rows<'_>>) -> Result<Vec<Y>> {
        Ok(bytemuck::allocation::try_cast_vec(self.fitted.predict(queries, Output::Mean)?)
            .unwrap_or_else(|(_, means)| bytemuck::cast_slice(&means).to_vec()))
    }
}

#[cfg(feature = "serde")]
impl<'de, Y: Target> serde::Deserialize<'de> for KnnRegressor<Y> {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let fitted = Fitted::deserialize(input)?;
        fitted.check(size_of::<Y>() / 8, None).map_err(serde::de::Error::custom)?;
        Ok(Self { fitted, predicts: PhantomData })
    }
}
