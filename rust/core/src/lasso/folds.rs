//! Choosing the penalty by cross-validation.

use super::tuning::{MAX_STEPS, MAX_SWEEPS, PATIENCE, STEP};
use super::{Fit, Smooth, Solver};
use crate::Result;
use crate::linalg::Real;

/// The fit to all samples, at the penalty of least held-out loss. Each fold is the loss on its
/// training samples, and that on the others.
pub fn cross_validated_fit<T: Real, S: Smooth<T>>(
    whole: impl Smooth<T>,
    folds: Vec<(S, S)>,
    weights: &[f64],
    tolerance: f64,
) -> Result<Fit> {
    let mut solver = Solver::new(whole, weights.to_vec(), MAX_SWEEPS)?;
    let start = |(training, held)| Ok((Solver::new(training, weights.to_vec(), MAX_SWEEPS)?, held));
    let mut folds: Vec<(Solver<T, S>, S)> = folds.into_iter().map(start).collect::<Result<_>>()?;
    let (mut best, mut least) = (0, f64::INFINITY);
    for step in 0..=MAX_STEPS {
        let (penalty, mut loss) = (solver.penalty() * STEP.powi(step as i32), 0.0);
        for (fold, held) in &mut folds {
            fold.solve(penalty, tolerance)?;
            let (members, coef): (Vec<_>, Vec<_>) =
                fold.active().map(|(j, b)| (j, T::of(b))).unzip();
            loss += held.move_to(&members, &coef);
        }
        if loss < least {
            (best, least) = (step, loss);
        } else if step >= best + PATIENCE {
            break;
        }
    }
    let mut fit = Fit { coef: vec![0.0; weights.len()], converged: true };
    for _ in 0..best {
        fit.converged = solver.solve(STEP * solver.penalty(), tolerance)?;
    }
    solver.active().for_each(|(j, b)| fit.coef[j] = b);
    Ok(fit)
}
