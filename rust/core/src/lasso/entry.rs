//! The penalty at which each coefficient first leaves zero.

use super::tuning::{MAX_STEPS, MAX_SWEEPS, STEP};
use super::{Smooth, Solver};
use crate::Result;
use crate::linalg::Real;

/// Solutions for each step of the tuned path.
pub const SUBSTEPS: usize = 4;
const TOLERANCE: f64 = 0.005;

/// Walks down the path until `enough` says so, given the solver and the entries so far.
///
/// A coefficient that hasn't entered, or is unpenalised, has 0. Between two solutions, the entry is
/// placed by how far the slope was from the penalty before and the coefficient is from 0 after.
pub fn entry_penalties<T: Real, S: Smooth<T>>(
    smooth: S,
    weights: &[f64],
    mut enough: impl FnMut(&Solver<T, S>, &[f64]) -> bool,
) -> Result<Vec<f64>> {
    let mut solver = Solver::new(smooth, weights.to_vec(), MAX_SWEEPS)?;
    let (mut entries, ratio) = (vec![0.0; weights.len()], STEP.powf(1.0 / SUBSTEPS as f64));
    for _ in 0..SUBSTEPS * MAX_STEPS {
        if enough(&solver, &entries) || !solver.resolves(TOLERANCE) {
            break;
        }
        let (before, slope) = (solver.penalty(), solver.slope().to_vec());
        solver.solve(ratio * before, TOLERANCE)?;
        for (j, b) in solver.active().filter(|&(j, _)| weights[j] > 0.0) {
            if entries[j] == 0.0 {
                let gap = (before - slope[j].wide().abs() / weights[j]).max(0.0);
                let excess = b.abs() * solver.curvature(j) / weights[j];

                entries[j] = before * (ratio + (1.0 - ratio) * excess / (excess + gap + 1e-30));
            }
        }
    }
    Ok(entries)
}
