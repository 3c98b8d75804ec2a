//! The settings of a textbook kNN model.

use super::Scale;
use crate::error::Result;
use crate::predict::Weights;
use crate::rows::Rows;
use crate::runtime::{Crew, Runtime};
use crate::search::{Index, IndexBuilder, Metric, check_k, check_rows};

/// The settings of a kNN model: by default Euclidean distance, equal weights and no scaling.
///
/// ```
/// use vicini::{Knn, Metric, Scale, Weights};
///
/// let knn = Knn::new(2).metric(Metric::Manhattan).weights(Weights::Distance).scale(Scale::Standard);
/// let model = knn.fit_regressor(&[[0.0], [1.0], [10.0]], &[0.0, 4.0, 50.0])?;
/// assert!((model.predict_one(&[0.25])? - 1.0).abs() < 1e-12);
/// # Ok::<(), vicini::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Knn {
    pub(super) k: usize,
    pub(super) weights: Weights,
    scale: Scale,
    index: IndexBuilder,
}

impl Knn {
    /// Predicts from the `k` nearest rows.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            weights: Weights::Uniform,
            scale: Scale::None,
            index: Index::builder().expect_k(k),
        }
    }

    /// How much each neighbour counts.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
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

    /// `check_targets` gets the row count, so that a mismatch is refused before any building.
    pub(super) fn index(
        &self,
        rows: Rows<'_>,
        check_targets: impl FnOnce(usize) -> Result<()>,
    ) -> Result<Index> {
        if !rows.is_empty() {
            check_targets(rows.len())?;
            check_k(self.k, rows.len())?;
        }
        match self.scale {
            Scale::None => self.index.build(rows),
            scale => {
                let crew = Crew::new(&self.index.runtime)?;
                check_rows(rows, &crew)?;
                self.index.clone().scales(scale.factors(rows, &crew)?).build(rows)
            }
        }
    }
}
