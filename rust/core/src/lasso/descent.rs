//! Coordinate descent on a penalised quadratic, with Anderson extrapolation and Newton steps.

use pulp::{Arch, Simd, WithSimd};

use crate::Result;
use crate::linalg::{Cholesky, Matrix, Real, axpy, dot, scale};
use crate::runtime::checkpoint;

/// Sweeps between two extrapolations.
const MEMORY: usize = 5;
/// A Newton step costs as much as so many sweeps, and one more for each so many nonzeros.
const NEWTON_PRICE: [usize; 2] = [10, 40];
/// With so many zeros in the working set, sweeps are quicker on a copy without them.
const IDLE: usize = 100;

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
        let curvatures = (0..point.coef.len()).map(|k| self.hessian[(k, k)]);
        let reciprocals: Vec<T> =
            curvatures.map(|h| if h > T::zero() { h.recip() } else { T::zero() }).collect();
        let mut history = Vec::with_capacity(MEMORY + 1);
        let (mut sweep, mut last_newton) = (0, 0);
        while sweep < budget {
            sweep += 1;
            checkpoint()?;
            Arch::new().dispatch(Sweep { problem: self, reciprocals: &reciprocals, point });
            let solved = |k: usize| {
                violation(point.coef[k], point.slope[k], self.thresholds[k]) <= self.tolerances[k]
            };
            if (0..point.coef.len()).all(solved) {
                return Ok(sweep);
            }
            history.push(point.coef.clone());
            if history.len() > MEMORY {
                self.try_jump(point, &extrapolate(&history));
                history.clear();
                let free = |&k: &usize| !point.coef[k].is_zero() || self.thresholds[k].is_zero();
                let free: Vec<usize> = (0..point.coef.len()).filter(free).collect();
                if point.coef.len() >= free.len() + IDLE.max(free.len() / 4) {
                    sweep += self.descend_on(point, &free, budget - sweep)?;
                } else if sweep - last_newton >= NEWTON_PRICE[0] + free.len() / NEWTON_PRICE[1] {
                    self.newton(point, &free)?;
                    last_newton = sweep;
                }
            }
        }
        Ok(budget)
    }

    /// Descends on the `free` coordinates alone.
    fn descend_on(&self, point: &mut Point<T>, free: &[usize], budget: usize) -> Result<usize> {
        let pick = |all: &[T]| free.iter().map(|&k| all[k]).collect::<Vec<T>>();
        let hessian = &self.hessian.submatrix(free);
        let (thresholds, tolerances) = (pick(&self.thresholds), pick(&self.tolerances));
        let mut own = Point { coef: pick(&point.coef), slope: pick(&point.slope) };
        let sweeps = Quadratic { hessian, thresholds, tolerances }.descend(&mut own, budget)?;
        free.iter().zip(own.coef).for_each(|(&k, b)| self.set(point, k, b));
        Ok(sweeps)
    }

    /// Minimises over the `free` coordinates at once, which sweeps are slow to do where columns are
    /// nearly dependent. One that reaches zero on the way stays there.
    fn newton(&self, point: &mut Point<T>, free: &[usize]) -> Result<()> {
        let (size, ridge) = (free.len(), 1.0 + (10.0 * T::epsilon().wide()).max(1e-12));
        let mut hessian = self.hessian.submatrix::<f64>(free);
        (0..size).for_each(|a| hessian[(a, a)] *= ridge);
        let factor = Cholesky::if_definite(hessian)?;
        let Some(factor) = factor else { return Ok(()) };
        let pull =
            |&k: &usize| (point.slope[k] - self.thresholds[k].copysign(point.coef[k])).wide();
        let mut step: Vec<f64> = free.iter().map(pull).collect();
        let mut coef: Vec<f64> = free.iter().map(|&k| point.coef[k].wide()).collect();
        factor.solve(&mut step);
        // Less the squares of these, the inverse is that of the coordinates that still move.
        let mut held: Vec<(usize, Vec<f64>)> = Vec::new();
        loop {
            checkpoint()?;
            let falls = |&a: &usize| coef[a] * step[a] < 0.0 && !self.thresholds[free[a]].is_zero();
            let reaches = (0..size).filter(falls).map(|a| (-coef[a] / step[a], a));
            let first = reaches.filter(|own| own.0 < 1.0).min_by(|x, y| x.0.total_cmp(&y.0));
            axpy(first.map_or(1.0, |own| own.0), &step, &mut coef);
            let Some((share, a)) = first else { break };
            let mut column = vec![0.0; size];
            (coef[a], column[a]) = (0.0, 1.0);
            factor.solve(&mut column);
            held.iter().for_each(|(_, earlier)| axpy(-earlier[a], earlier, &mut column));
            if column[a] <= 0.0 {
                break;
            }
            axpy(-step[a] / column[a], &column, &mut step);
            scale(1.0 - share, &mut step);
            scale(column[a].sqrt().recip(), &mut column);
            held.push((a, column));
            held.iter().for_each(|own| step[own.0] = 0.0);
        }
        let mut target = point.coef.clone();
        free.iter().zip(coef).for_each(|(&k, b)| target[k] = T::of(b));
        self.try_jump(point, &target);
        Ok(())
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

    fn set(&self, point: &mut Point<T>, k: usize, value: T) {
        if value != point.coef[k] {
            axpy(point.coef[k] - value, self.hessian.column(k), &mut point.slope);
            point.coef[k] = value;
        }
    }
}

/// One pass over the coordinates, compiled whole for each instruction set.
struct Sweep<'a, T> {
    problem: &'a Quadratic<'a, T>,
    /// Of the Hessian's diagonal.
    reciprocals: &'a [T],
    point: &'a mut Point<T>,
}

impl<T: Real> WithSimd for Sweep<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Point { coef, slope } = self.point;
        let size = coef.len();
        for k in 0..size {
            let threshold = self.problem.thresholds[k];
            if coef[k].is_zero() && slope[k].abs() <= threshold {
                continue;
            }
            let free = coef[k] + slope[k] * self.reciprocals[k];
            let excess = free.abs() - threshold * self.reciprocals[k];
            let value = if excess > T::zero() { excess.copysign(free) } else { T::zero() };
            T::axpy_with(simd, coef[k] - value, &self.problem.hessian.column(k)[..size], slope);
            coef[k] = value;
        }
    }
}

/// The affine combination of the iterates whose combined step is shortest: the last iterate less a
/// least-squares fit of the last step on the changes of step, by Gram-Schmidt.
fn extrapolate<T: Real>(history: &[Vec<T>]) -> Vec<T> {
    let differences = |all: &[Vec<T>]| -> Vec<Vec<T>> {
        let minus = |[old, new]: &[Vec<T>; 2]| new.iter().zip(old).map(|(&b, &a)| b - a).collect();
        all.array_windows().map(minus).collect()
    };
    let mut moves = differences(history);
    let mut changes = differences(&moves);
    let (mut target, mut left) = (history[MEMORY].clone(), moves[MEMORY - 1].clone());
    moves.remove(0);
    while let (Some(change), Some(step)) = (changes.pop(), moves.pop()) {
        let size = dot(&change, &change);
        if size > T::min_positive_value() {
            let others = changes.iter_mut().zip(&mut moves);
            for (rest, position) in others.chain([(&mut left, &mut target)]) {
                let weight = dot(&change, rest) / size;
                axpy(-weight, &change, rest);
                axpy(-weight, &step, position);
            }
        }
    }
    target
}
