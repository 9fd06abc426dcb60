//! Damped Newton steps on S. Conjugate gradients solve for each step, at O(p^2) a product, so the
//! Hessian is never formed and a step costs one inverse: A = inv(2H - S).

use crate::linalg::{BlockDiagonal, Cholesky, Matrix, dot, gram, scale};
use crate::{Error, Result};

const MAX_STEPS: usize = 60;
const MAX_HALVINGS: usize = 50;
const MAX_PRODUCTS: usize = 200;

/// A convex function of S.
pub(super) enum Objective<'a, 'b> {
    /// -logdet(2H - S) - logdet(S).
    Entropy,
    /// tr(A) + tr inv(S).
    Variance,
    /// The entropy's terms, less tr(reward S) and logdet(ceiling - S).
    Barrier { reward: BlockDiagonal<'a>, ceiling: &'b BlockDiagonal<'a> },
}

/// The Cholesky factor of 2H - S, if there is one.
pub(super) fn factor_slack(h: &Matrix<f64>, s: &BlockDiagonal<'_>) -> Result<Option<Cholesky>> {
    let mut slack = h.clone();
    scale(2.0, slack.values_mut());
    s.add_to(-1.0, &mut slack);
    Cholesky::if_definite(slack)
}

/// 2H - S, in the form that the objective's value needed.
enum Slack {
    Factor(Cholesky),
    Inverse(Matrix<f64>),
}

/// The sum of `term` over the eigenvalues, if all are positive.
fn spectral_sum(matrix: &BlockDiagonal<'_>, term: fn(f64) -> f64) -> Result<Option<f64>> {
    Ok(matrix.eigenvalues()?.into_iter().map(|x| (x > 0.0).then(|| term(x))).sum())
}

impl<'a> Objective<'a, '_> {
    /// The value, if S is feasible.
    fn evaluate(&self, h: &Matrix<f64>, s: &BlockDiagonal<'a>) -> Result<Option<(f64, Slack)>> {
        let own = match self {
            Self::Entropy => spectral_sum(s, f64::ln)?.map(|sum| -sum),
            Self::Variance => spectral_sum(s, f64::recip)?,
            Self::Barrier { reward, ceiling } => {
                let room = spectral_sum(&(*ceiling).clone().plus(-1.0, s), f64::ln)?;
                room.zip(spectral_sum(s, f64::ln)?).map(|(a, b)| -a - b - reward.inner(s))
            }
        };
        let Some(own) = own else { return Ok(None) };
        let Some(factor) = factor_slack(h, s)? else { return Ok(None) };
        Ok(Some(if matches!(self, Self::Variance) {
            let inverse = factor.inverse()?;
            (own + (0..h.rows()).map(|j| inverse[(j, j)]).sum::<f64>(), Slack::Inverse(inverse))
        } else {
            (own - factor.log_determinant(), Slack::Factor(factor))
        }))
    }

    /// The gradient and the Newton step.
    fn direction(
        &self,
        s: &BlockDiagonal<'a>,
        a: &Matrix<f64>,
    ) -> Result<(BlockDiagonal<'a>, BlockDiagonal<'a>)> {
        let own = s.power(-1.0)?;
        let a_blocks = s.blocks_of(a.view());
        let curvature = a_blocks.clone().plus(1.0, &own);
        let entropy_gradient = a_blocks.plus(-1.0, &own);
        let entropy =
            |d: &BlockDiagonal<'a>| Ok(d.between_dense(a, a)?.plus(1.0, &d.between(&own, &own)));
        match self {
            Self::Entropy => {
                conjugate_gradients(entropy_gradient, &curvature.power(-1.0)?, entropy)
            }
            Self::Variance => {
                let (squared, own_squared) = (gram(a.view(), 1.0)?, s.power(-2.0)?);
                let gradient = s.blocks_of(squared.view()).plus(-1.0, &own_squared);
                conjugate_gradients(gradient, &curvature.power(-1.5)?, |d| {
                    let own_part = d.between(&own, &own_squared);
                    Ok(d.between_dense(a, &squared)?.plus(1.0, &own_part).times(2.0))
                })
            }
            Self::Barrier { reward, ceiling } => {
                let room = (*ceiling).clone().plus(-1.0, s).power(-1.0)?;
                let gradient = entropy_gradient.plus(1.0, &room).plus(-1.0, reward);
                conjugate_gradients(gradient, &curvature.plus(1.0, &room).power(-1.0)?, |d| {
                    Ok(entropy(d)?.plus(1.0, &d.between(&room, &room)))
                })
            }
        }
    }
}

/// Solves `hessian(step) = -gradient`, preconditioned by R -> M R M. Returns gradient and step.
fn conjugate_gradients<'a>(
    gradient: BlockDiagonal<'a>,
    m: &BlockDiagonal<'a>,
    hessian: impl Fn(&BlockDiagonal<'a>) -> Result<BlockDiagonal<'a>>,
) -> Result<(BlockDiagonal<'a>, BlockDiagonal<'a>)> {
    let mut residual = gradient.clone().times(-1.0);
    let mut step = gradient.clone().times(0.0);
    let mut direction = residual.between(m, m);
    let mut size = residual.inner(&direction);
    let goal = 1e-4 * size;
    for _ in 0..MAX_PRODUCTS {
        if size <= goal {
            break;
        }
        let image = hessian(&direction)?;
        let curvature = direction.inner(&image);
        if curvature.is_nan() || curvature <= 0.0 {
            break;
        }
        step = step.plus(size / curvature, &direction);
        residual = residual.plus(-size / curvature, &image);
        let preconditioned = residual.between(m, m);
        let previous = std::mem::replace(&mut size, residual.inner(&preconditioned));
        direction = preconditioned.plus(size / previous, &direction);
    }
    Ok((gradient, step))
}

/// Minimises from `s`, shrunk until it is feasible. Returns a feasible S and whether it converged.
pub(super) fn minimise<'a>(
    h: &Matrix<f64>,
    s: BlockDiagonal<'a>,
    objective: &Objective<'a, '_>,
    mut length: f64,
) -> Result<(BlockDiagonal<'a>, bool)> {
    let zero = s.clone().times(0.0);
    let Some((mut s, mut value, mut slack)) =
        backtrack(h, objective, &zero, &s, 1.0, |_| f64::MAX)?
    else {
        return Err(Error::NotPositiveDefinite { column: h.rows() - 1 });
    };
    for _ in 0..MAX_STEPS {
        let a = match slack {
            Slack::Factor(factor) => factor.inverse()?,
            Slack::Inverse(inverse) => inverse,
        };
        let (gradient, step) = objective.direction(&s, &a)?;
        drop(a);
        let decrement = -gradient.inner(&step);
        let enough = |t: f64| value - 0.1 * t * decrement + 1e-12 * value.abs();
        let Some(next) = backtrack(h, objective, &s, &step, length, enough)? else { break };
        // Convergence is quadratic, so after a step this small the error is near its square.
        let solved = match objective {
            Objective::Barrier { .. } => decrement <= 0.05 * h.rows() as f64,
            _ => {
                let root = s.power(-0.5)?;
                let relative = step.between(&root, &root).eigenvalues()?;
                let small = relative.iter().all(|x| x.abs() <= 0.1);
                small && dot(&relative, &relative) <= 1e-4 * h.rows() as f64
            }
        };
        (s, value, slack) = next;
        if solved {
            return Ok((s, true));
        }
        length = 1.0;
    }
    Ok((s, false))
}

/// Halves `length` until `from + length * step` is feasible with a value of at most `enough(length)`.
fn backtrack<'a>(
    h: &Matrix<f64>,
    objective: &Objective<'a, '_>,
    from: &BlockDiagonal<'a>,
    step: &BlockDiagonal<'a>,
    mut length: f64,
    enough: impl Fn(f64) -> f64,
) -> Result<Option<(BlockDiagonal<'a>, f64, Slack)>> {
    for _ in 0..MAX_HALVINGS {
        let trial = from.clone().plus(length, step);
        if let Some((value, slack)) = objective.evaluate(h, &trial)?
            && value <= enough(length)
        {
            return Ok(Some((trial, value, slack)));
        }
        length *= 0.5;
    }
    Ok(None)
}
