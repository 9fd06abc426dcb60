use faer::MatMut;

use super::Smooth;
use crate::Result;
use crate::linalg::{Matrix, Real, axpy};

/// The quadratic `b'Gb / 2 - c'b`: squared loss, up to a constant, when G = X'X/n and c = X'y/n.
#[derive(Clone)]
pub struct Gram<'a, T> {
    gram: &'a Matrix<T>,
    linear: &'a [T],
    slope: Vec<T>,
}

impl<'a, T: Real> Gram<'a, T> {
    /// From G and c.
    pub fn new(gram: &'a Matrix<T>, linear: &'a [T]) -> Self {
        Self { gram, linear, slope: linear.to_vec() }
    }
}

impl<T: Real> Smooth<T> for Gram<'_, T> {
    fn is_quadratic(&self) -> bool {
        true
    }

    fn move_to(&mut self, members: &[usize], coef: &[T]) -> f64 {
        self.slope.copy_from_slice(self.linear);
        let active = || members.iter().zip(coef).filter(|(_, b)| !b.is_zero());
        for (&j, &b) in active() {
            axpy(-b, self.gram.column(j), &mut self.slope);
        }
        active().map(|(&j, &b)| -0.5 * (b * (self.linear[j] + self.slope[j])).wide()).sum()
    }

    fn slope(&self, out: &mut [T]) {
        out.copy_from_slice(&self.slope);
    }

    fn hessian(&mut self, members: &[usize], known: usize, mut out: MatMut<'_, T>) -> Result<()> {
        for (k, &j) in members.iter().enumerate() {
            let column = self.gram.column(j);
            for i in if k < known { known } else { 0 }..members.len() {
                out[(i, k)] = column[members[i]];
            }
        }
        Ok(())
    }
}
