//! Choosing S, which sets how far knockoffs are from their originals.
//!
//! With H the candidates' covariance given the other columns, S and 2H - S must be positive definite.

use faer::MatRef;

use super::ascent::ascend;
use super::newton::{Objective, factor_slack, minimise};
use crate::Result;
use crate::linalg::{BlockDiagonal, Matrix, Partition};

/// The optima of `Sdp` and `Equi` leave the noise's covariance singular, so S stops short of them.
const MARGIN: f64 = 0.999;
/// The barrier's weight falls by this factor in each stage.
const BARRIER_STEP: f64 = 0.2;
const BARRIER_STAGES: i32 = 6;

/// What S optimises. D is the block-diagonal part of H.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// The entropy of features and knockoffs: logdet(S) + logdet(2H - S).
    MaxEnt,
    /// Nearly the same, and quicker where groups are large.
    Ascent,
    /// How well either is predicted from the rest: tr inv(S) + tr inv(2H - S).
    Mvr,
    /// The sum tr(inv(D) S), with S at most D.
    Sdp,
    /// The largest feasible multiple of D, at most D.
    Equi,
}

/// S, and whether it is the optimum. `precision` is inv(H).
pub(super) fn separation<'a>(
    h: &Matrix<f64>,
    precision: MatRef<'_, f64>,
    partition: &'a Partition,
    method: Method,
) -> Result<(BlockDiagonal<'a>, bool)> {
    let ceiling = BlockDiagonal::of(partition, h.view());
    let start = || first_guess(precision, partition);
    match method {
        Method::MaxEnt => minimise(h, start()?, &Objective::Entropy, 1.0),
        Method::Ascent => Ok((ascend(h, precision, partition)?, true)),
        Method::Mvr => minimise(h, start()?, &Objective::Variance, 1.0),
        Method::Sdp => {
            let (mut s, mut converged) = (start()?.times(0.7), false);
            let reward = ceiling.power(-1.0)?;
            for stage in 0..BARRIER_STAGES {
                let reward = reward.clone().times(5.0 / BARRIER_STEP.powi(stage));
                // Along the central path, the Newton step after a cut is too long by just that cut.
                let first_step = if stage == 0 { 1.0 } else { BARRIER_STEP };
                let barrier = Objective::Barrier { reward, ceiling: &ceiling };
                (s, converged) = minimise(h, s, &barrier, first_step)?;
            }
            Ok((s.times(MARGIN), converged))
        }
        Method::Equi => {
            // The largest eigenvalue of D inv(H) is at most its trace. Bisect from there.
            let trace = ceiling.inner(&BlockDiagonal::of(partition, precision));
            let feasible = |share: f64| factor_slack(h, &ceiling.clone().times(share));
            let (mut low, mut high) =
                (if feasible(1.0)?.is_some() { 1.0 } else { 1.0 / trace }, 1.0);
            while high > low * (1.0 + 2e-5) {
                let middle = f64::sqrt(low * high);
                if feasible(middle)?.is_some() { low = middle } else { high = middle }
            }
            Ok((ceiling.times(MARGIN * low), true))
        }
    }
}

/// With P = inv(H) and B its blocks, the inverse of the blocks of P inv(B) P. It is the maximum
/// entropy solution to second order in the partial correlations.
fn first_guess<'a>(
    precision: MatRef<'_, f64>,
    partition: &'a Partition,
) -> Result<BlockDiagonal<'a>> {
    let inverse_blocks = BlockDiagonal::of(partition, precision).power(-1.0)?;
    let precision = Matrix::copy_of(precision);
    inverse_blocks.between_dense(&precision, &precision)?.power(-1.0)
}
