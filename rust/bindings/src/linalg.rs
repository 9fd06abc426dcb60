use knockwise_core::linalg::{self, Cholesky, Matrix};
use numpy::{IntoPyArray, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorOut, to_numpy, view};
use crate::job::run;

type Dependence = (usize, Vec<(usize, f64)>);

#[pyfunction]
pub fn standardize<'py>(
    x: MatrixIn<'py>,
    centre: bool,
    threads: usize,
) -> PyResult<(MatrixOut<'py>, VectorOut<'py>, VectorOut<'py>)> {
    let (py, x) = (x.py(), view(&x)?);
    let result = run(py, threads, || linalg::standardize(x, centre))?;
    Ok((to_numpy(py, result.columns), result.mean.into_pyarray(py), result.scale.into_pyarray(py)))
}

#[pyfunction]
pub fn correlation(x: MatrixIn<'_>, threads: usize) -> PyResult<MatrixOut<'_>> {
    let (py, x) = (x.py(), view(&x)?);
    Ok(to_numpy(py, run(py, threads, || linalg::gram(x, 1.0 / x.nrows() as f64))?))
}

#[pyfunction]
pub fn product<'py>(
    left: MatrixIn<'py>,
    right: MatrixIn<'py>,
    threads: usize,
) -> PyResult<MatrixOut<'py>> {
    let (py, left, right) = (left.py(), view(&left)?, view(&right)?);
    Ok(to_numpy(py, run(py, threads, || linalg::product(left, right))?))
}

#[pyfunction]
pub fn inverse(matrix: MatrixIn<'_>, threads: usize) -> PyResult<MatrixOut<'_>> {
    let (py, matrix) = (matrix.py(), view(&matrix)?);
    Ok(to_numpy(py, run(py, threads, || Cholesky::new(Matrix::copy_of(matrix))?.inverse())?))
}

#[pyfunction]
pub fn dependent_columns(
    x: MatrixIn<'_>,
    correlation: Option<MatrixIn<'_>>,
    threads: usize,
) -> PyResult<Vec<Dependence>> {
    let (py, x, correlation) = (x.py(), view(&x)?, correlation.as_ref().map(view).transpose()?);
    let found = run(py, threads, || linalg::dependent_columns(x, correlation))?;
    Ok(found.into_iter().map(|dependence| (dependence.column, dependence.terms)).collect())
}

#[pyfunction]
pub fn cholesky(matrix: MatrixIn<'_>, threads: usize) -> PyResult<MatrixOut<'_>> {
    let (py, matrix) = (matrix.py(), view(&matrix)?);
    Ok(to_numpy(py, run(py, threads, || Ok(Cholesky::new(Matrix::copy_of(matrix))?.into_lower()))?))
}

#[pyfunction]
pub fn residuals<'py>(
    x: MatrixIn<'py>,
    fixed: MatrixIn<'py>,
    threads: usize,
) -> PyResult<MatrixOut<'py>> {
    let (py, x, fixed) = (x.py(), view(&x)?, view(&fixed)?);
    Ok(to_numpy(py, run(py, threads, || linalg::residuals(x, fixed))?))
}

#[pyfunction]
pub fn row_components(x: MatrixIn<'_>, count: usize, threads: usize) -> PyResult<MatrixOut<'_>> {
    let (py, x) = (x.py(), view(&x)?);
    Ok(to_numpy(py, run(py, threads, || linalg::row_components(x, count))?.1))
}

/// Takes each column as a row, and changes it in place.
#[pyfunction]
pub fn unit_columns(mut x: PyReadwriteArray2<'_, f32>, centre: bool) -> PyResult<MatrixOut<'_>> {
    let (py, rows) = (x.py(), x.shape()[1].max(1));
    let columns = x.as_slice_mut()?.chunks_exact_mut(rows);
    let found: Vec<_> = py.detach(|| columns.map(|own| linalg::unit_column(own, centre)).collect());
    Ok(to_numpy(py, Matrix::from_fn(3, found.len(), |i, j| found[j][i])))
}
