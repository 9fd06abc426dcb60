use knockwise_core::lasso::{Moments, Solution};
use knockwise_core::linalg::Matrix;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorIn, VectorOut, symmetric, to_numpy};
use crate::job::run;

/// The attributes of Python's `Moments`.
#[derive(FromPyObject)]
pub struct MomentsIn<'py> {
    gram: MatrixIn<'py>,
    linear: VectorIn<'py>,
    weights: VectorIn<'py>,
    samples: usize,
}

impl MomentsIn<'_> {
    fn view(&self) -> PyResult<Moments<'_>> {
        let (linear, weights) = (self.linear.as_slice()?, self.weights.as_slice()?);
        Ok(Moments { gram: symmetric(&self.gram)?, linear, weights, samples: self.samples })
    }
}

#[pyfunction]
pub fn lasso_fit(
    moments: MomentsIn<'_>,
    penalty: Option<f64>,
    threads: usize,
) -> PyResult<(f64, VectorOut<'_>, bool)> {
    let (py, problem) = (moments.gram.py(), moments.view()?);
    let fit = run(py, threads, || problem.fit(penalty))?;
    Ok((fit.penalty, fit.coef.into_pyarray(py), fit.converged))
}

/// Rows of scores, mean squared residuals and degrees of freedom, and whether all fits converged.
#[pyfunction]
pub fn leave_out<'py>(
    moments: MomentsIn<'py>,
    fit: Option<(f64, Vec<f64>)>,
    precision: MatrixIn<'py>,
    columns: Vec<usize>,
    threads: usize,
) -> PyResult<(MatrixOut<'py>, bool)> {
    let (py, problem, precision) = (precision.py(), moments.view()?, symmetric(&precision)?);
    let full = fit.map(|(penalty, coef)| Solution { penalty, coef, converged: true });
    let fits = run(py, threads, || problem.leave_out(full.as_ref(), precision, &columns))?;
    let entry = |i: usize, k: usize| [fits[k].score, fits[k].mean_square, fits[k].df as f64][i];
    Ok((to_numpy(py, Matrix::from_fn(3, fits.len(), entry)), fits.iter().all(|fit| fit.converged)))
}
