//! Where the knockoffs of each draw come from.

use crate::Result;
use crate::knockoffs::Sampler;
use crate::linalg::{Matrix, Real, dot, normalise, sum};
use crate::random::Draw;

/// Gives standardized knockoffs: each is scaled by its own deviation, as each original is by its.
pub(super) trait KnockoffSource: Sync {
    type Knockoffs;
    /// Memory that a thread keeps from draw to draw.
    fn buffer(&self) -> Self::Knockoffs;
    fn draw(&self, draw: Draw, out: &mut Self::Knockoffs) -> Result<()>;
}

/// Gaussian or fixed-X knockoffs, drawn when they are needed.
pub(super) struct Sampled {
    pub sampler: Sampler<f32>,
    /// Whether the rows are compressed, and so centred already.
    pub centred: bool,
    pub samples: usize,
}

impl KnockoffSource for Sampled {
    type Knockoffs = Matrix<f32>;

    fn buffer(&self) -> Matrix<f32> {
        self.sampler.buffer()
    }

    fn draw(&self, draw: Draw, out: &mut Matrix<f32>) -> Result<()> {
        self.sampler.draw(draw, out)?;
        standardize_columns(out, self.centred, self.samples);
        Ok(())
    }
}

/// Knockoffs that were drawn beforehand, from draw `first` on. `read` turns one into the form of
/// a statistic.
pub(super) struct Drawn<'a, T, F> {
    pub knockoffs: &'a [T],
    pub first: usize,
    pub read: F,
}

impl<'a, T: Sync, K: Default, F: Fn(&'a T) -> K + Sync> KnockoffSource for Drawn<'a, T, F> {
    type Knockoffs = K;

    fn buffer(&self) -> K {
        K::default()
    }

    fn draw(&self, draw: Draw, out: &mut K) -> Result<()> {
        *out = (self.read)(&self.knockoffs[draw.index as usize - self.first]);
        Ok(())
    }
}

pub(super) fn standardize_columns<T: Real>(x: &mut Matrix<T>, centred: bool, samples: usize) {
    (0..x.columns()).for_each(|j| standardize_column(x.column_mut(j), centred, samples));
}

/// Centres, unless that is done already, and normalises. What is constant up to rounding becomes 0.
pub(super) fn standardize_column<T: Real>(column: &mut [T], centred: bool, samples: usize) {
    if !centred {
        let mean = sum(column) / T::of(samples as f64);
        column.iter_mut().for_each(|x| *x -= mean);
        if dot(column, column) <= T::of(1e-9 * samples as f64) * mean * mean {
            column.fill(T::zero());
        }
    }
    normalise(column, samples);
}
