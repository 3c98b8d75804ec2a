//! Columns of lists, from NumPy, Python or Arrow. Lists of numbers of one length are vectors, and any
//! others are text.

use std::borrow::Cow;

use numpy::{PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;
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

enum Cell<'py> {
    F32(Bound<'py, PyArray1<f32>>),
    F64(Bound<'py, PyArray1<f64>>),
    /// `None`, or text.
    Other(Bound<'py, PyAny>),
}

impl<'py> Cell<'py> {
    fn of(cell: Bound<'py, PyAny>) -> Self {
        fn is_slice<T: numpy::Element>(array: &&Bound<'_, PyArray1<T>>) -> bool {
            array.is_contiguous() && array.data().is_aligned()
        }
        if let Some(array) = cell.cast_exact().ok().filter(is_slice) {
            Self::F32(array.clone())
        } else if let Some(array) = cell.cast_exact().ok().filter(is_slice) {
            Self::F64(array.clone())
        } else {
            Self::Other(cell)
        }
    }

    /// # Safety
    ///
    /// No Python code may run while the result is in use.
    #[allow(unsafe_code)]
    unsafe fn vector(&self) -> Option<Vector<'_>> {
        // SAFETY: the GIL is held, so nothing else writes to the array. A checked borrow would be
        // compared with that of every other row of the same matrix, in quadratic time.
        match self {
            Self::F32(array) => unsafe { array.as_slice() }.ok().map(Vector::F32),
            Self::F64(array) => unsafe { array.as_slice() }.ok().map(Vector::F64),
            Self::Other(_) => None,
        }
    }
}

/// `convert` turns a cell that is no plain array of floats into one, or into text or `None`.
#[allow(unsafe_code)]
pub fn of_objects(
    cells: &Bound<'_, PyList>,
    convert: &Bound<'_, PyAny>,
    threads: usize,
) -> PyResult<Copied> {
    let (py, mut texts) = (cells.py(), Vec::new());
    let cell = |(row, cell)| {
        let cell = match Cell::of(cell) {
            Cell::Other(other) => Cell::of(convert.call1((other,))?),
            array => array,
        };
        match &cell {
            Cell::Other(text) if !text.is_none() => texts.push((row, text.extract::<String>()?)),
            _ => {}
        }
        Ok(cell)
    };
    let cells = cells.iter().enumerate().map(cell).collect::<PyResult<Vec<_>>>()?;
    // SAFETY: the last Python code ran above.
    let lists: Vec<_> = cells.iter().map(|cell| unsafe { cell.vector() }).collect();
    if texts.is_empty() {
        return copy(py, &lists, threads);
    }
    let mut all: Vec<String> = lists.into_iter().map(spelling).collect();
    texts.into_iter().for_each(|(row, text)| all[row] = text);
    Ok(as_text(all.into_iter(), None))
}
