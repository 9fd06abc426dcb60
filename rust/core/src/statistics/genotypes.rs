//! The loop over draws, for packed calls and their knockoffs.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use faer::MatRef;
use rayon::prelude::*;

use super::Statistics;
use super::lasso_difference::{Reading, Rules};
use super::outcome::Outcome;
use crate::Result;
use crate::genetics::{Calls, Packed, Sampler, Site};
use crate::lasso::Response;
use crate::linalg::Partition;
use crate::random::Draw;

/// The draws that share a pass of the filter take at most this many bytes, and are at most so many.
const BATCH: (usize, usize) = (2_500_000_000, 64);

/// What the calls are to explain.
pub struct Trait<'a> {
    /// The response.
    pub response: &'a Response,
    /// Standardized.
    pub covariates: MatRef<'a, f64>,
}

/// The Lasso statistic of the candidates, whose groups are `partition`. See [`super::statistics`].
pub fn genotype_statistics(
    sampler: Sampler<'_>,
    explained: &Trait<'_>,
    partition: &Partition,
    reading: Reading,
    seed: u64,
    draws: Range<usize>,
    done: &AtomicUsize,
) -> Result<Statistics> {
    let (calls, rows) = (sampler.calls, sampler.calls.rows);
    let outcome = Outcome::new(explained.covariates, explained.response.clone(), rows);
    let rules = Rules { outcome, partition, reading };
    let originals: Vec<_> = sampler.candidates().into_iter().map(|j| Site::new(calls, j)).collect();
    let contest = |(bytes, index): (Vec<u8>, usize)| {
        let copies = (0..originals.len()).map(|j| Site::new(Calls { bytes: &bytes, ..calls }, j));
        let sites = originals.iter().copied().chain(copies).collect();
        let draw = Draw { seed, index: index as u32 };
        let design = Packed { rows, dense: &rules.outcome.unpenalised, sites };
        let contest = rules.contest(design, draw, &draw.swaps(partition.groups().len()));
        done.fetch_add(1, Ordering::Relaxed);
        contest
    };
    let most = (BATCH.0 / (originals.len() * calls.stride())).clamp(1, BATCH.1);
    let (size, mut contests) = (draws.len().div_ceil(draws.len().div_ceil(most)), Vec::new());
    for first in draws.clone().step_by(size) {
        let batch = first..draws.end.min(first + size);
        let knockoffs = sampler.draw(seed, batch.clone())?.into_par_iter().zip(batch);
        contests.extend(knockoffs.with_max_len(1).map(contest).collect::<Result<Vec<_>>>()?);
    }
    Ok(Statistics::of(&contests))
}
