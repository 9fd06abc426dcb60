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

/// A pair whose chance to be in the model is a k-th of this is visited in every k-th sweep, or in
/// the nearest period that divides the cycle.
const BUSY: f64 = 0.06;
const PERIODS: [usize; 6] = [2, 3, 4, 6, 8, 12];
const CYCLE: usize = 24;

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
    /// For each pair: its last visit, which stands in for those that are left out; and the sweeps
    /// of this stage that have been tallied for it.
    visits: Vec<(Visit<2>, usize)>,
    /// The pairs to visit in each sweep of a cycle, and the sweeps made since that was set.
    due: Vec<Vec<usize>>,
    turn: usize,
}

/// Tallies pair j's last visit for each sweep up to `sweep`.
#[inline(always)]
fn settle((visit, tallied): &mut (Visit<2>, usize), sweep: usize, j: usize, tally: &mut Tally) {
    let times = (sweep - std::mem::replace(tallied, sweep)) as f64;
    tally.sides[j] =
        [0, 1].map(|k| tally.sides[j][k] + times * (visit.chances[k] + visit.none / 2.0));
    tally.coef[j] += times * visit.effect;
    tally.included[j] += times * (1.0 - visit.none);
}

impl<R: Residual> Run<'_, R> {
    /// Refits the prior after every `batch` sweeps, which must divide `sweeps`.
    fn advance(&mut self, sweeps: usize, batch: usize, tally: &mut Tally) -> Result<()> {
        let (model, candidates) = (self.model, self.model.overlaps.len());
        let others = model.lengths.len() - 2 * candidates;
        let mut included = tally.included.clone();
        for sweep in 1..=sweeps {
            checkpoint()?;
            self.chain.draw_variances(model.freedom);
            let alone = |j| self.chain.visit([j], 0.0, self.others_odds).chances[0];
            let count: f64 = (0..others).map(alone).sum();
            self.others_odds = (count + 1.0) / (others as f64 - count + 1.0 / FIRST_ODDS);
            let mut read = others;
            for &j in &self.due[self.turn % self.due.len()] {
                let pair = [others + j, others + candidates + j];
                let visit = self.chain.visit(pair, model.overlaps[j], self.surface.odds()[j]);
                settle(&mut self.visits[j], sweep - 1, j, tally);
                (self.visits[j].0, read) = (visit, read + 2);
            }
            self.turn += 1;
            self.chain.swept(read)?;
            if sweep % batch == 0 {
                (0..candidates).for_each(|j| settle(&mut self.visits[j], sweep, j, tally));
                let gains = tally.included.iter().zip(&included);
                let shares: Vec<f64> = gains.map(|(now, was)| (now - was) / batch as f64).collect();
                self.surface.update(&shares)?;
                included.clone_from(&tally.included);
            }
        }
        self.visits.iter_mut().for_each(|visit| visit.1 = 0);
        tally.sweeps += sweeps;
        Ok(())
    }

    /// Spends the sweeps on the pairs that may matter. A fixed schedule keeps the posterior.
    fn schedule(&mut self, tally: &Tally) {
        (self.due, self.turn) = (vec![Vec::new(); CYCLE], 0);
        for (j, included) in tally.included.iter().enumerate() {
            let longest = (BUSY * tally.sweeps as f64 / included) as usize;
            let period = PERIODS.into_iter().rfind(|&period| period <= longest).unwrap_or(1);
            self.due.iter_mut().skip(j % period).step_by(period).for_each(|due| due.push(j));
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
        let visits = vec![(Visit { chances: [0.0; 2], none: 1.0, effect: 0.0 }, 0); candidates];
        let due = vec![(0..candidates).collect()];
        let mut run = Run { model: self, chain, surface, others_odds: odds, visits, due, turn: 0 };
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
