//! Columns of lists, from NumPy, Python or Arrow. Lists of numbers of one length are vectors, and any
//! others are text.

use std::borrow::Cow;

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyString;
use vicini::table::{RawCell, RawColumn, Vector};
use vicini::{CellFault, Runtime, Values, Vectors};

use crate::arrays::Dense;
use crate::call::to_python;
use crate::copied::{Copied, CopiedCells};

/// Copies lists of numbers, or else spells them as categories.
pub fn copy(py: Python<'_>, lists: &[Option<Vector<'_>>], threads: usize) -> PyResult<Copied> {
    // With no interrupt, since a signal's handler could change the arrays that are being read.
    let copied = Vectors::copied(lists, &Runtime::default().threads(threads));
    Ok(match copied.map_err(|error| to_python(py, error))? {
        Ok(vectors) => Copied::Ready(RawColumn::Vectors(Cow::Owned(vectors))),
        Err(fault) => as_text(lists.iter().map(|&list| spelling(list)), Some(fault)),
    })
}

fn spelling(list: Option<Vector<'_>>) -> String {
    let list = list.filter(|list| !list.is_empty());
    list.map_or(RawCell::Missing, RawCell::Vector).text().into()
}

fn as_text(texts: impl Iterator<Item = String>, ragged: Option<(usize, CellFault)>) -> Copied {
    let mut cells = CopiedCells::default();
    texts.for_each(|text| cells.push_text(&text));
    cells.ragged = ragged;
    Copied::Cells(cells, |cells| RawColumn::Categories(cells))
}

/// A vector for each row of a matrix.
pub fn of_matrix(py: Python<'_>, matrix: &Dense<'_>, threads: usize) -> PyResult<Copied> {
    let rows = matrix.rows()?;
    let lists: Vec<_> = match rows.values() {
        Values::F32(values) => values.chunks(rows.columns()).map(Vector::F32).map(Some).collect(),
        Values::F64(values) => values.chunks(rows.columns()).map(Vector::F64).map(Some).collect(),
        _ => Vec::new(),
    };
    copy(py, &lists, threads)
}

/// The numbers of a plain, contiguous array of floats.
///
/// # Safety
///
/// No Python code may run while the result is in use.
#[allow(unsafe_code)]
unsafe fn as_vector<'a>(cell: &'a Bound<'_, PyAny>) -> Option<Vector<'a>> {
    unsafe fn numbers<'a, T: numpy::Element>(cell: &'a Bound<'_, PyAny>) -> Option<&'a [T]> {
        let array =
            cell.cast_exact::<PyArray1<T>>().ok().filter(|array| array.data().is_aligned())?;
        // SAFETY: the GIL is held, so nothing else writes to the array. A checked borrow would be
        // compared with that of every other row of the same matrix, in quadratic time.
        unsafe { array.as_slice() }.ok()
    }
    // SAFETY: the caller's promise is passed on.
    unsafe { numbers(cell).map(Vector::F32).or_else(|| numbers(cell).map(Vector::F64)) }
}

/// `convert` turns a cell that is no plain array of floats into one, or into text or `None`.
#[allow(unsafe_code)]
pub fn of_objects<'py>(
    cells: PyReadonlyArray1<'py, Py<PyAny>>,
    convert: &Bound<'py, PyAny>,
    threads: usize,
) -> PyResult<Copied> {
    let (py, cells) = (cells.py(), cells.as_slice()?);
    // SAFETY: no Python code runs until `plain` has been copied or dropped.
    let plain = cells.iter().map(|cell| unsafe { as_vector(cell.bind(py)) }.map(Some));
    if let Some(lists) = plain.collect::<Option<Vec<_>>>() {
        return copy(py, &lists, threads);
    }

    let mut cells: Vec<_> = cells.iter().map(|cell| cell.bind(py).clone()).collect();
    for cell in &mut cells {
        // SAFETY: the numbers are not used.
        if unsafe { as_vector(cell) }.is_none() {
            *cell = convert.call1((&*cell,))?;
        }
    }
    // SAFETY: the last Python code ran above.
    let lists: Vec<_> = cells.iter().map(|cell| unsafe { as_vector(cell) }).collect();
    if !cells.iter().any(|cell| cell.is_instance_of::<PyString>()) {
        return copy(py, &lists, threads);
    }
    let text = |(cell, list): (&Bound<'_, PyAny>, _)| match cell.cast::<PyString>() {
        Ok(text) => text.to_string_lossy().into(),
        Err(_) => spelling(list),
    };
    Ok(as_text(cells.iter().zip(lists).map(text), None))
}
