//! The test of each group, given the fit without it.

use rayon::prelude::*;

use super::fit::Fit;
use super::neighbours::{bent_neighbours, likeness};
use super::score::{Allowance, Tests, combine};
use super::search::{Found, Pool, Search, robust_gain};
use super::span::Span;
use super::terms::{Table, Term};
use crate::Result;
use crate::lasso::{Family, Response};
use crate::linalg::{Matrix, axpy, dot};
use crate::runtime::checkpoint;

/// A group with a smaller p-value in the linearized fit needs no refit.
const BEYOND_DOUBT: f64 = 1e-4;
/// The most columns that are tested jointly, and how many groups share a matrix product.
const JOINT: usize = 100;
const BATCH: usize = 32;

pub struct Confirmation {
    /// For each group: small if y needs the group.
    pub pvalues: Vec<f64>,
    /// Whether the fit holds a curved term of it.
    pub curved: Vec<bool>,
    /// For each row, what the fit leaves of a continuous y.
    pub residuals: Vec<f64>,
}

/// Fits y on the `start` columns and whatever else it calls for, and tests each of the `groups`,
/// which are sorted lists of columns.
pub fn confirm(
    table: &Table<'_>,
    response: &Response,
    start: &[usize],
    groups: &[Vec<usize>],
) -> Result<Confirmation> {
    if response.family != Family::Multinomial {
        return Search { table, response, start }.confirm(groups);
    }
    let against_the_rest = |class: usize| {
        let y: Vec<f64> = response.y.iter().map(|&y| f64::from(y == class as f64)).collect();
        confirm(table, &Response::new(Family::Binomial, &y, &[]), start, groups)
    };
    let each: Vec<_> =
        (0..response.terms()).into_par_iter().map(against_the_rest).collect::<Result<_>>()?;
    let together = |g: usize| {
        let pvalues: Vec<f64> = each.iter().map(|own| own.pvalues[g]).collect();
        (combine(&pvalues), each.iter().any(|own| own.curved[g]))
    };
    let (pvalues, curved) = (0..groups.len()).map(together).unzip();
    Ok(Confirmation { pvalues, curved, residuals: Vec::new() })
}

fn linear_terms(columns: &[usize]) -> Vec<Term> {
    columns.iter().map(|&j| Term::Linear(j)).collect()
}

fn curves_of(group: &[usize], terms: &[Term]) -> Vec<Term> {
    terms.iter().copied().filter(|term| term.is_curved() && term.reads(group)).collect()
}

/// Whether y follows what the `near` columns explain of a group more than it follows the rest of
/// the group: Hausman's test, at two standard errors.
fn prefers_curves(near: &Pool, mut null: Span<'_>, lost: &[f64], whole: &Span<'_>) -> bool {
    if near.stand_in(&mut null, lost, near.slight_gain(), |_| true) == 0 {
        return false;
    }
    let rest = whole.remainder(&null.remainder(lost));
    dot(&rest, &whole.residual) < 0.0 && robust_gain(&rest, &whole.residual) > 4.0
}

impl Search<'_> {
    fn confirm(&self, groups: &[Vec<usize>]) -> Result<Confirmation> {
        let found = self.best()?;
        let (terms, whole) = (&found.fit.terms, found.linearized.span(&[])?);
        let (held, others): (Vec<usize>, Vec<usize>) =
            (0..groups.len()).partition(|&g| terms.iter().any(|term| term.reads(&groups[g])));
        let mut parts = Matrix::zeros(self.table.rows(), held.len());
        for (k, &g) in held.iter().enumerate() {
            self.add_part(&found.fit, &groups[g], parts.column_mut(k));
        }
        let alike = likeness(self.table, &parts)?;
        let of_held = held.par_iter().enumerate().map(|(k, &g)| {
            let (part, alike) = (parts.column(k), alike.each_ref().map(|own| own.column(k)));
            let near = bent_neighbours(self.table, &groups[g], part, alike, self.threshold())?;
            Ok(vec![self.test_held(&found, &whole, &groups[g], part.to_vec(), near)?])
        });
        let of_others = others.par_chunks(BATCH).map(|batch| {
            let groups: Vec<&[usize]> = batch.iter().map(|&g| groups[g].as_slice()).collect();
            self.test_linear(&whole, found.allowance, &groups)
        });
        let tested: Vec<Vec<f64>> = of_held.chain(of_others).collect::<Result<_>>()?;
        let mut pvalues = vec![1.0; groups.len()];
        held.iter().chain(&others).zip(tested.concat()).for_each(|(&g, p)| pvalues[g] = p);
        let curved = groups.iter().map(|group| !curves_of(group, terms).is_empty()).collect();
        Ok(Confirmation { pvalues, curved, residuals: whole.residual })
    }

    /// Tests the addition of each group's columns, both one at a time and together.
    fn test_linear(
        &self,
        null: &Span<'_>,
        allowance: Allowance,
        groups: &[&[usize]],
    ) -> Result<Vec<f64>> {
        checkpoint()?;
        let rest =
            null.remainders(&null.fit.columns(self.table, &linear_terms(&groups.concat())))?;
        let (tests, mut end) = (Tests::new(null, allowance, self.table.whitening), 0);
        let test = |group: &&[usize]| {
            let (start, size) = (end, group.len());
            end += size;
            let each: Vec<f64> = (start..end).map(|k| tests.single(rest.column(k))).collect();
            if size == 1 || size > JOINT.min(rest.rows() / 4) {
                return Ok(combine(&each));
            }
            let joint = tests.joint(Matrix::copy_of(rest.view().subcols(start, size)))?;
            Ok(combine(&[combine(&each), joint]))
        };
        groups.iter().map(test).collect()
    }

    /// Adds the sum of a group's terms in a fit to `part`.
    fn add_part(&self, fit: &Fit, group: &[usize], part: &mut [f64]) {
        for (&term, &slope) in fit.terms.iter().zip(&fit.slopes).filter(|own| own.0.reads(group)) {
            axpy(slope, self.table.evaluate(&[term]).column(0), part);
        }
    }

    /// Tests a group that the fit holds a `part` of, beside the curves of the columns `near` it.
    fn test_held(
        &self,
        found: &Found,
        whole: &Span<'_>,
        group: &[usize],
        mut part: Vec<f64>,
        near: Vec<Term>,
    ) -> Result<f64> {
        let fit = &found.fit;
        let places: Vec<usize> =
            (0..fit.terms.len()).filter(|&k| fit.terms[k].reads(group)).collect();
        let null = found.linearized.span(&places)?;
        let mut lost = null.residual.clone();
        axpy(-1.0, &whole.residual, &mut lost);
        let pool = Pool::new(near.clone(), self.table, whole)?;
        // Stand-ins cost power, and are called for only if y is curved.
        let curved = fit.splines.is_some()
            || fit.terms.iter().any(|term| term.is_curved())
            || (!near.is_empty()
                && prefers_curves(&pool, found.linearized.span(&places)?, &lost, whole));
        let pvalue =
            self.test_given(null, &lost, curved.then_some([&pool, &found.pool]), found, group)?;

        // Odds and rates are close to linear only while their logarithms move by less than 2.
        let slight = fit.splines.is_none() && part.iter().all(|moved| moved.abs() < 2.0);
        if self.response.family == Family::Gaussian || slight || pvalue < BEYOND_DOUBT {
            return Ok(pvalue);
        }
        let linearized = self.refit(fit.without(group))?;
        let null = linearized.span(&[])?;
        part.iter_mut().zip(&linearized.scales).for_each(|(x, scale)| *x *= scale);
        let lost = null.remainder(&part);
        if !curved {
            return self.test_given(null, &lost, None, found, group);
        }
        let near = Pool::new(near, self.table, &null)?;
        let pool = Pool::new(found.pool.terms.clone(), self.table, &null)?;
        self.test_given(null, &lost, Some([&near, &pool]), found, group)
    }

    /// Tests a group against a `null` fit, which has `lost` the group's part of the whole one.
    ///
    /// Curves of other columns may do the group's work, though y alone didn't call for them. Adding
    /// those `stand_ins` is the double selection of Belloni, Chernozhukov and Hansen.
    fn test_given(
        &self,
        mut null: Span<'_>,
        lost: &[f64],
        stand_ins: Option<[&Pool; 2]>,
        found: &Found,
        group: &[usize],
    ) -> Result<f64> {
        if let Some([near, pool]) = stand_ins {
            let residual = null.residual.clone();
            near.stand_in(&mut null, lost, near.slight_gain(), |_| true);
            near.stand_in(&mut null, &residual, near.slight_gain(), |_| true);
            let allowed = |term: Term| term.is_curved() && !term.reads(group);
            pool.stand_in(&mut null, lost, self.threshold(), allowed);
        }
        let linear = self.test_linear(&null, found.allowance, &[group])?[0];
        let curves = curves_of(group, &found.fit.terms);
        if curves.is_empty() {
            return Ok(linear);
        }
        let columns = null.remainders(&null.fit.columns(self.table, &curves))?;
        // They were picked for fitting y, from among the group's products and cuts.
        let choices = (group.len() * (self.table.width() + 20)) as f64;
        let curved =
            Tests::new(&null, found.allowance, self.table.whitening).joint(columns)? * choices;
        Ok((2.0 * linear.min(curved)).min(1.0))
    }
}
