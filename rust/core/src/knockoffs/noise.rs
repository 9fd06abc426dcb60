//! The noise N of `knockoffs = mean + N C`, on the data's own rows or on compressed ones.

use faer::{Mat, MatRef};
use rand_chacha::ChaCha8Rng;

use crate::Result;
use crate::linalg::{Matrix, Real, add_product, dot, orthonormal_basis, product};
use crate::random::{chi_squared, fill_normal};

/// Rows `first..` of Bartlett's triangle T, for which T'T has the law of Z'Z with `df` normal rows.
pub(super) fn fill_triangle<T: Real>(
    rng: &mut ChaCha8Rng,
    tile: &mut Matrix<T>,
    first: usize,
    df: usize,
) {
    for j in first..tile.columns() {
        let column = tile.column_mut(j);
        let (above, rest) = column.split_at_mut((j - first).min(column.len()));
        fill_normal(rng, above);
        rest.fill(T::zero());
        if let Some(diagonal) = rest.first_mut() {
            *diagonal = T::of(chi_squared(rng, df - j).sqrt());
        }
    }
}

/// An orthonormal basis of the constant and the columns.
pub(super) fn span(columns: MatRef<'_, f64>) -> Mat<f64> {
    let entry = |i, j| if j == 0 { 1.0 } else { columns[(i, j - 1)] };
    orthonormal_basis(Matrix::from_fn(columns.nrows(), columns.ncols() + 1, entry).view())
}

/// A uniformly random orthonormal frame, orthogonal to the orthonormal columns of `span`.
pub(super) fn frame(rng: &mut ChaCha8Rng, span: MatRef<'_, f64>, width: usize) -> Result<Mat<f64>> {
    let mut normal = Matrix::zeros(span.nrows(), width);
    fill_normal(rng, normal.values_mut());
    let inside = product(span.transpose(), normal.view())?;
    add_product(normal.view_mut(), span, inside.view(), -1.0)?;
    Ok(orthonormal_basis(normal.view()))
}

/// Such a frame in a space of `room` dimensions, as it looks from one fixed direction: row 0 holds
/// its components u along that direction, and the other rows complete the columns to length 1.
pub(super) fn compressed_frame(rng: &mut ChaCha8Rng, room: usize, width: usize) -> Mat<f64> {
    let mut u = vec![0.0; width];
    fill_normal(rng, &mut u);
    let rest = chi_squared(rng, room - width);
    let total = dot(&u, &u) + rest;
    crate::linalg::scale(total.sqrt().recip(), &mut u);
    // (I - c uu')^2 = I - uu'.
    let c = 1.0 / (1.0 + (rest / total).sqrt());
    Mat::from_fn(width + 1, width, |i, j| match i {
        0 => u[j],
        _ => f64::from(i - 1 == j) - c * u[i - 1] * u[j],
    })
}

/// Multiplies each row by its scale, from `first` on. No scales leave all rows as they are.
pub(super) fn scale_rows<T: Real>(tile: &mut Matrix<T>, scales: &[T], first: usize) {
    let scales = scales.get(first..).unwrap_or_default();
    for j in 0..tile.columns() {
        tile.column_mut(j).iter_mut().zip(scales).for_each(|(x, &scale)| *x *= scale);
    }
}
