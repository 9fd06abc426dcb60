//! The Lasso over a list of penalties.

use faer::MatRef;

use super::{Columns, Family, Gram, Response, Smooth, Solver};
use crate::Result;
use crate::linalg::{Matrix, Real, dot, gram};

const MAX_SWEEPS: usize = 20_000;
/// The KKT conditions hold to this many times the gap's tolerance, however small the gap already is.
const MOST_SLACK: f64 = 20.0;
const LEAST_SINGLE_TOLERANCE: f64 = 5e-5;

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
    pub response: &'a Response,
    /// Each coefficient's multiple of the penalty.
    pub weights: &'a [f64],
    /// Where to solve.
    pub penalties: Penalties<'a>,
    /// The duality gap allowed, as a share of the loss without the penalised columns.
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

/// Solves the path: in single precision while its rounding stays well within the tolerance, and
/// from there on in double.
pub fn lasso_path(problem: &PathProblem<'_>) -> Result<Path> {
    let (Penalties::Given(grid) | Penalties::Relative(grid)) = problem.penalties;
    let coef = Matrix::zeros(problem.weights.len(), grid.len());
    let mut path = Path { penalties: Vec::new(), coef, converged: Vec::new() };
    if problem.tolerance >= LEAST_SINGLE_TOLERANCE {
        extend::<f32>(&mut path, problem, true)?;
    }
    if path.converged.len() < grid.len() {
        extend::<f64>(&mut path, problem, false)?;
    }
    Ok(path)
}

/// Solves at the penalties that `path` lacks. A `tentative` run ends at the first that needs more
/// precision.
fn extend<T: Real>(path: &mut Path, problem: &PathProblem<'_>, tentative: bool) -> Result<()> {
    let (samples, columns) = problem.x.shape();
    let x = Matrix::<T>::copy_of(problem.x);
    // X'X costs about as much as `columns / 16` passes over X, and each penalty takes two or more.
    let narrow = columns <= samples && columns <= 32 * path.coef.columns();
    if problem.response.family == Family::Gaussian && narrow {
        let y: Vec<T> = problem.response.y.iter().map(|&y| T::of(y)).collect();
        let share = T::of(1.0 / samples as f64);
        let linear: Vec<T> = (0..columns).map(|j| share * dot(x.column(j), &y)).collect();
        return walk(Gram::new(&gram(x.view(), share)?, &linear), path, problem, tentative);
    }
    walk(problem.response.loss(Columns::of(&x), samples), path, problem, tentative)
}

fn walk<T: Real>(
    smooth: impl Smooth<T>,
    path: &mut Path,
    problem: &PathProblem<'_>,
    tentative: bool,
) -> Result<()> {
    let mut solver = Solver::new(smooth, problem.weights.to_vec(), MAX_SWEEPS)?;
    path.penalties = match problem.penalties {
        Penalties::Given(penalties) => penalties.to_vec(),
        Penalties::Relative(shares) => shares.iter().map(|s| s * solver.penalty()).collect(),
    };
    let null_loss =
        if problem.response.family == Family::Gaussian { 0.5 } else { solver.loss().max(1e-9) };
    for (k, &penalty) in path.penalties.iter().enumerate().skip(path.converged.len()) {
        solver.approach(penalty)?;
        // With KKT violations of at most e times the penalty, the duality gap is at most
        // 2 e (the penalty term) + e^2 (the loss). This is the e that makes it the tolerance.
        let allowed = |solver: &Solver<T, _>| {
            let norm: f64 = solver.active().map(|(j, b)| problem.weights[j] * b.abs()).sum();
            let share = penalty * norm / null_loss;
            let root = problem.tolerance / (share + (share * share + problem.tolerance).sqrt());
            root.min(MOST_SLACK * problem.tolerance)
        };
        let met = loop {
            let slack = 0.85 * allowed(&solver);
            let met = solver.solve(penalty, slack)?;
            if tentative && !(met && solver.resolves(slack)) {
                return Ok(());
            }
            if !met || slack <= allowed(&solver) {
                break met;
            }
        };
        solver.active().for_each(|(j, b)| path.coef[(j, k)] = b);
        path.converged.push(met);
    }
    Ok(())
}
