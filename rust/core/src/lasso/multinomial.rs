//! The multinomial loss, with a linear predictor for each class.

use faer::MatMut;
use faer::prelude::{Reborrow, ReborrowMut};

use super::empirical::{BLOCK, slopes};
use super::loss::LEAST_CURVATURE;
use super::{Design, Loss, Scored, Smooth};
use crate::Result;
use crate::linalg::{Matrix, Real, add_product, product};

/// On predictors that lie class after class.
struct Softmax<'a> {
    y: &'a [f64],
}

impl Softmax<'_> {
    /// The summed loss, and the probabilities.
    fn probabilities<T: Real>(&self, eta: &[T]) -> (f64, Vec<f64>) {
        let (n, mut loss, mut chances) = (self.y.len(), 0.0, vec![0.0; eta.len()]);
        for (i, &class) in self.y.iter().enumerate() {
            let own = || (i..eta.len()).step_by(n);
            let top = own().fold(f64::MIN, |top, k| eta[k].wide().max(top));
            own().for_each(|k| chances[k] = (eta[k].wide() - top).exp());
            let total: f64 = own().map(|k| chances[k]).sum();
            own().for_each(|k| chances[k] /= total);
            loss += total.ln() + top - eta[class as usize * n + i].wide();
        }
        (loss, chances)
    }
}

impl<T: Real> Loss<T> for Softmax<'_> {
    fn evaluate(&self, eta: &[T], residual: &mut [T]) -> f64 {
        let (n, (loss, mut chances)) = (self.y.len(), self.probabilities(eta));
        self.y.iter().enumerate().for_each(|(i, &class)| chances[class as usize * n + i] -= 1.0);
        residual.iter_mut().zip(chances).for_each(|(r, miss)| *r = T::of(-miss / n as f64));
        loss / n as f64
    }

    fn curvature(&self, eta: &[T]) -> Vec<f64> {
        let variance = |p: f64| (p * (1.0 - p)).max(LEAST_CURVATURE) / self.y.len() as f64;
        self.probabilities(eta).1.into_iter().map(variance).collect()
    }
}

/// Coefficient `j * classes + k` is that of column j for class k.
pub(super) struct Multinomial<'a, T, D> {
    design: D,
    loss: Softmax<'a>,
    classes: usize,
    eta: Vec<T>,
    residual: Vec<T>,
    /// The roots of the probabilities at the point where the Hessian was last built anew.
    roots: Vec<T>,
}

impl<'a, T: Real, D: Design<T>> Multinomial<'a, T, D> {
    pub fn new(design: D, y: &'a [f64], classes: usize) -> Self {
        let eta = vec![T::zero(); classes * y.len()];
        Self { design, loss: Softmax { y }, classes, residual: eta.clone(), eta, roots: Vec::new() }
    }

    fn of_class(&self, member: usize) -> std::ops::Range<usize> {
        let start = member % self.classes * self.design.rows();
        start..start + self.design.rows()
    }
}

impl<T: Real, D: Design<T>> Smooth<T> for Multinomial<'_, T, D> {
    fn is_quadratic(&self) -> bool {
        false
    }

    fn move_to(&mut self, members: &[usize], coef: &[T]) -> f64 {
        self.eta.fill(T::zero());
        for (&m, &b) in members.iter().zip(coef).filter(|(_, b)| !b.is_zero()) {
            let rows = self.of_class(m);
            self.design.add_column(m / self.classes, b, 0, &mut self.eta[rows]);
        }
        self.loss.evaluate(&self.eta, &mut self.residual)
    }

    fn slope(&self, out: &mut [T]) {
        slopes(out, self.design.rows(), |m| {
            self.design.dot(m / self.classes, &self.residual[self.of_class(m)])
        });
    }

    /// Between classes k and l, the mean of `x x' (p_k [k = l] - p_k p_l)`.
    fn hessian(&mut self, members: &[usize], known: usize, out: MatMut<'_, T>) -> Result<()> {
        if known == 0 {
            self.roots =
                self.loss.probabilities(&self.eta).1.iter().map(|p| T::of(p.sqrt())).collect();
        }
        let (rows, size) = (self.design.rows(), members.len());
        let share = T::of(1.0 / rows as f64);
        let (upper, mut lower) = out.split_at_row_mut(known);
        lower.fill(T::zero());
        for first in (0..rows).step_by(BLOCK) {
            let mut x = Matrix::zeros(BLOCK.min(rows - first), size);
            let weigh = |x: &mut Matrix<T>| {
                for (k, &m) in members.iter().enumerate() {
                    let roots = &self.roots[self.of_class(m)][first..];
                    x.column_mut(k).iter_mut().zip(roots).for_each(|(x, &root)| *x *= root);
                }
            };
            for (k, &m) in members.iter().enumerate() {
                self.design.add_column(m / self.classes, T::one(), first, x.column_mut(k));
            }
            weigh(&mut x);
            let within = product(x.view().get(.., known..).transpose(), x.view())?;
            for b in 0..size {
                let alike = |&a: &usize| members[a] % self.classes == members[b] % self.classes;
                for a in (known..size).filter(alike) {
                    // The margin on the diagonal covers what the subtraction rounds away.
                    let margin = T::one() + T::of(f64::from(a == b) * 100.0) * T::epsilon();
                    lower[(a - known, b)] += share * margin * within[(a - known, b)];
                }
            }
            weigh(&mut x);
            add_product(lower.rb_mut(), x.view().get(.., known..).transpose(), x.view(), -share)?;
        }
        upper.get_mut(.., known..).copy_from(lower.rb().get(.., ..known).transpose());
        Ok(())
    }
}

impl<T: Real, D: Design<T>> Scored<T> for Multinomial<'_, T, D> {
    fn risk(&self, df: usize) -> f64 {
        self.loss.risk(&self.eta, df)
    }
}
