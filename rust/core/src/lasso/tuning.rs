//! Choosing the penalty from one path, without folds.

use super::{Design, Empirical, Loss, Solver};
use crate::Result;
use crate::linalg::Real;

/// The ratio of each penalty to the one before.
const STEP: f64 = 0.8;
/// The path ends near 1e-4 of the first penalty.
const MAX_STEPS: usize = 42;
/// The risk estimate is unreliable once the active columns exceed this share of the samples.
const MAX_DF_SHARE: f64 = 0.7;
/// Steps without a new minimum after which the walk ends.
const PATIENCE: usize = 3;
const MAX_SWEEPS: usize = 1000;

/// The Lasso at the chosen penalty.
pub struct Fit {
    /// One for each column.
    pub coef: Vec<f64>,
    /// Whether this fit met the tolerance.
    pub converged: bool,
}

/// Walks down the path until the estimated risk has clearly passed its minimum, and returns the fit
/// at that minimum. The rule reads the columns alike, whatever their order.
pub fn tuned_fit<T: Real, D: Design<T>, L: Loss<T>>(
    smooth: Empirical<T, D, L>,
    weights: Vec<f64>,
    samples: usize,
    tolerance: f64,
) -> Result<Fit> {
    let mut fit = Fit { coef: vec![0.0; weights.len()], converged: true };
    let free = weights.iter().filter(|&&weight| weight == 0.0).count();
    let mut solver = Solver::new(smooth, weights.clone(), MAX_SWEEPS)?;
    let (mut best_risk, mut best_step) = (solver.smooth().risk(free), 0);
    for step in 1..=MAX_STEPS {
        let converged = solver.solve(STEP * solver.penalty(), tolerance)?;
        let df = free + solver.active().filter(|&(j, _)| weights[j] > 0.0).count();
        if df >= samples || (df - free) as f64 > MAX_DF_SHARE * (samples - free) as f64 {
            break;
        }
        let risk = solver.smooth().risk(df);
        if risk < best_risk {
            (best_risk, best_step) = (risk, step);
            fit.coef.fill(0.0);
            solver.active().for_each(|(j, b)| fit.coef[j] = b);
            fit.converged = converged;
        }
        // Each active column moves the estimate by 2 / (n - df), and their number is noisy.
        let noise = 1.4 * (df as f64 + 10.0).sqrt() / (samples - df) as f64;
        if risk > best_risk * (1.0 + noise) || step >= best_step + PATIENCE {
            break;
        }
    }
    Ok(fit)
}
