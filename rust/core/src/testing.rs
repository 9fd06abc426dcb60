//! Inputs and comparisons that the unit tests share.

use faer::MatRef;

use crate::linalg::{Cholesky, Matrix, product, standardize};
use crate::random::{Draw, fill_normal};

pub fn normal(rows: usize, columns: usize, seed: u64) -> Matrix<f64> {
    let mut matrix = Matrix::zeros(rows, columns);
    fill_normal(&mut Draw { seed, index: u32::MAX }.stream(0), matrix.values_mut());
    matrix
}

pub fn autoregressive(size: usize, rho: f64) -> Matrix<f64> {
    Matrix::from_fn(size, size, |i, j| rho.powi(i.abs_diff(j) as i32))
}

/// Standardized AR(1) columns, and a standardized response that depends on every fifth.
pub fn regression(rows: usize, columns: usize, seed: u64) -> (Matrix<f64>, Vec<f64>) {
    let factor = Cholesky::new(autoregressive(columns, 0.5)).unwrap();
    let x = product(normal(rows, columns, seed).view(), factor.lower().transpose()).unwrap();
    let noise = normal(rows, 1, seed + 1);
    let y = Matrix::from_fn(rows, 1, |i, _| {
        noise[(i, 0)] + (0..columns).step_by(5).map(|j| 0.5 * x[(i, j)]).sum::<f64>()
    });
    let standardized = |matrix: Matrix<f64>| standardize(matrix.view(), true).unwrap().columns;
    (standardized(x), standardized(y).into_values())
}

#[track_caller]
pub fn assert_close(a: MatRef<'_, f64>, b: MatRef<'_, f64>, tolerance: f64) {
    let distance = (a - b).norm_max();
    assert!(distance <= tolerance, "matrices differ by {distance}");
}
