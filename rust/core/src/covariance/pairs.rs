//! The strongest correlations among very many columns, without their whole matrix.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatRef, Par};
use rayon::prelude::*;

use crate::Result;
use crate::linalg::Matrix;
use crate::runtime::checkpoint;

const PANEL: usize = 256;
const STRIP: usize = 2048;

/// For each standardized column j, up to `most` later columns k whose absolute correlation r with it
/// is at least `least`, as (j, k, r).
pub fn strong_pairs(
    x: MatRef<'_, f64>,
    least: f32,
    most: usize,
) -> Result<Vec<(usize, usize, f32)>> {
    let ((rows, size), x) = (x.shape(), Matrix::<f32>::copy_of(x));
    let panel = |start: usize| {
        let own = x.view().subcols(start, PANEL.min(size - start));
        let mut found = vec![Vec::new(); own.ncols()];
        let mut r = Matrix::zeros(STRIP, own.ncols());
        for first in (start..size).step_by(STRIP) {
            checkpoint()?;
            let (count, share) = (STRIP.min(size - first), 1.0 / rows as f32);
            let (out, others) =
                (r.view_mut().subrows_mut(0, count), x.view().subcols(first, count));
            matmul(out, Accum::Replace, others.transpose(), own, share, Par::Seq);
            for (j, found) in (start..).zip(&mut found) {
                let pairs = (first..).zip(&r.column(j - start)[..count]);
                found.extend(
                    pairs.filter(|&(k, r)| r.abs() >= least && k > j).map(|(k, r)| (j, k, r.abs())),
                );
                found.sort_by(|a: &(usize, usize, f32), b| b.2.total_cmp(&a.2));
                found.truncate(most);
            }
        }
        Ok(found.concat())
    };
    let panels =
        (0..size.div_ceil(PANEL)).into_par_iter().with_max_len(1).map(|k| panel(k * PANEL));
    Ok(panels.collect::<Result<Vec<_>>>()?.concat())
}
