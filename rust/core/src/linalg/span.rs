//! Projecting columns out of others. A standardized column has a sum of squares of `samples`.

use faer::MatRef;

use super::{Matrix, Real, add_product, axpy, dot, normalise, product, trimmed};
use crate::Result;

/// Takes out the part that lies in the span of an orthogonal, standardized `basis`.
pub fn project_out<T: Real>(column: &mut [T], basis: &[Vec<T>], samples: usize) {
    for direction in basis {
        axpy(-dot(direction, column) / T::of(samples as f64), direction, column);
    }
}

/// What such a basis leaves of a standardized column, standardized again; or zeros.
pub fn remainder(mut column: Vec<f64>, basis: &[Vec<f64>], samples: usize) -> Vec<f64> {
    project_out(&mut column, basis, samples);
    if dot(&column, &column) < 1e-20 * samples as f64 {
        column.fill(0.0);
    }
    normalise(&mut column, samples);
    column
}

/// An orthogonal, standardized basis of the columns' span.
pub fn orthogonal_basis(x: MatRef<'_, f64>, samples: usize) -> Vec<Vec<f64>> {
    let mut basis = Vec::new();
    for column in x.col_iter() {
        let mut direction = remainder(column.iter().copied().collect(), &basis, samples);
        direction.truncate(trimmed(&direction).len());
        basis.push(direction);
    }
    basis
}

/// What least squares on the `fixed` columns, which may be dependent, leaves of each column of `x`.
pub fn residuals(x: MatRef<'_, f64>, fixed: MatRef<'_, f64>) -> Result<Matrix<f64>> {
    let (rows, mut rest) = (x.nrows(), Matrix::copy_of(x));
    let basis = orthogonal_basis(fixed, rows);
    let basis = Matrix::from_fn(rows, basis.len(), |i, j| *basis[j].get(i).unwrap_or(&0.0));
    let inside = product(basis.view().transpose(), x)?;
    add_product(rest.view_mut(), basis.view(), inside.view(), -1.0 / rows as f64)?;
    Ok(rest)
}
