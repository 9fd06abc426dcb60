//! Each column's neighbours in the graph, by forward selection.

use rayon::prelude::*;

use crate::Result;
use crate::linalg::{Matrix, axpy, scale};
use crate::runtime::checkpoint;

const MAX_STEPS: usize = 40;
/// A smaller residual variance, on the correlation scale, is rounding error.
const NO_VARIANCE: f64 = 1e-9;

/// Two columns are joined if the regression of either one picks the other.
pub(super) fn graph(covariance: &Matrix<f64>, samples: usize) -> Result<Vec<Vec<usize>>> {
    let size = covariance.rows();
    let variances: Vec<f64> = (0..size).map(|j| covariance[(j, j)]).collect();
    let pick = |j| checkpoint().map(|()| forward_selection(covariance, &variances, j, samples));
    let picked =
        (0..size).into_par_iter().with_min_len(32).map(pick).collect::<Result<Vec<_>>>()?;
    let mut graph = picked.clone();
    for (j, picks) in picked.iter().enumerate() {
        for &k in picks.iter().filter(|&&k| !picked[k].contains(&j)) {
            graph[k].push(j);
        }
    }
    Ok(graph)
}

/// Adds regressors for `target` while each lowers -2 log likelihood by at least 2 log p.
fn forward_selection(
    covariance: &Matrix<f64>,
    variances: &[f64],
    target: usize,
    samples: usize,
) -> Vec<usize> {
    let least_gain = 2.0 * (variances.len() as f64).ln();
    // Each column's variance, and its covariance with the target, given the columns picked.
    let mut variance = variances.to_vec();
    let mut with_target = covariance.column(target).to_vec();
    variance[target] = 0.0;
    let mut directions: Vec<Vec<f64>> = Vec::new();
    let mut picked = Vec::new();
    while picked.len() < MAX_STEPS.min(samples / 4) && with_target[target] > NO_VARIANCE {
        let (mut best, mut explained) = (target, 0.0);
        for (k, (&c, &v)) in with_target.iter().zip(&variance).enumerate() {
            if c * c > explained * v && v > NO_VARIANCE {
                (best, explained) = (k, c * c / v);
            }
        }
        let left = (1.0 - explained / with_target[target]).max(0.0);
        if best == target || -((samples - picked.len() - 2) as f64) * left.ln() < least_gain {
            break;
        }
        let mut direction = covariance.column(best).to_vec();
        for earlier in &directions {
            axpy(-earlier[best], earlier, &mut direction);
        }
        scale(variance[best].sqrt().recip(), &mut direction);
        axpy(-direction[target], &direction, &mut with_target);
        variance.iter_mut().zip(&direction).for_each(|(v, d)| *v -= d * d);
        directions.push(direction);
        picked.push(best);
    }
    picked
}
