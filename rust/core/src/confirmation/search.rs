//! Forward selection of terms, and the choice between a straight link and a bent one.

use super::candidates::screen;
use super::fit::{Fit, Point};
use super::link::Splines;
use super::score::Allowance;
use super::span::{DEPENDENT, Linearized, ROUNDING, Span};
use super::terms::{Table, Term, weighted};
use crate::Result;
use crate::lasso::{Family, Response};
use crate::linalg::{Matrix, axpy, dot, normalise, sum};

const MOST_ADDED: usize = 40;
/// The most terms of one pool that may stand in for a group.
const STAND_INS: usize = 12;
const ROWS_PER_TERM: f64 = 5.0;
const MOST_ROUNDS: usize = 8;
/// A link's knots double from the first number to the second, while that pays.
const KNOTS: [usize; 2] = [6, 24];
/// Curves only approximate y, and nulls follow what they miss. So the tests take the noise to be at
/// least this share of what a straight fit leaves.
const LEAST_NOISE: f64 = 0.1;

/// A dispersion that the tests would never notice.
fn negligible(least_noise: f64) -> f64 {
    (least_noise / 100.0).max(ROUNDING)
}

/// Candidate terms, as columns of a linearized fit.
pub(super) struct Pool {
    pub terms: Vec<Term>,
    columns: Matrix<f64>,
    /// The sum of squares that the whole fit leaves of each.
    left: Vec<f64>,
}

impl Pool {
    pub fn new(terms: Vec<Term>, table: &Table<'_>, whole: &Span<'_>) -> Result<Self> {
        let columns = whole.fit.columns(table, &terms);
        let left = whole.remaining_squares(&columns)?;
        Ok(Self { terms, columns, left })
    }

    /// A gain that is enough, where the terms are few.
    pub fn slight_gain(&self) -> f64 {
        (self.terms.len() as f64).ln()
    }

    /// Adds to the span the `allowed` terms that gain so much on the target, and counts them.
    pub fn stand_in(
        &self,
        span: &mut Span<'_>,
        target: &[f64],
        least: f64,
        allowed: impl Fn(Term) -> bool,
    ) -> usize {
        if self.terms.is_empty() {
            return 0;
        }
        let (rest, most) = (span.remainder(target), span.changes.len() + STAND_INS);
        let accept = |direction: &[f64], target: &[f64], span: &Span<'_>| {
            span.changes.len() < most && robust_gain(direction, target) > least
        };
        self.forward(span, rest, allowed, accept).len()
    }

    /// Adds to the span, one at a time, the `allowed` term that best fits what it leaves of the
    /// `target`, while `accept` agrees. That gets the term's direction, the target and the span.
    fn forward(
        &self,
        span: &mut Span<'_>,
        mut target: Vec<f64>,
        allowed: impl Fn(Term) -> bool,
        mut accept: impl FnMut(&[f64], &[f64], &Span<'_>) -> bool,
    ) -> Vec<Term> {
        let open = (0..self.terms.len()).filter(|&k| allowed(self.terms[k]));
        let mut open: Vec<(usize, f64)> = open.map(|k| (k, self.left[k])).collect();
        let (mut added, mut seen) = (Vec::new(), 0);
        loop {
            let mut best = (0.0, None);
            for (k, left) in &mut open {
                let column = self.columns.column(*k);
                for (sign, direction) in &span.changes[seen..] {
                    *left -= sign * dot(direction, column).powi(2);
                }
                let gain = dot(column, &target).powi(2) / *left;
                if gain > best.0 && *left > 100.0 * DEPENDENT * dot(column, column) {
                    best = (gain, Some(*k));
                }
            }
            let Some(k) = best.1 else { return added };
            let mut direction = span.remainder(self.columns.column(k));
            normalise(&mut direction, 1);
            if !accept(&direction, &target, span) {
                return added;
            }
            axpy(-dot(&direction, &target), &direction, &mut target);
            seen = span.changes.len();
            span.add(direction);
            open.retain(|own| own.0 != k);
            added.push(self.terms[k]);
        }
    }
}

/// The squared score of a direction over its sandwich variance. It can't exceed the number of rows
/// that carry it.
pub(super) fn robust_gain(direction: &[f64], target: &[f64]) -> f64 {
    let squares_of = |(a, e): (&[f64], &[f64])| {
        let mut scores = [0.0; 256];
        scores.iter_mut().zip(a.iter().zip(e)).for_each(|(score, (a, e))| *score = a * e);
        dot(&scores, &scores)
    };
    let squares: f64 = direction.chunks(256).zip(target.chunks(256)).map(squares_of).sum();
    dot(direction, target).powi(2) / squares.max(f64::MIN_POSITIVE)
}

/// A fit that no candidate improves, or that may hold no more.
pub(super) struct Found {
    pub fit: Fit,
    pub linearized: Linearized,
    pub pool: Pool,
    pub allowance: Allowance,
    point: Point,
    dispersion: f64,
}

pub(super) struct Search<'a> {
    pub table: &'a Table<'a>,
    pub response: &'a Response,
    /// The columns that every fit holds.
    pub start: &'a [usize],
}

impl Search<'_> {
    /// The gain, in deviance over dispersion, that chance hardly gives any candidate.
    pub fn threshold(&self) -> f64 {
        let width = self.table.width() as f64;
        2.0 * (width * width.min(2500.0) / 2.0 + 20.0 * width).ln() + 4.0
    }

    /// The gain that a link of so many splines must bring.
    fn price(&self, splines: Option<&Splines>) -> f64 {
        splines.map_or(0.0, |own| 0.375 * own.count() as f64 * (self.table.rows() as f64).ln())
    }

    /// A bent link and added terms can each stand in for the other, so both orders are tried.
    pub fn best(&self) -> Result<Found> {
        let mut linear = Fit::flat().with(self.start.iter().map(|&j| Term::Linear(j)));
        let point = linear.solve(self.table, self.response)?;
        let linearized = Linearized::new(&linear, &point, self.table)?;
        let least_noise = LEAST_NOISE * linearized.span(&[])?.dispersion();
        let mut bent = Vec::from_iter(self.bent(&linear, &point, &linearized)?);
        let mut best = self.grow(linear, Some((point, linearized)), least_noise)?;
        if best.fit.terms.len() > self.start.len() {
            bent.extend(self.bent(&best.fit, &best.point, &best.linearized)?);
        }
        for fit in bent {
            if best.dispersion <= negligible(least_noise) {
                break;
            }
            let other = self.grow(fit, None, least_noise)?;
            let dispersion = other.dispersion.min(best.dispersion);
            let cost = |found: &Found| {
                2.0 * found.point.local.loss / dispersion
                    + self.threshold() * found.fit.terms.len() as f64
                    + self.price(found.fit.splines.as_ref())
            };
            if cost(&other) < cost(&best) && !self.rests_on_few(&other) {
                best = other;
            }
        }
        Ok(best)
    }

    /// Whether a link is steep in so few rows or clusters that the terms can sort those by chance.
    /// Least squares does this to a y of few values, and a linearized test is then far too lenient.
    fn rests_on_few(&self, found: &Found) -> bool {
        let squares: Vec<f64> = found.linearized.scales.iter().map(|s| s * s).collect();
        let weights = self.table.whitening.totals(&squares);
        let effective = sum(&weights).powi(2) / dot(&weights, &weights);
        self.response.family == Family::Gaussian
            && found.dispersion > found.allowance.least_noise
            && effective < ROWS_PER_TERM * found.fit.terms.len() as f64
    }

    /// Solves a fit that has lost terms. A link is found anew, as the old one may be far off.
    pub fn refit(&self, fit: Fit) -> Result<Linearized> {
        let was_bent = fit.splines.is_some();
        let mut fit = if was_bent { Fit::flat().with(fit.terms) } else { fit };
        let point = fit.solve(self.table, self.response)?;
        let linearized = Linearized::new(&fit, &point, self.table)?;
        if was_bent && let Some(mut fit) = self.bent(&fit, &point, &linearized)? {
            let point = fit.solve(self.table, self.response)?;
            return Linearized::new(&fit, &point, self.table);
        }
        Ok(linearized)
    }

    /// The fit with a link, or with twice the knots, if that gains its price.
    fn bent(&self, fit: &Fit, point: &Point, linearized: &Linearized) -> Result<Option<Fit>> {
        let knots = fit.splines.as_ref().map_or(KNOTS[0], |own| 2 * (own.count() - 2));
        let mut span = linearized.span(&[])?;
        let room =
            !self.table.straight && knots <= KNOTS[1] && 8.0 * knots as f64 <= span.freedom();
        let Some(splines) = Splines::new(&point.index, knots).filter(|_| room) else {
            return Ok(None);
        };
        let basis = self.table.whitened(weighted(splines.basis(&point.index), &linearized.roots));
        let mut gain = 0.0;
        for column in (0..basis.columns()).map(|k| basis.column(k)) {
            let mut direction = span.remainder(column);
            if dot(&direction, &direction) > DEPENDENT * dot(column, column) {
                normalise(&mut direction, 1);
                gain += dot(&direction, &span.residual).powi(2);
                span.add(direction);
            }
        }
        // Two classes that a line nearly separates seem to have little noise.
        let noise = span.dispersion().max(f64::from(self.response.family == Family::Binomial));
        Ok((gain > self.price(Some(&splines)) * noise).then(|| fit.on(splines)))
    }

    /// Adds terms in rounds, each with a new fit and a new screen. The link stays straight or bent.
    fn grow(
        &self,
        mut fit: Fit,
        mut solved: Option<(Point, Linearized)>,
        least_noise: f64,
    ) -> Result<Found> {
        let most = self.start.len() + MOST_ADDED.min(self.table.rows() / 10);
        for round in 1.. {
            let (point, linearized) = match solved.take() {
                Some(known) => known,
                None => {
                    let point = fit.solve(self.table, self.response)?;
                    let linearized = Linearized::new(&fit, &point, self.table)?;
                    (point, linearized)
                }
            };
            let last = round >= MOST_ROUNDS;
            if !last
                && fit.splines.is_some()
                && let Some(finer) = self.bent(&fit, &point, &linearized)?
                && finer.heights.len() > fit.heights.len()
            {
                fit = finer;
                continue;
            }
            let mut span = linearized.span(&[])?;
            let pool = Pool::new(screen(self.table, &span, &fit.terms)?, self.table, &span)?;
            let (dispersion, target) = (span.dispersion(), span.residual.clone());
            let (mut room, mut misfit) = (if last { 0 } else { most - fit.terms.len() }, 1.0);
            let mut first = 0.0;
            let accept = |direction: &[f64], target: &[f64], span: &Span<'_>| {
                let gain = dot(direction, target).powi(2);
                first = gain.max(first);
                // Far lesser gains wait for the next screen, which may offer better terms.
                let noise = span.dispersion().max(negligible(least_noise));
                let worthy = gain > self.threshold() * noise && gain > first / 100.0;
                if worthy && room == 0 {
                    misfit = (robust_gain(direction, target) / self.threshold()).max(1.0);
                }
                worthy && room.checked_sub(1).map(|less| room = less).is_some()
            };
            let added = pool.forward(&mut span, target, |_| true, accept);
            if added.is_empty() {
                let allowance = Allowance { misfit, least_noise };
                return Ok(Found { fit, linearized, pool, allowance, point, dispersion });
            }
            fit = fit.with(added);
        }
        unreachable!("the last round adds nothing")
    }
}
