//! NumPy arrays, borrowed as the library's rows.

use numpy::{
    Element, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use vicini::{Queries, Rows, SparseRows};

use crate::call::to_python;

/// A C-ordered array of `float64` or `float32`.
pub enum Dense<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
}

impl<'py> FromPyObject<'_, 'py> for Dense<'py> {
    type Error = PyErr;

    // Written out, since the derived form builds an exception for each variant that does not match.
    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match array.cast::<PyArray2<f64>>() {
            Ok(array) => Ok(Self::F64(array.try_readonly()?)),
            Err(_) => Ok(Self::F32(array.extract()?)),
        }
    }
}

impl Dense<'_> {
    pub fn rows(&self) -> PyResult<Rows<'_>> {
        fn rows<'a, T: Element + vicini::Element>(
            array: &'a PyReadonlyArray2<'_, T>,
        ) -> PyResult<Rows<'a>> {
            if !array.is_c_contiguous() {
                return Err(PyValueError::new_err("the array must be in C order"));
            }
            Rows::new(array.as_slice()?, array.shape()[1])
                .map_err(|error| to_python(array.py(), error))
        }
        match self {
            Self::F64(array) => rows(array),
            Self::F32(array) => rows(array),
        }
    }
}

/// A CSR matrix, as (starts, columns of the cells, values, column count).
#[derive(FromPyObject)]
pub struct Sparse<'py>(
    PyReadonlyArray1<'py, u64>,
    PyReadonlyArray1<'py, u32>,
    PyReadonlyArray1<'py, f64>,
    usize,
);

impl Sparse<'_> {
    pub fn rows(&self) -> PyResult<SparseRows<'_>> {
        let Self(starts, cell_columns, values, columns) = self;
        SparseRows::new(starts.as_slice()?, cell_columns.as_slice()?, values.as_slice()?, *columns)
            .map_err(|error| to_python(starts.py(), error))
    }
}

#[derive(FromPyObject)]
pub enum Table<'py> {
    Dense(Dense<'py>),
    Sparse(Sparse<'py>),
}

impl Table<'_> {
    pub fn queries(&self) -> PyResult<Queries<'_>> {
        Ok(match self {
            Self::Dense(dense) => dense.rows()?.into(),
            Self::Sparse(sparse) => sparse.rows()?.into(),
        })
    }
}
