//! The Cholesky factorization, and what follows from it.

use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef, Par};

use super::{
    Matrix, add_product, axpy, column_tiles, dot, for_each_tile, mirror_lower, row_tiles, scale,
};
use crate::runtime::checkpoint;
use crate::{Error, Result};

const PANEL: usize = 96;
/// Factors and inverses of banded matrices decay into subnormal floats, which slow products down.
/// On the correlation scale, entries under this size change no result.
const NEGLIGIBLE: f64 = 1e-60;

/// The lower triangular L with LL' = A.
pub struct Cholesky {
    lower: Matrix<f64>,
    skipped: Vec<usize>,
}

impl Cholesky {
    /// Factors a positive definite matrix, reading its lower triangle.
    pub fn new(matrix: Matrix<f64>) -> Result<Self> {
        Self::factor(matrix, None)
    }

    /// As [`Cholesky::new`], with `None` for a matrix that is not positive definite.
    pub fn if_definite(matrix: Matrix<f64>) -> Result<Option<Self>> {
        match Self::new(matrix) {
            Err(Error::NotPositiveDefinite { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Factors a semidefinite matrix. A column whose pivot is at most `tolerance` is skipped: it is
    /// a combination of earlier ones, and its column of L holds a placeholder, the unit vector.
    pub fn semidefinite(matrix: Matrix<f64>, tolerance: f64) -> Result<Self> {
        Self::factor(matrix, Some(tolerance))
    }

    fn factor(mut lower: Matrix<f64>, tolerance: Option<f64>) -> Result<Self> {
        let size = lower.rows();
        let mut skipped = Vec::new();
        for start in (0..size).step_by(PANEL) {
            let width = PANEL.min(size - start);
            let (done, rest) = lower.view_mut().split_at_col_mut(start);
            let (mut above, mut panel) = rest.subcols_mut(0, width).split_at_row_mut(start);
            above.fill(0.0);
            let done = done.rb().get(start.., ..);
            add_product(panel.rb_mut(), done, done.subrows(0, width).transpose(), -1.0)?;

            let (mut corner, mut below) = panel.rb_mut().split_at_row_mut(width);
            let mut block = Matrix::copy_of(corner.rb());
            let flat = factor_block(&mut block, tolerance)
                .map_err(|column| Error::NotPositiveDefinite { column: start + column })?;
            corner.copy_from(block.view());
            for_each_tile(row_tiles(below.rb_mut(), 4 * PANEL), |_, tile| {
                solve_lower_triangular_in_place(block.view(), tile.transpose_mut(), Par::Seq);
                Ok(())
            })?;
            for column in flat {
                below.rb_mut().col_mut(column).fill(0.0);
                skipped.push(start + column);
            }
            flush(panel);
        }
        Ok(Self { lower, skipped })
    }

    /// The skipped columns, in order.
    pub fn skipped(&self) -> &[usize] {
        &self.skipped
    }

    /// L, placeholders included.
    pub fn lower(&self) -> MatRef<'_, f64> {
        self.lower.view()
    }

    /// L, with zeros in place of the placeholders.
    pub fn into_lower(mut self) -> Matrix<f64> {
        for &j in &self.skipped {
            self.lower[(j, j)] = 0.0;
        }
        self.lower
    }

    /// log det A.
    pub fn log_determinant(&self) -> f64 {
        (0..self.lower.rows()).map(|j| 2.0 * self.lower[(j, j)].ln()).sum()
    }

    /// Replaces `columns` by inv(L) `columns`.
    pub fn whiten(&self, columns: MatMut<'_, f64>) -> Result<()> {
        for_each_tile(column_tiles(columns, PANEL), |_, tile| {
            solve_lower_triangular_in_place(self.lower(), tile, Par::Seq);
            Ok(())
        })
    }

    /// Replaces `vector` by inv(A) `vector`.
    pub fn solve(&self, vector: &mut [f64]) {
        let size = vector.len();
        for j in 0..size {
            vector[j] /= self.lower[(j, j)];
            axpy(-vector[j], &self.lower.column(j)[j + 1..], &mut vector[j + 1..]);
        }
        for j in (0..size).rev() {
            let later = dot(&self.lower.column(j)[j + 1..], &vector[j + 1..]);
            vector[j] = (vector[j] - later) / self.lower[(j, j)];
        }
    }

    /// inv(A).
    pub fn inverse(&self) -> Result<Matrix<f64>> {
        let size = self.lower.rows();
        let mut inverse = Matrix::zeros(size, size);
        // The trailing block of inv(A) is the inverse of the product of L's trailing blocks.
        for_each_tile(column_tiles(inverse.view_mut(), PANEL), |start, panel| {
            let mut panel = panel.get_mut(start.., ..);
            let trailing = self.lower().get(start.., start..);
            panel.rb_mut().diagonal_mut().fill(1.0);
            solve_lower_triangular_in_place(trailing, panel.rb_mut(), Par::Seq);
            flush(panel.rb_mut());
            checkpoint()?;
            solve_upper_triangular_in_place(trailing.transpose(), panel.rb_mut(), Par::Seq);
            flush(panel);
            Ok(())
        })?;
        mirror_lower(inverse.view_mut());
        Ok(inverse)
    }
}

/// Factors one diagonal block. Returns the skipped columns, or the one that failed.
fn factor_block(
    block: &mut Matrix<f64>,
    tolerance: Option<f64>,
) -> std::result::Result<Vec<usize>, usize> {
    let size = block.rows();
    let mut skipped = Vec::new();
    for j in 0..size {
        let (before, column) = block.split_at_column(j);
        column[..j].fill(0.0);
        for earlier in before.chunks_exact(size) {
            axpy(-earlier[j], &earlier[j..], &mut column[j..]);
        }
        if column[j] > tolerance.unwrap_or(0.0) {
            scale(column[j].sqrt().recip(), &mut column[j..]);
        } else if tolerance.is_some() {
            column.fill(0.0);
            column[j] = 1.0;
            skipped.push(j);
        } else {
            return Err(j);
        }
    }
    Ok(skipped)
}

fn flush(matrix: MatMut<'_, f64>) {
    faer::zip!(matrix).for_each(|faer::unzip!(entry)| {
        *entry = if entry.abs() < NEGLIGIBLE { 0.0 } else { *entry };
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::{gram, product};
    use crate::testing::{assert_close, normal};

    #[test]
    fn factor_and_inverse_satisfy_their_identities() {
        for size in [1, 2, PANEL - 1, PANEL + 1, 5 * PANEL + 7] {
            let a = gram(normal(2 * size + 3, size, 2).view(), 1.0 / size as f64).unwrap();
            let factor = Cholesky::new(a.clone()).unwrap();
            assert_close(gram(factor.lower().transpose(), 1.0).unwrap().view(), a.view(), 1e-12);
            let unit = product(factor.inverse().unwrap().view(), a.view()).unwrap();
            assert_close(unit.view(), faer::Mat::identity(size, size).as_ref(), 1e-10);
        }
    }

    #[test]
    fn a_dependent_column_is_skipped_and_the_product_still_holds() {
        let mut x = normal(400, 2 * PANEL, 3);
        for i in 0..400 {
            x[(i, PANEL + 4)] = x[(i, 1)] - x[(i, PANEL + 2)];
        }
        let a = gram(x.view(), 1.0 / 400.0).unwrap();
        let factor = Cholesky::semidefinite(a.clone(), 1e-10).unwrap();
        assert_eq!(factor.skipped(), [PANEL + 4]);
        let rebuilt = gram(factor.into_lower().view().transpose(), 1.0).unwrap();
        assert_close(rebuilt.view(), a.view(), 1e-10);
    }

    #[test]
    fn an_indefinite_matrix_names_its_column() {
        let a = Matrix::from_fn(2, 2, |i, j| if i == j { 1.0 } else { 2.0 });
        assert!(matches!(Cholesky::new(a), Err(Error::NotPositiveDefinite { column: 1 })));
    }
}
