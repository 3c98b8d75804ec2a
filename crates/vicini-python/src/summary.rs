//! Targets and labels, and the summaries that are made of them.

use numpy::{
    IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use vicini::{Mean, Neighbours, Probabilities, Search, Summary, Vote, Weights};

use crate::arrays::Dense;
use crate::call::{detached, to_python};

#[pyclass(frozen, module = "vicini._native")]
pub struct Targets(vicini::Targets);

#[pymethods]
impl Targets {
    #[new]
    fn new(py: Python<'_>, targets: Dense<'_>) -> PyResult<Self> {
        let targets = targets.rows()?;
        detached(py, || vicini::Targets::new(targets).map(Self))
    }

    fn values<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        self.0.values().to_vec().into_pyarray(py).into_any()
    }
}

#[pyclass(frozen, module = "vicini._native")]
pub struct Labels(vicini::Labels);

#[pymethods]
impl Labels {
    #[new]
    fn new(py: Python<'_>, classes: PyReadonlyArray2<'_, u32>) -> PyResult<Self> {
        let all = classes.as_array().iter().copied().collect();
        vicini::Labels::new(all, classes.shape()[1]).map(Self).map_err(|error| to_python(py, error))
    }

    fn values<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        self.0.classes().to_vec().into_pyarray(py).into_any()
    }
}

/// `Targets` for their mean, or `(Labels, shares)` for the vote or each class's share of it.
#[derive(FromPyObject)]
pub enum Asked<'py> {
    Mean(Bound<'py, Targets>),
    Classes(Bound<'py, Labels>, bool),
}

/// Weighted neighbours, still to be found or found already.
pub enum Weighted<'a> {
    Search(Search<'a>, Weights),
    Given(Neighbours, &'a [f64]),
}

impl Asked<'_> {
    pub fn answer<'py>(
        &self,
        py: Python<'py>,
        weighted: &Weighted<'_>,
    ) -> PyResult<Bound<'py, PyAny>> {
        fn answer<'py, S>(
            py: Python<'py>,
            summary: S,
            weighted: &Weighted<'_>,
        ) -> PyResult<Bound<'py, PyAny>>
        where
            S: Summary<Value: numpy::Element> + Send,
        {
            let values = detached(py, move || match weighted {
                Weighted::Search(search, weights) => search.summarise(summary, *weights),
                Weighted::Given(neighbours, weights) => neighbours.summarise(summary, weights),
            })?;
            Ok(values.into_pyarray(py).into_any())
        }
        match self {
            Self::Mean(targets) => answer(py, Mean(&targets.get().0), weighted),
            Self::Classes(labels, false) => answer(py, Vote(&labels.get().0), weighted),
            Self::Classes(labels, true) => answer(py, Probabilities(&labels.get().0), weighted),
        }
    }
}

/// With no `weights`, the neighbours count the same, or by their distance.
#[pyfunction]
pub fn summarise_given<'py>(
    asked: Asked<'py>,
    counts: PyReadonlyArray1<'py, usize>,
    rows: PyReadonlyArray1<'py, usize>,
    distances: PyReadonlyArray1<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    by_distance: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let py = counts.py();
    let neighbours =
        Neighbours::from_parts(counts.as_slice()?, rows.to_vec()?, distances.to_vec()?);
    let neighbours = neighbours.map_err(|error| to_python(py, error))?;
    let weights = match weights {
        Some(weights) => weights.to_vec()?,
        None => neighbours.weights(rule(by_distance)),
    };
    asked.answer(py, &Weighted::Given(neighbours, &weights))
}

pub fn rule(by_distance: bool) -> Weights {
    if by_distance { Weights::Distance } else { Weights::Uniform }
}
