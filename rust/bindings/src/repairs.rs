use knockwise_core::covariance;
use knockwise_core::linalg::Matrix;
use knockwise_core::whitening::Whitening;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorIn, to_numpy, view};
use crate::job::run;

/// The attributes of Python's `Whitening`.
#[derive(FromPyObject)]
pub struct WhiteningIn {
    clusters: Vec<usize>,
    shares: Vec<f64>,
    filters: Vec<Vec<f64>>,
}

impl From<WhiteningIn> for Whitening {
    fn from(WhiteningIn { clusters, shares, filters }: WhiteningIn) -> Self {
        Self { clusters, shares, filters }
    }
}

#[pyfunction]
pub fn whiten(x: MatrixIn<'_>, whitening: WhiteningIn) -> PyResult<MatrixOut<'_>> {
    let (mut columns, whitening) = (Matrix::copy_of(view(&x)?), Whitening::from(whitening));
    (0..columns.columns()).for_each(|j| whitening.apply(columns.column_mut(j)));
    Ok(to_numpy(x.py(), columns))
}

/// Two columns: the missing cells' conditional means, and draws.
#[pyfunction]
pub fn conditional<'py>(
    rows: VectorIn<'py>,
    precision: MatrixIn<'py>,
    noise: VectorIn<'py>,
    threads: usize,
) -> PyResult<MatrixOut<'py>> {
    let (py, rows, noise) = (rows.py(), rows.as_slice()?, noise.as_slice()?);
    let precision = view(&precision)?;
    let (means, draws) = run(py, threads, || covariance::conditional(rows, precision, noise))?;
    Ok(to_numpy(py, Matrix::from_fn(means.len(), 2, |i, k| [means[i], draws[i]][k])))
}
