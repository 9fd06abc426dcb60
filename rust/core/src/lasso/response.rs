//! A response, and the loss that its family calls for.

use faer::MatMut;

use super::cox::Cox;
use super::loss::{Logistic, Poisson};
use super::multinomial::Multinomial;
use super::{Design, Empirical, Loss, Root, Smooth, Squared};
use crate::Result;
use crate::linalg::{Matrix, Real, dot, scale, sum};

/// The kind of response, and how its values are coded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Continuous, and standardized.
    Gaussian,
    /// Zeros and ones.
    Binomial,
    /// Counts, over their mean.
    Poisson,
    /// Classes, numbered from 0.
    Multinomial,
    /// 1 for an event, and 0 for a censored time.
    Cox,
}

/// What the columns are to explain.
#[derive(Clone)]
pub struct Response {
    /// Decides the loss.
    pub family: Family,
    /// A value for each sample.
    pub y: Vec<f64>,
    times: Vec<f64>,
    terms: usize,
}

/// A loss on samples, which can estimate its own value on new ones.
pub trait Scored<T>: Smooth<T> {
    /// That estimate at the current point, which has `df` nonzero coefficients.
    fn risk(&self, df: usize) -> f64;
}

/// A loss near one linear predictor, summed over the samples.
pub(crate) struct Local {
    pub loss: f64,
    /// Its negative gradient, and the diagonal of its Hessian.
    pub residual: Vec<f64>,
    pub curvature: Vec<f64>,
    /// That of the mean loss.
    pub root: Root<f64>,
}

impl Local {
    fn of(loss: &impl Loss<f64>, eta: &[f64]) -> Self {
        let (samples, mut residual) = (eta.len() as f64, vec![0.0; eta.len()]);
        let (mean, mut curvature) = (loss.evaluate(eta, &mut residual), loss.curvature(eta));
        scale(samples, &mut residual);
        scale(samples, &mut curvature);
        Self { loss: samples * mean, residual, curvature, root: loss.root(eta) }
    }

    /// The residuals' variance over what the family expects.
    pub fn dispersion(&self) -> f64 {
        dot(&self.residual, &self.residual) / sum(&self.curvature)
    }
}

impl Response {
    /// Only [`Family::Cox`] has `times`.
    pub fn new(family: Family, y: &[f64], times: &[f64]) -> Self {
        let last_class = y.iter().fold(0.0, |most, &y| y.max(most)) as usize;
        let terms = if family == Family::Multinomial { last_class + 1 } else { 1 };
        Self { family, y: y.to_vec(), times: times.to_vec(), terms }
    }

    /// The coefficients that each column has. They lie side by side.
    pub fn terms(&self) -> usize {
        self.terms
    }

    /// Whether centred columns leave an intercept to fit.
    pub fn needs_intercept(&self) -> bool {
        !matches!(self.family, Family::Gaussian | Family::Cox)
    }

    /// On some of the samples.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let pick = |all: &[f64]| rows.iter().filter_map(|&i| all.get(i).copied()).collect();
        Self { y: pick(&self.y), times: pick(&self.times), ..*self }
    }

    /// The loss near `eta`. Not for more than two classes.
    pub(crate) fn local(&self, eta: &[f64]) -> Local {
        let y = &self.y;
        match self.family {
            Family::Gaussian => Local::of(&Squared { y: y.clone(), samples: y.len() }, eta),
            Family::Binomial => Local::of(&Logistic { y }, eta),
            Family::Poisson => Local::of(&Poisson::new(y), eta),
            Family::Cox => Local::of(&Cox::new(y, &self.times).with_efron_ties(), eta),
            Family::Multinomial => unreachable!("each class has a predictor of its own"),
        }
    }

    /// Makes `columns` those of the least squares problem that stands for the loss near `eta`, and
    /// returns the summed loss, that problem's residuals, and each row's curvature.
    pub fn linearize(&self, eta: &[f64], columns: &mut Matrix<f64>) -> (f64, [Vec<f64>; 2]) {
        let (Local { loss, mut residual, root, curvature }, size) =
            (self.local(eta), eta.len() as f64);
        for j in 0..columns.columns() {
            root.apply(columns.column_mut(j), 0);
            scale(size.sqrt(), columns.column_mut(j));
        }
        root.solve_transposed(&mut residual);
        scale(size.sqrt().recip(), &mut residual);
        (loss, [residual, curvature])
    }

    /// The loss of this design. Only for squared loss may its rows stand for more `samples`.
    pub fn loss<'a, T: Real>(
        &'a self,
        design: impl Design<T> + 'a,
        samples: usize,
    ) -> Box<dyn Scored<T> + 'a> {
        let y = &self.y;
        match self.family {
            Family::Gaussian => {
                let padded = (0..design.rows()).map(|i| y.get(i).map_or(T::zero(), |&y| T::of(y)));
                let loss = Squared { y: padded.collect(), samples };
                Box::new(Empirical::new(design, loss))
            }
            Family::Binomial => Box::new(Empirical::new(design, Logistic { y })),
            Family::Poisson => Box::new(Empirical::new(design, Poisson::new(y))),
            Family::Multinomial => Box::new(Multinomial::new(design, y, self.terms)),
            Family::Cox => Box::new(Empirical::new(design, Cox::new(y, &self.times))),
        }
    }
}

impl<T> Smooth<T> for Box<dyn Scored<T> + '_> {
    fn is_quadratic(&self) -> bool {
        (**self).is_quadratic()
    }

    fn move_to(&mut self, members: &[usize], coef: &[T]) -> f64 {
        (**self).move_to(members, coef)
    }

    fn slope(&self, out: &mut [T]) {
        (**self).slope(out);
    }

    fn hessian(&mut self, members: &[usize], known: usize, out: MatMut<'_, T>) -> Result<()> {
        (**self).hessian(members, known, out)
    }
}
