//! Preparing columns for a statistic. A standardized one has a sum of squares of `samples`.

use faer::MatRef;

use crate::linalg::{Real, axpy, dot, scale, sum};

/// Drops the trailing zeros, of which compressed columns have many.
pub(super) fn trimmed<T: Real>(column: &[T]) -> &[T] {
    &column[..column.iter().rposition(|x| !x.is_zero()).map_or(0, |last| last + 1)]
}

/// In another precision.
pub(super) fn narrow<T: Real>(column: &[f64]) -> Vec<T> {
    column.iter().map(|&x| T::of(x)).collect()
}

/// Scales to a sum of squares of `samples`, unless all is zero.
fn normalise<T: Real>(column: &mut [T], samples: usize) {
    let squares = dot(column, column).wide();
    if squares > 0.0 {
        scale(T::of((samples as f64 / squares).sqrt()), column);
    }
}

/// Centres, unless that is done already, and normalises. What is constant up to rounding becomes 0.
pub(super) fn standardize_column<T: Real>(column: &mut [T], centred: bool, samples: usize) {
    if !centred {
        let mean = sum(column) / T::of(samples as f64);
        column.iter_mut().for_each(|x| *x -= mean);
        if dot(column, column) <= T::of(1e-9 * samples as f64) * mean * mean {
            column.fill(T::zero());
        }
    }
    normalise(column, samples);
}

/// Takes out the part that lies in the span of an orthogonal, standardized `basis`.
pub(super) fn project_out<T: Real>(column: &mut [T], basis: &[Vec<T>], samples: usize) {
    for direction in basis {
        axpy(-dot(direction, column) / T::of(samples as f64), direction, column);
    }
}

/// What such a basis leaves of a standardized column, standardized again; or zeros.
pub(super) fn remainder(mut column: Vec<f64>, basis: &[Vec<f64>], samples: usize) -> Vec<f64> {
    project_out(&mut column, basis, samples);
    if dot(&column, &column) < 1e-20 * samples as f64 {
        column.fill(0.0);
    }
    normalise(&mut column, samples);
    column
}

/// An orthogonal, standardized basis of the columns' span.
pub(super) fn orthogonal_basis(x: MatRef<'_, f64>, samples: usize) -> Vec<Vec<f64>> {
    let mut basis = Vec::new();
    for column in x.col_iter() {
        let mut direction = remainder(column.iter().copied().collect(), &basis, samples);
        direction.truncate(trimmed(&direction).len());
        basis.push(direction);
    }
    basis
}
