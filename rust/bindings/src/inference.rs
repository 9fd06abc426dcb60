use knockwise_core::confirmation;
use knockwise_core::lasso::{Columns, Data, LeastSquares, Solution, tuned_fit};
use knockwise_core::linalg::Matrix;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorIn, VectorOut, symmetric, to_numpy, view};
use crate::job::run;
use crate::lasso::ResponseIn;
use crate::repairs::WhiteningIn;

/// The attributes of Python's `Moments` or `Wide`.
#[derive(FromPyObject)]
pub enum LeastSquaresIn<'py> {
    Moments { gram: MatrixIn<'py>, linear: VectorIn<'py>, weights: VectorIn<'py>, samples: usize },
    Wide { x: MatrixIn<'py>, y: VectorIn<'py>, weights: VectorIn<'py>, samples: usize },
}

impl LeastSquaresIn<'_> {
    fn view(&self) -> PyResult<LeastSquares<'_>> {
        let data = match self {
            Self::Moments { gram, linear, .. } => {
                Data::Moments(symmetric(gram)?, linear.as_slice()?)
            }
            Self::Wide { x, y, .. } => Data::Rows(view(x)?, y.as_slice()?),
        };
        let (Self::Moments { weights, samples, .. } | Self::Wide { weights, samples, .. }) = self;
        Ok(LeastSquares { data, weights: weights.as_slice()?, samples: *samples })
    }
}

#[pyfunction]
pub fn lasso_fit<'py>(
    py: Python<'py>,
    problem: LeastSquaresIn<'py>,
    penalty: Option<f64>,
    threads: usize,
) -> PyResult<(f64, VectorOut<'py>, bool)> {
    let problem = problem.view()?;
    let fit = run(py, threads, || problem.fit(penalty))?;
    Ok((fit.penalty, fit.coef.into_pyarray(py), fit.converged))
}

/// The fields of `LeftOut`.
#[pyfunction]
pub fn leave_out<'py>(
    py: Python<'py>,
    problem: LeastSquaresIn<'py>,
    fit: Option<(f64, Vec<f64>)>,
    columns: Vec<usize>,
    threads: usize,
) -> PyResult<(MatrixOut<'py>, Vec<usize>, bool)> {
    let problem = problem.view()?;
    let full = fit.map(|(penalty, coef)| Solution { penalty, coef, converged: true });
    let left = run(py, threads, || problem.leave_out(full.as_ref(), &columns))?;
    Ok((to_numpy(py, left.coef), left.fits, left.converged))
}

/// The Lasso's coefficients in any family, at the penalty of least estimated risk.
#[pyfunction]
pub fn tuned_lasso<'py>(
    x: MatrixIn<'py>,
    response: ResponseIn<'py>,
    weights: Vec<f64>,
    threads: usize,
) -> PyResult<VectorOut<'py>> {
    let (py, x, response) = (x.py(), view(&x)?, response.read()?);
    let fit = run(py, threads, || {
        let x = Matrix::<f32>::copy_of(x);
        let loss = response.loss(Columns::of(&x), x.rows());
        tuned_fit(loss, |solver, df| solver.smooth().risk(df), weights, x.rows(), 1e-3)
    })?;
    Ok(fit.coef.into_pyarray(py))
}

/// The columns of `Response::linearize`, and what it returns.
#[pyfunction]
pub fn linearize<'py>(
    x: MatrixIn<'py>,
    response: ResponseIn<'py>,
    eta: VectorIn<'py>,
) -> PyResult<(MatrixOut<'py>, f64, [VectorOut<'py>; 2])> {
    let (py, mut columns) = (x.py(), Matrix::copy_of(view(&x)?));
    let (loss, rows) = response.read()?.linearize(eta.as_slice()?, &mut columns);
    Ok((to_numpy(py, columns), loss, rows.map(|own| own.into_pyarray(py))))
}

#[pyfunction]
pub fn score_pvalues(
    columns: MatrixIn<'_>,
    residuals: MatrixIn<'_>,
    freedom: f64,
    inflation: f64,
    whitening: Option<WhiteningIn>,
    threads: usize,
) -> PyResult<Vec<f64>> {
    let (py, whitening) = (columns.py(), whitening.map(Into::into).unwrap_or_default());
    let [columns, residuals] = [view(&columns)?, view(&residuals)?].map(Matrix::<f64>::copy_of);
    run(py, threads, || {
        Ok(confirmation::score_pvalues(&columns, &residuals, freedom, inflation, &whitening))
    })
}
