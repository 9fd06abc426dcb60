use faer::MatMut;
use faer::prelude::{Reborrow, ReborrowMut};
use rayon::prelude::*;

use super::{Design, Loss, Root, Scored, Smooth};
use crate::Result;
use crate::linalg::{Matrix, Real, add_product, gram_into};

/// Entries of the design that are worth a task of their own.
const TASK: usize = 1 << 19;
/// A working set of more entries is never held whole, but unpacked `BLOCK` rows at a time.
const MAX_HELD: usize = 1 << 24;
pub(super) const BLOCK: usize = 2048;

/// A loss of the linear predictor Xb. Only the working set's part of X'X is ever formed.
#[derive(Clone)]
pub struct Empirical<T, D, L> {
    design: D,
    loss: L,
    eta: Vec<T>,
    residual: Vec<T>,
    /// The root of the curvature at the point where the Hessian was last built anew.
    root: Root<T>,
    /// The working set's columns, times `root`; or a block of their rows.
    weighted: Matrix<T>,
}

impl<T: Real, D: Design<T>, L: Loss<T>> Empirical<T, D, L> {
    /// From X and the loss.
    pub fn new(design: D, loss: L) -> Self {
        let zeros = vec![T::zero(); design.rows()];
        let weighted = Matrix::zeros(design.rows(), 0);
        Self {
            design,
            loss,
            eta: zeros.clone(),
            residual: zeros,
            root: Root::Diagonal(Vec::new()),
            weighted,
        }
    }
}

impl<T: Real, D: Design<T>, L: Loss<T>> Scored<T> for Empirical<T, D, L> {
    fn risk(&self, df: usize) -> f64 {
        self.loss.risk(&self.eta, df)
    }
}

/// Fills `out` in parallel, where each entry takes a pass over `rows` values.
pub(super) fn slopes<T: Send>(out: &mut [T], rows: usize, slope: impl Fn(usize) -> T + Sync) {
    let width = TASK.div_ceil(rows);
    out.par_chunks_mut(width).enumerate().for_each(|(chunk, out)| {
        out.iter_mut().enumerate().for_each(|(j, out)| *out = slope(chunk * width + j));
    });
}

impl<T: Real, D: Design<T>, L: Loss<T>> Smooth<T> for Empirical<T, D, L> {
    fn is_quadratic(&self) -> bool {
        L::QUADRATIC
    }

    fn move_to(&mut self, members: &[usize], coef: &[T]) -> f64 {
        self.eta.fill(T::zero());
        for (&j, &b) in members.iter().zip(coef).filter(|(_, b)| !b.is_zero()) {
            self.design.add_column(j, b, 0, &mut self.eta);
        }
        self.loss.evaluate(&self.eta, &mut self.residual)
    }

    fn slope(&self, out: &mut [T]) {
        slopes(out, self.design.rows(), |j| self.design.dot(j, &self.residual));
    }

    fn hessian(&mut self, members: &[usize], known: usize, out: MatMut<'_, T>) -> Result<()> {
        if known == 0 {
            self.root = self.loss.root(&self.eta);
        }
        let (_, mut right, mut below, mut corner) = out.split_at_mut(known, known);
        below.fill(T::zero());
        corner.fill(T::zero());
        let rows = self.design.rows();
        let whole = rows <= BLOCK
            || rows * members.len() <= MAX_HELD
            || matches!(self.root, Root::Running(_));
        let (height, held) = if whole { (rows, known) } else { (BLOCK, 0) };
        if self.weighted.rows() != height {
            self.weighted = Matrix::zeros(height, 0);
        }
        for first in (0..rows).step_by(height) {
            self.weighted.resize_columns(held);
            self.weighted.resize_columns(members.len());
            for (k, &j) in members.iter().enumerate().skip(held) {
                let column = &mut self.weighted.column_mut(k)[..height.min(rows - first)];
                self.design.add_column(j, T::one(), first, column);
                self.root.apply(column, first);
            }
            let (old, new) = self.weighted.view().split_at_col(known);
            // The few new columns go on the left, which is the operand that the kernel repacks.
            add_product(below.rb_mut(), new.transpose(), old, T::one())?;
            gram_into(corner.rb_mut(), new, T::one())?;
        }
        right.copy_from(below.rb().transpose());
        Ok(())
    }
}
