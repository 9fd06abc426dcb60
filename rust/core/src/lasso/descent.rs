//! Coordinate descent on a penalised quadratic, with Anderson extrapolation.

use crate::Result;
use crate::linalg::{Cholesky, Matrix, Real, axpy, dot};
use crate::runtime::checkpoint;

/// Sweeps between two extrapolations.
const MEMORY: usize = 5;

/// How far a coordinate is from its KKT condition, given the loss's negative gradient.
pub(super) fn violation<T: Real>(coef: T, slope: T, threshold: T) -> T {
    if coef.is_zero() { slope.abs() - threshold } else { (slope - threshold.copysign(coef)).abs() }
}

/// Coefficients, and the quadratic's negative gradient there.
#[derive(Clone)]
pub(super) struct Point<T> {
    pub coef: Vec<T>,
    pub slope: Vec<T>,
}

/// The problem on the working set.
pub(super) struct Quadratic<'a, T> {
    /// May be larger than the working set; its leading block counts.
    pub hessian: &'a Matrix<T>,
    /// Each coordinate's penalty.
    pub thresholds: Vec<T>,
    /// The violation at which each coordinate counts as solved.
    pub tolerances: Vec<T>,
}

impl<T: Real> Quadratic<'_, T> {
    /// Descends until the tolerances are met or `budget` sweeps are made. Returns the sweeps made.
    pub fn descend(&self, point: &mut Point<T>, budget: usize) -> Result<usize> {
        let mut history = Vec::with_capacity(MEMORY + 1);
        for sweep in 1..=budget {
            checkpoint()?;
            self.sweep(point);
            let solved = |k: usize| {
                violation(point.coef[k], point.slope[k], self.thresholds[k]) <= self.tolerances[k]
            };
            if (0..point.coef.len()).all(solved) {
                return Ok(sweep);
            }
            history.push(point.clone());
            if history.len() > MEMORY {
                if let Some(target) = extrapolate(&history)? {
                    self.try_jump(point, &target);
                }
                history.clear();
            }
        }
        Ok(budget)
    }

    /// Moves to `target` if that lowers the objective. A coordinate that would change its sign, or
    /// leave zero, is held at zero.
    pub fn try_jump(&self, point: &mut Point<T>, target: &[T]) {
        let mut moved = point.clone();
        for (k, &value) in target.iter().enumerate() {
            let free = value * point.coef[k] > T::zero() || self.thresholds[k].is_zero();
            self.set(&mut moved, k, if free { value } else { T::zero() });
        }
        let change = |k: usize| {
            let (old, new) = (point.coef[k], moved.coef[k]);
            let smooth = T::of(0.5) * (point.slope[k] + moved.slope[k]) * (old - new);
            (smooth + self.thresholds[k] * (new.abs() - old.abs())).wide()
        };
        if (0..target.len()).map(change).sum::<f64>() < 0.0 {
            *point = moved;
        }
    }

    fn sweep(&self, point: &mut Point<T>) {
        for k in 0..point.coef.len() {
            if point.coef[k].is_zero() && point.slope[k].abs() <= self.thresholds[k] {
                continue;
            }
            let curvature = self.hessian[(k, k)];
            if curvature > T::zero() {
                let pull = point.slope[k] + curvature * point.coef[k];
                let shrunk = (pull.abs() - self.thresholds[k]).max(T::zero());
                self.set(point, k, shrunk.copysign(pull) / curvature);
            }
        }
    }

    fn set(&self, point: &mut Point<T>, k: usize, value: T) {
        if value != point.coef[k] {
            axpy(point.coef[k] - value, self.hessian.column(k), &mut point.slope);
            point.coef[k] = value;
        }
    }
}

/// The affine combination of the iterates whose combined step is shortest.
fn extrapolate<T: Real>(history: &[Point<T>]) -> Result<Option<Vec<T>>> {
    let size = history[0].coef.len();
    let steps =
        Matrix::from_fn(size, MEMORY, |i, k| (history[k + 1].coef[i] - history[k].coef[i]).wide());
    let normal = Matrix::from_fn(MEMORY, MEMORY, |i, j| {
        dot(steps.column(i), steps.column(j)) * if i == j { 1.0 + 1e-8 } else { 1.0 }
    });
    let Some(factor) = Cholesky::if_definite(normal)? else { return Ok(None) };
    let inverse = factor.inverse()?;
    let weights: Vec<f64> = (0..MEMORY).map(|k| inverse.column(k).iter().sum()).collect();
    let total: f64 = weights.iter().sum();
    let last = &history[MEMORY].coef;
    let combine = |i: usize| {
        let offsets = history[1..].iter().map(|point| (point.coef[i] - last[i]).wide());
        last[i] + T::of(offsets.zip(&weights).map(|(d, w)| d * w).sum::<f64>() / total)
    };
    Ok(Some((0..size).map(combine).collect()))
}
