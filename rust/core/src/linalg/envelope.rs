//! A right-hand factor that is used many times and may be triangular, banded or sparse.

use faer::linalg::matmul::matmul;
use faer::prelude::ReborrowMut;
use faer::{Accum, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::{Matrix, Real, axpy};
use crate::Result;
use crate::runtime::checkpoint;

const PANEL: usize = 48;

/// An entry on its own costs as much as this many in a matrix product.
const SCATTERED: usize = 12;

/// A matrix kept as panels of columns, each without most of its zeros.
pub struct Envelope<T> {
    panels: Vec<Panel<T>>,
}

enum Panel<T> {
    /// The first row kept, and the rows from there on.
    Dense(usize, Matrix<T>),
    /// Each nonzero's row, column and value.
    Sparse(Vec<(usize, usize, T)>),
}

impl<T: Real> Envelope<T> {
    /// Entries under `resolution` times the largest of their column count as zero.
    pub fn new(matrix: MatRef<'_, f64>, resolution: f64) -> Self {
        let pack = |start: usize| {
            let width = PANEL.min(matrix.ncols() - start);
            let mut panel = Matrix::<f64>::zeros(matrix.nrows(), width);
            panel.view_mut().copy_from(matrix.subcols(start, width));
            let (mut first, mut end) = (panel.rows(), 0);
            for j in 0..width {
                let column = panel.column_mut(j);
                let floor = resolution * column.iter().fold(0.0, |most, x| x.abs().max(most));
                column.iter_mut().for_each(|x| *x = if x.abs() < floor { 0.0 } else { *x });
                first = first.min(column.iter().position(|&x| x != 0.0).unwrap_or(first));
                end = end.max(column.iter().rposition(|&x| x != 0.0).map_or(0, |last| last + 1));
            }
            let rows = first..end.max(first);
            let cells = (0..width).flat_map(|j| rows.clone().map(move |i| (i, j)));
            let nonzeros = cells.filter(|&cell| panel[cell] != 0.0);
            if SCATTERED * nonzeros.clone().count() < rows.len() * width {
                return Panel::Sparse(
                    nonzeros.map(|(i, j)| (i, j, T::of(panel[(i, j)]))).collect(),
                );
            }
            Panel::Dense(first, Matrix::copy_of(panel.view().get(rows, ..)))
        };
        Self { panels: (0..matrix.ncols()).into_par_iter().step_by(PANEL).map(pack).collect() }
    }

    /// `out += alpha * left * self`. With `diagonal = Some(d)`, row i of `left` must be zero before
    /// column d + i, and those zeros are skipped.
    pub fn add_product(
        &self,
        mut out: MatMut<'_, T>,
        left: MatRef<'_, T>,
        diagonal: Option<usize>,
        alpha: T,
    ) -> Result<()> {
        let height =
            |end: usize| diagonal.map_or(left.nrows(), |d| left.nrows().min(end.saturating_sub(d)));
        for (index, panel) in self.panels.iter().enumerate() {
            checkpoint()?;
            let (first, panel) = match panel {
                Panel::Dense(first, panel) => (first, panel),
                Panel::Sparse(entries) => {
                    for &(k, j, value) in entries {
                        let (rows, value) = (..height(k + 1), alpha * value);
                        let (from, to) =
                            (left.get(rows, k), out.rb_mut().get_mut(rows, index * PANEL + j));
                        if let Some(from) = from.try_as_col_major()
                            && to.row_stride() == 1
                        {
                            let to = to.try_as_col_major_mut().expect("its stride is 1");
                            axpy(value, from.as_slice(), to.as_slice_mut());
                        } else {
                            faer::zip!(to, from).for_each(|faer::unzip!(to, x)| *to += value * *x);
                        }
                    }
                    continue;
                }
            };
            let end = first + panel.rows();
            let start = diagonal.unwrap_or(0).max(*first);
            if start < end {
                let rows = height(end);
                matmul(
                    out.rb_mut().submatrix_mut(0, index * PANEL, rows, panel.columns()),
                    Accum::Add,
                    left.get(..rows, start..end),
                    panel.view().get(start - first.., ..),
                    alpha,
                    Par::Seq,
                );
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::product;
    use crate::testing::{assert_close, normal};

    #[test]
    fn skipping_zeros_changes_no_product() {
        let size = 3 * PANEL + 5;
        let (a, b) = (normal(70, size, 1), normal(size, size, 2));
        for (band, diagonal) in [(1, None), (4, Some(60)), (size, Some(0)), (0, None)] {
            let inside = |i: usize, j: usize| i <= j && j - i < band;
            let right = Matrix::from_fn(size, size, |i, j| f64::from(inside(i, j)) * b[(i, j)]);
            let kept = |i: usize, j: usize| diagonal.is_none_or(|d| j >= d + i);
            let left = Matrix::from_fn(70, size, |i, j| f64::from(kept(i, j)) * a[(i, j)]);
            let mut out = Matrix::zeros(70, size);
            let envelope = Envelope::new(right.view(), 0.0);
            envelope.add_product(out.view_mut(), left.view(), diagonal, 1.0).unwrap();
            assert_close(out.view(), product(left.view(), right.view()).unwrap().view(), 1e-11);
        }
    }
}
