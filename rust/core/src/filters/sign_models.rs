//! Models of the unexamined signs. Each refit starts from the one before.

use super::{Masked, descending_magnitude, examine};
use crate::Result;
use crate::runtime::checkpoint;
use crate::side_information::{Basis, Surface};

/// The share of the unexamined features that each refit decides on.
const SHARE: f64 = 0.06;
/// Iterations before the first pick. Later refits take one.
const FIRST_ITERATIONS: usize = 12;

/// A finished pass.
pub struct Pass {
    /// See [`examine`].
    pub steps: Vec<usize>,
    /// For each feature, the last fit's probability from its side information alone.
    pub effect: Vec<f64>,
}

fn pass(w: &[f64], mut iterate: impl FnMut(&Masked) -> Result<Vec<f64>>) -> Result<Vec<usize>> {
    let mut extra = FIRST_ITERATIONS - 1;
    examine(w, SHARE, |masked| {
        checkpoint()?;
        for _ in 0..std::mem::take(&mut extra) {
            iterate(masked)?;
        }
        iterate(masked)
    })
}

/// The factor on the unexamined features' `odds` of a negative sign that makes their expected
/// number of negatives the known one. Newton's steps rise to it, since that number is concave.
fn tilt(masked: &Masked, odds: &[f64], from: f64) -> f64 {
    let unexamined = || odds.iter().zip(&masked.negative).filter(|(_, sign)| sign.is_none());
    let mut factor = from;
    for _ in 0..3 {
        let (expected, variance) = unexamined().fold((0.0, 0.0), |(sum, spread), (odds, _)| {
            let chance = factor * odds / (1.0 + factor * odds);
            (sum + chance, spread + chance * (1.0 - chance))
        });
        let excess = (masked.negatives as f64 - expected) / variance.max(1e-12);
        factor = (factor * (1.0 + excess).clamp(0.2, 5.0)).clamp(1e-3, 1e3);
    }
    factor
}

/// The quantiles of a standard exponential at the ranks of the nonzero |W|, and 0 elsewhere.
fn exponential_scores(w: &[f64]) -> Vec<f64> {
    let order = descending_magnitude(w);
    let (mut scores, mut above) = (vec![0.0; w.len()], 0.0);
    for ties in order.chunk_by(|&a, &b| w[a].abs() == w[b].abs()) {
        let score = -((above + ties.len() as f64 / 2.0) / order.len() as f64).ln();
        ties.iter().for_each(|&j| scores[j] = score);
        above += ties.len() as f64;
    }
    scores
}

/// A null W is 0 or has a fair sign. With a probability that `basis` explains, W is a signal's
/// instead: mostly clear, which is positive and larger, but else like a nonzero null's. So among
/// likely signals it is still |W| that decides. The magnitudes' scores are exponential, and EM
/// treats the kind and any unexamined sign as missing.
pub fn two_groups(w: &[f64], basis: Basis<'_>) -> Result<Pass> {
    let scores = exponential_scores(w);
    let nonzero = scores.iter().filter(|&&x| x > 0.0).count() as f64;
    let zeros = w.len() as f64 - nonzero;
    let mut surface = Surface::new(basis, (1.0 + 0.25 * nonzero) / (1.0 + zeros + 0.75 * nonzero));
    let (mut faint_mean, mut clear_mean) = (0.7_f64, 1.9_f64);
    let (mut nulls, mut weak_share, mut factor) = (0.75 * nonzero, 0.3, 1.0);
    let steps = pass(w, |masked| {
        // For a positive W: the odds of a weak signal against a null, and of a clear one against both.
        let weak = |odds: f64| odds * weak_share * (nulls + zeros) / nulls;
        let at_zero = 2.0 * (1.0 - weak_share) / weak_share * faint_mean / clear_mean;
        let slope = 1.0 / faint_mean - 1.0 / clear_mean;
        let of_faint: Vec<f64> =
            surface.odds().iter().map(|&odds| weak(odds) / (1.0 + weak(odds))).collect();
        let clear_odds = |(share, x): (&f64, &f64)| share * at_zero * (slope * x).min(200.0).exp();
        let promise: Vec<f64> = of_faint.iter().zip(&scores).map(clear_odds).collect();
        let negative: Vec<f64> = promise.iter().map(|odds| 1.0 / (1.0 + odds)).collect();
        factor = tilt(masked, &negative, factor);
        let (mut posterior, mut clear, mut clear_total) = (vec![0.0; w.len()], 0.0, 0.0);
        for j in (0..w.len()).filter(|&j| scores[j] > 0.0) {
            let chance = match masked.negative[j] {
                None => promise[j] / (1.0 + factor + promise[j]),
                Some(false) => promise[j] / (1.0 + promise[j]),
                Some(true) => 0.0,
            };
            posterior[j] = chance + (1.0 - chance) * of_faint[j];
            (clear, clear_total) = (clear + chance, clear_total + chance * scores[j]);
        }
        let (signals, total) = (posterior.iter().sum::<f64>(), scores.iter().sum::<f64>());
        // A few made-up members keep each kind alive.
        nulls = nonzero - signals + 1.0;
        weak_share = (signals - clear + 3.0) / (signals + 10.0);
        faint_mean = (total - clear_total + 0.7) / (nonzero - clear + 1.0);
        clear_mean = ((clear_total + 2.0) / (clear + 1.0)).max(1.2 * faint_mean);
        surface.update(&posterior)?;
        Ok(promise)
    })?;
    Ok(Pass { steps, effect: surface.probabilities() })
}

/// Logistic regression of a positive sign on `basis`, whose columns from `side` on describe |W|.
pub fn sign_regression(w: &[f64], basis: Basis<'_>, side: usize) -> Result<Pass> {
    let mut surface = Surface::new(basis, 1.0);
    let steps = pass(w, |masked| {
        let label = |(sign, &magnitude): (&Option<bool>, &f64)| {
            f64::from(*sign != Some(true) && magnitude > 0.0)
        };
        let labels: Vec<f64> = masked.negative.iter().zip(&masked.magnitude).map(label).collect();
        surface.update(&labels)?;
        Ok(surface.odds().to_vec())
    })?;
    Ok(Pass { steps, effect: surface.probabilities_before(side) })
}
