//! Training rows of any form, behind one set of methods.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadwriteArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use vicini::{Index, Metric, Path, Search, SparseIndex, Wanted, shards};
use vicini_core::predict::fused;
use vicini_core::query::precomputed_leave_one_out;

use crate::arrays::{Dense, Sparse, Table};
use crate::call::{detached, runtime, to_python};
use crate::predict::Targets;

#[pyclass(frozen, module = "vicini._native")]
pub struct Searcher(Kind);

enum Kind {
    Dense(Index),
    Sparse(Box<SparseIndex>),
    /// The queries are distances. For leave-one-out, the first of them is from this training row.
    Precomputed(Option<usize>),
}

/// A count of neighbours, or an array of one radius or of one for each query.
#[derive(FromPyObject)]
enum CountOrRadii<'py> {
    Count(usize),
    Radii(PyReadonlyArray1<'py, f64>),
}

type Found<'py> =
    (Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<f64>>);

type WithReduced<'py> =
    (Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<f64>>);

#[pymethods]
impl Searcher {
    /// If the rows are a shard, `largest` is the greatest magnitude among all the shards.
    #[staticmethod]
    #[pyo3(signature = (rows, metric, algorithm, k, threads, largest = 0.0))]
    fn dense(
        rows: Dense<'_>,
        metric: (String, Vec<f64>, Option<Vec<f64>>),
        algorithm: &str,
        k: usize,
        threads: usize,
        largest: f64,
        py: Python<'_>,
    ) -> PyResult<Self> {
        let (metric, parameters, scales) = metric;
        let mut builder =
            Index::builder().metric(metric_named(py, &metric, parameters)?).expect_k(k);
        if let Some(scales) = scales {
            builder = builder.scales(scales);
        }
        builder = match algorithm {
            "brute" => builder.path(Path::Ivf),
            // The sorted array where there is one column, and otherwise the tree.
            "kd_tree" | "ball_tree" => builder.path(Path::Sorted),
            _ => builder,
        };
        let (rows, builder) = (rows.rows()?, builder.shard_of(largest).runtime(runtime(threads)));
        detached(py, || builder.build(rows).map(|index| Self(Kind::Dense(index))))
    }

    #[staticmethod]
    fn sparse(py: Python<'_>, rows: Sparse<'_>, metric: &str, threads: usize) -> PyResult<Self> {
        let (rows, metric) = (rows.rows()?, metric_named(py, metric, Vec::new())?);
        detached(py, || {
            SparseIndex::new(rows, &metric, runtime(threads))
                .map(|index| Self(Kind::Sparse(Box::new(index))))
        })
    }

    #[staticmethod]
    fn precomputed(first_row: Option<usize>) -> Self {
        Self(Kind::Precomputed(first_row))
    }

    /// Copies a dense index's rows, from `first_row` on, into `out`.
    fn copy_rows(&self, first_row: usize, mut out: PyReadwriteArray2<'_, f64>) -> PyResult<()> {
        let index = self.index()?;
        for (out, row) in out.as_slice_mut()?.chunks_exact_mut(index.columns()).zip(first_row..) {
            out.copy_from_slice(
                &index.row(row).ok_or_else(|| PyValueError::new_err("no such row"))?,
            );
        }
        Ok(())
    }

    /// Each query's number of neighbours, then all their rows and distances.
    fn neighbours<'py>(
        &self,
        py: Python<'py>,
        queries: Option<Table<'py>>,
        wanted: CountOrRadii<'py>,
        threads: usize,
        in_row_order: bool,
    ) -> PyResult<Found<'py>> {
        let search = self.search(py, queries.as_ref(), &wanted, threads)?;
        let search = if in_row_order { search.in_row_order() } else { search };
        let found = detached(py, || search.neighbours())?;
        let counts =
            PyArray1::from_iter(py, (0..found.query_count()).map(|query| found.range(query).len()));
        let (rows, distances) = found.into_parts();
        Ok((counts, rows.into_pyarray(py), distances.into_pyarray(py)))
    }

    /// The rows, distances and reduced distances of up to `k` neighbours for each query.
    fn nearest_in_shard<'py>(
        &self,
        py: Python<'py>,
        queries: Dense<'py>,
        k: usize,
        threads: usize,
    ) -> PyResult<WithReduced<'py>> {
        let (index, queries) = (self.index()?, queries.rows()?);
        let (found, reduced) =
            detached(py, || shards::nearest(index, queries, k, runtime(threads)))?;
        let (rows, distances) = found.into_parts();
        Ok((rows.into_pyarray(py), distances.into_pyarray(py), reduced.into_pyarray(py)))
    }

    /// `output` is whether to weight by distance, and for classes whether to give probabilities.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        queries: Option<Table<'py>>,
        wanted: CountOrRadii<'py>,
        threads: usize,
        targets: &Targets,
        output: (bool, bool),
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (by_distance, output) = (output.0, targets.output(output.1));
        let search = self.search(py, queries.as_ref(), &wanted, threads)?.in_row_order();
        Ok(detached(py, || fused::predict(&search, &targets.targets, by_distance, output))?
            .into_pyarray(py))
    }
}

/// `parameters` holds Minkowski's p, or the Mahalanobis matrix row by row.
fn metric_named(py: Python<'_>, name: &str, parameters: Vec<f64>) -> PyResult<Metric> {
    match (name, &parameters[..]) {
        ("minkowski", &[p]) => Ok(Metric::Minkowski(p)),
        ("mahalanobis", _) => Ok(Metric::Mahalanobis(parameters)),
        _ => name.parse().map_err(|error| to_python(py, error)),
    }
}

impl Searcher {
    fn index(&self) -> PyResult<&Index> {
        match &self.0 {
            Kind::Dense(index) => Ok(index),
            _ => Err(PyValueError::new_err("the rows are not dense")),
        }
    }

    /// With no queries, each training row is left out in turn.
    fn search<'a>(
        &'a self,
        py: Python<'_>,
        queries: Option<&'a Table<'_>>,
        wanted: &'a CountOrRadii<'_>,
        threads: usize,
    ) -> PyResult<Search<'a>> {
        let wanted = match wanted {
            CountOrRadii::Count(k) => Wanted::Nearest(*k),
            CountOrRadii::Radii(radii) => match radii.as_slice()? {
                &[radius] => Wanted::Within(radius),
                radii => Wanted::WithinEach(radii),
            },
        };
        let search = match (&self.0, queries.map(Table::queries).transpose()?) {
            (Kind::Dense(index), Some(queries)) => index.search(queries, wanted),
            (Kind::Dense(index), None) => index.leave_one_out(wanted),
            (Kind::Sparse(index), Some(queries)) => index.search(queries, wanted),
            (Kind::Sparse(index), None) => index.leave_one_out(wanted),
            (Kind::Precomputed(None), Some(distances)) => Search::precomputed(distances, wanted),
            (&Kind::Precomputed(Some(first_row)), Some(distances)) => {
                precomputed_leave_one_out(distances, wanted, first_row)
            }
            (Kind::Precomputed(_), None) => {
                return Err(PyValueError::new_err("distances are needed"));
            }
        };
        Ok(search.map_err(|error| to_python(py, error))?.runtime(runtime(threads)))
    }
}
