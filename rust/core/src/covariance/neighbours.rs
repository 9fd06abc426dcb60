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

/// Also joins the columns that share two neighbours. In a block of many weak partial correlations
/// forward selection finds only some, and this fills in the rest. Chains and trees don't change.
pub(super) fn fill_in(graph: &[Vec<usize>], samples: usize) -> Vec<Vec<usize>> {
    let most = MAX_STEPS.min(samples / 4);
    let mut filled = graph.to_vec();
    for j in 0..graph.len() {
        let ordinary = graph[j].iter().filter(|&&k| graph[k].len() <= 2 * most);
        let mut reached: Vec<usize> =
            ordinary.flat_map(|&k| &graph[k]).copied().filter(|&k| k > j).collect();
        reached.sort_unstable();
        for paths in reached.chunk_by(|a, b| a == b).filter(|paths| paths.len() >= 2) {
            let k = paths[0];
            if !graph[j].contains(&k) && filled[j].len().max(filled[k].len()) < most {
                filled[j].push(k);
                filled[k].push(j);
            }
        }
    }
    filled
}

/// The number of edges.
pub(super) fn edges(graph: &[Vec<usize>]) -> usize {
    graph.iter().map(Vec::len).sum::<usize>() / 2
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
