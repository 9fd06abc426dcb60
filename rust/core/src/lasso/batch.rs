//! Many Lassos that share one Gram matrix.

use faer::MatRef;
use rayon::prelude::*;

use super::{Gram, Solver};
use crate::Result;
use crate::linalg::{Matrix, Real};

const TOLERANCE: f64 = 1e-3;
const MAX_SWEEPS: usize = 20_000;

/// Minimises `b'Gb / 2 - c'b + penalty * sum_j weight_j |b_j|` for each column c of `linear`, from
/// the warm starts in `coef`. Says whether all met the tolerance.
pub fn solve_batch(
    gram: MatRef<'_, f64>,
    linear: MatRef<'_, f64>,
    weights: &[f64],
    penalty: f64,
    coef: &mut Matrix<f64>,
) -> Result<bool> {
    let rough = solve_all::<f32>(gram, linear, weights, penalty, coef)?;
    Ok(rough || solve_all::<f64>(gram, linear, weights, penalty, coef)?)
}

fn solve_all<T: Real>(
    gram: MatRef<'_, f64>,
    linear: MatRef<'_, f64>,
    weights: &[f64],
    penalty: f64,
    coef: &mut Matrix<f64>,
) -> Result<bool> {
    let (gram, linear) = (Matrix::<T>::copy_of(gram), Matrix::<T>::copy_of(linear));
    let solve = |(k, coef): (usize, &mut [f64])| {
        let smooth = Gram::new(&gram, linear.column(k));
        let mut solver = Solver::new(smooth, weights.to_vec(), MAX_SWEEPS)?;
        if coef.iter().any(|&b| b != 0.0) {
            solver.start_at(penalty, coef.iter().copied().enumerate().filter(|(_, b)| *b != 0.0));
        }
        solver.approach(penalty)?;
        let met = solver.solve(penalty, TOLERANCE)?;
        coef.fill(0.0);
        solver.active().for_each(|(j, b)| coef[j] = b);
        Ok(met && solver.resolves(TOLERANCE))
    };
    let columns = coef.values_mut().par_chunks_mut(weights.len()).enumerate();
    columns.map(solve).try_reduce(|| true, |a, b| Ok(a && b))
}
