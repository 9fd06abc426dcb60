//! One random stream for each unit of work.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{ChiSquared, StandardNormal};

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
    out.fill_with(|| T::of(rng.sample(StandardNormal)));
}

/// A chi-squared variable.
pub fn chi_squared(rng: &mut ChaCha8Rng, df: usize) -> f64 {
    // The law is refused only for zero degrees of freedom, where it is the constant 0.
    ChiSquared::new(df as f64).map_or(0.0, |law| rng.sample(law))
}
