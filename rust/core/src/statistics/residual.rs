//! Ways to follow each column's inner product with a changing residual.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, Par};

use crate::Result;
use crate::linalg::{Matrix, axpy, column_tiles, dot, for_each_tile, trimmed};

const PANEL: usize = 128;

pub(super) trait Residual {
    /// x_j'r.
    fn slope(&self, j: usize) -> f64;
    /// `r -= b x_j`.
    fn subtract(&mut self, j: usize, b: f64);
    /// Is told of each sweep, and how many columns it read.
    fn swept(&mut self, _columns: usize) -> Result<()> {
        Ok(())
    }
}

/// Keeps X'r / n, through X'X / n. Reading is free.
pub(super) struct Slopes<'a> {
    pub gram: &'a Matrix<f32>,
    pub slopes: Vec<f32>,
    pub samples: f64,
}

impl Residual for Slopes<'_> {
    fn slope(&self, j: usize) -> f64 {
        self.samples * f64::from(self.slopes[j])
    }

    fn subtract(&mut self, j: usize, b: f64) {
        axpy(-b as f32, self.gram.column(j), &mut self.slopes);
    }
}

/// Keeps r.
pub(super) struct Rows<'a> {
    pub columns: &'a [&'a [f32]],
    pub residual: Vec<f32>,
}

impl Residual for Rows<'_> {
    fn slope(&self, j: usize) -> f64 {
        dot(self.columns[j], &self.residual).into()
    }

    fn subtract(&mut self, j: usize, b: f64) {
        axpy(-b as f32, self.columns[j], &mut self.residual);
    }
}

/// Keeps r until reading it has cost as much as a Gram matrix does, and then changes over. So a
/// short chain never pays for that matrix, and a long one pays at most twice.
pub(super) enum Cheaper<'a> {
    /// With the columns that may still be read, and what makes the Gram matrix.
    Rows(Rows<'a>, usize, Option<Box<dyn FnOnce() -> Result<Slopes<'a>> + 'a>>),
    Slopes(Slopes<'a>),
}

impl Residual for Cheaper<'_> {
    #[inline(always)]
    fn slope(&self, j: usize) -> f64 {
        match self {
            Self::Rows(rows, ..) => rows.slope(j),
            Self::Slopes(slopes) => slopes.slope(j),
        }
    }

    #[inline(always)]
    fn subtract(&mut self, j: usize, b: f64) {
        match self {
            Self::Rows(rows, ..) => rows.subtract(j, b),
            Self::Slopes(slopes) => slopes.subtract(j, b),
        }
    }

    fn swept(&mut self, columns: usize) -> Result<()> {
        let Self::Rows(rows, budget, build) = self else { return Ok(()) };
        *budget = budget.saturating_sub(columns);
        if let Some(build) = build.take_if(|_| *budget == 0) {
            let mut changed = build()?;
            for (j, slope) in changed.slopes.iter_mut().enumerate() {
                *slope = (rows.slope(j) / changed.samples) as f32;
            }
            *self = Self::Slopes(changed);
        }
        Ok(())
    }
}

/// `out = left' right / samples`, skipping the trailing zeros of `right`. If the two are one
/// matrix, only the lower triangle is sure to be filled.
pub(super) fn cross_product(
    out: MatMut<'_, f32>,
    left: &Matrix<f32>,
    right: &Matrix<f32>,
    samples: usize,
) -> Result<()> {
    for_each_tile(column_tiles(out, PANEL), |start, panel| {
        let own = start..start + panel.ncols();
        let depth = own.clone().map(|j| trimmed(right.column(j)).len()).max().unwrap_or(0);
        let first = if std::ptr::eq(left, right) { start } else { 0 };
        let (left, right) = (left.view().get(..depth, first..), right.view().get(..depth, own));
        let (panel, share) = (panel.get_mut(first.., ..), 1.0 / samples as f32);
        matmul(panel, Accum::Replace, left.transpose(), right, share, Par::Seq);
        Ok(())
    })
}
