//! A root of a matrix that keeps most of its zeros, whatever the order of its columns.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use super::{Cholesky, Matrix};
use crate::Result;

/// On the correlation scale, smaller entries are what an inverse holds in place of zeros.
const ROUNDING: f64 = 1e-11;
/// A matrix with more nonzeros than this share keeps its order.
const SPARSE: f64 = 0.05;

/// An F with FF' = A: the Cholesky factor in a fill-reducing order, with its rows put back.
pub fn sparse_root(matrix: Matrix<f64>) -> Result<Matrix<f64>> {
    let Some(order) = fill_reducing_order(&matrix) else {
        return Ok(Cholesky::new(matrix)?.into_lower());
    };
    let [order, place] = order;
    let size = order.len();
    let lower = Cholesky::new(Matrix::from_fn(size, size, |i, j| matrix[(order[i], order[j])]))?;
    Ok(Matrix::from_fn(size, size, |i, j| lower.lower()[(place[i], j)]))
}

/// The approximate minimum degree order of a sparse matrix, and its inverse.
fn fill_reducing_order(matrix: &Matrix<f64>) -> Option<[Vec<usize>; 2]> {
    let size = matrix.rows();
    let scales: Vec<f64> = (0..size).map(|j| matrix[(j, j)].sqrt()).collect();
    let (mut ends, mut rows) = (vec![0], Vec::new());
    for (j, scale) in scales.iter().enumerate() {
        let column = matrix.column(j);
        rows.extend((0..size).filter(|&i| column[i].abs() > ROUNDING * scale * scales[i]));
        ends.push(rows.len());
        if rows.len() as f64 > SPARSE * (size * size) as f64 {
            return None;
        }
    }
    let pattern = SymbolicSparseColMatRef::new_checked(size, size, &ends, None, &rows);
    let (mut order, mut place) = (vec![0; size], vec![0; size]);
    let mut memory = MemBuffer::new(amd::order_scratch::<usize>(size, rows.len()));
    amd::order(&mut order, &mut place, pattern, Default::default(), MemStack::new(&mut memory))
        .ok()?;
    Some([order, place])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::gram;
    use crate::testing::assert_close;

    #[test]
    fn a_shuffled_grid_keeps_its_zeros() {
        let place = |j: usize| (j * 149 % 400 / 20, j * 149 % 20);
        let matrix = Matrix::from_fn(400, 400, |i, j| {
            let distance = place(i).0.abs_diff(place(j).0) + place(i).1.abs_diff(place(j).1);
            [4.1, -1.0, 0.0][distance.min(2)]
        });
        let nonzeros = |x: Matrix<f64>| x.into_values().iter().filter(|x| **x != 0.0).count();
        let root = sparse_root(matrix.clone()).unwrap();
        assert_close(gram(root.view().transpose(), 1.0).unwrap().view(), matrix.view(), 1e-12);
        assert!(2 * nonzeros(root) < nonzeros(Cholesky::new(matrix).unwrap().into_lower()));
    }
}
