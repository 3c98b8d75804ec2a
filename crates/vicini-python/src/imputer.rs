//! The imputer of tables.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use vicini::table::{Filled, ImputeOptions, Imputer, Table};
use vicini::{Column, Frame};
use vicini_model::data::find_column;

use crate::call::{detached, runtime, to_python};
use crate::columns::give_back;
use crate::table::{Cells, Named, Source, choice, texts};

#[pyclass(frozen, module = "vicini._native")]
pub struct TableImputer(Imputer);

type Rows<'py> = Bound<'py, PyArray1<usize>>;
/// A column's name, and the rows, values and sources of its new cells.
type NewCells<'py> = (String, Rows<'py>, Cells<'py>, Rows<'py>);
type Outcome<'py, 'a> = (Vec<NewCells<'py>>, Named<'py>, Vec<(&'a str, usize)>, Vec<String>);

#[pymethods]
impl TableImputer {
    /// The imputer, and the notes on its table. `given` is a dict of the options.
    #[staticmethod]
    fn fit(
        source: Source<'_>,
        given: &Bound<'_, PyAny>,
        threads: usize,
    ) -> PyResult<(Self, Vec<String>)> {
        let options = ImputeOptions {
            columns: given.get_item("columns")?.extract()?,
            features: given.get_item("features")?.extract()?,
            ignore: given.get_item("ignore")?.extract()?,
            method: choice(given, "method", str::parse)?.unwrap_or_default(),
            seed: given.get_item("seed")?.extract()?,
        };
        let used =
            options.used_columns(source.names()).map_err(|error| to_python(given.py(), error))?;
        let (raw, reading) = source.copy(used.iter().copied())?;
        detached(given.py(), || {
            let table = Table::read(&raw, &used, &reading, &runtime(threads))?;
            Ok((Self(Imputer::fit_table(&table, &options, runtime(threads))?), texts(&table.notes)))
        })
    }

    /// Each column that it fills and that lacked a training cell, with the name of its marks.
    fn incomplete_columns(&self) -> Vec<(&str, String)> {
        let names = self.0.incomplete_columns().into_iter();
        names.map(|name| (name, Filled::mark_name(name))).collect()
    }

    /// The error to expect in each of those, where that is known.
    fn errors(&self, py: Python<'_>) -> PyResult<Vec<(&str, f64)>> {
        detached(py, || self.0.errors())
    }

    /// The new cells, the columns of the table of donors if that is asked for, the position in `source`
    /// of each training column, and notes.
    fn fill<'py>(
        &self,
        py: Python<'py>,
        source: Source<'_>,
        with_donors: bool,
    ) -> PyResult<Outcome<'py, '_>> {
        let located = self.0.locate(source.names()).map_err(|error| to_python(py, error))?;
        let (raw, options) = source.copy(located.iter().map(|&(_, position)| position))?;
        let (imputed, notes) = detached(py, || {
            let (frame, notes) = self.0.convert(&raw, &options)?;
            Ok((
                if with_donors { self.0.fill_with_donors(&frame) } else { self.0.fill(&frame) }?,
                notes,
            ))
        })?;
        let new = |Filled { name, rows, values, sources, .. }| {
            Ok((name, rows.into_pyarray(py), give_back(py, values)?, sources.into_pyarray(py)))
        };
        let named = |Column { name, cells }| Ok((name, give_back(py, cells)?));
        let fields = &self.0.schema().fields;
        Ok((
            imputed.filled.into_iter().map(new).collect::<PyResult<_>>()?,
            imputed
                .donors
                .into_iter()
                .flat_map(Frame::into_columns)
                .map(named)
                .collect::<PyResult<_>>()?,
            located.into_iter().map(|(field, position)| (&*fields[field].name, position)).collect(),
            texts(notes.iter().chain(&imputed.notes)),
        ))
    }

    /// Each number as text for the column with this name, written like the example beside it.
    fn spell(
        &self,
        py: Python<'_>,
        name: &str,
        numbers: Vec<(String, f64)>,
    ) -> PyResult<Vec<String>> {
        let schema = self.0.schema();
        let names: Vec<&str> = schema.fields.iter().map(|field| field.name.as_str()).collect();
        let field = find_column(&names, name, "the table").map_err(|error| to_python(py, error))?;
        Ok(numbers.iter().map(|(example, value)| schema.spell(field, *value, example)).collect())
    }
}
