//! Maximum entropy by block ascent. A few sweeps come close, at a fraction of Newton's cost.

use faer::MatRef;

use super::newton::factor_slack;
use crate::linalg::{
    BlockDiagonal, Cholesky, Matrix, Partition, add_product, axpy, product, scale,
};
use crate::{Error, Result};

const MOST_HALVINGS: usize = 20;
const MOST_SWEEPS: usize = 12;
/// A sweep that moves the trace of S by a smaller share is the last.
const SETTLED: f64 = 0.05;

/// Each step keeps S feasible. `precision` is inv(H).
pub(super) fn ascend<'a>(
    h: &Matrix<f64>,
    precision: MatRef<'_, f64>,
    partition: &'a Partition,
) -> Result<BlockDiagonal<'a>> {
    let size = precision.nrows();
    let inverse = |matrix| Cholesky::new(matrix)?.inverse();
    // From S = 0, each of many groups would halve the room that is left. So the start is a share
    // of each group's covariance given the others.
    let mut s = Matrix::zeros(size, size);
    for group in partition.groups() {
        let own = inverse(Matrix::copy_of(precision.get(group.clone(), group.clone())))?;
        s.view_mut().get_mut(group.clone(), group).copy_from(own.view());
    }
    let mut slack = None;
    for _ in 0..MOST_HALVINGS {
        scale(0.5, s.values_mut());
        slack = factor_slack(h, &BlockDiagonal::of(partition, s.view()))?;
        if slack.is_some() {
            break;
        }
    }
    // A = inv(2H - S).
    let mut a = slack.ok_or(Error::NotPositiveDefinite { column: size - 1 })?.inverse()?;
    let mut trace = 0.0;
    for _ in 0..MOST_SWEEPS {
        for group in partition.groups() {
            let (start, width) = (group.start, group.len());
            let own = Matrix::copy_of(a.view().subcols(start, width));
            // With the other groups fixed, S_g may grow by M at most. Its best value is halfway.
            let m = inverse(Matrix::copy_of(own.view().subrows(start, width)))?;
            let best =
                Matrix::from_fn(width, width, |i, j| (m[(i, j)] + s[(start + i, start + j)]) / 2.0);
            s.view_mut().get_mut(group.clone(), group).copy_from(best.view());
            // Woodbury's identity: A gains A_g (M inv(S_g) M - M) A_g'.
            let mut middle = product(m.view(), product(inverse(best)?.view(), m.view())?.view())?;
            axpy(-1.0, &m.into_values(), middle.values_mut());
            let left = product(own.view(), middle.view())?;
            add_product(a.view_mut(), left.view(), own.view().transpose(), 1.0)?;
        }
        let before = std::mem::replace(&mut trace, (0..size).map(|j| s[(j, j)]).sum());
        if (trace - before).abs() < SETTLED * trace {
            break;
        }
    }
    Ok(BlockDiagonal::of(partition, s.view()))
}
