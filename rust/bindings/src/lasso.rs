use knockwise_core::lasso::{self, Family, PathProblem, Penalties, Response};
use knockwise_core::linalg::Matrix;
use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorIn, VectorOut, symmetric, to_numpy, view};
use crate::job::run;

/// The attributes of Python's `Response`.
#[derive(FromPyObject)]
pub struct ResponseIn<'py> {
    values: VectorIn<'py>,
    #[pyo3(from_py_with = family)]
    family: Family,
    times: Option<VectorIn<'py>>,
}

impl ResponseIn<'_> {
    pub fn read(&self) -> PyResult<Response> {
        let times = self.times.as_ref().map(|times| times.as_slice()).transpose()?;
        Ok(Response::new(self.family, self.values.as_slice()?, times.unwrap_or_default()))
    }
}

fn family(name: &Bound<'_, PyAny>) -> PyResult<Family> {
    match name.extract::<String>()?.as_str() {
        "gaussian" => Ok(Family::Gaussian),
        "binomial" => Ok(Family::Binomial),
        "poisson" => Ok(Family::Poisson),
        "multinomial" => Ok(Family::Multinomial),
        "cox" => Ok(Family::Cox),
        other => Err(PyValueError::new_err(format!("unknown family {other}"))),
    }
}

#[pyfunction]
pub fn lasso_path<'py>(
    x: MatrixIn<'py>,
    response: ResponseIn<'py>,
    weights: VectorIn<'py>,
    penalties: VectorIn<'py>,
    relative: bool,
    tolerance: f64,
    threads: usize,
) -> PyResult<(VectorOut<'py>, MatrixOut<'py>, Vec<bool>)> {
    let (py, penalties) = (x.py(), penalties.as_slice()?);
    let problem = PathProblem {
        x: view(&x)?,
        response: &response.read()?,
        weights: weights.as_slice()?,
        penalties: if relative {
            Penalties::Relative(penalties)
        } else {
            Penalties::Given(penalties)
        },
        tolerance,
    };
    let path = run(py, threads, || lasso::lasso_path(&problem))?;
    Ok((path.penalties.into_pyarray(py), to_numpy(py, path.coef), path.converged))
}

#[pyfunction]
pub fn lasso_batch<'py>(
    gram: MatrixIn<'py>,
    linear: MatrixIn<'py>,
    weights: VectorIn<'py>,
    penalty: f64,
    start: MatrixIn<'py>,
    threads: usize,
) -> PyResult<(MatrixOut<'py>, bool)> {
    let (py, weights) = (gram.py(), weights.as_slice()?);
    let (gram, linear, start) = (symmetric(&gram)?, view(&linear)?, view(&start)?);
    let (coef, converged) = run(py, threads, || {
        let mut coef = Matrix::copy_of(start);
        let converged = lasso::solve_batch(gram, linear, weights, penalty, &mut coef)?;
        Ok((coef, converged))
    })?;
    Ok((to_numpy(py, coef), converged))
}
