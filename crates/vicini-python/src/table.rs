//! The table model. Reports cross over as JSON.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{PoisonError, RwLock};

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use serde_json::{Value as Json, json};
use vicini::table::{Extras, Model, Note, Options, Resources, Weighting};
use vicini_report::FitReport;
use vicini_table::Conventions;

use crate::call::{detached, runtime, to_python};
use crate::frame::{self, Given};

/// Locks are taken without the GIL, so that a thread which waits for one holds up no other.
#[pyclass(frozen, module = "vicini._native")]
pub struct TableModel(RwLock<Model>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Parameters {
    target: String,
    task: String,
    features: Option<Vec<String>>,
    ignore: Vec<String>,
    row_weights: Option<String>,
    group: Option<String>,
    time: Option<String>,
    k: Option<usize>,
    weights: Option<String>,
    metric: Option<String>,
    scale: Option<String>,
    aggregate: Option<String>,
    ties: Option<String>,
}

impl Parameters {
    fn options(self) -> vicini::Result<Options> {
        fn parse<T: FromStr<Err = vicini::Error>>(
            name: Option<String>,
        ) -> vicini::Result<Option<T>> {
            name.as_deref().map(T::from_str).transpose()
        }
        let Self {
            target,
            task,
            features,
            ignore,
            row_weights,
            group,
            time,
            k,
            weights,
            metric,
            scale,
            aggregate,
            ties,
        } = self;
        Ok(Options {
            task: Some(task.parse()?),
            weights: parse(weights)?,
            metric: parse(metric)?,
            scale: parse(scale)?,
            aggregate: parse(aggregate)?,
            ties: parse(ties)?,
            target,
            features,
            ignore,
            row_weights,
            group,
            time,
            k,
        })
    }
}

fn resources(threads: usize) -> Resources {
    Resources { runtime: runtime(threads), queries: None }
}

fn texts(notes: &[Note]) -> Vec<String> {
    let text = |note: &Note| match &note.option {
        Some(option) => format!("{note}; the `{option}` parameter overrules this"),
        None => note.to_string(),
    };
    notes.iter().map(text).collect()
}

type Array<'py> = Bound<'py, PyArray1<f64>>;

#[pymethods]
impl TableModel {
    /// The model, and the notes on its table. `names` are all the table's columns, used or not.
    #[staticmethod]
    fn fit(
        py: Python<'_>,
        columns: Vec<Given<'_>>,
        parameters: Parameters,
        missing: Vec<String>,
        names: Vec<String>,
        threads: usize,
    ) -> PyResult<(Self, Vec<String>)> {
        let options = parameters.options().map_err(|error| to_python(py, error))?;
        let (table, conventions, mut notes) = frame::infer(columns, missing, names)?;
        let mut model = detached(py, || Model::fit(&table, &options, resources(threads)))?;
        conventions.keep_in(&mut model);
        notes.extend(texts(model.notes()));
        Ok((Self(model.into()), notes))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, threads: usize) -> PyResult<Self> {
        detached(py, || Model::load(path, resources(threads)).map(|model| Self(model.into())))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8], threads: usize) -> PyResult<Self> {
        detached(py, || {
            Model::from_bytes(bytes, resources(threads)).map(|model| Self(model.into()))
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.read(py, |model| model.save(path))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.read(py, Model::to_bytes)
    }

    /// The settings, with the names and types of the columns.
    fn describe(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |model| {
            let mut json = vicini_report::settings_json(model);
            json["columns"] = json!(model.columns());
            json["names"] = json!(Conventions::of(model).map(|conventions| conventions.names));
            json["notes"] = texts(model.notes()).into();
            Ok(json.to_string())
        })
    }

    /// The type of the classes, and the classes.
    fn classes<'py>(&self, py: Python<'py>) -> PyResult<Option<(&'static str, Bound<'py, PyAny>)>> {
        let classes = self.read(py, |model| Ok(model.classes()))?;
        classes
            .map(|classes| Ok((classes.kind().name(), frame::to_python(py, classes)?)))
            .transpose()
    }

    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u64>>> {
        Ok(self.read(py, |model| Ok(model.ids()))?.into_pyarray(py))
    }

    /// The predictions, the two ends of their intervals or else the class probabilities, and notes.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<Given<'_>>,
        coverage: Option<f64>,
        probabilities: bool,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<Array<'py>>, Vec<String>)> {
        let queries = self.conform(py, columns)?;
        let found = self
            .read(py, |model| model.predict_with(&queries, Extras { coverage, probabilities }))?;
        let ends =
            found.interval.iter().flatten().map(|end| end.numbers().unwrap_or_default().to_vec());
        let extras =
            ends.chain(found.probabilities).map(|values| values.into_pyarray(py)).collect();
        Ok((frame::to_python(py, found.values)?, extras, texts(&found.notes)))
    }

    fn explain(&self, py: Python<'_>, columns: Vec<Given<'_>>) -> PyResult<String> {
        let queries = self.conform(py, columns)?;
        self.read(py, |model| {
            let target = model.target().0;
            let shown = |explanation| {
                let mut json = vicini_report::explanation_json(explanation);
                json["text"] = vicini_report::explanation_text(explanation, target).into();
                json["heading"] = vicini_report::explanation_heading(explanation, target).into();
                json["table"] = vicini_report::explanation_rows(explanation, target).into();
                json
            };
            Ok(model.explain(&queries)?.iter().map(shown).collect::<Json>().to_string())
        })
    }

    /// What fitting chose and the error to expect, as text and as JSON.
    fn report(&self, py: Python<'_>) -> PyResult<(String, String)> {
        self.read(py, |model| {
            FitReport::new(model).map(|report| (report.text(), report.json().to_string()))
        })
    }

    fn importance(&self, py: Python<'_>) -> PyResult<Vec<(String, f64)>> {
        self.read(py, Model::importance)
    }

    fn curves(
        &self,
        py: Python<'_>,
        greatest_k: usize,
        weightings: Option<Vec<String>>,
    ) -> PyResult<String> {
        self.read(py, |model| {
            let named = weightings.map(|names| {
                names.iter().map(|name| name.parse()).collect::<vicini::Result<Vec<_>>>()
            });
            let curves = model
                .curves(greatest_k, named.transpose()?.as_deref().unwrap_or(Weighting::ALL))?;
            Ok(vicini_report::curves_json(&curves).to_string())
        })
    }

    /// The first id and the last plus one, and notes.
    fn add(&self, py: Python<'_>, columns: Vec<Given<'_>>) -> PyResult<(u64, u64, Vec<String>)> {
        let rows = self.conform(py, columns)?;
        let (ids, notes) = self.write(py, |model| model.add(&rows))?;
        Ok((ids.start, ids.end, texts(&notes)))
    }

    fn remove(&self, py: Python<'_>, ids: Vec<u64>) -> PyResult<()> {
        self.write(py, |model| model.remove(&ids))
    }
}

impl TableModel {
    fn read<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Model) -> vicini::Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, || work(&self.0.read().unwrap_or_else(PoisonError::into_inner)))
    }

    fn write<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Model) -> vicini::Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, || work(&mut self.0.write().unwrap_or_else(PoisonError::into_inner)))
    }

    fn conform(&self, py: Python<'_>, columns: Vec<Given<'_>>) -> PyResult<vicini::Frame> {
        frame::convert(
            columns,
            &self.read(py, |model| Ok(Conventions::of(model)))?.unwrap_or_default(),
        )
    }
}

/// The position in `names` of each of `wanted`.
#[pyfunction]
pub fn find_columns(
    py: Python<'_>,
    names: Vec<String>,
    wanted: Vec<String>,
) -> PyResult<Vec<usize>> {
    let find = |name: &String| vicini::table::find_column(&names, name, "X");
    wanted.iter().map(find).collect::<vicini::Result<_>>().map_err(|error| to_python(py, error))
}
