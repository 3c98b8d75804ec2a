//! Columns from Python, read by the same rules as the columns of a file.

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;
use vicini::{Cells, Column, Frame, Kind, Texts};
use vicini_table::{Conventions, Options};

/// A name, the type to hold, and the cells. For text whose type is to be found, the type is `None`.
/// Text of the type "labels" stays as it is, even where it reads like a gap.
#[derive(FromPyObject)]
pub struct Given<'py>(String, Option<String>, Bound<'py, PyAny>);

fn failure(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// What the table reader calls flags and lines are parameters and positions here.
fn in_python_terms(message: impl ToString) -> String {
    message
        .to_string()
        .replace("--missing", "the `missing` parameter:")
        .replace("--text", "a categorical dtype for")
}

fn reading_failure(error: vicini_table::Error) -> PyErr {
    match error {
        vicini_table::Error::Cell { place: vicini_table::Place::Row(row), column, cell, fault } => {
            let place = vicini_table::Place::Row(row - 1);
            failure(in_python_terms(vicini_table::Error::Cell { place, column, cell, fault }))
        }
        error => failure(in_python_terms(error)),
    }
}

impl Given<'_> {
    /// `read` is for text.
    fn column(
        self,
        options: &Options,
        read: impl FnOnce(&str, &Texts, Option<Kind>) -> vicini_table::Result<Cells>,
    ) -> PyResult<Column> {
        let Self(name, kind, cells) = self;
        let is_labels = kind.as_deref() == Some("labels");
        let kind =
            kind.filter(|_| !is_labels).map(|kind| kind.parse()).transpose().map_err(failure)?;
        if let Ok(values) = cells.extract::<PyReadonlyArray1<'_, f64>>() {
            let mut values = values.to_vec()?;
            for mark in options.missing.iter().filter_map(|mark| mark.parse::<f64>().ok()) {
                values
                    .iter_mut()
                    .filter(|value| **value == mark)
                    .for_each(|value| *value = f64::NAN);
            }
            let cells = match kind {
                Some(Kind::Boolean) => Cells::Boolean(values),
                Some(Kind::Date) => Cells::Date(values),
                _ => Cells::Number(values),
            };
            return Ok(Column { name, cells });
        }
        let mut texts = Texts::default();
        for cell in cells.try_iter()? {
            let cell = cell?;
            let text = cell.cast::<PyString>().ok().map(|text| text.to_str()).transpose()?;
            let is_mark = |text: &str| options.missing.iter().any(|mark| mark == text);
            texts.push(text.filter(|text| !is_labels || !(text.is_empty() || is_mark(text))));
        }
        if is_labels {
            return Ok(Column { name, cells: Cells::Text(texts) });
        }
        Ok(Column { cells: read(&name, &texts, kind).map_err(reading_failure)?, name })
    }
}

/// A training table, how it was written, and notes.
pub fn infer(
    columns: Vec<Given<'_>>,
    missing: Vec<String>,
    names: Vec<String>,
) -> PyResult<(Frame, Conventions, Vec<String>)> {
    let mut conventions =
        Conventions { names, header: true, missing: missing.clone(), ..Conventions::default() };
    let (options, mut notes) = (Options { missing, ..Options::default() }, Vec::new());
    let mut read = |name: &str, texts: &Texts, kind: Option<Kind>| {
        let text = kind.map(|_| name.to_owned()).into_iter().collect();
        vicini_table::infer(
            name,
            texts,
            &Options { text, ..options.clone() },
            &mut conventions,
            &mut notes,
        )
    };
    let columns: Vec<Column> = columns
        .into_iter()
        .map(|given| given.column(&options, &mut read))
        .collect::<PyResult<_>>()?;
    vicini_table::note_sentinels(&columns, &mut notes);
    Ok((
        Frame::new(columns).map_err(failure)?,
        conventions,
        notes.iter().map(in_python_terms).collect(),
    ))
}

/// Columns whose types are known from the training table.
pub fn convert(columns: Vec<Given<'_>>, training: &Conventions) -> PyResult<Frame> {
    let options = Options { missing: training.missing.clone(), ..Options::default() };
    let read = |name: &str, texts: &Texts, kind: Option<Kind>| {
        vicini_table::convert(name, texts, kind.unwrap_or(Kind::Text), &options, Some(training))
    };
    Frame::new(
        columns.into_iter().map(|given| given.column(&options, read)).collect::<PyResult<_>>()?,
    )
    .map_err(failure)
}

/// An array of numbers, or a list of text.
pub fn to_python(py: Python<'_>, cells: Cells) -> PyResult<Bound<'_, PyAny>> {
    match cells {
        Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => {
            Ok(values.into_pyarray(py).into_any())
        }
        Cells::Text(texts) => {
            let levels: Vec<_> =
                texts.levels().iter().map(|level| PyString::new(py, level)).collect();
            texts
                .codes()
                .iter()
                .map(|&code| levels.get(code as usize))
                .collect::<Vec<_>>()
                .into_bound_py_any(py)
        }
    }
}
