//! Metrics that are not a fold over the columns.
//!
//! Each has a *proxy*: a formula, on rows that are embedded in another space, that bounds the
//! metric from below. The index is built on the proxy, and the metric measures the candidates that
//! it finds.

use crate::rows::LARGEST_VALUE;

/// A metric that is searched through a proxy.
pub(crate) trait ProxiedMetric: Send + Sync {
    /// The reference: the reduced distance between a row and a query. `scratch` is free to use.
    fn reference(&self, row: &[f64], query: &[f64], scratch: &mut Vec<f64>) -> f64;

    /// The distance that a reduced distance stands for.
    fn distance(&self, reduced: f64) -> f64 {
        reduced
    }

    /// The reduced distance from `query`, if it is the same for every row. The proxy is then not
    /// asked.
    fn constant_distance(&self, _query: &[f64]) -> Option<f64> {
        None
    }

    /// Appends a row or a query as the proxy sees it.
    fn embed(&self, row: &[f64], out: &mut Vec<f64>);

    /// At least the exact proxy distance of every row whose reference is within `reduced`.
    fn proxy_radius(&self, reduced: f64, query: &[f64]) -> f64;

    /// Whether `proxy_radius` allows for embedded training rows being stored as `f32`.
    fn allows_single_precision(&self) -> bool {
        false
    }

    /// The greatest absolute value that a row or a query may hold.
    fn largest_value(&self) -> f64 {
        LARGEST_VALUE
    }
}
