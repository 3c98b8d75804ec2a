//! The ways of predicting from a neighbourhood.

use serde::{Deserialize, Serialize};

use super::neighbourhood::Weighting;
use crate::named::named;

named! {
    /// How the neighbours' targets become one prediction.
    pub enum Aggregate as "the aggregate" {
        /// Their weighted mean, or for classes their vote.
        Mean = "mean",
        /// Their weighted median.
        Median = "median",
        /// A weighted ridge regression on them, read at the query.
        Linear = "linear",
        /// Local kriging: it discounts neighbours that stand close together, and follows a slope.
        Kriging = "kriging",
    }
}

/// One way of predicting from neighbours. A tuned model may blend a few.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    /// How many neighbours.
    pub k: usize,
    /// How much each counts.
    pub weights: Weighting,
    /// How their targets are combined.
    pub aggregate: Aggregate,
    /// How strongly a local fit is drawn towards the plain mean: the ridge, or kriging's noise.
    pub damping: f64,
    /// How much slope kriging expects.
    pub trend: f64,
    /// Its share of the blend.
    pub share: f64,
}

impl Recipe {
    pub(crate) fn new(k: usize, weights: Weighting, aggregate: Aggregate) -> Self {
        let (damping, trend) = match aggregate {
            Aggregate::Mean | Aggregate::Median => (0.0, 0.0),
            Aggregate::Linear => (0.001, 0.0),
            Aggregate::Kriging => (0.01, 1.0),
        };
        Self { k, weights, aggregate, damping, trend, share: 1.0 }
    }

    /// The mean of the `k` nearest, with equal weights.
    pub(crate) fn plain(k: usize) -> Self {
        Self::new(k, Weighting::Uniform, Aggregate::Mean)
    }

    /// Roughly how long it takes for one query.
    pub(crate) fn nanos(&self, features: usize) -> f64 {
        let (k, features) = (self.k as f64, features as f64);
        match self.aggregate {
            Aggregate::Mean => 3.0 * k,
            Aggregate::Median => 20.0 * k,
            Aggregate::Linear => k * features * (2.0 + 0.2 * features.min(k)),
            Aggregate::Kriging => 0.05 * k * k * (3.0 * features + k),
        }
    }
}
