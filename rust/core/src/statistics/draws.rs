//! The loop over draws.

use std::sync::atomic::{AtomicUsize, Ordering};

use faer::MatRef;
use rayon::prelude::*;

use super::columns::normalise;
use super::lasso_difference::LassoDifference;
use super::spike_slab::SpikeSlab;
use crate::Result;
use crate::knockoffs::{Law, Sampler, compress};
use crate::lasso::Family;
use crate::linalg::{Matrix, Partition, axpy, sum};
use crate::random::Draw;
use crate::side_information::Basis;

/// A checked problem.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    /// Standardized columns: the covariates, the other non-candidates, then the candidates.
    pub x: MatRef<'a, f64>,
    /// X'X/n. With it, draws for a continuous response are compressed.
    pub correlation: Option<MatRef<'a, f64>>,
    /// Standardized if continuous, else zeros and ones.
    pub y: &'a [f64],
    /// The kind of response.
    pub family: Family,
    /// The number of covariates.
    pub covariates: usize,
    /// The groups of candidates.
    pub partition: &'a Partition,
}

/// The choice of statistic.
#[derive(Clone, Copy)]
pub enum Method<'a> {
    /// The Lasso's coefficient difference.
    Lasso,
    /// For a continuous response. The basis has a row for each candidate, and explains its prior.
    SpikeSlab(Basis<'a>),
}

/// One draw's result.
pub(super) struct Contest {
    /// For each group.
    pub w: Vec<f64>,
    /// For each candidate, as in [`Statistics`].
    pub coef: Vec<f64>,
    pub prior: Vec<f64>,
    pub converged: bool,
}

/// All of a statistic that draws share. It holds nothing that was learnt from y.
pub(super) trait Statistic: Sync {
    /// Memory that a thread keeps from draw to draw.
    type Scratch;
    fn scratch(&self) -> Result<Self::Scratch>;
    /// Compares the candidates with standardized `knockoffs`, which it may overwrite.
    fn contest(
        &self,
        knockoffs: &mut Matrix<f32>,
        draw: Draw,
        scratch: &mut Self::Scratch,
    ) -> Result<Contest>;
}

/// The statistics of all draws.
pub struct Statistics {
    /// Draws by groups.
    pub w: Matrix<f64>,
    /// Each candidate's coefficient, averaged over the draws.
    pub coef: Vec<f64>,
    /// Each candidate's learnt prior probability, likewise. Zeros for the Lasso.
    pub prior: Vec<f64>,
    /// The draws whose Lasso missed its tolerance. Their W is valid all the same.
    pub unconverged: usize,
}

impl Statistics {
    /// From at least one draw.
    pub(super) fn of(contests: &[Contest]) -> Self {
        let mean = |part: fn(&Contest) -> &[f64]| {
            let (mut mean, share) =
                (vec![0.0; contests[0].coef.len()], 1.0 / contests.len() as f64);
            contests.iter().for_each(|contest| axpy(share, part(contest), &mut mean));
            mean
        };
        Self {
            w: Matrix::from_fn(contests.len(), contests[0].w.len(), |m, g| contests[m].w[g]),
            coef: mean(|contest| &contest.coef),
            prior: mean(|contest| &contest.prior),
            unconverged: contests.iter().filter(|contest| !contest.converged).count(),
        }
    }
}

/// Draws knockoffs and computes W `draws` times, counting the finished ones in `done`.
pub fn statistics(
    data: &Data<'_>,
    law: Law<'_>,
    method: Method<'_>,
    seed: u64,
    draws: usize,
    done: &AtomicUsize,
) -> Result<Statistics> {
    let (samples, Data { covariates, family, partition, .. }) = (data.x.nrows(), *data);
    match method {
        Method::Lasso => run(data, law, seed, draws, done, |x, y| {
            LassoDifference::new(x, y, covariates, family, samples, partition)
        }),
        Method::SpikeSlab(basis) => run(data, law, seed, draws, done, |x, y| {
            SpikeSlab::new(x, y, covariates, samples, partition, basis)
        }),
    }
}

fn run<S: Statistic>(
    data: &Data<'_>,
    law: Law<'_>,
    seed: u64,
    draws: usize,
    done: &AtomicUsize,
    statistic: impl Fn(MatRef<'_, f64>, &[f64]) -> S,
) -> Result<Statistics> {
    let (samples, size) = data.x.shape();
    let correlation =
        data.correlation.filter(|_| data.family == Family::Gaussian && samples > size + 1);
    let root = correlation.map(|correlation| compress(data.x, correlation, data.y)).transpose()?;
    let (sampler, statistic) = match &root {
        Some(root) => {
            let x = root.view().subcols(0, size);
            (Sampler::compressed(x, samples, law)?, statistic(x, root.column(size)))
        }
        None => (Sampler::explicit(data.x, law)?, statistic(data.x, data.y)),
    };
    let centred = root.is_some();
    drop(root);

    // One task and one buffer for each thread, so that memory doesn't grow with the draws.
    let next = AtomicUsize::new(0);
    let work = |_| -> Result<Vec<(usize, Contest)>> {
        let (mut knockoffs, mut scratch) = (sampler.buffer(), statistic.scratch()?);
        let mut finished = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= draws {
                return Ok(finished);
            }
            let draw = Draw { seed, index: index as u32 };
            sampler.draw(draw, &mut knockoffs)?;
            standardize_knockoffs(&mut knockoffs, centred, samples);
            finished.push((index, statistic.contest(&mut knockoffs, draw, &mut scratch)?));
            done.fetch_add(1, Ordering::Relaxed);
        }
    };
    let workers = (0..rayon::current_num_threads().min(draws)).into_par_iter().with_max_len(1);
    let mut contests: Vec<_> =
        workers.map(work).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    contests.sort_by_key(|(index, _)| *index);
    Ok(Statistics::of(&contests.into_iter().map(|(_, contest)| contest).collect::<Vec<_>>()))
}

/// Each knockoff is scaled by its own standard deviation, as each original is by its own.
fn standardize_knockoffs(knockoffs: &mut Matrix<f32>, centred: bool, samples: usize) {
    for j in 0..knockoffs.columns() {
        let column = knockoffs.column_mut(j);
        if !centred {
            let mean = sum(column) / samples as f32;
            column.iter_mut().for_each(|x| *x -= mean);
        }
        normalise(column, samples);
    }
}
