//! The state of the spike-and-slab model, and the moves that keep its posterior.
//!
//! A fair coin decides which member of each pair is real. Its coefficient is 0 or, with the prior
//! odds, from the slab: a normal about +m or -m. Every move treats the two members alike.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::residual::Residual;
use crate::Result;
use crate::random::chi_squared;

/// The slab's prior counts as this many coefficients, with z-scores of this centre and variance.
const PRIOR_COUNT: usize = 6;
const PRIOR_SLAB: Slab = Slab { centre: 2.0, variance: 7.0 };
/// A large coefficient may move to a wider slab: factors on the precision, with their chances.
/// Otherwise one huge effect would widen the slab until no weak one is plausible.
const WIDTHS: [(f64, f64); 4] = [(1.0, 0.96), (3e-2, 0.03), (3e-4, 0.008), (1e-7, 0.002)];
/// A coefficient's correlation with its last value. Overrelaxation cancels much of the noise that
/// it would pass to correlated columns.
const CORRELATION: f64 = -0.85;
/// Single precision can't resolve a smaller share of y's variance.
const LEAST_NOISE: f64 = 1e-6;

/// What a visit found, given all the other terms.
#[derive(Clone, Copy)]
pub(super) struct Visit<const N: usize> {
    /// Each member's chance to be in the model, and the chance that none is.
    pub chances: [f64; N],
    pub none: f64,
    /// Near the first member's expected coefficient.
    pub effect: f64,
}

/// Half of it lies about `centre`, and half about `-centre`.
#[derive(Clone, Copy)]
struct Slab {
    centre: f64,
    variance: f64,
}

/// A column, under the present variances.
#[derive(Clone, Copy)]
struct Member {
    /// The slab's centre over its variance.
    pull: f64,
    /// The posterior variance of its coefficient.
    variance: f64,
    /// The part of its likelihood ratio that doesn't depend on the residual.
    factor: f64,
}

pub(super) struct Chain<'a, R> {
    /// Each column's sum of squares.
    lengths: &'a [f64],
    residual: R,
    rng: ChaCha8Rng,
    coef: Vec<f64>,
    /// Each column's own factor on the slab's precision. A wider slab is centred on 0.
    narrowings: Vec<f64>,
    /// The half of the slab that its coefficient comes from: 1 or -1.
    halves: Vec<f64>,
    /// |y|^2 and |r|^2.
    total: f64,
    unexplained: f64,
    /// The inverse of the noise variance.
    precision: f64,
    slab: Option<Slab>,
    /// The slab's precision, its centre times that, and its relative density at 0.
    slab_terms: [f64; 3],
    /// A standardized column in the plain slab.
    usual: Member,
}

/// exp(x), but falling only as a power below -200, so that strong signals keep their order and no
/// chance is 0.
fn weight(x: f64) -> f64 {
    (if x < -200.0 { -200.0 - 10.0 * ((-200.0 - x) / 10.0).ln_1p() } else { x }).exp()
}

/// exp(x) from -200 to 700, to eight digits, without a call or a branch.
#[inline(always)]
fn exponentials<const N: usize>(x: [[f64; N]; 2]) -> [[f64; N]; 2] {
    const SHIFT: f64 = 6755399441055744.0;
    x.map(|row| {
        row.map(|x| {
            // Adding 1.5 * 2^52 leaves the nearest whole number in the lowest bits.
            let x = if x > -200.0 { x } else { -200.0 };
            let whole = x * std::f64::consts::LOG2_E + SHIFT;
            let r = x - (whole - SHIFT) * std::f64::consts::LN_2;
            let (s, power) = (r * r, f64::from_bits(whole.to_bits().wrapping_add(1023) << 52));
            let low = (1.0 + r) + s * (1.0 / 2.0 + r * (1.0 / 6.0));
            let high = (1.0 / 24.0 + r * (1.0 / 120.0)) + s * (1.0 / 720.0 + r * (1.0 / 5040.0));
            (low + s * s * high) * power
        })
    })
}

fn uniform(rng: &mut ChaCha8Rng) -> f64 {
    f64::from(rng.random::<u32>()) / 2f64.powi(32)
}

/// One of [`WIDTHS`], given a coefficient's size.
fn draw_narrowing(size: f64, slab: Slab, rng: &mut ChaCha8Rng) -> f64 {
    // This near to the centre, the wider slabs have a chance of a few percent together.
    if size < slab.centre + 2.0 * slab.variance.sqrt() {
        return 1.0;
    }
    let weights = WIDTHS.map(|(factor, prior)| {
        let distance = if factor == 1.0 { size - slab.centre } else { size };
        prior * factor.sqrt() * weight(-0.5 * distance * distance * factor / slab.variance)
    });
    let mut left = uniform(rng) * weights.iter().sum::<f64>();
    let found = weights.iter().position(|weight| {
        left -= weight;
        left < 0.0
    });
    WIDTHS[found.unwrap_or(0)].0
}

impl<'a, R: Residual> Chain<'a, R> {
    /// The empty model, for a y with a sum of squares of `total`, which is the number of samples.
    pub fn new(lengths: &'a [f64], residual: R, total: f64, rng: ChaCha8Rng) -> Self {
        let coef = vec![0.0; lengths.len()];
        Self {
            lengths,
            residual,
            rng,
            narrowings: vec![1.0; coef.len()],
            halves: coef.clone(),
            coef,
            total,
            unexplained: total,
            precision: 1.0,
            slab: None,
            slab_terms: [0.0; 3],
            usual: Member { pull: 0.0, variance: 0.0, factor: 0.0 },
        }
    }

    /// Sets a coefficient, as part of a start.
    pub fn place(&mut self, j: usize, value: f64) {
        if value != 0.0 {
            self.halves[j] = value.signum();
            self.set(j, value, self.residual.slope(j));
        }
    }

    /// See [`Residual::swept`].
    pub fn swept(&mut self, columns: usize) -> Result<()> {
        self.residual.swept(columns)
    }

    /// Draws the variances of the noise and of the slab, each from its conjugate law.
    pub fn draw_variances(&mut self, freedom: usize) {
        let unexplained = self.unexplained.max(LEAST_NOISE * self.total);
        self.precision = chi_squared(&mut self.rng, freedom.max(1)) / unexplained;
        let unit = (self.precision * self.total).sqrt().recip();
        let prior =
            Slab { centre: PRIOR_SLAB.centre * unit, variance: PRIOR_SLAB.variance * unit * unit };
        let old = self.slab.unwrap_or(prior);
        let mut count = PRIOR_COUNT as f64;
        let mut sum = count * prior.centre;
        let mut squares = count * (prior.variance + prior.centre * prior.centre);
        self.narrowings.fill(1.0);
        for (j, &b) in self.coef.iter().enumerate().filter(|(_, b)| **b != 0.0) {
            self.narrowings[j] = draw_narrowing(b.abs(), old, &mut self.rng);
            if self.narrowings[j] == 1.0 {
                (count, sum, squares) = (count + 1.0, sum + self.halves[j] * b, squares + b * b);
            }
        }
        let variance = (squares - sum * sum / count) / chi_squared(&mut self.rng, count as usize);
        let noise: f64 = self.rng.sample(StandardNormal);
        self.use_slab(Slab {
            centre: (sum / count + noise * (variance / count).sqrt()).abs(),
            variance,
        });
    }

    fn use_slab(&mut self, slab: Slab) {
        self.slab = Some(slab);
        let (precision, pull) = (1.0 / slab.variance, slab.centre / slab.variance);
        self.slab_terms = [precision, pull, weight(-0.5 * slab.centre * pull)];
        self.usual = self.member_of(self.total, 1.0);
    }

    #[inline(always)]
    fn member(&self, j: usize) -> Member {
        let (length, narrowing) = (self.lengths[j], self.narrowings[j]);
        if narrowing == 1.0 && length == self.total {
            self.usual
        } else {
            self.member_of(length, narrowing)
        }
    }

    #[inline(always)]
    fn member_of(&self, length: f64, narrowing: f64) -> Member {
        let [precision, pull, damping] = self.slab_terms;
        let (pull, damping) = if narrowing == 1.0 { (pull, damping) } else { (0.0, 1.0) };
        let variance = 1.0 / (length * self.precision + precision * narrowing);
        Member { pull, variance, factor: 0.5 * damping * (variance * precision * narrowing).sqrt() }
    }

    /// Redraws the term of a candidate and its knockoff, whose inner product is `overlap`, or that
    /// of one non-candidate.
    #[inline(always)]
    pub fn visit<const N: usize>(&mut self, at: [usize; N], overlap: f64, odds: f64) -> Visit<N> {
        let (old, slopes) = (at.map(|j| self.coef[j]), at.map(|j| self.residual.slope(j)));
        let (members, term) = (at.map(|j| self.member(j)), old.iter().sum::<f64>());
        // The evidence for the nearer half of the slab, and the odds of the further one.
        let (mut scores, mut exponents, mut further) = ([0.0; N], [0.0; N], [0.0; N]);
        for (k, Member { pull, variance, .. }) in members.into_iter().enumerate() {
            let without = slopes[k] + old[k] * self.lengths[at[k]] + (term - old[k]) * overlap;
            scores[k] = without * self.precision;
            exponents[k] = 0.5 * (scores[k].abs() + pull).powi(2) * variance;
            further[k] = -2.0 * scores[k].abs() * pull * variance;
        }
        let most = exponents.iter().fold(0.0, |most, &x| if x > most { x } else { most });
        let (shift, empty) = if most > 30.0 { (most, weight(-most)) } else { (0.0, 1.0) };
        let [mut nearer, further] = exponentials([exponents.map(|x| x - shift), further]);
        if shift > 200.0 {
            nearer = exponents.map(|x| weight(x - shift));
        }
        let weights: [f64; N] =
            std::array::from_fn(|k| odds * members[k].factor * (1.0 + further[k]) * nearer[k]);
        let scale = 1.0 / (N as f64 * empty + weights.iter().sum::<f64>());
        let (chances, none) = (weights.map(|weight| weight * scale), N as f64 * empty * scale);

        let present = old.iter().position(|&b| b != 0.0);
        let chosen = self.next_state(present, chances, none);
        let mut freed = 0.0;
        if let Some(k) = present.filter(|_| present != chosen) {
            self.set(at[k], 0.0, slopes[k]);
            freed = old[k];
        }
        if let Some(k) = chosen {
            let flip = uniform(&mut self.rng) * (1.0 + further[k]) < further[k];
            let half = scores[k].signum() * if flip { -1.0 } else { 1.0 };
            let mean = (scores[k] + half * members[k].pull) * members[k].variance;
            let stays = present == chosen && (half == self.halves[at[k]] || members[k].pull == 0.0);
            let memory = if stays { CORRELATION } else { 0.0 };
            self.halves[at[k]] = half;
            let spread = ((1.0 - memory * memory) * members[k].variance).sqrt();
            let noise: f64 = self.rng.sample(StandardNormal);
            let value = mean + memory * (old[k] - mean) + spread * noise;
            self.set(at[k], value, slopes[k] + freed * overlap);
        }
        Visit { chances, none, effect: chances[0] * scores[0] * members[0].variance }
    }

    /// The states share a circle by their chances. A uniform point of the present one moves half
    /// way round, which keeps that law and changes state as often as it allows.
    #[inline(always)]
    fn next_state<const N: usize>(
        &mut self,
        present: Option<usize>,
        chances: [f64; N],
        none: f64,
    ) -> Option<usize> {
        let uniform = uniform(&mut self.rng);
        let before: f64 = chances[..present.unwrap_or(N)].iter().sum();
        let mut point = before + uniform * present.map_or(none, |k| chances[k]) + 0.5;
        point -= f64::from(point >= 1.0);
        chances.iter().position(|chance| {
            point -= chance;
            point < 0.0
        })
    }

    /// Moves a coefficient, given its column's present x'r.
    fn set(&mut self, j: usize, value: f64, slope: f64) {
        let change = value - std::mem::replace(&mut self.coef[j], value);
        self.residual.subtract(j, change);
        self.unexplained += change * (change * self.lengths[j] - 2.0 * slope);
    }
}

#[cfg(test)]
mod tests {
    use super::super::residual::Rows;
    use super::*;
    use crate::linalg::{Cholesky, Matrix, dot};
    use crate::random::Draw;
    use crate::testing::regression;

    const ODDS: f64 = 0.4;
    const SLAB: Slab = Slab { centre: 0.4, variance: 0.05 };

    /// The weight of a model with these columns and a noise variance of 1, by the normal density.
    fn posterior(x: &Matrix<f64>, y: &[f64], model: &[usize]) -> f64 {
        let shared = |i, k| model.iter().map(|&j| x[(i, j)] * x[(k, j)]).sum::<f64>();
        let entry = |i, k| f64::from(i == k) + SLAB.variance * shared(i, k);
        let factor = Cholesky::new(Matrix::from_fn(y.len(), y.len(), entry)).unwrap();
        let density = |halves: usize| {
            let sign = |k: usize| if halves >> k & 1 == 1 { SLAB.centre } else { -SLAB.centre };
            let mean = |i| model.iter().enumerate().map(|(k, &j)| sign(k) * x[(i, j)]).sum::<f64>();
            let mut white = Matrix::from_fn(y.len(), 1, |i, _| y[i] - mean(i));
            factor.whiten(white.view_mut()).unwrap();
            (-(factor.log_determinant() + dot(white.column(0), white.column(0))) / 2.0).exp()
        };
        (ODDS / 4.0).powi(model.len() as i32) * (0..1 << model.len()).map(density).sum::<f64>()
    }

    #[test]
    fn visits_find_the_posterior_that_enumeration_gives() {
        let (x, y) = regression(25, 6, 5);
        let mut exact = [0.0; 7];
        for code in 0..27_usize {
            let state = |pair: usize| code / 3_usize.pow(pair as u32) % 3;
            let model: Vec<usize> =
                (0..3).filter(|&k| state(k) < 2).map(|k| 2 * k + state(k)).collect();
            let weight = posterior(&x, &y, &model);
            model.iter().chain(&[6]).for_each(|&j| exact[j] += weight);
        }

        let narrow = Matrix::<f32>::copy_of(x.view());
        let columns: Vec<&[f32]> = (0..6).map(|j| narrow.column(j)).collect();
        let error = |overlaps: [f64; 3]| {
            let rows = Rows { columns: &columns, residual: y.iter().map(|&y| y as f32).collect() };
            let mut chain =
                Chain::new(&[25.0; 6], rows, 25.0, Draw { seed: 1, index: 0 }.stream(0));

            chain.use_slab(SLAB);
            let mut found = [0.0; 6];
            for k in (0..3).cycle().take(300_000) {
                let [first, second] = chain.visit([2 * k, 2 * k + 1], overlaps[k], ODDS).chances;
                found[2 * k] += first / 1e5;
                found[2 * k + 1] += second / 1e5;
            }
            let tracked = chain.unexplained
                / f64::from(dot(&chain.residual.residual, &chain.residual.residual));
            (0..6)
                .map(|j| (found[j] - exact[j] / exact[6]).abs())
                .fold((tracked - 1.0).abs(), f64::max)
        };
        assert!(error([0, 2, 4].map(|j| dot(x.column(j), x.column(j + 1)))) < 0.005);
        assert!(error([0.0; 3]) > 0.02);
    }
}
