//! Conversions between NumPy arrays and the core's vectors and sparse matrices.

use hopvec_core::{Result, SparseMatrix};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The values, columns and offsets of a CSR matrix, in SciPy's order.
pub type CsrArrays<'py> = (Array<'py, f64>, Array<'py, u32>, Array<'py, i64>);

pub fn to_vec<T: Element + Copy>(array: &PyReadonlyArray1<T>) -> Vec<T> {
    array.as_slice().map_or_else(|_| array.as_array().to_vec(), <[T]>::to_vec)
}

pub fn to_csr_arrays<'py>(py: Python<'py>, matrix: &SparseMatrix) -> CsrArrays<'py> {
    let values = matrix.values().map_or_else(|| vec![1.0; matrix.len()], <[f64]>::to_vec);
    let offsets: Vec<_> = matrix.offsets().iter().map(|&offset| offset as i64).collect();
    (values.into_pyarray(py), PyArray1::from_slice(py, matrix.columns()), offsets.into_pyarray(py))
}

/// A copy of the arrays from `hopvec._columns.to_csr_arrays`, which are not yet validated.
pub struct CsrInput {
    values: Vec<f64>,
    columns: Vec<u32>,
    offsets: Vec<usize>,
}

impl CsrInput {
    pub fn into_matrix(self, column_count: usize) -> Result<SparseMatrix> {
        SparseMatrix::from_parts(column_count, self.offsets, self.columns, self.values)
    }
}

impl<'py> FromPyObject<'_, 'py> for CsrInput {
    type Error = PyErr;

    fn extract(arrays: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (values, columns, offsets) = arrays.extract()?;
        Ok(Self { values: to_vec(&values), columns: to_vec(&columns), offsets: to_vec(&offsets) })
    }
}
