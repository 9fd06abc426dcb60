//! Running the spike-and-slab chain, and learning its prior on the way.
//!
//! Neither the chain, its start nor the rule that ends it can tell a candidate from its
//! knockoff. So W is valid whether or not the chain has mixed.

use super::chain::Chain;
use super::draws::Contest;
use super::residual::Residual;
use crate::Result;
use crate::linalg::Partition;
use crate::random::Draw;
use crate::runtime::checkpoint;
use crate::side_information::{Basis, Surface};

const FIRST_ODDS: f64 = 0.1;
const BURN_IN: usize = 24;
/// The run doubles from twice the first length until its halves agree, or it reaches the second.
const SWEEPS: (usize, usize) = (20, 640);
/// Halves agree if the Monte Carlo error is this share of the squared leads over the knockoffs.
const TOLERANCE: f64 = 0.01;

/// One draw's problem. The columns are the non-candidates, the candidates, then their knockoffs.
pub(super) struct Model<'a> {
    /// Each column's sum of squares.
    pub lengths: Vec<f64>,
    /// Each candidate's inner product with its knockoff.
    pub overlaps: Vec<f64>,
    /// y's sum of squares, and its degrees of freedom.
    pub samples: usize,
    pub freedom: usize,
    pub partition: &'a Partition,
    /// Explains the candidates' prior odds.
    pub basis: Basis<'a>,
}

/// Sums over sweeps.
#[derive(Clone)]
struct Tally {
    sweeps: usize,
    /// The chance that a candidate is the real one, and that its knockoff is.
    sides: Vec<[f64; 2]>,
    coef: Vec<f64>,
}

impl Tally {
    fn agrees_with(&self, first_half: &Self) -> bool {
        let (mut error, mut leads) = (0.0, (self.sweeps as f64).powi(2));
        for (all, half) in self.sides.iter().zip(&first_half.sides) {
            error += (all[0] - all[1] - 2.0 * (half[0] - half[1])).powi(2);
            leads += (all[0] - all[1]).powi(2);
        }
        error <= TOLERANCE * leads
    }
}

struct Run<'a, R> {
    model: &'a Model<'a>,
    chain: Chain<'a, R>,
    surface: Surface<'a>,
    others_odds: f64,
}

impl<R: Residual> Run<'_, R> {
    /// Refits the prior after every `batch` sweeps.
    fn advance(&mut self, sweeps: usize, batch: usize, tally: &mut Tally) -> Result<()> {
        let (model, candidates) = (self.model, self.model.overlaps.len());
        let others = model.lengths.len() - 2 * candidates;
        let mut included = vec![0.0; candidates];
        for sweep in 1..=sweeps {
            checkpoint()?;
            self.chain.draw_variances(model.freedom);
            let alone = |j| self.chain.visit([j], 0.0, self.others_odds).chances[0];
            let count: f64 = (0..others).map(alone).sum();
            self.others_odds = (count + 1.0) / (others as f64 - count + 1.0 / FIRST_ODDS);
            for (j, side) in tally.sides.iter_mut().enumerate() {
                let pair = [others + j, others + candidates + j];
                let visit = self.chain.visit(pair, model.overlaps[j], self.surface.odds()[j]);
                *side = [0, 1].map(|k| side[k] + visit.chances[k] + visit.none / 2.0);
                included[j] += (1.0 - visit.none) / batch as f64;
                tally.coef[j] += visit.effect;
            }
            if sweep % batch == 0 {
                self.surface.update(&included)?;
                included.fill(0.0);
            }
        }
        tally.sweeps += sweeps;
        Ok(())
    }
}

impl Model<'_> {
    /// `start` holds a coefficient for each column. A pair's sum goes to its larger member.
    pub fn sample(&self, residual: impl Residual, start: &[f64], draw: Draw) -> Result<Contest> {
        let mut chain =
            Chain::new(&self.lengths, residual, self.samples as f64, draw.statistic_stream());
        let candidates = self.overlaps.len();
        let (others, own) = (start.len() - 2 * candidates, start.len() - candidates);
        (0..others).for_each(|j| chain.place(j, start[j]));
        for (j, k) in (others..own).zip(own..).filter(|&(j, k)| start[j].abs() != start[k].abs()) {
            chain.place(if start[j].abs() > start[k].abs() { j } else { k }, start[j] + start[k]);
        }
        let surface = Surface::new(self.basis, FIRST_ODDS);
        let mut run = Run { model: self, chain, surface, others_odds: FIRST_ODDS };
        let mut tally =
            Tally { sweeps: 0, sides: vec![[0.0; 2]; candidates], coef: vec![0.0; candidates] };
        run.advance(BURN_IN, 2, &mut tally.clone())?;
        run.advance(SWEEPS.0, SWEEPS.0 / 4, &mut tally)?;
        loop {
            let half = tally.clone();
            run.advance(half.sweeps, half.sweeps / 4, &mut tally)?;
            if tally.sweeps >= SWEEPS.1 || tally.agrees_with(&half) {
                break;
            }
        }
        let log_odds = |j: usize| tally.sides[j][0].ln() - tally.sides[j][1].ln();
        Ok(Contest {
            w: self.partition.groups().map(|group| group.map(log_odds).sum()).collect(),
            coef: tally.coef.iter().map(|sum| sum / tally.sweeps as f64).collect(),
            prior: run.surface.probabilities(),
            converged: true,
        })
    }
}
