//! Score tests that hold under uneven and skewed noise.

use std::cell::LazyCell;
use std::f64::consts::PI;

use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF, StudentsT};

use super::permutation;
use super::span::{DEPENDENT, Span};
use crate::Result;
use crate::linalg::{Cholesky, Matrix, dot, gram, normalise, sum};
use crate::whitening::Whitening;

/// Between these p-values, a second opinion may change what is selected.
const IN_DOUBT: std::ops::Range<f64> = 1e-7..0.2;

/// What the tests allow for a fit that may be wrong.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// How many times the best candidate that is left exceeds chance; at least 1. It divides the
    /// statistics.
    pub misfit: f64,
    /// The least dispersion that is believed.
    pub least_noise: f64,
}

/// Tests of columns that are orthogonal to the span of a null fit.
pub(super) struct Tests<'a> {
    residual: &'a [f64],
    freedom: f64,
    dispersion: f64,
    allowance: Allowance,
    whitening: &'a Whitening,
    leverage: LazyCell<Vec<f64>, Box<dyn FnOnce() -> Vec<f64> + 'a>>,
}

impl<'a> Tests<'a> {
    pub fn new(null: &'a Span<'a>, allowance: Allowance, whitening: &'a Whitening) -> Self {
        let dispersion = null.dispersion().max(allowance.least_noise);
        let (residual, freedom) = (&null.residual, null.freedom());
        let leverage = LazyCell::new(Box::new(|| null.leverage()) as Box<_>);
        Self { residual, freedom, dispersion, allowance, whitening, leverage }
    }

    /// Each variance is taken two ways, from the rows' own residuals and from their mean square,
    /// and the larger counts. The first fails where a rare outcome is absent by chance.
    fn pvalue(&self, sandwich: f64, pooled: f64, terms: usize) -> f64 {
        let kept = self.freedom / self.residual.len() as f64;
        let statistic = (sandwich * kept).min(pooled / self.dispersion);
        chi_squared(statistic / self.allowance.misfit, terms)
    }

    /// The independent parts of a column's score: the rows', or their sums over each cluster.
    fn scores(&self, column: &[f64]) -> Vec<f64> {
        let each: Vec<f64> = column.iter().zip(self.residual).map(|(a, e)| a * e).collect();
        self.whitening.totals(&each)
    }

    /// The p-value of one column.
    pub fn single(&self, column: &[f64]) -> f64 {
        let (residual, squares) = (self.residual, dot(column, column));
        if squares == 0.0 {
            return 1.0;
        }
        let scores = self.scores(column);
        let sandwich = sum(&scores).powi(2) / dot(&scores, &scores).max(f64::MIN_POSITIVE);
        let pooled = dot(column, residual).powi(2) / squares;
        let first = self.pvalue(sandwich, pooled, 1);
        // That statistic can't exceed the number of rows that carry it, so it misses rare features
        // and small samples. Of the next two, one guards against uneven noise and one against skew.
        if IN_DOUBT.contains(&first)
            && self.whitening.clusters.is_empty()
            && let least = chi_squared(pooled / self.allowance.least_noise, 1)
            && let uneven = least.max(self.hc3(column, squares))
            && uneven < first / 2.0
        {
            return first.min(uneven.max(permutation::pvalue(column, residual)));
        }
        first
    }

    /// The t-test with MacKinnon and White's HC3 variance, and Satterthwaite's degrees of freedom.
    fn hc3(&self, column: &[f64], squares: f64) -> f64 {
        let (residual, leverage) = (self.residual, &*self.leverage);
        let score = dot(column, residual);
        let (mut variance, mut fourth) = (0.0, 0.0);
        for ((a, e), h) in column.iter().zip(residual).zip(leverage) {
            let share = a * a / squares;
            variance += (a * (e - a * score / squares) / (1.0 - h - share).max(1e-6)).powi(2);
            fourth += share * share;
        }
        let t = score.abs() / (self.allowance.misfit * variance).sqrt();
        match StudentsT::new(0.0, 1.0, (1.0 / fourth - 1.0).min(self.freedom - 1.0)) {
            Ok(law) if t > 0.0 => 2.0 * law.sf(t.min(1e12)),
            _ => 1.0,
        }
    }

    /// The p-value of several columns together.
    pub fn joint(&self, columns: Matrix<f64>) -> Result<f64> {
        let residual = self.residual;
        let each: Vec<_> = (0..columns.columns()).map(|k| self.scores(columns.column(k))).collect();
        let parts = each[0].len();
        let scores = Matrix::from_fn(parts, each.len(), |i, k| each[k][i]);
        let sandwich = explained(scores, &vec![1.0; parts])?.0;
        let (pooled, terms) = explained(columns, residual)?;
        Ok(self.pvalue(sandwich, pooled, terms))
    }
}

/// Each column's p-value against the `residuals` of a fit that never saw it. The rows have this
/// much `freedom`, and a score's variance is `misfit` times what the residuals show.
pub fn score_pvalues(
    columns: &Matrix<f64>,
    residuals: &Matrix<f64>,
    freedom: f64,
    misfit: f64,
    whitening: &Whitening,
) -> Vec<f64> {
    let pvalue = |j: usize| {
        let residual = residuals.column(j);
        let dispersion = (dot(residual, residual) / freedom).max(f64::MIN_POSITIVE);
        let allowance = Allowance { misfit, least_noise: f64::MIN_POSITIVE };
        let leverage = LazyCell::new(Box::new(|| vec![0.0; residual.len()]) as Box<_>);
        let tests = Tests { residual, freedom, dispersion, allowance, whitening, leverage };
        tests.single(columns.column(j))
    };
    (0..columns.columns()).into_par_iter().map(pvalue).collect()
}

fn chi_squared(statistic: f64, freedom: usize) -> f64 {
    match ChiSquared::new(freedom as f64) {
        Ok(law) if statistic > 0.0 => law.sf(statistic.min(1400.0)),
        _ => 1.0,
    }
}

/// The sum of squares of a target that the columns explain, and their rank.
pub(super) fn explained(mut columns: Matrix<f64>, target: &[f64]) -> Result<(f64, usize)> {
    let width = columns.columns();
    (0..width).for_each(|k| normalise(columns.column_mut(k), 1));
    let factor = Cholesky::semidefinite(gram(columns.view(), 1.0)?, DEPENDENT)?;
    let mut scores = Matrix::from_fn(width, 1, |k, _| dot(columns.column(k), target));
    factor.whiten(scores.view_mut())?;
    factor.skipped().iter().for_each(|&k| scores[(k, 0)] = 0.0);
    Ok((dot(scores.column(0), scores.column(0)), width - factor.skipped().len()))
}

/// Liu and Xie's Cauchy combination, whose small values hold however the p-values depend.
pub fn combine(pvalues: &[f64]) -> f64 {
    if let [only] = pvalues {
        return *only;
    }
    // A p-value near 1 would cancel a small one.
    let total: f64 = pvalues.iter().map(|p| 1.0 / (PI * p.clamp(1e-300, 0.9)).tan()).sum();
    (pvalues.len() as f64).atan2(total) / PI
}
