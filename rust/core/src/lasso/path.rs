//! The Lasso over a list of penalties.

use faer::MatRef;

use super::{Columns, Empirical, Family, Gram, Logistic, Smooth, Solver, Squared};
use crate::Result;
use crate::linalg::{Matrix, Real, dot, gram};

const MAX_SWEEPS: usize = 20_000;
/// The least absolute tolerance that single precision is trusted with.
const SINGLE_PRECISION_LIMIT: f64 = 4e-6;

/// Where to solve.
pub enum Penalties<'a> {
    /// At these penalties, which must decrease.
    Given(&'a [f64]),
    /// At these decreasing multiples of the least penalty that leaves the fit empty.
    Relative(&'a [f64]),
}

/// A Lasso on columns and a response of mean square near 1. An intercept is a column of weight 0.
pub struct PathProblem<'a> {
    /// The design.
    pub x: MatRef<'a, f64>,
    /// The response.
    pub y: &'a [f64],
    /// Decides the loss.
    pub family: Family,
    /// Each column's multiple of the penalty.
    pub weights: &'a [f64],
    /// Where to solve.
    pub penalties: Penalties<'a>,
    /// See [`Solver::solve`].
    pub tolerance: f64,
}

/// The solutions.
pub struct Path {
    /// The penalties solved at.
    pub penalties: Vec<f64>,
    /// A column for each penalty.
    pub coef: Matrix<f64>,
    /// Whether each solution met the tolerance.
    pub converged: Vec<bool>,
}

/// Solves the path, in single precision where the tolerance leaves room for its rounding.
pub fn lasso_path(problem: &PathProblem<'_>) -> Result<Path> {
    let least_weight =
        problem.weights.iter().filter(|&&w| w > 0.0).fold(f64::MAX, |a, &b| a.min(b));
    let least_penalty = match problem.penalties {
        Penalties::Given(penalties) => penalties.last().copied().unwrap_or(0.0),
        // The first penalty is known beforehand only if every column is penalised.
        Penalties::Relative(_) if problem.weights.contains(&0.0) => 0.0,
        Penalties::Relative(shares) => {
            let slopes = problem.x.transpose() * faer::ColRef::from_slice(problem.y);
            let first = slopes.iter().zip(problem.weights).map(|(g, w)| g.abs() / w);
            first.fold(0.0, f64::max) / problem.y.len() as f64 * shares.last().unwrap_or(&0.0)
        }
    };
    if problem.tolerance * least_penalty * least_weight >= SINGLE_PRECISION_LIMIT {
        in_precision::<f32>(problem)
    } else {
        in_precision::<f64>(problem)
    }
}

fn in_precision<T: Real>(problem: &PathProblem<'_>) -> Result<Path> {
    let (samples, columns) = problem.x.shape();
    let x = Matrix::<T>::copy_of(problem.x);
    let y: Vec<T> = problem.y.iter().map(|&y| T::of(y)).collect();
    let (Penalties::Given(penalties) | Penalties::Relative(penalties)) = problem.penalties;
    match problem.family {
        // X'X costs about as much as `columns / 16` passes over X, and each penalty takes a few.
        Family::Gaussian if columns <= samples && columns <= 16 * penalties.len() => {
            let share = T::of(1.0 / samples as f64);
            let linear: Vec<T> = (0..columns).map(|j| share * dot(x.column(j), &y)).collect();
            walk(Gram::new(&gram(x.view(), share)?, &linear), problem)
        }
        Family::Gaussian => {
            walk(Empirical::new(Columns::of(&x), Squared { y: &y, samples }), problem)
        }
        Family::Binomial => walk(Empirical::new(Columns::of(&x), Logistic { y: &y }), problem),
    }
}

fn walk<T: Real>(smooth: impl Smooth<T>, problem: &PathProblem<'_>) -> Result<Path> {
    let mut solver = Solver::new(smooth, problem.weights.to_vec(), MAX_SWEEPS)?;
    let penalties = match problem.penalties {
        Penalties::Given(penalties) => penalties.to_vec(),
        Penalties::Relative(shares) => shares.iter().map(|s| s * solver.penalty()).collect(),
    };
    let mut coef = Matrix::zeros(problem.weights.len(), penalties.len());
    let mut converged = Vec::with_capacity(penalties.len());
    for (k, &penalty) in penalties.iter().enumerate() {
        // A long jump is slower than a few rough solutions on the way.
        while penalty > 0.0 && 0.4 * solver.penalty() > penalty {
            solver.solve(0.6 * solver.penalty(), problem.tolerance.max(0.05))?;
        }
        converged.push(solver.solve(penalty, problem.tolerance)?);
        solver.active().for_each(|(j, b)| coef[(j, k)] = b);
    }
    Ok(Path { penalties, coef, converged })
}
