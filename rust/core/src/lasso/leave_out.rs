//! The squared-loss Lasso from its moments, with all columns and with one left out.

use faer::MatRef;
use rayon::prelude::*;

use super::loss::squared_risk;
use super::tuning::{STEP, Walk};
use super::{Gram, Solver};
use crate::Result;
use crate::linalg::{Matrix, Real};

const MAX_SWEEPS: usize = 20_000;
/// The grid of penalties ends near 1e-6.
const GRID: i32 = 62;
const FIT_TOLERANCE: f64 = 1e-8;
/// A test statistic moves by about this much with the warm start, which has read its column.
const REFIT_TOLERANCE: f64 = 3e-4;
/// Refits that share a working set. It is fixed so that the thread count doesn't matter.
const CHUNK: usize = 32;

/// A regression on standardized columns, with `|y|^2 = n`.
pub struct Moments<'a> {
    /// X'X/n.
    pub gram: MatRef<'a, f64>,
    /// X'y/n.
    pub linear: &'a [f64],
    /// Each column's multiple of the penalty.
    pub weights: &'a [f64],
    /// The rows, less the columns that were projected out.
    pub samples: usize,
}

/// The Lasso with all columns.
pub struct Solution {
    /// Where it was solved.
    pub penalty: f64,
    /// One for each column.
    pub coef: Vec<f64>,
    /// Whether it met its tolerance.
    pub converged: bool,
}

/// The Lasso without column j, whose residual is r.
#[derive(Clone, Copy, Default)]
pub struct LeftOut {
    /// (Omega X'r)_j / n.
    pub score: f64,
    /// |r|^2 / n.
    pub mean_square: f64,
    /// The number of nonzero coefficients.
    pub df: usize,
    /// Whether it met its tolerance.
    pub converged: bool,
}

/// No column decides the grid, so a walk without column j doesn't read that column.
fn grid() -> impl Iterator<Item = f64> {
    (0..=GRID).map(|step| STEP.powi(step))
}

fn mean_square<T: Real>(solver: &Solver<T, Gram<'_, T>>) -> f64 {
    (1.0 + 2.0 * solver.loss()).max(0.0)
}

impl Moments<'_> {
    /// The fit at `penalty`, or at the penalty of least tau-hat.
    pub fn fit(&self, penalty: Option<f64>) -> Result<Solution> {
        let gram = Matrix::copy_of(self.gram);
        let smooth = Gram::new(&gram, self.linear);
        let mut solver = Solver::new(smooth, self.weights.to_vec(), MAX_SWEEPS)?;
        if penalty.is_none() {
            let (mut walk, mut best) = (Walk::new(self.samples, 0), (1.0, Vec::new()));
            for penalty in grid() {
                solver.solve(penalty, REFIT_TOLERANCE)?;
                let risk = |df| squared_risk(mean_square(&solver), df, self.samples);
                if walk.improves(solver.active().count(), risk) {
                    best = (penalty, solver.active().collect());
                }
                // Correlated columns with opposite effects enter late, after the risk has risen.
                if walk.exhausted {
                    break;
                }
            }
            solver.start_at(best.0, best.1.into_iter());
        }
        let penalty = penalty.unwrap_or(solver.penalty());
        solver.approach(penalty)?;
        let converged = solver.solve(penalty, FIT_TOLERANCE)?;
        let mut coef = vec![0.0; self.weights.len()];
        solver.active().for_each(|(j, b)| coef[j] = b);
        Ok(Solution { penalty, coef, converged })
    }

    /// The fit without each of `columns`: at the penalty of `full`, or else at the penalty of least
    /// tau-hat without that column. Single precision serves unless its rounding would show.
    pub fn leave_out(
        &self,
        full: Option<&Solution>,
        precision: MatRef<'_, f64>,
        columns: &[usize],
    ) -> Result<Vec<LeftOut>> {
        let rough = self.leave_out_in::<f32>(full, precision, columns)?;
        if rough.iter().all(|fit| fit.converged && fit.mean_square > 1e-3) {
            return Ok(rough);
        }
        self.leave_out_in::<f64>(full, precision, columns)
    }

    fn leave_out_in<T: Real>(
        &self,
        full: Option<&Solution>,
        precision: MatRef<'_, f64>,
        columns: &[usize],
    ) -> Result<Vec<LeftOut>> {
        let gram = Matrix::<T>::copy_of(self.gram);
        let linear: Vec<T> = self.linear.iter().map(|&c| T::of(c)).collect();
        let mut solver = Solver::new(Gram::new(&gram, &linear), self.weights.to_vec(), MAX_SWEEPS)?;
        if let Some(Solution { penalty, coef, .. }) = full {
            solver.start_at(*penalty, coef.iter().copied().enumerate().filter(|(_, b)| *b != 0.0));
            return self.refits(&mut solver, *penalty, precision, columns);
        }
        let mut walks = vec![Walk::new(self.samples, 0); columns.len()];
        let mut best = vec![LeftOut::default(); columns.len()];
        for penalty in grid() {
            let walking: Vec<usize> = (0..columns.len()).filter(|&k| !walks[k].ended).collect();
            if walking.is_empty() {
                break;
            }
            let left: Vec<usize> = walking.iter().map(|&k| columns[k]).collect();
            let fits = self.refits(&mut solver, penalty, precision, &left)?;
            for (k, fit) in walking.into_iter().zip(fits) {
                if walks[k].improves(fit.df, |df| squared_risk(fit.mean_square, df, self.samples)) {
                    best[k] = fit;
                }
            }
        }
        Ok(best)
    }

    /// Solves with all columns, and again without each of `columns` that is active there.
    fn refits<T: Real>(
        &self,
        full: &mut Solver<T, Gram<'_, T>>,
        penalty: f64,
        precision: MatRef<'_, f64>,
        columns: &[usize],
    ) -> Result<Vec<LeftOut>> {
        let read = |solver: &Solver<T, Gram<'_, T>>, j: usize, met: bool| LeftOut {
            score: precision.col(j).iter().zip(solver.slope()).map(|(w, g)| w * g.wide()).sum(),
            mean_square: mean_square(solver),
            df: solver.active().count(),
            converged: met && solver.resolves(REFIT_TOLERANCE),
        };
        let met = full.solve(penalty, REFIT_TOLERANCE)?;
        let full = &*full;
        let mut is_active = vec![false; self.weights.len()];
        full.active().for_each(|(j, _)| is_active[j] = true);
        let active: Vec<usize> = columns.iter().copied().filter(|&j| is_active[j]).collect();
        let refit = |chunk: &[usize]| -> Result<Vec<LeftOut>> {
            let mut solver = full.clone();
            let without = |&j: &usize| {
                solver.set_weight(j, f64::INFINITY);
                solver.start_at(penalty, full.active().filter(|&(k, _)| k != j));
                let met = solver.solve(penalty, REFIT_TOLERANCE)?;
                solver.set_weight(j, self.weights[j]);
                Ok(read(&solver, j, met))
            };
            chunk.iter().map(without).collect()
        };
        let chunks = active.par_chunks(CHUNK).map(refit).collect::<Result<Vec<_>>>()?;
        let mut refitted = chunks.into_iter().flatten();
        let each =
            |&j: &usize| if is_active[j] { refitted.next() } else { Some(read(full, j, met)) };
        Ok(columns.iter().filter_map(each).collect())
    }
}
