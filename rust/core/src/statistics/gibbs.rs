//! Running the spike-and-slab chain, and learning its prior on the way.
//!
//! Neither the chain, its start nor the rule that ends it can tell a candidate from its
//! knockoff. So W is valid whether or not the chain has mixed.

use super::chain::{Chain, Visit};
use super::residual::Residual;
use super::statistic::Comparison;
use crate::Result;
use crate::linalg::Partition;
use crate::random::Draw;
use crate::runtime::checkpoint;
use crate::side_information::{Basis, Surface};

const FIRST_ODDS: f64 = 0.1;
/// At first, no more terms are expected than this share of the degrees of freedom.
const FIRST_SHARE: f64 = 0.1;
/// The schedule of visits is set anew after each of these stages.
const BURN_IN: [usize; 3] = [4, 8, 12];
/// The run doubles from twice the first length until its halves agree, or it reaches the second.
const SWEEPS: (usize, usize) = (20, 640);
/// Halves agree if the Monte Carlo error is this share of the squared leads over the knockoffs.
const TOLERANCE: f64 = 0.01;

/// A pair whose chance to be in the model is a k-th of this is visited in every k-th sweep.
const BUSY: f64 = 0.06;
const MAX_PERIOD: usize = 8;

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
    /// The chance that either is in the model.
    included: Vec<f64>,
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
    /// For each pair: its last visit, which stands in for those that are left out; the sweeps from
    /// one visit to the next, and those until the next.
    visits: Vec<(Visit<2>, usize, usize)>,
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
                let (visit, period, wait) = &mut self.visits[j];
                if *wait == 0 {
                    let pair = [others + j, others + candidates + j];
                    *visit = self.chain.visit(pair, model.overlaps[j], self.surface.odds()[j]);
                    *wait = *period;
                }
                *wait -= 1;
                *side = [0, 1].map(|k| side[k] + visit.chances[k] + visit.none / 2.0);
                included[j] += (1.0 - visit.none) / batch as f64;
                tally.coef[j] += visit.effect;
                tally.included[j] += 1.0 - visit.none;
            }
            if sweep % batch == 0 {
                self.surface.update(&included)?;
                included.fill(0.0);
            }
        }
        tally.sweeps += sweeps;
        Ok(())
    }

    /// Spends the sweeps on the pairs that may matter. A fixed schedule keeps the posterior.
    fn schedule(&mut self, tally: &Tally) {
        for (j, ((_, period, wait), included)) in
            self.visits.iter_mut().zip(&tally.included).enumerate()
        {
            *period = ((BUSY * tally.sweeps as f64 / included) as usize).clamp(1, MAX_PERIOD);
            *wait = j % *period;
        }
    }
}

impl Model<'_> {
    /// `start` holds a coefficient for each column. A pair's sum goes to its larger member.
    pub fn sample(&self, residual: impl Residual, start: &[f64], draw: Draw) -> Result<Comparison> {
        let mut chain =
            Chain::new(&self.lengths, residual, self.samples as f64, draw.statistic_stream());
        let candidates = self.overlaps.len();
        let (others, own) = (start.len() - 2 * candidates, start.len() - candidates);
        (0..others).for_each(|j| chain.place(j, start[j]));
        for (j, k) in (others..own).zip(own..).filter(|&(j, k)| start[j].abs() != start[k].abs()) {
            chain.place(if start[j].abs() > start[k].abs() { j } else { k }, start[j] + start[k]);
        }
        // With more terms than the rows can tell apart, the chain would never thin them out.
        let odds = FIRST_ODDS.min(FIRST_SHARE * self.freedom.max(1) as f64 / own as f64);
        let surface = Surface::new(self.basis, odds);
        let visits = vec![(Visit { chances: [0.0; 2], none: 1.0, effect: 0.0 }, 1, 0); candidates];
        let mut run = Run { model: self, chain, surface, others_odds: odds, visits };
        let zeros = vec![0.0; candidates];
        let mut tally = Tally {
            sweeps: 0,
            sides: vec![[0.0; 2]; candidates],
            coef: zeros.clone(),
            included: zeros,
        };
        for sweeps in BURN_IN {
            let mut stage = tally.clone();
            run.advance(sweeps, 2, &mut stage)?;
            run.schedule(&stage);
        }
        run.advance(SWEEPS.0, SWEEPS.0 / 4, &mut tally)?;
        loop {
            let half = tally.clone();
            run.advance(half.sweeps, half.sweeps / 4, &mut tally)?;
            if tally.sweeps >= SWEEPS.1 || tally.agrees_with(&half) {
                break;
            }
        }
        let log_odds = |j: usize| tally.sides[j][0].ln() - tally.sides[j][1].ln();
        Ok(Comparison {
            w: self.partition.groups().map(|group| group.map(log_odds).sum()).collect(),
            coef: tally.coef.iter().map(|sum| sum / tally.sweeps as f64).collect(),
            prior: run.surface.probabilities(),
            converged: true,
        })
    }
}
