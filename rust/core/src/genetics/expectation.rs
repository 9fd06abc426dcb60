//! The likelihood, and the expectation step of EM for a fastPHASE model.

use rayon::prelude::*;

use super::diploid::Diploid;
use super::filter::{Filter, Ploidy, scratch};
use super::haploid::Haploid;
use super::lanes::{LANES, Lanes};
use super::{Calls, Hmm};
use crate::Result;

/// The individuals are summed in this many parts, whatever the number of threads.
const PARTS: usize = 16;

/// Of all individuals' calls.
pub fn log_likelihood(hmm: &Hmm<'_>, calls: Calls<'_>) -> Result<f64> {
    let filter = if hmm.diploid { of_tile::<Diploid> } else { of_tile::<Haploid> };
    let each = (0..calls.tiles()).into_par_iter().map(|tile| filter(hmm, calls, tile));
    Ok(each.collect::<Result<Vec<_>>>()?.into_iter().sum())
}

fn of_tile<P: Ploidy>(hmm: &Hmm<'_>, calls: Calls<'_>, tile: usize) -> Result<f64> {
    Ok(Filter::new::<P>(hmm, &calls.unpack(tile), tile)?.log_likelihood)
}

/// The log likelihood; and by site, kind and state the expected jumps, visits with a call, and ones.
pub fn expected_counts(hmm: &Hmm<'_>, calls: Calls<'_>) -> Result<(f64, Vec<f64>)> {
    let count = if hmm.diploid { count::<Diploid> } else { count::<Haploid> };
    let parts = (0..PARTS.min(calls.tiles())).into_par_iter().with_max_len(1);
    let (mut likelihood, mut totals) = (0.0, vec![0.0; 3 * hmm.states * calls.sites()]);
    for part in parts.map(|part| count(hmm, calls, part)).collect::<Result<Vec<_>>>()? {
        likelihood += part.0;
        totals.iter_mut().zip(part.1).for_each(|(total, count)| *total += f64::from(count));
    }
    Ok((likelihood, totals))
}

fn count<P: Ploidy>(hmm: &Hmm<'_>, calls: Calls<'_>, part: usize) -> Result<(f64, Vec<f32>)> {
    let (width, mut scratch) = (3 * hmm.states, scratch(hmm));
    let (mut likelihood, mut counts) = (0.0, vec![0.0; width * calls.sites()]);
    for tile in (part..calls.tiles()).step_by(PARTS) {
        let unpacked = calls.unpack(tile);
        let filter = Filter::new::<P>(hmm, &unpacked, tile)?;
        likelihood += filter.log_likelihood;
        let live = Lanes::from_fn(|lane| f32::from(tile * LANES + lane < calls.rows));
        let mut beta = P::last_beta(hmm.states, live);
        filter.walk_back::<P>(|step| {
            P::expect(hmm, step, &mut beta, &mut counts[step.j * width..][..width], &mut scratch);
        })?;
    }
    Ok((likelihood, counts))
}
