//! The law of a Gaussian row's missing cells, given its others.

use faer::MatRef;
use rayon::prelude::*;

use crate::Result;
use crate::linalg::{Cholesky, Matrix, axpy, dot};
use crate::runtime::checkpoint;

/// For each NaN in `rows`, which lie one after another: its conditional mean, and a draw that is
/// made from the next of the standard normal `noise`.
pub fn conditional(
    rows: &[f64],
    precision: MatRef<'_, f64>,
    mut noise: &[f64],
) -> Result<(Vec<f64>, Vec<f64>)> {
    let precision = Matrix::copy_of(precision);
    let with_noise = |row| {
        let count = <[f64]>::iter(row).filter(|x| x.is_nan()).count();
        (row, noise.split_off(..count).unwrap_or_default())
    };
    let rows: Vec<_> = rows.chunks_exact(precision.rows()).map(with_noise).collect();
    let filled = rows.into_par_iter().map(|(row, noise)| of_row(row, &precision, noise));
    Ok(filled.collect::<Result<Vec<_>>>()?.concat().into_iter().unzip())
}

/// With the precision's missing block L L', the mean m solves L L' m = -P x.
fn of_row(row: &[f64], precision: &Matrix<f64>, noise: &[f64]) -> Result<Vec<(f64, f64)>> {
    checkpoint()?;
    let missing: Vec<usize> = (0..row.len()).filter(|&j| row[j].is_nan()).collect();
    let size = missing.len();
    if size == 0 {
        return Ok(Vec::new());
    }
    let seen: Vec<f64> = row.iter().map(|&x| if x.is_nan() { 0.0 } else { x }).collect();
    let block = Matrix::from_fn(size, size, |i, k| precision[(missing[i], missing[k])]);
    let factor = Cholesky::new(block)?;
    let mut mean = Matrix::from_fn(size, 1, |k, _| -dot(precision.column(missing[k]), &seen));
    factor.whiten(mean.view_mut())?;
    let (lower, mut mean) = (factor.into_lower(), mean.into_values());
    let mut draw = mean.clone();
    axpy(1.0, noise, &mut draw);
    for solved in [&mut mean, &mut draw] {
        for k in (0..size).rev() {
            let later = dot(&lower.column(k)[k + 1..], &solved[k + 1..]);
            solved[k] = (solved[k] - later) / lower[(k, k)];
        }
    }
    Ok(mean.into_iter().zip(draw).collect())
}
