//! The loop over draws.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use faer::MatRef;
use rayon::prelude::*;

use super::columns::standardize_column;
use super::lasso_difference::{LassoDifference, Reading};
use super::spike_slab::SpikeSlab;
use crate::Result;
use crate::knockoffs::{Form, Law, Sampler, compress};
use crate::lasso::{Family, Response};
use crate::linalg::{Matrix, Partition};
use crate::random::Draw;
use crate::side_information::Basis;

/// A checked problem.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    /// Standardized columns: the covariates, the other non-candidates, then the candidates.
    pub x: MatRef<'a, f64>,
    /// X'X/n. With it, draws for a continuous response are compressed.
    pub correlation: Option<MatRef<'a, f64>>,
    /// What they are to explain.
    pub response: &'a Response,
    /// The number of covariates.
    pub covariates: usize,
    /// The groups of candidates.
    pub partition: &'a Partition,
}

/// The choice of statistic.
#[derive(Clone, Copy)]
pub enum Method<'a> {
    /// From the Lasso on the columns and their knockoffs.
    Lasso(Reading),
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

/// The statistics, each with a row for each draw.
pub struct Statistics {
    /// By group.
    pub w: Matrix<f64>,
    /// Each candidate's coefficient.
    pub coef: Matrix<f64>,
    /// Each candidate's learnt prior probability. The Lasso has none.
    pub prior: Matrix<f64>,
    /// Whether the Lasso met its tolerance. W is valid either way.
    pub converged: Vec<bool>,
}

impl Statistics {
    /// From at least one draw.
    pub(super) fn of(contests: &[Contest]) -> Self {
        let stack = |part: fn(&Contest) -> &[f64]| {
            Matrix::from_fn(contests.len(), part(&contests[0]).len(), |m, j| part(&contests[m])[j])
        };
        Self {
            w: stack(|contest| &contest.w),
            coef: stack(|contest| &contest.coef),
            prior: stack(|contest| &contest.prior),
            converged: contests.iter().map(|contest| contest.converged).collect(),
        }
    }
}

/// Draws knockoffs and computes W for each of a run's `draws`, counting the finished ones in `done`.
pub fn statistics(
    data: &Data<'_>,
    law: Law<'_>,
    method: Method<'_>,
    seed: u64,
    draws: Range<usize>,
    done: &AtomicUsize,
) -> Result<Statistics> {
    let (samples, Data { covariates, partition, .. }) = (data.x.nrows(), *data);
    match method {
        Method::Lasso(reading) => {
            // Folds need the samples' own rows.
            let correlation = data.correlation.filter(|_| reading != Reading::CrossValidated);
            run(&Data { correlation, ..*data }, law, seed, draws, done, |x, y| {
                let mut response = data.response.clone();
                response.y = y.to_vec();
                LassoDifference::new(x, response, covariates, samples, partition, reading)
            })
        }
        Method::SpikeSlab(basis) => run(data, law, seed, draws, done, |x, y| {
            SpikeSlab::new(x, y, covariates, samples, partition, basis)
        }),
    }
}

fn run<S: Statistic>(
    data: &Data<'_>,
    law: Law<'_>,
    seed: u64,
    draws: Range<usize>,
    done: &AtomicUsize,
    statistic: impl Fn(MatRef<'_, f64>, &[f64]) -> S,
) -> Result<Statistics> {
    let ((samples, size), Response { family, y, .. }) = (data.x.shape(), data.response);
    let correlation =
        data.correlation.filter(|_| *family == Family::Gaussian && samples > size + 1);
    let (sampler, statistic, centred) = match (correlation, law.form, law.row_scale) {
        (Some(correlation), Form::Dense(law), []) => {
            let root = compress(data.x, correlation, y)?;
            let x = root.view().subcols(0, size);
            (Sampler::compressed(x, samples, law)?, statistic(x, root.column(size)), true)
        }
        _ => (Sampler::explicit(data.x, law)?, statistic(data.x, y), false),
    };

    // One task and one buffer for each thread, so that memory doesn't grow with the draws.
    let next = AtomicUsize::new(draws.start);
    let work = |_| -> Result<Vec<(usize, Contest)>> {
        let (mut knockoffs, mut scratch) = (sampler.buffer(), statistic.scratch()?);
        let mut finished = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= draws.end {
                return Ok(finished);
            }
            let draw = Draw { seed, index: index as u32 };
            sampler.draw(draw, &mut knockoffs)?;
            // Each knockoff is scaled by its own standard deviation, as each original is by its own.
            for j in 0..knockoffs.columns() {
                standardize_column(knockoffs.column_mut(j), centred, samples);
            }
            finished.push((index, statistic.contest(&mut knockoffs, draw, &mut scratch)?));
            done.fetch_add(1, Ordering::Relaxed);
        }
    };
    let workers =
        (0..rayon::current_num_threads().min(draws.len())).into_par_iter().with_max_len(1);
    let mut contests: Vec<_> =
        workers.map(work).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    contests.sort_by_key(|(index, _)| *index);
    Ok(Statistics::of(&contests.into_iter().map(|(_, contest)| contest).collect::<Vec<_>>()))
}
