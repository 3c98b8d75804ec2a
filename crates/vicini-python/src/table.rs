//! The table model. Reports cross over as JSON.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use serde_json::json;
use vicini::table::{
    ClassWeights, Extras, Findings, Model, Note, Options, Predictions, Purpose, RawColumn,
    ReadOptions, Resources, Table, Tolerance, Weights,
};
use vicini::{Column, Error, Frame, Kind};
use vicini_model::data::find_column;
use vicini_report::{Asked, EvaluationReport, FitReport, columns_by_target, json_by_target};

use crate::call::{detached, runtime, to_python, worded};
use crate::columns::{self, give_back};
use crate::copied::{Copied, CopiedTable};
use crate::explain;
use crate::shared::SharedModel;

/// Beside the model are the topics of the notes on queries that have been given.
#[pyclass(frozen, module = "vicini._native")]
pub struct TableModel(SharedModel, Mutex<HashSet<String>>);

/// The names of a table's columns, a function from a position to that column or else a matrix of
/// `float64`, and a dict of the options for reading it.
#[derive(FromPyObject)]
pub struct Source<'py>(Vec<String>, Bound<'py, PyAny>, Bound<'py, PyAny>);

impl Source<'_> {
    pub fn names(&self) -> &[String] {
        &self.0
    }

    pub fn copy(
        &self,
        used: impl IntoIterator<Item = usize>,
    ) -> PyResult<(CopiedTable, ReadOptions)> {
        let Self(names, column, given) = self;
        let mut table =
            CopiedTable { names: names.clone(), columns: names.iter().map(|_| None).collect() };
        let matrix = column.extract::<PyReadonlyArray2<'_, f64>>().ok();
        let threads = given.get_item("threads")?.extract()?;
        for position in used {
            table.columns[position] = Some(match &matrix {
                Some(matrix) => Copied::Ready(RawColumn::Typed(
                    Kind::Number,
                    matrix.as_array().column(position).to_vec().into(),
                )),
                None => columns::copy(&column.call1((position,))?, threads)?,
            });
        }
        let options = ReadOptions {
            decimal: choice(given, "decimal", str::parse)?,
            date_order: choice(given, "date_order", str::parse)?,
            missing: given.get_item("missing")?.extract()?,
            text: given.get_item("text")?.extract()?,
            number: given.get_item("number")?.extract()?,
        };
        Ok((table, options))
    }

    /// One column, read as a training table's is.
    fn column(&self, name: &str) -> PyResult<Column> {
        let py = self.1.py();
        let at = find_column(&self.0, name, "the table").map_err(|error| to_python(py, error))?;
        let (raw, reading) = self.copy([at])?;
        detached(py, || {
            Ok(Table::read(&raw, &[at], &reading, &runtime(1))?.frame.into_columns().remove(0))
        })
    }
}

/// The choice that `given[key]` names, unless that is `None`.
pub fn choice<T>(
    given: &Bound<'_, PyAny>,
    key: &str,
    parse: fn(&str) -> vicini::Result<T>,
) -> PyResult<Option<T>> {
    let name = Some(given.get_item(key)?).filter(|name| !name.is_none());
    name.map(|name| parse(name.str()?.to_str()?).map_err(|error| to_python(given.py(), error)))
        .transpose()
}

/// From pairs of a column's name and its tolerance as text.
fn tolerances(given: &Bound<'_, PyAny>) -> PyResult<Vec<(String, Tolerance)>> {
    let parse = |(name, most): (String, String)| Ok((name, most.parse()?));
    let pairs = given.extract::<Vec<_>>()?.into_iter().map(parse);
    pairs.collect::<vicini::Result<_>>().map_err(|error| to_python(given.py(), error))
}

fn resources(threads: usize) -> Resources {
    Resources { runtime: runtime(threads), queries: None }
}

pub fn texts<'a>(notes: impl IntoIterator<Item = &'a Note>) -> Vec<String> {
    notes.into_iter().map(worded).collect()
}

type Array<'py> = Bound<'py, PyArray1<f64>>;
pub type Cells<'py> = (&'static str, Bound<'py, PyAny>);
/// The predictions, and any ends of intervals, quantiles, class probabilities or distances.
type Answers<'py> = (Cells<'py>, Vec<Array<'py>>);
pub type Named<'py> = Vec<(String, Cells<'py>)>;

#[pymethods]
impl TableModel {
    /// The model, and the notes on its table. `given` is a dict of the options.
    #[staticmethod]
    fn fit(
        source: Source<'_>,
        given: &Bound<'_, PyAny>,
        threads: usize,
    ) -> PyResult<(Self, Vec<String>)> {
        let options = Options {
            target: given.get_item("target")?.extract()?,
            other_targets: given.get_item("other_targets")?.extract()?,
            task: choice(given, "task", str::parse)?,
            features: given.get_item("features")?.extract()?,
            ignore: given.get_item("ignore")?.extract()?,
            column_weights: given.get_item("column_weights")?.extract()?,
            keep: given.get_item("keep")?.extract()?,
            order: given.get_item("order")?.extract()?,
            id: given.get_item("id")?.extract()?,
            row_weights: given.get_item("row_weights")?.extract()?,
            class_weights: match given.get_item("class_weights")?.extract() {
                Ok(pairs) => Some(ClassWeights::Given(pairs)),
                Err(_) => choice(given, "class_weights", str::parse)?,
            },
            group: given.get_item("group")?.extract()?,
            time: given.get_item("time")?.extract()?,
            horizon: choice(given, "horizon", str::parse)?,
            same: given.get_item("same")?.extract()?,
            different: given.get_item("different")?.extract()?,
            before: given.get_item("before")?.extract()?,
            within: tolerances(&given.get_item("within")?)?,
            within_km: given.get_item("within_km")?.extract()?,
            allow_negative: given.get_item("allow_negative")?.is_truthy()?,
            k: given.get_item("k")?.extract()?,
            comparables: given.get_item("comparables")?.extract()?,
            weights: choice(given, "weights", str::parse)?,
            metric: choice(given, "metric", Options::metric_named)?,
            scale: choice(given, "scale", str::parse)?,
            aggregate: choice(given, "aggregate", str::parse)?,
            ties: choice(given, "ties", str::parse)?,
        };
        let used = options.used_columns(&source.0).map_err(|error| to_python(given.py(), error))?;
        let (raw, reading) = source.copy(used)?;
        detached(given.py(), || {
            let table = Table::read_for(&raw, &options, &reading, &runtime(threads))?;
            let mut ragged: Vec<(bool, Error)> = (raw.ragged())
                .filter(|(name, _)| !reading.text.contains(name))
                .map(|(name, error)| {
                    (options.features.iter().flatten().any(|own| own == name), error)
                })
                .collect();
            drop(raw);
            // One short vector is a fault, but tags differ in length too. So such a column stops a fit
            // only if it was asked for, or if nothing else is left.
            if let Some(asked) = ragged.iter().position(|&(is_asked, _)| is_asked) {
                return Err(ragged.swap_remove(asked).1);
            }
            let model = match Model::fit_table(&table, &options, resources(threads)) {
                Err(Error::NoFeatures { .. }) if !ragged.is_empty() => Err(ragged.remove(0).1),
                outcome => outcome,
            }?;
            let as_text = |(_, error): &(bool, Error)| {
                format!("lists of different lengths are read as text ({error})")
            };
            let mut notes: Vec<String> = ragged.iter().map(as_text).collect();
            notes.extend(texts(table.notes.iter().chain(model.notes())));
            Ok((Self::new(model), notes))
        })
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, threads: usize) -> PyResult<Self> {
        detached(py, || Model::load(path, resources(threads)).map(Self::new))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8], threads: usize) -> PyResult<Self> {
        detached(py, || Model::from_bytes(bytes, resources(threads)).map(Self::new))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.read(py, |model| model.save(path))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.read(py, Model::to_bytes)
    }

    /// The settings, with the names of the columns that it keeps and of all its table's.
    fn describe(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |model| {
            let mut json = vicini_report::settings_json(model);
            json["targets"] =
                model.each_target()?.into_iter().map(vicini_report::settings_json).collect();
            json["columns"] = model.columns().into_iter().map(|(name, _)| name).collect();
            json["inputs"] = model.inputs().into_iter().map(|(name, _)| name).collect();
            json["needed"] = Purpose::Predict.needed_names(model).into();
            json["required"] = Purpose::Predict.required_names(model).into();
            json["outputs"] = model.row_targets().into();
            json["names"] = json!(model.schema().names);
            json["notes"] = texts(model.notes()).into();
            Ok(json.to_string())
        })
    }

    fn for_target(&self, py: Python<'_>, name: &str) -> PyResult<Self> {
        self.read(py, |model| model.for_target(name).map(Self::new))
    }

    /// Those of each target that has any.
    fn classes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Cells<'py>>> {
        let each = self.each(py, |model| Ok(model.classes()))?;
        each.into_iter().flatten().map(|classes| give_back(py, classes)).collect()
    }

    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u64>>> {
        Ok(self.read(py, |model| Ok(model.ids()))?.into_pyarray(py))
    }

    /// The answers for each target, and notes.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        source: Source<'_>,
        coverage: Option<f64>,
        quantiles: Vec<f64>,
        probabilities: bool,
        distance: bool,
    ) -> PyResult<(Vec<Answers<'py>>, Vec<String>)> {
        let (queries, notes) = self.convert(py, source, Purpose::Predict)?;
        let each = self.read(py, |model| {
            model.predict_each(
                &queries,
                Extras { coverage, quantiles: &quantiles, probabilities, distance },
            )
        })?;
        let findings = Findings::of_targets(each.iter().map(|own| &own.findings));
        let answers = |found: Predictions| {
            let ends = found
                .interval
                .iter()
                .flatten()
                .chain(found.quantiles.iter().map(|(_, cells)| cells))
                .map(|end| end.numbers().unwrap_or_default().to_vec());
            let extras = ends
                .chain(found.probabilities)
                .chain(found.distances)
                .map(|values| values.into_pyarray(py))
                .collect();
            Ok((give_back(py, found.values)?, extras))
        };
        let each = each.into_iter().map(answers).collect::<PyResult<_>>()?;
        Ok((each, self.unsaid(notes.iter().chain(&findings.notes()))))
    }

    /// The distances and the ids of each query's nearest rows, one query after another, and notes.
    fn kneighbors<'py>(
        &self,
        py: Python<'py>,
        source: Option<Source<'_>>,
        count: usize,
    ) -> PyResult<(Array<'py>, Bound<'py, PyArray1<u64>>, Vec<String>)> {
        let (queries, notes) =
            source.map(|own| self.convert(py, own, Purpose::Predict)).transpose()?.unzip();
        let nearest = self.read(py, |model| model.kneighbors(queries.as_ref(), count))?;
        let notes = self.unsaid(notes.iter().flatten().chain(&nearest.notes));
        Ok((nearest.distances.into_pyarray(py), nearest.ids.into_pyarray(py), notes))
    }

    /// The same as columns, with a row for each neighbour.
    fn neighbours<'py>(
        &self,
        py: Python<'py>,
        source: Option<Source<'_>>,
        count: usize,
    ) -> PyResult<(Named<'py>, Vec<String>)> {
        let (queries, assumed) =
            source.map(|own| self.convert(py, own, Purpose::Neighbours)).transpose()?.unzip();
        let (columns, notes) = self.read(py, |model| {
            let nearest = model.kneighbors(queries.as_ref(), count)?;
            let asked = queries
                .as_ref()
                .map_or(Asked::TrainingRows, |frame| Asked::Queries { frame, first: 0 });
            Ok((vicini_report::neighbour_columns(model, &nearest, asked)?, nearest.notes))
        })?;
        let named = |Column { name, cells }| Ok((name, give_back(py, cells)?));
        let columns = columns.into_iter().map(named).collect::<PyResult<_>>()?;
        Ok((columns, self.unsaid(assumed.iter().flatten().chain(&notes))))
    }

    fn explain(
        &self,
        py: Python<'_>,
        source: Source<'_>,
        output: Option<explain::Output>,
        index: Option<explain::Index>,
    ) -> PyResult<(String, Vec<String>)> {
        let out = output.as_ref().map(explain::Output::open).transpose()?;
        let names = self.read(py, |model| Ok(model.id_columns()))?;
        let names = names.iter().filter(|_| out.is_some());
        let ids: Vec<Column> = names.filter_map(|name| source.column(name).ok()).collect();
        let (queries, notes) = self.convert(py, source, Purpose::Predict)?;
        let (json, findings, written) = self.read(py, |model| {
            let (mut explanations, mut findings) = (Vec::new(), Findings::default());
            let mut listing = explain::Listing::default();
            for explanation in model.explain_each(&queries) {
                let mut explanation = explanation?;
                findings.merge(&explanation.findings);
                if let Err(error) = listing.push(&mut explanation, index.as_ref()) {
                    return Ok(Err(error));
                }
                explanations.extend(out.is_some().then_some(explanation));
            }
            let json = listing.into_json();
            let write = |(output, out): (explain::Output, _)| {
                output.write(out, (model, &queries, &ids), explanations)
            };
            Ok(Ok((json, findings, output.zip(out).map(write).transpose()?)))
        })??;
        written.transpose()?;
        Ok((json, self.unsaid(notes.iter().chain(&findings.notes()))))
    }

    /// The report as text and as JSON, the columns of its rows, and notes. With no `test`, the model's own
    /// columns come first. `by` is the name of a column, and the table that has it unless the model does.
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        test: Option<Source<'_>>,
        by: Option<(String, Option<Source<'_>>)>,
    ) -> PyResult<(String, String, Named<'py>, Vec<String>)> {
        let by = by.map(|(name, source)| match source {
            Some(source) => source.column(&name),
            None => self.read(py, |model| model.column(&name)),
        });
        let test = test.map(|source| self.convert(py, source, Purpose::Evaluate));
        let (by, test) = (by.transpose()?, test.transpose()?);
        let (text, json, columns, notes) = self.read(py, |model| {
            let each = model.evaluate_each(test.as_ref().map(|(frame, _)| frame))?;
            let (mut columns, notes) = match &test {
                Some((_, notes)) => (Vec::new(), &notes[..]),
                None => (model.rows()?.into_columns(), &[][..]),
            };
            // A longer column would be read by row id, which a test table has none of.
            if let (Some(Column { name, cells }), Some((frame, _))) = (&by, &test)
                && cells.len() != frame.row_count()
            {
                return Err(Error::ColumnLength {
                    name: name.clone(),
                    expected: frame.row_count(),
                    found: cells.len(),
                });
            }
            columns.retain(|column| column.cells.kind() != Kind::Vector);
            let added = each.iter().map(|own| own.columns(own.row_count()));
            columns.extend(columns_by_target(model, added.collect::<vicini::Result<Vec<_>>>()?));
            let reports = EvaluationReport::of_targets(model, &each, test.is_some(), by.as_ref())?;
            let text = Vec::from_iter(reports.iter().map(EvaluationReport::text)).join("\n\n");
            let json = json_by_target(model, reports.iter().map(EvaluationReport::json));
            let notes = notes.iter().chain(each.iter().flat_map(|own| &own.notes));
            Ok((text, json, columns, texts(notes)))
        })?;
        let named = |Column { name, cells }| Ok((name, give_back(py, cells)?));
        let columns = columns.into_iter().map(named).collect::<PyResult<_>>()?;
        Ok((text, json.to_string(), columns, notes))
    }

    /// What fitting chose and the error to expect, as text and as JSON. This and the next two are for each target.
    fn report(&self, py: Python<'_>) -> PyResult<Vec<(String, String)>> {
        self.each(py, |model| {
            FitReport::new(model).map(|report| (report.text(), report.json().to_string()))
        })
    }

    fn importance(&self, py: Python<'_>) -> PyResult<Vec<Vec<(String, f64)>>> {
        self.each(py, Model::importance)
    }

    fn curves(
        &self,
        py: Python<'_>,
        greatest_k: usize,
        weightings: Option<Vec<String>>,
    ) -> PyResult<Vec<String>> {
        self.each(py, |model| {
            let named = weightings.as_ref().map(|names| {
                names.iter().map(|name| name.parse()).collect::<vicini::Result<Vec<_>>>()
            });
            let curves =
                model.curves(greatest_k, named.transpose()?.as_deref().unwrap_or(Weights::ALL))?;
            Ok(vicini_report::curves_json(&curves).to_string())
        })
    }

    /// The id of the table's first row, the ids of the rows that were added, and notes.
    fn add<'py>(
        &self,
        py: Python<'py>,
        source: Source<'_>,
        repeats: &str,
    ) -> PyResult<(u64, Bound<'py, PyArray1<u64>>, Vec<String>)> {
        let repeats = repeats.parse().map_err(|error| to_python(py, error))?;
        let (rows, assumed) = self.convert(py, source, Purpose::Add)?;
        let (first, added, notes) = self.0.edit(py, rows.row_count(), |model| {
            let (ids, notes) = model.add_with(&rows, repeats)?;
            Ok((ids.start, model.ids_from(ids.start), notes))
        })?;
        Ok((first, added.into_pyarray(py), texts(assumed.iter().chain(&notes))))
    }

    fn remove(&self, py: Python<'_>, ids: Vec<u64>) -> PyResult<()> {
        self.0.edit(py, ids.len(), |model| model.remove(&ids))
    }

    /// The row ids of the rows with these of the user's own.
    fn find_rows(
        &self,
        py: Python<'_>,
        ids: Vec<String>,
        by: Option<String>,
    ) -> PyResult<Vec<u64>> {
        self.read(py, |model| model.find_rows(&ids, by.as_deref()))
    }

    fn retune(&self, py: Python<'_>) -> PyResult<()> {
        self.0.replace(py, |model| Ok((model.retune()?, ())))?;
        self.1.lock().unwrap_or_else(PoisonError::into_inner).clear();
        Ok(())
    }

    /// The row ids, and the columns.
    fn rows<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyArray1<u64>>, Named<'py>)> {
        let (ids, rows) = self.read(py, |model| Ok((model.ids(), model.rows()?)))?;
        let named = |Column { name, cells }| Ok((name, give_back(py, cells)?));
        Ok((
            ids.into_pyarray(py),
            rows.into_columns().into_iter().map(named).collect::<PyResult<_>>()?,
        ))
    }
}

impl TableModel {
    fn new(model: Model) -> Self {
        Self(SharedModel::new(model), Mutex::default())
    }

    /// Those of `notes` that this model has not given before.
    fn unsaid<'a>(&self, notes: impl IntoIterator<Item = &'a Note>) -> Vec<String> {
        let mut said = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        texts(notes.into_iter().filter(|note| said.insert(note.topic().into())))
    }

    fn read<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Model) -> vicini::Result<T> + Send,
    ) -> PyResult<T> {
        self.0.read(py, work)
    }

    /// What `work` makes of the model of each target.
    fn each<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Fn(&Model) -> vicini::Result<T> + Send,
    ) -> PyResult<Vec<T>> {
        self.read(py, |model| model.each_target()?.into_iter().map(work).collect())
    }

    fn convert(
        &self,
        py: Python<'_>,
        source: Source<'_>,
        purpose: Purpose,
    ) -> PyResult<(Frame, Vec<Note>)> {
        let names = &source.0;
        let located = self.read(py, |model| purpose.locate(model, names))?;
        let (raw, options) = source.copy(located.into_iter().map(|(_, position)| position))?;
        self.read(py, |model| model.convert(&raw, purpose, &options))
    }
}
