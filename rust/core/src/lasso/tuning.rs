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
    let mut solver = Solver::new(smooth, weights, MAX_SWEEPS)?;
    let mut best_df = solver.active().count();
    let (mut best_risk, mut best_step) = (solver.smooth().risk(best_df), 0);
    for step in 1..=MAX_STEPS {
        let converged = solver.solve(STEP * solver.penalty(), tolerance)?;
        let df = solver.active().count();
        if df as f64 > MAX_DF_SHARE * samples as f64 {
            break;
        }
        let risk = solver.smooth().risk(df);
        if risk < best_risk {
            (best_risk, best_df, best_step) = (risk, df, step);
            fit.coef.fill(0.0);
            solver.active().for_each(|(j, b)| fit.coef[j] = b);
            fit.converged = converged;
        } else if df >= best_df + best_df / 4 + 10 || step >= best_step + 4 {
            // The estimate moves by 2/n with each column that enters, so a rise over a few columns
            // may be noise.
            break;
        }
    }
    Ok(fit)
}
