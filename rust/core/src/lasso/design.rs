use crate::linalg::{Matrix, Real, axpy, dot};

/// A design matrix, as far as the solver needs one. Columns should have a mean square near 1.
pub trait Design<T>: Sync {
    /// The number of rows.
    fn rows(&self) -> usize;
    /// The number of columns.
    fn columns(&self) -> usize;
    /// The inner product of column `j` with `vector`.
    fn dot(&self, j: usize, vector: &[T]) -> T;
    /// `out += alpha * column j`, from row `first` on, which is a multiple of 16.
    fn add_column(&self, j: usize, alpha: T, first: usize, out: &mut [T]);
}

/// Dense columns borrowed from any number of matrices, in any order. Trailing zeros are skipped,
/// which halves the work on triangular factors.
#[derive(Clone)]
pub struct Columns<'a, T> {
    rows: usize,
    columns: Vec<&'a [T]>,
}

impl<'a, T: Real> Columns<'a, T> {
    /// A shorter column counts as padded with zeros.
    pub fn new(rows: usize, columns: Vec<&'a [T]>) -> Self {
        Self { rows, columns }
    }

    /// The columns of one matrix.
    pub fn of(matrix: &'a Matrix<T>) -> Self {
        Self::new(matrix.rows(), (0..matrix.columns()).map(|j| matrix.column(j)).collect())
    }
}

impl<T: Real> Design<T> for Columns<'_, T> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn columns(&self) -> usize {
        self.columns.len()
    }

    fn dot(&self, j: usize, vector: &[T]) -> T {
        dot(self.columns[j], vector)
    }

    fn add_column(&self, j: usize, alpha: T, first: usize, out: &mut [T]) {
        axpy(alpha, self.columns[j].get(first..).unwrap_or_default(), out);
    }
}
