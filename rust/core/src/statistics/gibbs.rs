//! Running the spike-and-slab chain, and learning its prior on the way.
//!
//! The chain starts empty, and neither it nor the rule that ends it can tell a candidate from its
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
    /// For a group and for its knockoff: the expected members in the model, plus half the chance
    /// of none. For a single column that is its chance of being the real one.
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
            for (group, side) in model.partition.groups().zip(&mut tally.sides) {
                let mut none = 0.5;
                for j in group {
                    let pair = [others + j, others + candidates + j];
                    let visit = self.chain.visit(pair, model.overlaps[j], self.surface.odds()[j]);
                    *side = [side[0] + visit.chances[0], side[1] + visit.chances[1]];
                    none *= visit.none;
                    included[j] += (1.0 - visit.none) / batch as f64;
                    tally.coef[j] += visit.mean;
                }
                *side = side.map(|sum| sum + none);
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
    pub fn sample(&self, residual: impl Residual, draw: Draw) -> Result<Contest> {
        let chain =
            Chain::new(&self.lengths, residual, self.samples as f64, draw.statistic_stream());
        let surface = Surface::new(self.basis, FIRST_ODDS);
        let mut run = Run { model: self, chain, surface, others_odds: FIRST_ODDS };
        let sides = vec![[0.0; 2]; self.partition.groups().len()];
        let mut tally = Tally { sweeps: 0, sides, coef: vec![0.0; self.overlaps.len()] };
        run.advance(BURN_IN, 2, &mut tally.clone())?;
        run.advance(SWEEPS.0, SWEEPS.0 / 4, &mut tally)?;
        loop {
            let half = tally.clone();
            run.advance(half.sweeps, half.sweeps / 4, &mut tally)?;
            if tally.sweeps >= SWEEPS.1 || tally.agrees_with(&half) {
                break;
            }
        }
        Ok(Contest {
            w: tally.sides.iter().map(|[real, copy]| real.ln() - copy.ln()).collect(),
            coef: tally.coef.iter().map(|sum| sum / tally.sweeps as f64).collect(),
            prior: run.surface.probabilities(),
            converged: true,
        })
    }
}
