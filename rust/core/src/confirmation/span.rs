//! A fit, linearized: least squares in rows that are weighted by the loss's curvature.

use rayon::prelude::*;

use super::fit::{Fit, Point};
use super::terms::{Table, Term, weighted};
use crate::Result;
use crate::linalg::{Cholesky, Matrix, add_product, axpy, dot, gram, normalise, product};

/// A column that keeps a smaller share of its sum of squares adds nothing to a span.
pub(super) const DEPENDENT: f64 = 1e-10;

/// A smaller dispersion is that of an exact fit.
pub(super) const ROUNDING: f64 = 1e-26;

pub(super) struct Linearized {
    /// What a term is multiplied by in each row: g' times `roots`.
    pub scales: Vec<f64>,
    /// The root of each row's curvature.
    pub roots: Vec<f64>,
    /// The working response.
    response: Vec<f64>,
    /// An orthonormal basis Q = J inv(L)' of the fit's columns J, each of length 1; or zeros.
    basis: Matrix<f64>,
    factor: Cholesky,
    /// For each row.
    leverage: Vec<f64>,
}

impl Linearized {
    pub fn new(fit: &Fit, point: &Point, table: &Table<'_>) -> Result<Self> {
        let roots: Vec<f64> = point.local.curvature.iter().map(|w| w.sqrt()).collect();
        let scales: Vec<f64> = roots.iter().zip(&point.steepness).map(|(w, g)| w * g).collect();
        let mut columns =
            table.whitened(weighted(fit.jacobian(table.evaluate(&fit.terms), point), &roots));
        let mut along: Vec<f64> = scales.iter().zip(&point.index).map(|(s, u)| s * u).collect();
        let mut level = scales.clone();
        table.whitening.apply(&mut along);
        table.whitening.apply(&mut level);
        let residuals = point.local.residual.iter().zip(&roots);
        let response = residuals.zip(&along).map(|((r, root), fitted)| r / root + fitted).collect();
        // Splines can stretch the index as b does. They lose that direction, or they would take
        // over the work of any term that is left out.
        let shift = -dot(&along, &level) / dot(&level, &level).max(f64::MIN_POSITIVE);
        axpy(shift, &level, &mut along);
        normalise(&mut along, 1);
        for k in 0..columns.columns() {
            let column = columns.column_mut(k);
            if k >= fit.terms.len() && fit.splines.is_some() {
                axpy(-dot(&along, column), &along, column);
            }
            normalise(column, 1);
        }
        let factor = Cholesky::semidefinite(gram(columns.view(), 1.0)?, DEPENDENT)?;
        factor.whiten(columns.view_mut().transpose_mut())?;
        factor.skipped().iter().for_each(|&k| columns.column_mut(k).fill(0.0));
        let mut leverage = vec![0.0; roots.len()];
        (0..columns.columns()).for_each(|k| add_squares(1.0, columns.column(k), &mut leverage));
        Ok(Self { scales, roots, response, basis: columns, factor, leverage })
    }

    /// The terms as columns of this problem.
    pub fn columns(&self, table: &Table<'_>, terms: &[Term]) -> Matrix<f64> {
        table.whitened(weighted(table.evaluate(terms), &self.scales))
    }

    /// The span of the fit's columns, less the terms at these places in it.
    pub fn span(&self, dropped: &[usize]) -> Result<Span<'_>> {
        let width = self.basis.columns();
        let kept: Vec<_> = dropped.iter().filter(|k| !self.factor.skipped().contains(k)).collect();
        // Column k of Q inv(L) is orthogonal to each column of J but the k-th.
        let mut units = Matrix::from_fn(width, kept.len(), |i, j| f64::from(i == *kept[j]));
        self.factor.whiten(units.view_mut())?;
        let own = product(self.basis.view(), units.view())?;
        let mut changes: Vec<(f64, Vec<f64>)> = Vec::new();
        for k in 0..kept.len() {
            let mut direction = own.column(k).to_vec();
            for (_, earlier) in &changes {
                axpy(-dot(earlier, &direction), earlier, &mut direction);
            }
            normalise(&mut direction, 1);
            changes.push((-1.0, direction));
        }
        let mut span = Span { fit: self, changes, residual: Vec::new() };
        span.residual = span.remainder(&self.response);
        Ok(span)
    }
}

fn add_squares(sign: f64, column: &[f64], totals: &mut [f64]) {
    totals.iter_mut().zip(column).for_each(|(total, x)| *total += sign * x * x);
}

/// A fit's span, with some directions taken out and others put in.
pub(super) struct Span<'a> {
    pub fit: &'a Linearized,
    /// Unit vectors: with -1 those taken out, and then with 1 those put in.
    pub changes: Vec<(f64, Vec<f64>)>,
    /// What the span leaves of the working response.
    pub residual: Vec<f64>,
}

impl Span<'_> {
    /// What it leaves of a vector.
    pub fn remainder(&self, vector: &[f64]) -> Vec<f64> {
        let (basis, mut rest) = (&self.fit.basis, vector.to_vec());
        // The second pass mends what rounding has done to Q.
        for column in (0..2).flat_map(|_| 0..basis.columns()).map(|k| basis.column(k)) {
            axpy(-dot(column, &rest), column, &mut rest);
        }
        self.change(vector, &mut rest);
        rest
    }

    /// What it leaves of each column; zeros, if that is next to nothing.
    pub fn remainders(&self, columns: &Matrix<f64>) -> Result<Matrix<f64>> {
        let (basis, mut rest) = (self.fit.basis.view(), columns.clone());
        let inside = product(basis.transpose(), columns.view())?;
        add_product(rest.view_mut(), basis, inside.view(), -1.0)?;
        for k in 0..rest.columns() {
            let (whole, left) = (columns.column(k), rest.column_mut(k));
            self.change(whole, left);
            if dot(left, left) <= DEPENDENT * dot(whole, whole) {
                left.fill(0.0);
            }
        }
        Ok(rest)
    }

    /// The sum of squares that it leaves of each column.
    pub fn remaining_squares(&self, columns: &Matrix<f64>) -> Result<Vec<f64>> {
        let inside = product(columns.view().transpose(), self.fit.basis.view())?;
        let left = |k: usize| {
            let (column, own) = (columns.column(k), inside.view().row(k).squared_norm_l2());
            let changed = self.changes.iter().map(|(sign, unit)| sign * dot(unit, column).powi(2));
            (dot(column, column) - own - changed.sum::<f64>()).max(0.0)
        };
        Ok((0..columns.columns()).into_par_iter().with_min_len(16).map(left).collect())
    }

    fn change(&self, whole: &[f64], rest: &mut [f64]) {
        for (sign, direction) in &self.changes {
            axpy(-sign * dot(direction, whole), direction, rest);
        }
    }

    /// Puts in a unit vector that is orthogonal to it.
    pub fn add(&mut self, direction: Vec<f64>) {
        axpy(-dot(&direction, &self.residual), &direction, &mut self.residual);
        self.changes.push((1.0, direction));
    }

    /// The rows less its dimension.
    pub fn freedom(&self) -> f64 {
        let own = self.fit.basis.columns() - self.fit.factor.skipped().len();
        let changed: f64 = self.changes.iter().map(|change| change.0).sum();
        (self.residual.len() as f64 - own as f64 - changed).max(0.0)
    }

    pub fn leverage(&self) -> Vec<f64> {
        let mut leverage = self.fit.leverage.clone();
        self.changes.iter().for_each(|(sign, unit)| add_squares(*sign, unit, &mut leverage));
        leverage
    }

    /// The variance of a residual. Rows count by their curvature, as the flattest are the wildest.
    pub fn dispersion(&self) -> f64 {
        let roots = &self.fit.roots;
        let squares: f64 = self.residual.iter().zip(roots).map(|(e, w)| (e * w).powi(2)).sum();
        let mean = squares / dot(roots, roots) * roots.len() as f64 / self.freedom().max(1.0);
        mean.max(ROUNDING)
    }
}
