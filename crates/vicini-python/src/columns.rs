//! Columns from Python, as raw columns for the table model; and its answers as Python's.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString, PyTuple};
use vicini::table::{RawCell, RawColumn};
use vicini::{Cells, Kind};
use vicini_core::rows::Floats;

use crate::arrow::ArrowColumn;
use crate::call::to_python;
use crate::copied::{Copied, CopiedCells};
use crate::lists;

/// Copies a column from what `_columns.py` makes of it: a declared type or `None`, and an array of
/// `float64` or `int64`, an [`ArrowColumn`], or a list of `None`, `str`, `bool`, `int` and `float`.
/// Ordered categories are two such lists: the cells, and the levels. Vectors are a matrix, or the arguments of [`lists::of_objects`].
pub fn copy(column: &Bound<'_, PyAny>, threads: usize) -> PyResult<Copied> {
    let (declared, cells): (Option<String>, Bound<'_, PyAny>) = column.extract()?;
    if declared.as_deref() == Some(Kind::Vector.name()) {
        return match cells.cast::<PyTuple>() {
            Ok(pair) => {
                lists::of_objects(pair.get_item(0)?.extract()?, &pair.get_item(1)?, threads)
            }
            Err(_) => lists::of_matrix(column.py(), &cells.extract()?, threads),
        };
    } else if let Ok(values) = cells.cast::<PyArray1<f64>>() {
        let kind = declared.map_or(Ok(Kind::Number), |kind| kind.parse());
        let kind = kind.map_err(|error| to_python(column.py(), error))?;
        return Ok(Copied::Ready(RawColumn::Typed(kind, values.to_vec()?.into())));
    } else if let Ok(values) = cells.cast::<PyArray1<i64>>() {
        return Ok(Copied::Ready(RawColumn::integers(
            values.readonly().as_slice()?.iter().copied().map(Some),
        )));
    } else if let Ok(arrow) = cells.cast::<ArrowColumn>() {
        return arrow.get().copy(column.py(), threads);
    } else if declared.as_deref() == Some("ordered") {
        let mut copied = copy_list(&cells.get_item(0)?)?;
        copied.order = Some(copy_list(&cells.get_item(1)?)?.texts());
        return Ok(Copied::Cells(copied, |cells| RawColumn::Categories(cells)));
    }
    Ok(Copied::Cells(
        copy_list(&cells)?,
        match declared.as_deref() {
            Some("labels") => |cells| RawColumn::Labels(cells),
            Some(_) => |cells| RawColumn::Categories(cells),
            None => |cells| RawColumn::Cells(cells),
        },
    ))
}

fn copy_list(cells: &Bound<'_, PyAny>) -> PyResult<CopiedCells> {
    let mut copied = CopiedCells::default();
    for cell in cells.cast::<PyList>()? {
        if let Ok(text) = cell.cast::<PyString>() {
            copied.push_text(text.to_str()?);
        } else if let Ok(truth) = cell.cast::<PyBool>() {
            copied.push(RawCell::Boolean(truth.is_true()));
        } else if let Ok(number) = cell.cast::<PyFloat>() {
            copied.push(RawCell::typed(Kind::Number, number.value()));
        } else if cell.is_instance_of::<PyInt>() {
            match cell.extract() {
                Ok(number) => copied.push(RawCell::Integer(number)),
                Err(_) => copied.push_text(cell.str()?.to_str()?),
            }
        } else {
            copied.push(RawCell::Missing);
        }
    }
    Ok(copied)
}

/// Their type, and an array of numbers or a list of text.
pub fn give_back(py: Python<'_>, cells: Cells) -> PyResult<(&'static str, Bound<'_, PyAny>)> {
    let kind = cells.kind().name();
    if let Cells::Vector(vectors) = &cells {
        let numbers = match vectors.floats() {
            Floats::F32(values) => PyArray1::from_slice(py, values).into_any(),
            Floats::F64(values) => PyArray1::from_slice(py, values).into_any(),
        };
        return Ok((kind, numbers.call_method1("reshape", (vectors.len(), vectors.width()))?));
    }
    let Cells::Text(texts) = cells else {
        return Ok((
            kind,
            cells.numbers().unwrap_or_default().to_vec().into_pyarray(py).into_any(),
        ));
    };
    let levels: Vec<_> = texts.levels().iter().map(|level| PyString::new(py, level)).collect();
    let cells: Vec<_> = texts.codes().iter().map(|&code| levels.get(code as usize)).collect();
    Ok((kind, cells.into_bound_py_any(py)?))
}
