use std::ops::Range;

use super::calls::MISSING;
use super::lanes::{Bytes, Lanes, normalise, singly};

/// The matrix Q_j that leads into each site. All rows of the first are the initial law.
#[derive(Clone, Copy)]
pub enum Transitions<'a> {
    /// By site, old state and new state.
    Dense(&'a [f32]),
    /// fastPHASE's: `Q_j(k, l) = stay_j [k = l] + jump_j(l)`.
    Jumps {
        /// By site.
        stay: &'a [f32],
        /// By site and state.
        jump: &'a [f32],
    },
}

/// A hidden Markov model of at most 255 states and symbols.
#[derive(Clone, Copy)]
pub struct Hmm<'a> {
    /// The number of hidden states.
    pub states: usize,
    /// The number of symbols.
    pub symbols: usize,
    /// See [`Transitions`].
    pub transitions: Transitions<'a>,
    /// By site, symbol and state.
    pub emissions: &'a [f32],
    /// Whether a call is the sum of two independent chains' symbols. That needs two symbols and
    /// [`Transitions::Jumps`], as [`super::expected_counts`] does.
    pub diploid: bool,
}

impl<'a> Hmm<'a> {
    /// The stretches of sites that are independent of each other: the chromosomes.
    pub(super) fn stretches(&self) -> Vec<(Range<usize>, Self)> {
        let width = self.symbols * self.states;
        let Transitions::Jumps { stay, jump } = self.transitions else {
            return vec![(0..self.emissions.len() / width, *self)];
        };
        let mut start = 0;
        let stretch = |stay: &'a [f32]| {
            let first = start;
            start = first + stay.len();
            let transitions = Transitions::Jumps { stay, jump: &jump[first * self.states..] };
            (
                first..start,
                Self { transitions, emissions: &self.emissions[first * width..], ..*self },
            )
        };
        stay.chunk_by(|_, &next| next > 0.0).map(stretch).collect()
    }

    #[inline(always)]
    pub(super) fn jumps(&self, j: usize) -> (f32, &'a [f32]) {
        let Transitions::Jumps { stay, jump } = self.transitions else {
            unreachable!("only fastPHASE models are diploid or fitted")
        };
        (stay[j], &jump[j * self.states..][..self.states])
    }

    /// Each state's chance to emit `symbol`.
    #[inline(always)]
    pub(super) fn chances(&self, j: usize, symbol: usize) -> &'a [f32] {
        &self.emissions[(j * self.symbols + symbol) * self.states..][..self.states]
    }

    /// `f = f Q_j`, for an f that sums to 1.
    #[inline(always)]
    pub(super) fn forward(&self, j: usize, f: &mut [Lanes]) {
        if let Transitions::Dense(all) = self.transitions {
            return self.multiply(all, j, (self.states, 1), f);
        }
        let (stay, jump) = self.jumps(j);
        for (f, &jump) in singly(f.iter_mut().zip(jump)) {
            *f = *f * stay + jump;
        }
    }

    /// `out = Q_j v`, up to a factor.
    #[inline(always)]
    pub(super) fn backward(&self, j: usize, v: &[Lanes], out: &mut [Lanes]) {
        if let Transitions::Dense(all) = self.transitions {
            out.copy_from_slice(v);
            return self.multiply(all, j, (1, self.states), out);
        }
        let ((stay, jump), mut landing) = (self.jumps(j), Lanes::ZERO);
        for (&v, &jump) in singly(v.iter().zip(jump)) {
            landing += v * jump;
        }
        for (out, &v) in singly(out.iter_mut().zip(v)) {
            *out = v * stay + landing;
        }
    }

    #[inline(always)]
    fn multiply(&self, all: &[f32], j: usize, strides: (usize, usize), x: &mut [Lanes]) {
        let (matrix, old) = (&all[j * self.states * self.states..], x.to_vec());
        for (l, new) in x.iter_mut().enumerate() {
            *new = Lanes::ZERO;
            for (k, &old) in singly(old.iter().enumerate()) {
                *new += old * matrix[k * strides.0 + l * strides.1];
            }
        }
        normalise(x);
    }

    /// Multiplies each state's entry by its chance to emit the symbol, unless that is missing.
    #[inline(always)]
    pub(super) fn weigh(&self, j: usize, symbols: Bytes, f: &mut [Lanes]) {
        let symbols = Lanes::of(symbols);
        let missing = symbols.equals(MISSING.into());
        if self.symbols == 2 {
            let (zero, one) = (symbols.equals(0.0), symbols.equals(1.0));
            for ((f, &absent), &present) in
                singly(f.iter_mut().zip(self.chances(j, 0)).zip(self.chances(j, 1)))
            {
                *f = *f * (missing + zero * absent + one * present);
            }
            return;
        }
        for (k, f) in f.iter_mut().enumerate() {
            let mut chance = missing;
            for symbol in singly(0..self.symbols) {
                chance += symbols.equals(symbol as f32) * self.chances(j, symbol)[k];
            }
            *f = *f * chance;
        }
    }
}
