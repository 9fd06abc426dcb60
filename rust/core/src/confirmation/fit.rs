//! The model `eta = g(T b)`, fitted to a family's loss by Gauss-Newton.

use faer::MatRef;

use super::link::Splines;
use super::terms::{Table, Term, weighted};
use crate::Result;
use crate::lasso::{Family, Local, Response};
use crate::linalg::{Cholesky, Matrix, axpy, dot, gram, product};

const MOST_STEPS: usize = 30;
/// The ridge on a standardized coefficient of log odds or log rates, which keeps it finite.
const RIDGE: f64 = 0.25;

#[derive(Clone)]
pub(super) struct Fit {
    pub terms: Vec<Term>,
    /// b.
    pub slopes: Vec<f64>,
    /// Without splines, g adds an intercept.
    pub splines: Option<Splines>,
    /// The intercept, or the splines' coefficients.
    pub heights: Vec<f64>,
}

/// A fit's state in each row.
pub(super) struct Point {
    /// T b.
    pub index: Vec<f64>,
    /// The slope of g there.
    pub steepness: Vec<f64>,
    pub local: Local,
}

impl Fit {
    pub fn flat() -> Self {
        Self { terms: Vec::new(), slopes: Vec::new(), splines: None, heights: vec![0.0] }
    }

    pub fn with(mut self, terms: impl IntoIterator<Item = Term>) -> Self {
        self.terms.extend(terms);
        self.slopes.resize(self.terms.len(), 0.0);
        self
    }

    /// Less the terms that read these sorted columns.
    pub fn without(&self, columns: &[usize]) -> Self {
        let pairs = self.terms.iter().zip(&self.slopes);
        let (terms, slopes) = pairs.filter(|(term, _)| !term.reads(columns)).unzip();
        Self { terms, slopes, ..self.clone() }
    }

    /// Nearly the same g on other splines.
    pub fn on(&self, splines: Splines) -> Self {
        let heights = self.link(&splines.identity()).0;
        Self { splines: Some(splines), heights, ..self.clone() }
    }

    fn link(&self, index: &[f64]) -> (Vec<f64>, Vec<f64>) {
        match &self.splines {
            Some(splines) => splines.curve(&self.heights, index),
            None => index.iter().map(|u| (u + self.heights[0], 1.0)).unzip(),
        }
    }

    fn point(&self, table: &Table<'_>, values: &Matrix<f64>, response: &Response) -> Point {
        let mut index = vec![0.0; values.rows()];
        self.slopes.iter().enumerate().for_each(|(k, &b)| axpy(b, values.column(k), &mut index));
        let (mut eta, steepness) = self.link(&index);
        table.whitening.apply(&mut eta);
        Point { index, steepness, local: response.local(&eta) }
    }

    /// The derivatives of eta in the slopes, then in the heights.
    pub fn jacobian(&self, values: Matrix<f64>, point: &Point) -> Matrix<f64> {
        let (rows, width) = (values.rows(), values.columns());
        let basis = match &self.splines {
            Some(splines) => splines.basis(&point.index),
            None => Matrix::from_fn(rows, 1, |_, _| 1.0),
        };
        let mut jacobian = weighted(values, &point.steepness);
        jacobian.resize_columns(width + basis.columns());
        jacobian.values_mut()[rows * width..].copy_from_slice(&basis.into_values());
        jacobian
    }

    fn coefficients(&mut self) -> impl Iterator<Item = &mut f64> {
        self.slopes.iter_mut().chain(&mut self.heights)
    }

    /// Moves to the least loss, and returns the state there.
    pub fn solve(&mut self, table: &Table<'_>, response: &Response) -> Result<Point> {
        let values = table.evaluate(&self.terms);
        let ridge = if response.family == Family::Gaussian { 0.0 } else { RIDGE };
        let cost =
            |fit: &Self, at: &Point| at.local.loss + ridge / 2.0 * dot(&fit.slopes, &fit.slopes);
        let mut point = self.point(table, &values, response);
        for _ in 0..MOST_STEPS {
            let (step, gain) =
                self.newton(table.whitened(self.jacobian(values.clone(), &point)), &point, ridge)?;
            let shorter = |halvings: i32| {
                let mut moved = self.clone();
                moved.coefficients().zip(&step).for_each(|(b, d)| *b += d * 0.5f64.powi(halvings));
                let reached = moved.point(table, &values, response);
                (cost(&moved, &reached) < cost(self, &point)).then_some((moved, reached))
            };
            let Some(better) = (0..12).find_map(shorter) else { break };
            (*self, point) = better;
            // The tests take one more step, in the linearized model.
            if gain < point.local.dispersion() || (ridge == 0.0 && self.splines.is_none()) {
                break;
            }
        }
        Ok(point)
    }

    /// The step, and the fall in deviance that it promises.
    fn newton(
        &self,
        mut jacobian: Matrix<f64>,
        point: &Point,
        ridge: f64,
    ) -> Result<(Vec<f64>, f64)> {
        let width = jacobian.columns();
        let mut slope: Vec<f64> =
            (0..width).map(|k| dot(jacobian.column(k), &point.local.residual)).collect();
        axpy(-ridge, &self.slopes, &mut slope);
        (0..width).for_each(|k| point.local.root.apply(jacobian.column_mut(k), 0));
        let mut hessian = gram(jacobian.view(), jacobian.rows() as f64)?;
        // g and b trade scale, and terms may repeat each other, so the step is damped a little.
        let damping = 1e-10 * (0..width).map(|k| hessian[(k, k)]).fold(1.0, f64::max);
        for k in 0..width {
            hessian[(k, k)] += damping + if k < self.slopes.len() { ridge } else { 0.0 };
        }
        let Some(factor) = Cholesky::if_definite(hessian)? else { return Ok((Vec::new(), 0.0)) };
        let right = MatRef::from_column_major_slice(&slope, width, 1);
        let step = product(factor.inverse()?.view(), right)?.into_values();
        let gain = dot(&step, &slope);
        Ok((step, gain))
    }
}
