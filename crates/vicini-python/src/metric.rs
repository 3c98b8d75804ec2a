//! Metrics and search paths, by name.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use vicini::{BooleanMetric, Metric, Path};

/// `parameters` holds Minkowski's p, or the Mahalanobis matrix row by row.
pub fn metric(name: &str, parameters: Vec<f64>) -> PyResult<Metric> {
    Ok(match (name, parameters.as_slice()) {
        ("euclidean", _) => Metric::Euclidean,
        ("sqeuclidean", _) => Metric::SquaredEuclidean,
        ("manhattan", _) => Metric::Manhattan,
        ("chebyshev", _) => Metric::Chebyshev,
        ("minkowski", &[p]) => Metric::Minkowski(p),
        ("cosine", _) => Metric::Cosine,
        ("correlation", _) => Metric::Correlation,
        ("haversine", _) => Metric::Haversine,
        ("mahalanobis", _) => Metric::Mahalanobis(parameters),
        ("nan_euclidean", _) => Metric::NanEuclidean,
        ("hamming", _) => Metric::Hamming,
        ("canberra", _) => Metric::Canberra,
        ("braycurtis", _) => Metric::BrayCurtis,
        ("jaccard", _) => Metric::Boolean(BooleanMetric::Jaccard),
        ("dice", _) => Metric::Boolean(BooleanMetric::Dice),
        ("kulsinski", _) => Metric::Boolean(BooleanMetric::Kulsinski),
        ("matching", _) => Metric::Boolean(BooleanMetric::Matching),
        ("rogerstanimoto" | "sokalmichener", _) => Metric::Boolean(BooleanMetric::RogersTanimoto),
        ("russellrao", _) => Metric::Boolean(BooleanMetric::RussellRao),
        ("sokalsneath", _) => Metric::Boolean(BooleanMetric::SokalSneath),
        ("yule", _) => Metric::Boolean(BooleanMetric::Yule),
        _ => return Err(PyValueError::new_err(format!("Unrecognized metric {name:?}"))),
    })
}

/// The path that scikit-learn's `algorithm` asks for.
pub fn path(algorithm: &str) -> Option<Path> {
    match algorithm {
        "brute" => Some(Path::Screen),
        // The sorted array where there is one column, and otherwise the tree.
        "kd_tree" | "ball_tree" => Some(Path::Sorted),
        _ => None,
    }
}
