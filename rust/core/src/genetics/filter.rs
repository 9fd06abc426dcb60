//! The forward filter, walked backwards in little memory.

use rand_chacha::ChaCha8Rng;

use super::Hmm;
use super::lanes::{Bytes, LANES, Lanes};
use crate::runtime::checkpoint;
use crate::{Error, Result};

/// Only every so many sites is the filter's table kept. The others are worked out again.
const BLOCK: usize = 16;

/// The posterior of one chain or of two. A site's table holds the joint chance of each state and of
/// the site's call, given the calls before. Its last entry is their sum.
pub(super) trait Ploidy {
    /// The entries of a table.
    fn size(states: usize) -> usize;
    /// The table of site `j`, from the one before. Ones stand for the table before the first.
    fn advance(
        hmm: &Hmm<'_>,
        j: usize,
        calls: Bytes,
        before: &[Lanes],
        table: &mut [Lanes],
        scratch: &mut [Lanes],
    );
    /// Draws each chain's state at site `j`, given those at the next site if there is one.
    fn step_back(
        hmm: &Hmm<'_>,
        j: usize,
        table: &[Lanes],
        next: Option<[Bytes; 2]>,
        rng: &mut ChaCha8Rng,
        scratch: &mut [Lanes],
    ) -> [Bytes; 2];
    /// Takes `beta` from site `j` to the one before, and adds each state's expected jumps, visits and
    /// ones to `counts`.
    fn expect(
        hmm: &Hmm<'_>,
        step: Step<'_>,
        beta: &mut [Lanes],
        counts: &mut [f32],
        scratch: &mut [Lanes],
    );
    /// `beta` at the last site, where it is `live` for every state.
    fn last_beta(states: usize, live: Lanes) -> Vec<Lanes>;
}

/// One site on the way back.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub j: usize,
    pub calls: Bytes,
    pub before: &'a [Lanes],
    pub table: &'a [Lanes],
}

/// Room for the vectors that any step needs.
pub(super) fn scratch(hmm: &Hmm<'_>) -> Vec<Lanes> {
    vec![Lanes::ZERO; 8 * hmm.states]
}

/// Sixteen individuals, filtered.
pub(super) struct Filter<'a> {
    hmm: &'a Hmm<'a>,
    calls: &'a [Bytes],
    /// The table before each block.
    kept: Vec<Vec<Lanes>>,
    /// That of one block, followed by the block's own.
    tables: Vec<Lanes>,
    scratch: Vec<Lanes>,
    pub log_likelihood: f64,
}

impl<'a> Filter<'a> {
    pub fn new<P: Ploidy>(hmm: &'a Hmm<'a>, calls: &'a [Bytes], tile: usize) -> Result<Self> {
        let size = P::size(hmm.states);
        let tables = vec![Lanes::ZERO; (BLOCK.min(calls.len()) + 1) * size];
        let kept = vec![vec![Lanes::ONE; size]];
        let mut filter =
            Self { hmm, calls, kept, tables, scratch: scratch(hmm), log_likelihood: 0.0 };
        for (block, sites) in calls.chunks(BLOCK).enumerate() {
            filter.fill::<P>(block)?;
            let own = &filter.tables[size..][..sites.len() * size];
            for (step, table) in own.chunks_exact(size).enumerate() {
                let chances = table[size - 1].0;
                if let Some(lane) = chances.iter().position(|&x| x < f32::MIN_POSITIVE) {
                    return Err(Error::Impossible {
                        row: tile * LANES + lane,
                        site: block * BLOCK + step,
                    });
                }
                for half in chances.as_chunks::<8>().0 {
                    filter.log_likelihood +=
                        half.iter().map(|&x| f64::from(x)).product::<f64>().ln();
                }
            }
            filter.kept.push(own[own.len() - size..].to_vec());
        }
        Ok(filter)
    }

    fn fill<P: Ploidy>(&mut self, block: usize) -> Result<()> {
        checkpoint()?;
        let size = self.kept[0].len();
        self.tables[..size].copy_from_slice(&self.kept[block]);
        for (step, j) in (block * BLOCK..self.calls.len()).take(BLOCK).enumerate() {
            let (before, table) = self.tables[step * size..][..2 * size].split_at_mut(size);
            P::advance(self.hmm, j, self.calls[j], before, table, &mut self.scratch);
        }
        Ok(())
    }

    /// Visits the sites from the last to the first.
    pub fn walk_back<P: Ploidy>(mut self, mut visit: impl FnMut(Step<'_>)) -> Result<()> {
        let size = self.kept[0].len();
        for j in (0..self.calls.len()).rev() {
            if j % BLOCK == BLOCK - 1 && j + 1 < self.calls.len() {
                self.fill::<P>(j / BLOCK)?;
            }
            let (before, table) = self.tables[j % BLOCK * size..][..2 * size].split_at(size);
            visit(Step { j, calls: self.calls[j], before, table });
        }
        Ok(())
    }
}
