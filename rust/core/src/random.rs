//! One random stream for each unit of work.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_4, LN_2};

use pulp::{Arch, Simd, WithSimd};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::ChiSquared;

use crate::linalg::Real;

/// Names one draw of a run. All its randomness follows from these two numbers.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    /// The run's seed.
    pub seed: u64,
    /// The draw's position in the run.
    pub index: u32,
}

impl Draw {
    /// The stream of one tile of the draw's noise.
    pub fn stream(self, tile: u32) -> ChaCha8Rng {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(u64::from(self.index) << 32 | u64::from(tile));
        rng
    }

    /// The stream of the draw's statistic.
    pub fn statistic_stream(self) -> ChaCha8Rng {
        self.stream(u32::MAX - 1)
    }

    /// A fair coin for each group: whether it trades places with its knockoff before a statistic.
    pub fn swaps(self, groups: usize) -> Vec<bool> {
        let mut rng = self.stream(u32::MAX);
        (0..groups).map(|_| rng.random()).collect()
    }
}

/// Fills `out` with independent standard normals.
pub fn fill_normal<T: Real>(rng: &mut ChaCha8Rng, out: &mut [T]) {
    Arch::new().dispatch(Normals { rng, out });
}

/// Box and Muller's transform in single precision, without branches so that it is vectorised. It
/// rounds alike on every processor, and reaches 6.6 standard deviations.
struct Normals<'a, T> {
    rng: &'a mut ChaCha8Rng,
    out: &'a mut [T],
}

impl<T: Real> WithSimd for Normals<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        const LANES: usize = 16;
        for chunk in self.out.chunks_mut(2 * LANES) {
            let (mut bits, mut normals) = ([0_u32; 2 * LANES], [0.0; 2 * LANES]);
            self.rng.fill(&mut bits);
            for k in 0..LANES {
                let uniform = ((bits[k] >> 1) as i32 as f32 + 0.5) / 2f32.powi(31);
                let (radius, turn) = ((-2.0 * logarithm(uniform)).max(0.0).sqrt(), bits[LANES + k]);
                // An angle within 45 degrees of an axis. The lowest two bits choose the axis.
                let (sine, cosine) =
                    sine_and_cosine((turn | 3) as i32 as f32 * (FRAC_PI_4 / 2f32.powi(31)));
                let radius = f32::from_bits(radius.to_bits() | turn << 31);
                let (x, y) = if turn & 2 == 0 { (cosine, sine) } else { (-sine, cosine) };
                (normals[k], normals[LANES + k]) = (radius * x, radius * y);
            }
            chunk.iter_mut().zip(normals).for_each(|(out, normal)| *out = T::of(normal.into()));
        }
    }
}

/// With x = 2^k m and m near 1, it is k log 2 + 2 atanh((m - 1) / (m + 1)).
#[inline(always)]
fn logarithm(x: f32) -> f32 {
    let k = (x.to_bits() as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits((x.to_bits() as i32 - (k << 23)) as u32);
    let t = (m - 1.0) / (m + 1.0);
    let s = t * t;
    k as f32 * LN_2 + t * (2.0 + s * (2.0 / 3.0 + s * (2.0 / 5.0 + s * (2.0 / 7.0))))
}

/// By Taylor's series, which reach single precision up to 45 degrees.
#[inline(always)]
fn sine_and_cosine(x: f32) -> (f32, f32) {
    let s = x * x;
    let sine =
        1.0 + s * (-1.0 / 6.0 + s * (1.0 / 120.0 + s * (-1.0 / 5040.0 + s * (1.0 / 362880.0))));
    (x * sine, 1.0 + s * (-0.5 + s * (1.0 / 24.0 + s * (-1.0 / 720.0 + s * (1.0 / 40320.0)))))
}

/// A chi-squared variable.
pub fn chi_squared(rng: &mut ChaCha8Rng, df: usize) -> f64 {
    // The law is refused only for zero degrees of freedom, where it is the constant 0.
    ChiSquared::new(df as f64).map_or(0.0, |law| rng.sample(law))
}

#[cfg(test)]
mod tests {
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn the_elementary_functions_reach_single_precision() {
        for k in 0..2000 {
            let (x, angle) = (0.989_f32.powi(k), FRAC_PI_4 * (k as f32 / 1000.0 - 1.0));
            assert!((logarithm(x) - x.ln()).abs() <= 3e-7 * x.ln().abs());
            let (sine, cosine) = sine_and_cosine(angle);
            assert!((sine - angle.sin()).abs().max((cosine - angle.cos()).abs()) < 2e-7);
        }
    }

    #[test]
    fn pairs_of_normals_fall_into_cells_as_those_of_the_ziggurat_do() {
        let mut rng = Draw { seed: 1, index: 0 }.stream(0);
        let mut ours = vec![0.0_f64; 1 << 22];
        fill_normal(&mut rng, &mut ours);
        let theirs: Vec<f64> = ours.iter().map(|_| rng.sample(StandardNormal)).collect();
        let counts = |normals: &[f64], scale: f64| {
            let (mut counts, cell) =
                ([0.0; 256], |x: f64| (2.0 * scale * x + 8.0).clamp(0.0, 15.0) as usize);
            for chunk in normals.chunks(32) {
                (0..16).for_each(|k| counts[16 * cell(chunk[k]) + cell(chunk[16 + k])] += 1.0);
            }
            counts
        };
        let chi_squared = |scale: f64| -> f64 {
            let pairs = counts(&ours, scale).into_iter().zip(counts(&theirs, 1.0));
            pairs.map(|(a, b): (f64, f64)| (a - b).powi(2) / (a + b).max(1.0)).sum()
        };
        assert!(chi_squared(1.0) < 310.0 && chi_squared(1.01) > 400.0);
    }
}
