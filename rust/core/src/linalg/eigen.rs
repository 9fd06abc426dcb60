//! Orthonormal bases and leading principal components.

use faer::{Mat, MatRef, Side};

use super::{Matrix, product};
use crate::random::{Draw, fill_normal};
use crate::{Error, Result};

const POWER_STEPS: usize = 4;
const OVERSAMPLING: usize = 8;

/// The Q of the QR factorization whose R has a positive diagonal.
pub fn orthonormal_basis(columns: MatRef<'_, f64>) -> Mat<f64> {
    let qr = columns.qr();
    let mut basis = qr.compute_thin_Q();
    for (j, column) in basis.col_iter_mut().enumerate() {
        if qr.thin_R()[(j, j)] < 0.0 {
            column.iter_mut().for_each(|entry| *entry = -*entry);
        }
    }
    basis
}

/// The `count` largest eigenvalues of a covariance by subspace iteration, with their loadings B.
///
/// B is in Nystrom's form, so the covariance less BB' is semidefinite however far the iteration got.
pub fn leading_components(
    size: usize,
    count: usize,
    covariance_times: impl Fn(MatRef<'_, f64>) -> Result<Matrix<f64>>,
) -> Result<(Vec<f64>, Matrix<f64>)> {
    let width = size.min(count + OVERSAMPLING);
    let mut image = Matrix::zeros(size, width);
    fill_normal(&mut Draw { seed: 0, index: 0 }.stream(0), image.values_mut());
    let mut basis = Mat::new();
    for _ in 0..POWER_STEPS {
        basis = orthonormal_basis(image.view());
        image = covariance_times(basis.as_ref())?;
    }
    let projected = product(basis.transpose(), image.view())?;
    let eigen =
        projected.view().self_adjoint_eigen(Side::Lower).map_err(|_| Error::NoEigenvalues)?;
    let values: Vec<f64> = (0..count).map(|k| eigen.S()[width - 1 - k].max(1e-9)).collect();
    let rotation =
        Matrix::from_fn(width, count, |i, k| eigen.U()[(i, width - 1 - k)] / values[k].sqrt());
    Ok((values, product(image.view(), rotation.view())?))
}

/// The leading components of XX', whose loadings are the rows' scores.
pub fn row_components(x: MatRef<'_, f64>, count: usize) -> Result<(Vec<f64>, Matrix<f64>)> {
    leading_components(x.nrows(), count, |basis| product(x, product(x.transpose(), basis)?.view()))
}
