use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, to_numpy, view};
use crate::job::run;

#[pyfunction]
pub fn estimate_correlation<'py>(
    x: MatrixIn<'py>,
    correlation: MatrixIn<'py>,
    threads: usize,
) -> PyResult<(MatrixOut<'py>, usize, usize, f64)> {
    let (py, x, correlation) = (x.py(), view(&x)?, view(&correlation)?);
    let fit = run(py, threads, || knockwise_core::covariance::estimate(x, correlation))?;
    Ok((to_numpy(py, fit.correlation), fit.factors, fit.edges, fit.sample_weight))
}

#[pyfunction]
pub fn strong_pairs(
    x: MatrixIn<'_>,
    least: f32,
    most: usize,
    threads: usize,
) -> PyResult<Vec<(usize, usize, f32)>> {
    let (py, x) = (x.py(), view(&x)?);
    run(py, threads, || knockwise_core::covariance::strong_pairs(x, least, most))
}
