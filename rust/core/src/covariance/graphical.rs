//! The Gaussian maximum likelihood covariance on a given graph, with no penalty.

use faer::Par;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};

use crate::Result;
use crate::linalg::{Cholesky, Matrix, axpy};
use crate::runtime::checkpoint;

const MAX_SWEEPS: usize = 30;
/// Rows written to the matrix at once: one at a time, each entry would cost a cache miss.
const BATCH: usize = 32;
/// The least share of a column's variance that its neighbours leave unexplained.
const LEAST_RESIDUAL: f64 = 1e-9;

/// Replaces a sample covariance by the fit, which agrees with it on the diagonal and the edges.
///
/// Each step makes one column its regression on its neighbours plus fresh noise, which raises the
/// determinant. The result is positive definite after one sweep, so stopping early is safe. Sweeps
/// end when the entries move by far less than their sampling error.
pub(super) fn fit(
    covariance: &mut Matrix<f64>,
    graph: &[Vec<usize>],
    samples: usize,
) -> Result<()> {
    let size = covariance.rows();
    for _ in 0..MAX_SWEEPS {
        let mut movement = 0.0;
        for start in (0..size).step_by(BATCH) {
            checkpoint()?;
            let end = size.min(start + BATCH);
            for (j, neighbours) in (start..end).zip(&graph[start..]) {
                movement += update_column(covariance, neighbours, start, j)?;
            }
            for k in (0..start).chain(end..size) {
                for j in start..end {
                    covariance[(j, k)] = covariance[(k, j)];
                }
            }
            for j in start..end {
                for k in start..j {
                    covariance[(j, k)] = covariance[(k, j)];
                }
            }
        }
        if movement * samples as f64 <= 1e-2 * size as f64 {
            break;
        }
    }
    Ok(())
}

/// The nearby matrix whose inverse is exactly 0 off the graph, which makes knockoffs quick to draw;
/// if that moves each entry by far less than its sampling error.
pub(super) fn exactly_sparse(
    fit: &Matrix<f64>,
    graph: &[Vec<usize>],
    samples: usize,
) -> Result<Option<Matrix<f64>>> {
    let size = fit.rows();
    let mut precision = Matrix::zeros(size, size);
    for (j, neighbours) in graph.iter().enumerate() {
        let (weights, explained) = regression(|a, b| fit[(a, b)], neighbours, j)?;
        let residual = (fit[(j, j)] - explained).max(LEAST_RESIDUAL);
        precision[(j, j)] = 1.0 / residual;
        for (&k, weight) in neighbours.iter().zip(weights.column(0)) {
            precision[(j, k)] -= weight / residual / 2.0;
            precision[(k, j)] -= weight / residual / 2.0;
        }
    }
    let Some(factor) = Cholesky::if_definite(precision)? else { return Ok(None) };
    let inverse = factor.inverse()?;
    let scales: Vec<f64> = (0..size).map(|j| (fit[(j, j)] / inverse[(j, j)]).sqrt()).collect();
    let sparse = Matrix::from_fn(size, size, |i, j| inverse[(i, j)] * (scales[i] * scales[j]));
    let moved = (sparse.view() - fit.view()).norm_max();
    Ok((moved * (samples as f64).sqrt() < 0.1).then_some(sparse))
}

/// The coefficients of column `j` on its neighbours, and the variance that they explain.
fn regression(
    entry: impl Fn(usize, usize) -> f64,
    neighbours: &[usize],
    j: usize,
) -> Result<(Matrix<f64>, f64)> {
    let degree = neighbours.len();
    let among = Matrix::from_fn(degree, degree, |a, b| entry(neighbours[a], neighbours[b]));
    let factor = Cholesky::semidefinite(among, LEAST_RESIDUAL)?;
    let mut weights = Matrix::from_fn(degree, 1, |a, _| entry(neighbours[a], j));
    solve_lower_triangular_in_place(factor.lower(), weights.view_mut(), Par::Seq);
    factor.skipped().iter().for_each(|&a| weights[(a, 0)] = 0.0);
    let explained: f64 = weights.column(0).iter().map(|w| w * w).sum();
    solve_upper_triangular_in_place(factor.lower().transpose(), weights.view_mut(), Par::Seq);
    Ok((weights, explained))
}

/// Updates column `j`, while the rows `start..j` are not yet copied from their columns. Returns the
/// squared change, relative to the column's residual variance.
fn update_column(
    covariance: &mut Matrix<f64>,
    neighbours: &[usize],
    start: usize,
    j: usize,
) -> Result<f64> {
    let pending = start..j;
    let entry = |a: usize, b: usize| {
        let a_is_newer = pending.contains(&a) && (a > b || !pending.contains(&b));
        if a_is_newer { covariance[(b, a)] } else { covariance[(a, b)] }
    };
    let (weights, explained) = regression(entry, neighbours, j)?;
    let terms = || neighbours.iter().zip(weights.column(0));
    let mut column = vec![0.0; covariance.rows()];
    terms().for_each(|(&k, &weight)| axpy(weight, covariance.column(k), &mut column));
    for i in pending.clone() {
        column[i] = terms().map(|(&k, weight)| weight * entry(i, k)).sum();
    }
    let variance = covariance[(j, j)];
    column[j] = variance.max(explained + LEAST_RESIDUAL);
    let residual = column[j] - explained;

    for i in pending {
        covariance[(i, j)] = covariance[(j, i)];
    }
    let old = covariance.column_mut(j);
    axpy(-1.0, &column, old);
    let movement = crate::linalg::dot(old, old) / residual;
    old.iter_mut()
        .zip(column)
        .for_each(|(old, new)| *old = if new.abs() < 1e-60 { 0.0 } else { new });
    Ok(movement)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::gram;
    use crate::testing;

    #[test]
    fn the_fit_matches_the_edges_and_its_inverse_vanishes_elsewhere() {
        let size = 2 * BATCH + 7;
        let (x, _) = testing::regression(40, size, 8);
        let sample = gram(x.view(), 1.0 / 40.0).unwrap();
        let ring = |j: usize| [1, 9, size - 9, size - 1].map(|step| (j + step) % size).to_vec();
        let graph: Vec<Vec<usize>> = (0..size).map(ring).collect();
        let mut fitted = sample.clone();
        fit(&mut fitted, &graph, usize::MAX).unwrap();
        let precision = Cholesky::new(fitted.clone()).unwrap().inverse().unwrap();
        for j in 0..size {
            for i in 0..size {
                assert_eq!(fitted[(i, j)], fitted[(j, i)]);
                if i == j || graph[j].contains(&i) {
                    assert!((fitted[(i, j)] - sample[(i, j)]).abs() < 1e-10);
                } else {
                    assert!(precision[(i, j)].abs() < 1e-6);
                }
            }
        }
    }
}
