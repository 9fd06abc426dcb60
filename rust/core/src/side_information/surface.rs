//! Penalised logistic regression on labels that are known only in probability.

use super::Basis;
use crate::Result;
use crate::linalg::{Cholesky, axpy, dot};

/// The prior variance of the constant, about its start.
const CONSTANT_VARIANCE: f64 = 4.0;
const FIRST_VARIANCE: f64 = 0.1;
/// A block at the least variance has no effect, yet can grow back within a few steps.
const VARIANCES: (f64, f64) = (1e-4, 30.0);
/// No log odds move further in one step, or end up further from 0.
const MAX_STEP: f64 = 2.0;
const MAX_LOG_ODDS: f64 = 30.0;

/// Log odds B b, where each block of b has a normal prior whose variance is learnt as well. The
/// variance of a block that explains nothing falls to 0, which leaves a constant.
pub struct Surface<'a> {
    basis: Basis<'a>,
    start: f64,
    coef: Vec<f64>,
    variances: Vec<f64>,
    odds: Vec<f64>,
}

impl<'a> Surface<'a> {
    /// Flat, at these odds.
    pub fn new(basis: Basis<'a>, odds: f64) -> Self {
        let mut variances = vec![FIRST_VARIANCE; basis.blocks.groups().len()];
        variances[0] = CONSTANT_VARIANCE;
        let coef = vec![0.0; basis.blocks.columns()];
        Self { basis, start: odds.ln(), coef, variances, odds: vec![odds; basis.rows().len()] }
    }

    /// For each row.
    pub fn odds(&self) -> &[f64] {
        &self.odds
    }

    /// For each row, as a probability. Only the columns before `end` count.
    pub fn probabilities_before(&self, end: usize) -> Vec<f64> {
        let mut coef = self.coef.clone();
        coef.iter_mut().skip(end).for_each(|b| *b = 0.0);
        self.odds_of(&coef).into_iter().map(|odds| odds / (1.0 + odds)).collect()
    }

    /// For each row.
    pub fn probabilities(&self) -> Vec<f64> {
        self.probabilities_before(usize::MAX)
    }

    fn odds_of(&self, coef: &[f64]) -> Vec<f64> {
        let odds = |x: f64| (self.start + x).clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS).exp();
        // Without side information all rows are alike.
        let mut last = (f64::NAN, 0.0);
        let remembered = |x: f64| {
            last = if x == last.0 { last } else { (x, odds(x)) };
            last.1
        };
        self.basis.times(coef).into_iter().map(remembered).collect()
    }

    /// One step of Fisher scoring towards each row's `posterior` probability under the present
    /// odds, and one Fellner-Schall step of the variances.
    pub fn update(&mut self, posterior: &[f64]) -> Result<()> {
        let terms = || {
            self.odds.iter().zip(posterior).map(|(odds, posterior)| {
                let against = 1.0 / (1.0 + odds);
                (posterior - odds * against, odds * against * against)
            })
        };
        // Uncertain labels carry this share of the information of certain ones.
        let (seen, full) = terms().fold((0.0, 0.0), |(a, b), (s, w)| (a + s * s, b + w));
        let share = (seen / full).clamp(0.05, 1.0);
        let (mut gradient, mut hessian) = self.basis.moments(terms().map(|(s, w)| (s, share * w)));
        let Basis { blocks, penalty, .. } = self.basis;
        let entries = |block: std::ops::Range<usize>| {
            block.clone().flat_map(move |j| block.clone().map(move |i| (i, j, penalty[(i, j)])))
        };
        for (block, variance) in blocks.groups().zip(&self.variances) {
            for (i, j, entry) in entries(block) {
                hessian[(i, j)] += entry / variance;
                gradient[j] -= entry / variance * self.coef[i];
            }
        }
        let covariance = Cholesky::new(hessian)?.inverse()?;
        let step: Vec<f64> =
            (0..gradient.len()).map(|k| dot(covariance.column(k), &gradient)).collect();
        let longest = self.basis.times(&step).iter().fold(MAX_STEP, |most, x| x.abs().max(most));
        axpy(MAX_STEP / longest, &step, &mut self.coef);
        self.odds = self.odds_of(&self.coef);

        for (block, variance) in blocks.groups().zip(&mut self.variances).skip(1) {
            let (mut roughness, mut freedom) = (0.0, block.len() as f64);
            for (i, j, entry) in entries(block) {
                roughness += entry * self.coef[i] * self.coef[j];
                freedom -= entry / *variance * covariance[(i, j)];
            }
            *variance = (roughness / freedom.max(1e-9)).clamp(VARIANCES.0, VARIANCES.1);
        }
        Ok(())
    }
}
