use faer::MatRef;

use crate::linalg::{Matrix, Partition};

/// A sparse matrix B with a row for each feature, and the prior on its coefficients. Column 0 is
/// the constant, and the first block.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    /// The number of entries in each row.
    pub width: usize,
    /// Their columns, row after row, rising within a row.
    pub columns: &'a [u32],
    /// Their values.
    pub values: &'a [f64],
    /// The coefficients that share a prior variance.
    pub blocks: &'a Partition,
    /// Block diagonal: each block's prior precision when that variance is 1.
    pub penalty: MatRef<'a, f64>,
}

impl Basis<'_> {
    pub(super) fn rows(&self) -> impl ExactSizeIterator<Item = (&[u32], &[f64])> {
        self.columns.chunks_exact(self.width).zip(self.values.chunks_exact(self.width))
    }

    /// B `coef`.
    pub(super) fn times(&self, coef: &[f64]) -> Vec<f64> {
        let entry = |(columns, values): (&[u32], &[f64])| {
            columns.iter().zip(values).map(|(&k, value)| coef[k as usize] * value).sum()
        };
        self.rows().map(entry).collect()
    }

    /// B's and the lower triangle of B' diag(w) B, from each row's (s, w).
    pub(super) fn moments(
        &self,
        terms: impl Iterator<Item = (f64, f64)>,
    ) -> (Vec<f64>, Matrix<f64>) {
        let size = self.blocks.columns();
        let (mut first, mut second) = (vec![0.0; size], Matrix::zeros(size, size));
        for ((columns, values), (score, weight)) in self.rows().zip(terms) {
            for (a, &value) in values.iter().enumerate().filter(|(_, value)| **value != 0.0) {
                first[columns[a] as usize] += score * value;
                let sums = second.column_mut(columns[a] as usize);
                for (&k, other) in columns[a..].iter().zip(&values[a..]) {
                    sums[k as usize] += weight * value * other;
                }
            }
        }
        (first, second)
    }
}
