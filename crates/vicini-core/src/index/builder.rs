//! The options of an index.

use super::plan::{Path, PlannerHints};
use crate::metric::Metric;
use crate::rows::LARGEST_VALUE;
use crate::runtime::Runtime;

/// The options for building an [`Index`](crate::Index). Only the metric and the scales affect
/// answers.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct IndexBuilder {
    pub(crate) metric: Metric,
    pub(crate) scales: Option<Vec<f64>>,
    pub(crate) categories: Vec<usize>,
    /// The greatest absolute value in the table that the rows are a shard of.
    pub(super) largest_of_all: f64,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) hints: PlannerHints,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) runtime: Runtime,
}

impl IndexBuilder {
    /// How distance is measured. Euclidean by default.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Multiplies each column's differences by its scale, which must be finite and not negative.
    ///
    /// Unlike scaling the rows beforehand, this keeps equal differences exactly tied.
    pub fn scales(self, scales: impl Into<Vec<f64>>) -> Self {
        Self { scales: Some(scales.into()), ..self }
    }

    /// Names the columns that hold categories, as whole numbers. Any two that differ are 1 apart,
    /// times the column's scale. The metric must be Euclidean, Manhattan or Chebyshev.
    pub fn categories(self, columns: impl Into<Vec<usize>>) -> Self {
        Self { categories: columns.into(), ..self }
    }

    /// Makes the rows one of the [`shards`](crate::shards) of a table whose greatest absolute value
    /// is `largest`, so that they are measured just as in an index on all of it.
    pub fn shard_of(self, largest: f64) -> Self {
        Self { largest_of_all: largest.clamp(0.0, LARGEST_VALUE), ..self }
    }

    /// Asks for an algorithm, where by default one is chosen from the data. If it does not suit the
    /// metric or the column count, the nearest that does is used.
    pub fn path(self, path: Path) -> Self {
        Self { hints: PlannerHints { path: Some(path), ..self.hints }, ..self }
    }

    /// Tells the planner the usual k. Any k can still be asked for.
    pub fn expect_k(self, k: usize) -> Self {
        Self { hints: PlannerHints { k: k.max(1), ..self.hints }, ..self }
    }

    /// Tells the planner how many queries will follow in all, so that it builds little for few.
    pub fn expect_queries(self, queries: usize) -> Self {
        Self { hints: PlannerHints { queries, ..self.hints }, ..self }
    }

    /// The threads and instruction set for building, and by default for searching.
    pub fn runtime(self, runtime: Runtime) -> Self {
        Self { runtime, ..self }
    }
}
