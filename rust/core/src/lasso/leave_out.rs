//! The squared-loss Lasso, with all columns and with one left out.

use std::collections::HashMap;
use std::sync::Arc;

use faer::MatRef;
use rayon::prelude::*;

use super::loss::squared_risk;
use super::tuning::{STEP, Walk};
use super::{Columns, Empirical, Gram, Smooth, Solver, Squared};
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

/// Standardized columns X, and a y with `|y|^2 = n`.
pub enum Data<'a> {
    /// X'X/n and X'y/n.
    Moments(MatRef<'a, f64>, &'a [f64]),
    /// X and y themselves, where X'X would be too large.
    Rows(MatRef<'a, f64>, &'a [f64]),
}

/// A regression.
pub struct LeastSquares<'a> {
    /// What it is of.
    pub data: Data<'a>,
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

/// The Lasso without each of some columns. Many columns share a fit.
pub struct LeftOut {
    /// A column for each distinct fit.
    pub coef: Matrix<f64>,
    /// For each column that was left out, its fit.
    pub fits: Vec<usize>,
    /// Whether all met their tolerance.
    pub converged: bool,
}

#[derive(Default)]
struct Refit {
    active: Vec<(usize, f64)>,
    mean_square: f64,
    converged: bool,
}

/// No column decides the grid, so a walk without column j doesn't read that column.
fn grid() -> impl Iterator<Item = f64> {
    (0..=GRID).map(|step| STEP.powi(step))
}

/// |r|^2 / n, given the loss without any column.
fn mean_square<T: Real>(solver: &Solver<T, impl Smooth<T>>, empty: f64) -> f64 {
    (1.0 + 2.0 * (solver.loss() - empty)).max(0.0)
}

/// Evaluates an expression with the loss of the data, in a precision.
macro_rules! with_loss {
    ($data:expr, $real:ty, |$loss:ident| $body:expr) => {{
        let (Data::Moments(matrix, vector) | Data::Rows(matrix, vector)) = $data;
        let matrix = Matrix::<$real>::copy_of(matrix);
        let y: Vec<$real> = vector.iter().map(|&value| Real::of(value)).collect();
        if let Data::Moments(..) = $data {
            let $loss = Gram::new(&matrix, &y);
            $body
        } else {
            let $loss = Empirical::new(Columns::of(&matrix), Squared { y, samples: matrix.rows() });
            $body
        }
    }};
}

impl LeastSquares<'_> {
    /// The fit at `penalty`, or at the penalty of least tau-hat.
    pub fn fit(&self, penalty: Option<f64>) -> Result<Solution> {
        with_loss!(self.data, f64, |loss| self.fit_of(loss, penalty))
    }

    fn fit_of(&self, loss: impl Smooth<f64>, penalty: Option<f64>) -> Result<Solution> {
        let mut solver = Solver::new(loss, self.weights.to_vec(), MAX_SWEEPS)?;
        let empty = solver.loss();
        if penalty.is_none() {
            let (mut walk, mut best) = (Walk::new(self.samples, 0), (1.0, Vec::new()));
            for penalty in grid() {
                solver.solve(penalty, REFIT_TOLERANCE)?;
                let risk = |df| squared_risk(mean_square(&solver, empty), df, self.samples);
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
    pub fn leave_out(&self, full: Option<&Solution>, columns: &[usize]) -> Result<LeftOut> {
        let mut each = with_loss!(self.data, f32, |loss| self.leave_out_of(loss, full, columns))?;
        if !each.iter().all(|fit| fit.converged && fit.mean_square > 1e-3) {
            each = with_loss!(self.data, f64, |loss| self.leave_out_of(loss, full, columns))?;
        }
        let mut places = HashMap::new();
        let mut place = |fit: &Arc<Refit>| {
            let next = places.len();
            *places.entry(Arc::as_ptr(fit)).or_insert(next)
        };
        let fits: Vec<usize> = each.iter().map(&mut place).collect();
        let mut coef = Matrix::zeros(self.weights.len(), places.len());
        for (fit, &k) in each.iter().zip(&fits) {
            fit.active.iter().for_each(|&(j, b)| coef[(j, k)] = b);
        }
        Ok(LeftOut { coef, fits, converged: each.iter().all(|fit| fit.converged) })
    }

    fn leave_out_of<T: Real>(
        &self,
        loss: impl Smooth<T> + Clone + Sync,
        full: Option<&Solution>,
        columns: &[usize],
    ) -> Result<Vec<Arc<Refit>>> {
        let mut solver = Solver::new(loss, self.weights.to_vec(), MAX_SWEEPS)?;
        let empty = solver.loss();
        if let Some(Solution { penalty, coef, .. }) = full {
            solver.start_at(*penalty, coef.iter().copied().enumerate().filter(|(_, b)| *b != 0.0));
            return self.refits(&mut solver, *penalty, empty, columns);
        }
        let mut walks = vec![Walk::new(self.samples, 0); columns.len()];
        let mut best: Vec<Arc<Refit>> = columns.iter().map(|_| Arc::default()).collect();
        for penalty in grid() {
            let walking: Vec<usize> = (0..columns.len()).filter(|&k| !walks[k].ended).collect();
            if walking.is_empty() {
                break;
            }
            let left: Vec<usize> = walking.iter().map(|&k| columns[k]).collect();
            let fits = self.refits(&mut solver, penalty, empty, &left)?;
            for (k, fit) in walking.into_iter().zip(fits) {
                let risk = |df| squared_risk(fit.mean_square, df, self.samples);
                if walks[k].improves(fit.active.len(), risk) {
                    best[k] = fit;
                }
            }
        }
        Ok(best)
    }

    /// Solves with all columns, and again without each of `columns` that is active there.
    fn refits<T: Real, S: Smooth<T> + Clone + Sync>(
        &self,
        full: &mut Solver<T, S>,
        penalty: f64,
        empty: f64,
        columns: &[usize],
    ) -> Result<Vec<Arc<Refit>>> {
        let read = |solver: &Solver<T, S>, met: bool| {
            Arc::new(Refit {
                active: solver.active().collect(),
                mean_square: mean_square(solver, empty),
                converged: met && solver.resolves(REFIT_TOLERANCE),
            })
        };
        let met = full.solve(penalty, REFIT_TOLERANCE)?;
        let full = &*full;
        let mut is_active = vec![false; self.weights.len()];
        full.active().for_each(|(j, _)| is_active[j] = true);
        let active: Vec<usize> = columns.iter().copied().filter(|&j| is_active[j]).collect();
        let refit = |chunk: &[usize]| -> Result<Vec<_>> {
            let mut solver = full.clone();
            let without = |&j: &usize| {
                solver.set_weight(j, f64::INFINITY);
                solver.start_at(penalty, full.active().filter(|&(k, _)| k != j));
                let met = solver.solve(penalty, REFIT_TOLERANCE)?;
                solver.set_weight(j, self.weights[j]);
                Ok(read(&solver, met))
            };
            chunk.iter().map(without).collect()
        };
        let chunks = active.par_chunks(CHUNK).map(refit).collect::<Result<Vec<_>>>()?;
        let (mut refitted, shared) = (chunks.into_iter().flatten(), read(full, met));
        let each = |&j: &usize| if is_active[j] { refitted.next() } else { Some(shared.clone()) };
        Ok(columns.iter().filter_map(each).collect())
    }
}
