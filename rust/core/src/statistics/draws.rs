//! The loop over draws.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::source::KnockoffSource;
use super::statistic::{Comparison, Statistic};
use crate::Result;
use crate::random::Draw;

/// Some of a run's draws.
#[derive(Clone)]
pub struct Draws<'a> {
    /// The run's seed.
    pub seed: u64,
    /// Their positions in the run.
    pub range: Range<usize>,
    /// Counts those that are finished.
    pub done: &'a AtomicUsize,
}

impl Draws<'_> {
    /// One task and one buffer for each thread, so that memory doesn't grow with the draws.
    pub(super) fn compare<S: KnockoffSource>(
        &self,
        source: &S,
        statistic: &impl Statistic<S::Knockoffs>,
    ) -> Result<Vec<Comparison>> {
        let next = AtomicUsize::new(self.range.start);
        let work = |_| -> Result<Vec<(usize, Comparison)>> {
            let (mut knockoffs, mut scratch) = (source.buffer(), statistic.scratch()?);
            let mut finished = Vec::new();
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && index < self.range.end
            {
                let draw = Draw { seed: self.seed, index: index as u32 };
                source.draw(draw, &mut knockoffs)?;
                finished.push((index, statistic.compare(&mut knockoffs, draw, &mut scratch)?));
                self.done.fetch_add(1, Ordering::Relaxed);
            }
            Ok(finished)
        };
        let workers = (0..rayon::current_num_threads().min(self.range.len())).into_par_iter();
        let parts: Vec<_> = workers.with_max_len(1).map(work).collect::<Result<_>>()?;
        let mut all: Vec<_> = parts.into_iter().flatten().collect();
        all.sort_by_key(|(index, _)| *index);
        Ok(all.into_iter().map(|(_, comparison)| comparison).collect())
    }
}
