//! NumPy arrays to faer views and back, without copies.

use faer::MatRef;
use knockwise_core::linalg::Matrix;
use ndarray::{Array2, ShapeBuilder};
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

pub type MatrixIn<'py> = PyReadonlyArray2<'py, f64>;
pub type VectorIn<'py> = PyReadonlyArray1<'py, f64>;
pub type MatrixOut<'py> = Bound<'py, PyArray2<f64>>;
pub type VectorOut<'py> = Bound<'py, PyArray1<f64>>;

/// Fails unless the array is contiguous, in either order.
pub fn view<'a>(array: &'a MatrixIn<'_>) -> PyResult<MatRef<'a, f64>> {
    let (values, rows, columns) = (array.as_slice()?, array.shape()[0], array.shape()[1]);
    Ok(if array.is_fortran_contiguous() {
        MatRef::from_column_major_slice(values, rows, columns)
    } else {
        MatRef::from_row_major_slice(values, rows, columns)
    })
}

pub fn to_numpy(py: Python<'_>, matrix: Matrix<f64>) -> MatrixOut<'_> {
    let shape = (matrix.rows(), matrix.columns()).f();
    let array = Array2::from_shape_vec(shape, matrix.into_values());
    array.expect("a matrix holds rows * columns values").into_pyarray(py)
}

/// A symmetric matrix, read down its contiguous direction.
pub fn symmetric<'a>(array: &'a MatrixIn<'_>) -> PyResult<MatRef<'a, f64>> {
    let matrix = view(array)?;
    Ok(if array.is_fortran_contiguous() { matrix } else { matrix.transpose() })
}
