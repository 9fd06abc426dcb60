//! Choosing the penalty from one path, without folds.

use super::{Smooth, Solver};
use crate::Result;
use crate::linalg::Real;

/// The ratio of each penalty to the one before.
pub(super) const STEP: f64 = 0.8;
/// The path ends near 1e-4 of the first penalty.
pub(super) const MAX_STEPS: usize = 42;
/// The risk estimate is unreliable once the active columns exceed this share of the samples.
const MAX_DF_SHARE: f64 = 0.7;
/// Steps without a new minimum after which the walk ends.
pub(super) const PATIENCE: usize = 3;
pub(super) const MAX_SWEEPS: usize = 1000;

/// The Lasso at the chosen penalty.
pub struct Fit {
    /// One for each column.
    pub coef: Vec<f64>,
    /// Whether this fit met the tolerance.
    pub converged: bool,
}

/// Follows the estimated risk down a path, until it has clearly passed its minimum.
#[derive(Clone)]
pub(crate) struct Walk {
    samples: usize,
    /// The number of unpenalised columns.
    free: usize,
    least_risk: f64,
    steps_since_least: usize,
    /// Past the minimum. A caller who walks on may still meet a fit that is far better.
    pub ended: bool,
    /// Out of degrees of freedom.
    pub exhausted: bool,
}

impl Walk {
    pub fn new(samples: usize, free: usize) -> Self {
        Self {
            samples,
            free,
            least_risk: f64::INFINITY,
            steps_since_least: 0,
            ended: false,
            exhausted: false,
        }
    }

    /// Takes the next fit, which has this many penalised nonzeros, and says if it is the best yet.
    /// `risk` gets the degrees of freedom.
    pub fn improves(&mut self, nonzeros: usize, risk: impl FnOnce(usize) -> f64) -> bool {
        let (df, room) = (self.free + nonzeros, self.samples.saturating_sub(self.free));
        if df >= self.samples || nonzeros as f64 > MAX_DF_SHARE * room as f64 {
            (self.ended, self.exhausted) = (true, true);
            return false;
        }
        let risk = risk(df);
        // Each active column moves the estimate by 2 / (n - df), and their number is noisy.
        let noise = 1.4 * (df as f64 + 10.0).sqrt() / (self.samples - df) as f64;
        if self.ended && risk * (1.0 + 2.0 * noise) >= self.least_risk {
            return false;
        }
        let best = risk < self.least_risk || (nonzeros == 0 && self.steps_since_least == 0);
        self.steps_since_least = if best { 0 } else { self.steps_since_least + 1 };
        self.least_risk = self.least_risk.min(risk);
        self.ended = risk > self.least_risk * (1.0 + noise) || self.steps_since_least >= PATIENCE;
        best
    }
}

/// The fit of least estimated risk. The rule reads the columns alike, whatever their order.
/// `risk` gets the solver and the degrees of freedom.
pub fn tuned_fit<T: Real, S: Smooth<T>>(
    smooth: S,
    risk: impl Fn(&Solver<T, S>, usize) -> f64,
    weights: Vec<f64>,
    samples: usize,
    tolerance: f64,
) -> Result<Fit> {
    let mut fit = Fit { coef: vec![0.0; weights.len()], converged: true };
    let mut walk = Walk::new(samples, weights.iter().filter(|&&weight| weight == 0.0).count());
    let mut solver = Solver::new(smooth, weights.clone(), MAX_SWEEPS)?;
    for step in 0..=MAX_STEPS {
        let converged = step == 0 || solver.solve(STEP * solver.penalty(), tolerance)?;
        let nonzeros = solver.active().filter(|&(j, _)| weights[j] > 0.0).count();
        if walk.improves(nonzeros, |df| risk(&solver, df)) {
            fit.coef.fill(0.0);
            solver.active().for_each(|(j, b)| fit.coef[j] = b);
            fit.converged = converged;
        }
        if walk.ended {
            break;
        }
    }
    Ok(fit)
}
