//! What joins the searches of several shards.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use vicini::shards;

use crate::arrays::Dense;
use crate::call::detached;

#[pyfunction]
pub fn largest_in_shard(py: Python<'_>, rows: Dense<'_>) -> PyResult<f64> {
    let rows = rows.rows()?;
    detached(py, || shards::largest(rows))
}

#[pyfunction]
pub fn merge_shards<'py>(
    py: Python<'py>,
    reduced: Vec<Dense<'py>>,
    k: usize,
) -> PyResult<Bound<'py, PyArray1<usize>>> {
    let reduced = reduced.iter().map(Dense::rows).collect::<PyResult<Vec<_>>>()?;
    Ok(detached(py, || shards::merge(&reduced, k))?.into_pyarray(py))
}
