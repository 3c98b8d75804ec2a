//! From neighbours and targets to answers, for the drop-in and for Dask.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use vicini_core::predict::fused::{self, Given, Output};
use vicini_core::statistics::extent;

use crate::arrays::Dense;
use crate::call::{detached, to_python};

/// Numbers or class numbers, with each column's number of classes.
#[pyclass(frozen, module = "vicini._native")]
pub struct Targets {
    pub targets: vicini_core::predict::Targets,
    class_counts: Vec<usize>,
}

#[pymethods]
impl Targets {
    #[new]
    #[pyo3(signature = (targets, class_counts = Vec::new()))]
    fn new(py: Python<'_>, targets: Dense<'_>, class_counts: Vec<usize>) -> PyResult<Self> {
        let targets = targets.rows()?;
        let targets = detached(py, || vicini_core::predict::Targets::new(targets))?;
        let fits = |(column, &count): (usize, &usize)| {
            let (least, greatest) =
                extent(targets.values.iter().copied().skip(column).step_by(targets.columns));
            least >= 0.0 && greatest < count as f64
        };
        if ![0, targets.columns].contains(&class_counts.len())
            || !class_counts.iter().enumerate().all(fits)
        {
            let error =
                vicini::Error::parameter("class numbers", "below their column's count", "these");
            return Err(to_python(py, error));
        }
        Ok(Self { targets, class_counts })
    }

    fn values<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, &self.targets.values)
    }
}

impl Targets {
    pub fn output(&self, probabilities: bool) -> Output<'_> {
        match &self.class_counts[..] {
            [] => Output::Mean,
            counts if probabilities => Output::Probabilities(counts),
            _ => Output::Vote,
        }
    }
}

/// With no `weights`, the neighbours count the same, or by their distance.
#[pyfunction]
pub fn predict_given<'py>(
    targets: &Targets,
    probabilities: bool,
    counts: PyReadonlyArray1<'py, usize>,
    rows: PyReadonlyArray1<'py, usize>,
    distances: PyReadonlyArray1<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    by_distance: bool,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let given = Given {
        counts: counts.as_slice()?,
        rows: rows.as_slice()?,
        distances: distances.as_slice()?,
        weights: weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?,
    };
    let (py, output) = (counts.py(), targets.output(probabilities));
    Ok(detached(py, || fused::predict_given(given, &targets.targets, by_distance, output))?
        .into_pyarray(py))
}
