use std::ops::{Index, IndexMut};

use faer::{MatMut, MatRef};

use super::Real;

/// A column-major matrix without padding, so that columns are slices and the buffer can pass to
/// NumPy uncopied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix<T> {
    rows: usize,
    columns: usize,
    values: Vec<T>,
}

impl<T: Real> Matrix<T> {
    /// All zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: vec![T::zero(); rows * columns] }
    }

    /// Entry (i, j) is `entry(i, j)`.
    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for j in 0..columns {
            values.extend((0..rows).map(|i| entry(i, j)));
        }
        Self { rows, columns, values }
    }

    /// A copy in this precision.
    pub fn copy_of(source: MatRef<'_, f64>) -> Self {
        let (rows, columns) = source.shape();
        let Some(contiguous) = source.try_as_col_major() else {
            return Self::from_fn(rows, columns, |i, j| T::of(source[(i, j)]));
        };
        let mut values = Vec::with_capacity(rows * columns);
        for j in 0..columns {
            values.extend(contiguous.col(j).as_slice().iter().map(|&x| T::of(x)));
        }
        Self { rows, columns, values }
    }

    /// These rows of these columns, in any precision.
    pub fn submatrix<U: Real>(&self, places: &[usize]) -> Matrix<U> {
        let mut values = Vec::with_capacity(places.len().pow(2));
        for column in places.iter().map(|&j| self.column(j)) {
            values.extend(places.iter().map(|&i| U::of(column[i].wide())));
        }
        Matrix { rows: places.len(), columns: places.len(), values }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Column `j`.
    pub fn column(&self, j: usize) -> &[T] {
        &self.values[j * self.rows..][..self.rows]
    }

    /// Column `j`.
    pub fn column_mut(&mut self, j: usize) -> &mut [T] {
        &mut self.values[j * self.rows..][..self.rows]
    }

    /// The columns before `j`, end to end, and column `j`.
    pub fn split_at_column(&mut self, j: usize) -> (&[T], &mut [T]) {
        let (before, rest) = self.values.split_at_mut(j * self.rows);
        (before, &mut rest[..self.rows])
    }

    /// Adds columns of zeros, or drops the last ones.
    pub fn resize_columns(&mut self, columns: usize) {
        self.values.resize(self.rows * columns, T::zero());
        self.columns = columns;
    }

    /// The entries, column after column.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The entries, column after column.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    /// As faer sees it.
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(&self.values, self.rows, self.columns)
    }

    /// As faer sees it.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.rows, self.columns)
    }
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;
    fn index(&self, (i, j): (usize, usize)) -> &T {
        &self.values[j * self.rows + i]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
        &mut self.values[j * self.rows + i]
    }
}
