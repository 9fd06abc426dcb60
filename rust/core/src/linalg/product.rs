//! Matrix products.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};

use super::{Matrix, Real, column_tiles, for_each_tile, row_tiles};
use crate::Result;
use crate::runtime::checkpoint;

const TILE: usize = 384;
/// Terms summed between two looks at the cancel flag.
const DEPTH: usize = 2048;

/// `out += alpha * left * right`.
pub fn add_product<T: Real>(
    out: MatMut<'_, T>,
    left: MatRef<'_, T>,
    right: MatRef<'_, T>,
    alpha: T,
) -> Result<()> {
    for_each_tile(row_tiles(out, TILE), |row, mut tile| {
        let left = left.subrows(row, tile.nrows());
        for start in (0..left.ncols()).step_by(DEPTH) {
            checkpoint()?;
            let depth = DEPTH.min(left.ncols() - start);
            let (left, right) = (left.subcols(start, depth), right.subrows(start, depth));
            matmul(tile.rb_mut(), Accum::Add, left, right, alpha, Par::Seq);
        }
        Ok(())
    })
}

/// `left * right`.
pub fn product<T: Real>(left: MatRef<'_, T>, right: MatRef<'_, T>) -> Result<Matrix<T>> {
    let mut out = Matrix::zeros(left.nrows(), right.ncols());
    add_product(out.view_mut(), left, right, T::one())?;
    Ok(out)
}

/// `out += alpha * x'x`, for a symmetric `out`.
pub fn gram_into<T: Real>(mut out: MatMut<'_, T>, x: MatRef<'_, T>, alpha: T) -> Result<()> {
    for_each_tile(column_tiles(out.rb_mut(), TILE), |column, panel| {
        let width = panel.ncols();
        let (mut diagonal, mut below) = panel.get_mut(column.., ..).split_at_row_mut(width);
        for start in (0..x.nrows()).step_by(DEPTH) {
            checkpoint()?;
            let rows = x.subrows(start, DEPTH.min(x.nrows() - start));
            let (own, later) = rows.get(.., column..).split_at_col(width);
            triangular::matmul(
                diagonal.rb_mut(),
                BlockStructure::TriangularLower,
                Accum::Add,
                own.transpose(),
                BlockStructure::Rectangular,
                own,
                BlockStructure::Rectangular,
                alpha,
                Par::Seq,
            );
            matmul(below.rb_mut(), Accum::Add, later.transpose(), own, alpha, Par::Seq);
        }
        Ok(())
    })?;
    mirror_lower(out);
    Ok(())
}

/// `alpha * x'x`.
pub fn gram<T: Real>(x: MatRef<'_, T>, alpha: T) -> Result<Matrix<T>> {
    let mut out = Matrix::zeros(x.ncols(), x.ncols());
    gram_into(out.view_mut(), x, alpha)?;
    Ok(out)
}

/// Copies the lower triangle onto the upper one, in pieces that fit the cache.
pub fn mirror_lower<T: Real>(mut matrix: MatMut<'_, T>) {
    const STRIP: usize = 32;
    while matrix.ncols() > 0 {
        let width = STRIP.min(matrix.ncols());
        let (mut corner, mut right, below, rest) = matrix.split_at_mut(width, width);
        for j in 0..width {
            for i in 0..j {
                corner[(i, j)] = corner[(j, i)];
            }
        }
        right.copy_from(below.rb().transpose());
        matrix = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, normal};

    #[test]
    fn products_agree_with_plain_sums_across_tile_edges() {
        for (n, p) in [(1, 1), (5, 33), (DEPTH + 3, 7), (9, TILE + 1)] {
            let x = normal(n, p, 1);
            let plain = Matrix::from_fn(p, p, |i, j| (0..n).map(|k| x[(k, i)] * x[(k, j)]).sum());
            assert_close(gram(x.view(), 1.0).unwrap().view(), plain.view(), 1e-9);
            let general = product(x.view().transpose(), x.view()).unwrap();
            assert_close(general.view(), plain.view(), 1e-9);
        }
    }
}
