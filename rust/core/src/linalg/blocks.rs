//! Symmetric block-diagonal matrices: the S of group knockoffs. Single features are blocks of one.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::prelude::ReborrowMut;
use faer::{Accum, MatMut, MatRef, Par, Side};

use super::{Matrix, axpy, dot, for_each_tile};
use crate::{Error, Result};

const PANEL: usize = 32;

/// Consecutive groups of columns.
pub struct Partition {
    /// Each group's columns, and where its block starts among the stored values.
    groups: Vec<(Range<usize>, usize)>,
    columns: usize,
    values: usize,
}

impl Partition {
    /// Groups of these sizes, in order.
    pub fn new(sizes: &[usize]) -> Self {
        let mut partition = Self { groups: Vec::new(), columns: 0, values: 0 };
        for &size in sizes {
            partition.groups.push((partition.columns..partition.columns + size, partition.values));
            partition.columns += size;
            partition.values += size * size;
        }
        partition
    }

    /// The columns of each group.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.groups.iter().map(|(columns, _)| columns.clone())
    }

    /// The number of columns in all groups.
    pub fn columns(&self) -> usize {
        self.columns
    }
}

/// A symmetric matrix that is zero outside the blocks of a [`Partition`].
#[derive(Clone)]
pub struct BlockDiagonal<'a> {
    partition: &'a Partition,
    values: Vec<f64>,
}

impl<'a> BlockDiagonal<'a> {
    /// The diagonal blocks of a symmetric matrix.
    pub fn of(partition: &'a Partition, matrix: MatRef<'_, f64>) -> Self {
        let mut values = Vec::with_capacity(partition.values);
        for group in partition.groups() {
            values.extend(group.clone().flat_map(|j| group.clone().map(move |i| matrix[(i, j)])));
        }
        Self { partition, values }
    }

    /// The same blocks of another symmetric matrix.
    pub fn blocks_of(&self, matrix: MatRef<'_, f64>) -> Self {
        Self::of(self.partition, matrix)
    }

    /// The blocks end to end, each column after column.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// Each block, with its columns.
    pub fn blocks(&self) -> impl Iterator<Item = (Range<usize>, MatRef<'_, f64>)> {
        self.partition.groups.iter().map(|(group, at)| {
            let size = group.len();
            let values = &self.values[*at..at + size * size];
            (group.clone(), MatRef::from_column_major_slice(values, size, size))
        })
    }

    /// `alpha * self`.
    pub fn times(mut self, alpha: f64) -> Self {
        super::scale(alpha, &mut self.values);
        self
    }

    /// `self + alpha * other`.
    pub fn plus(mut self, alpha: f64, other: &Self) -> Self {
        axpy(alpha, &other.values, &mut self.values);
        self
    }

    /// tr(self other).
    pub fn inner(&self, other: &Self) -> f64 {
        dot(&self.values, &other.values)
    }

    /// `matrix += alpha * self`.
    pub fn add_to(&self, alpha: f64, matrix: &mut Matrix<f64>) {
        for (group, block) in self.blocks() {
            for (j, column) in group.clone().enumerate() {
                for (i, row) in group.clone().enumerate() {
                    matrix[(row, column)] += alpha * block[(i, j)];
                }
            }
        }
    }

    /// All eigenvalues.
    pub fn eigenvalues(&self) -> Result<Vec<f64>> {
        let mut all = Vec::with_capacity(self.partition.columns);
        for (group, block) in self.blocks() {
            if group.len() == 1 {
                all.push(block[(0, 0)]);
            } else {
                let values = block.self_adjoint_eigenvalues(Side::Lower);
                all.extend(values.map_err(|_| Error::NoEigenvalues)?);
            }
        }
        Ok(all)
    }

    /// A power of a positive definite matrix.
    pub fn power(&self, exponent: f64) -> Result<Self> {
        let mut values = Vec::with_capacity(self.values.len());
        for (group, block) in self.blocks() {
            if group.len() == 1 {
                values.push(block[(0, 0)].powf(exponent));
                continue;
            }
            let eigen = block.self_adjoint_eigen(Side::Lower).map_err(|_| Error::NoEigenvalues)?;
            let size = group.len();
            let floor = f64::EPSILON * eigen.S()[size - 1];
            let powers: Vec<f64> =
                (0..size).map(|j| eigen.S()[j].max(floor).powf(exponent)).collect();
            let scaled = Matrix::from_fn(size, size, |i, j| eigen.U()[(i, j)] * powers[j]);
            values.extend(symmetric_product(scaled.view(), eigen.U().transpose()));
        }
        Ok(Self { partition: self.partition, values })
    }

    /// The symmetric part of `left * self * right`.
    pub fn between(&self, left: &Self, right: &Self) -> Self {
        let mut values = Vec::with_capacity(self.values.len());
        for (((group, middle), (_, left)), (_, right)) in
            self.blocks().zip(left.blocks()).zip(right.blocks())
        {
            if group.len() == 1 {
                values.push(left[(0, 0)] * middle[(0, 0)] * right[(0, 0)]);
            } else {
                values.extend(symmetric_product((left * middle).as_ref(), right));
            }
        }
        Self { partition: self.partition, values }
    }

    /// The diagonal blocks of the symmetric part of `left * self * right`, for symmetric factors.
    pub fn between_dense(&self, left: &Matrix<f64>, right: &Matrix<f64>) -> Result<Self> {
        let mut values = vec![0.0; self.values.len()];
        let mut rest = values.as_mut_slice();
        let mut panels = Vec::new();
        for groups in self.partition.groups.chunks(PANEL) {
            let length = groups.iter().map(|(group, _)| group.len().pow(2)).sum();
            let (own, later) = rest.split_at_mut(length);
            panels.push((groups[0].0.start, (groups, own)));
            rest = later;
        }
        let multiply = self.multiplier();
        for_each_tile(panels, |start, (groups, out)| {
            let end = groups[groups.len() - 1].0.end;
            let image = multiply(right.view().get(.., start..end));
            for (group, at) in groups {
                let out = &mut out[at - groups[0].1..];
                if group.len() == 1 {
                    out[0] = dot(left.column(group.start), image.column(group.start - start));
                } else {
                    let block = symmetric_product(
                        left.view().get(.., group.clone()).transpose(),
                        image.view().subcols(group.start - start, group.len()),
                    );
                    out[..block.len()].copy_from_slice(&block);
                }
            }
            Ok(())
        })?;
        Ok(Self { partition: self.partition, values })
    }

    /// The map from a dense matrix to `self * dense`.
    pub fn multiplier(&self) -> impl Fn(MatRef<'_, f64>) -> Matrix<f64> + Sync {
        let diagonal: Vec<f64> = self
            .blocks()
            .flat_map(|(_, block)| block.diagonal().column_vector().iter())
            .copied()
            .collect();
        let large: Vec<_> = self.blocks().filter(|(group, _)| group.len() > 1).collect();
        move |dense| {
            let mut out = Matrix::zeros(dense.nrows(), dense.ncols());
            let diagonal = faer::ColRef::from_slice(&diagonal);
            for (out, dense) in out.view_mut().col_iter_mut().zip(dense.col_iter()) {
                faer::zip!(out, dense, diagonal).for_each(|faer::unzip!(out, x, d)| *out = x * d);
            }
            for (group, block) in &large {
                let rows = out.view_mut().get_mut(group.clone(), ..);
                matmul(rows, Accum::Replace, block, dense.get(group.clone(), ..), 1.0, Par::Seq);
            }
            out
        }
    }

    /// Replaces `dense` by `dense * self`.
    pub fn multiply_columns(&self, mut dense: MatMut<'_, f64>) {
        for (group, block) in self.blocks() {
            let mut columns = dense.rb_mut().get_mut(.., group);
            let original = columns.to_owned();
            matmul(columns.rb_mut(), Accum::Replace, &original, block, 1.0, Par::Seq);
        }
    }
}

/// The entries of the symmetric part of a square product.
fn symmetric_product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Vec<f64> {
    let full = left * right;
    let size = full.nrows();
    Matrix::from_fn(size, size, |i, j| 0.5 * (full[(i, j)] + full[(j, i)])).into_values()
}
