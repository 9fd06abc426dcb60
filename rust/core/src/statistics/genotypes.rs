//! The loop over draws, for packed calls and their knockoffs.

use std::sync::atomic::{AtomicUsize, Ordering};

use faer::MatRef;
use rayon::prelude::*;

use super::Statistics;
use super::lasso_difference::Outcome;
use crate::Result;
use crate::genetics::{Calls, Packed, Sampler, Site};
use crate::lasso::Family;
use crate::linalg::Partition;
use crate::random::Draw;

/// The draws that share a pass of the filter take at most this many bytes, and are at most so many.
const BATCH: (usize, usize) = (2_500_000_000, 64);

/// What the calls are to explain.
pub struct Trait<'a> {
    /// Standardized if continuous, else zeros and ones.
    pub y: &'a [f64],
    /// The kind of response.
    pub family: Family,
    /// Standardized.
    pub covariates: MatRef<'a, f64>,
}

/// The Lasso statistic of the candidates, whose groups are `partition`. See [`super::statistics`].
pub fn genotype_statistics(
    sampler: Sampler<'_>,
    response: &Trait<'_>,
    partition: &Partition,
    seed: u64,
    draws: usize,
    done: &AtomicUsize,
) -> Result<Statistics> {
    let (calls, rows) = (sampler.calls, sampler.calls.rows);
    let outcome = Outcome::new(response.covariates, response.y, response.family, rows, partition);
    let originals: Vec<_> = sampler.candidates().into_iter().map(|j| Site::new(calls, j)).collect();
    let contest = |(bytes, index): (Vec<u8>, usize)| {
        let copies = (0..originals.len()).map(|j| Site::new(Calls { bytes: &bytes, ..calls }, j));
        let sites = originals.iter().copied().chain(copies).collect();
        let swaps = Draw { seed, index: index as u32 }.swaps(partition.groups().len());
        let contest = outcome.contest(Packed { rows, dense: &outcome.unpenalised, sites }, &swaps);
        done.fetch_add(1, Ordering::Relaxed);
        contest
    };
    let most = (BATCH.0 / (originals.len() * calls.stride())).clamp(1, BATCH.1);
    let (size, mut contests) = (draws.div_ceil(draws.div_ceil(most)), Vec::new());
    for first in (0..draws).step_by(size) {
        let batch = first..draws.min(first + size);
        let knockoffs = sampler.draw(seed, batch.clone())?.into_par_iter().zip(batch);
        contests.extend(knockoffs.with_max_len(1).map(contest).collect::<Result<Vec<_>>>()?);
    }
    Ok(Statistics::of(&contests))
}
