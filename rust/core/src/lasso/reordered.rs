use faer::MatMut;

use super::Smooth;
use crate::Result;

/// A loss whose column k is column `order[k]` of another.
pub struct Reordered<'a, S> {
    /// The other loss.
    pub smooth: S,
    /// A permutation.
    pub order: &'a [usize],
}

impl<S> Reordered<'_, S> {
    fn places(&self, members: &[usize]) -> Vec<usize> {
        members.iter().map(|&k| self.order[k]).collect()
    }
}

impl<T: Copy, S: Smooth<T>> Smooth<T> for Reordered<'_, S> {
    fn is_quadratic(&self) -> bool {
        self.smooth.is_quadratic()
    }

    fn move_to(&mut self, members: &[usize], coef: &[T]) -> f64 {
        self.smooth.move_to(&self.places(members), coef)
    }

    fn slope(&self, out: &mut [T]) {
        let mut inner = out.to_vec();
        self.smooth.slope(&mut inner);
        out.iter_mut().zip(self.order).for_each(|(slope, &j)| *slope = inner[j]);
    }

    fn hessian(&mut self, members: &[usize], known: usize, out: MatMut<'_, T>) -> Result<()> {
        self.smooth.hessian(&self.places(members), known, out)
    }
}
