//! The settings of a textbook kNN model.

use super::fitted::{Fitted, Method};
use super::{Scale, scale_factors};
use crate::error::Result;
use crate::index::{Index, IndexBuilder, check_rows};
use crate::metric::Metric;
use crate::predict::{Aggregate, Targets, Task, Ties, Weights};
use crate::rows::Rows;
use crate::runtime::{Executor, Runtime};

/// The settings of a kNN model: by default Euclidean distance, no scaling, and the mean of exactly
/// k rows with equal weights.
///
/// ```
/// # use vicini_core as vicini;
/// use vicini::{Knn, Metric, Scale, Weights};
///
/// let knn = Knn::new(2).metric(Metric::Manhattan).weights(Weights::Distance).scale(Scale::Standard);
/// let model = knn.fit_regressor(&[[0.0], [1.0], [10.0]], &[0.0, 4.0, 50.0])?;
/// assert!((model.predict_one(&[0.25])? - 1.0).abs() < 1e-12);
/// # Ok::<(), vicini::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Knn {
    method: Method,
    row_weights: Vec<f64>,
    scale: Scale,
    index: IndexBuilder,
}

impl Knn {
    /// Predicts from the `k` nearest rows.
    pub fn new(k: usize) -> Self {
        let method =
            Method { k, weights: Weights::Uniform, aggregate: Aggregate::Mean, ties: Ties::First };
        Self {
            method,
            row_weights: Vec::new(),
            scale: Scale::None,
            index: Index::builder().expect_k(k),
        }
    }

    /// How much each neighbour counts.
    pub fn weights(self, weights: Weights) -> Self {
        Self { method: Method { weights, ..self.method }, ..self }
    }

    /// How the neighbours' targets are combined.
    pub fn aggregate(self, aggregate: Aggregate) -> Self {
        Self { method: Method { aggregate, ..self.method }, ..self }
    }

    /// Who gets the last places among the k when rows tie for them. By default the lowest rows.
    pub fn ties(self, ties: Ties) -> Self {
        Self { method: Method { ties, ..self.method }, ..self }
    }

    /// One for each training row, which multiplies its weight. A row with 0 is nobody's neighbour.
    pub fn row_weights(self, row_weights: impl Into<Vec<f64>>) -> Self {
        Self { row_weights: row_weights.into(), ..self }
    }

    /// How columns are put on a common scale.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// How distance is measured.
    pub fn metric(self, metric: Metric) -> Self {
        Self { index: self.index.metric(metric), ..self }
    }

    /// The threads and instruction set to use.
    pub fn runtime(self, runtime: Runtime) -> Self {
        Self { index: self.index.runtime(runtime), ..self }
    }

    /// See [`IndexBuilder::expect_queries`].
    pub fn expect_queries(self, queries: usize) -> Self {
        Self { index: self.index.expect_queries(queries), ..self }
    }

    pub(super) fn fit(&self, rows: Rows<'_>, targets: Targets, task: Task) -> Result<Fitted> {
        let targets = Targets { row_weights: self.row_weights.clone(), ..targets };
        if !rows.is_empty() {
            self.method.check(&targets, task, rows.len())?;
        }
        let index = match self.scale {
            Scale::None => self.index.build(rows)?,
            scale => {
                let executor = Executor::new(&self.index.runtime)?;
                check_rows(rows, &executor)?;
                // A row of weight 0 must count no more than one that was never given.
                let (mut weighted, weights) = (Vec::new(), &self.row_weights);
                if weights.contains(&0.0) {
                    rows.gather((0..rows.len()).filter(|&row| weights[row] > 0.0), &mut weighted);
                }
                let counted =
                    if weighted.is_empty() { rows } else { Rows::new(&weighted, rows.columns())? };
                self.index.clone().scales(scale_factors(scale, counted, &executor)?).build(rows)?
            }
        };
        Ok(Fitted { index, targets, method: self.method, pipeline: Default::default() })
    }
}
