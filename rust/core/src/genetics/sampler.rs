//! Knockoffs of calls: draw the hidden paths, copy each, and emit from the copies.

use std::array::from_fn;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::calls::MISSING;
use super::copy::{Path, copy_path};
use super::diploid::Diploid;
use super::filter::{Filter, Ploidy, scratch};
use super::haploid::Haploid;
use super::lanes::{Bytes, Lanes, choose_one};
use super::{Calls, Hmm, Role};
use crate::random::Draw;
use crate::runtime::checkpoint;
use crate::{Error, Result};

/// Tiles of individuals in a task, so that it writes more than a few bytes to each site.
const TASK: usize = 4;

/// Draws knockoffs for one data set.
#[derive(Clone, Copy)]
pub struct Sampler<'a> {
    /// The law of each individual.
    pub hmm: Hmm<'a>,
    /// The data.
    pub calls: Calls<'a>,
    /// For each site.
    pub roles: &'a [Role],
}

impl Sampler<'_> {
    /// The sites that get a knockoff.
    pub fn candidates(&self) -> Vec<usize> {
        (0..self.roles.len()).filter(|&j| matches!(self.roles[j], Role::Candidate(_))).collect()
    }

    /// For each draw, the candidates' knockoffs, stored as the calls are and missing where they are.
    /// Each individual is filtered once, and a draw doesn't depend on which others are made.
    pub fn draw(&self, seed: u64, draws: Range<usize>) -> Result<Vec<Vec<u8>>> {
        let (calls, sites) = (self.calls, self.candidates().len());
        let results = Mutex::new(vec![vec![0; sites * calls.stride()]; draws.len()]);
        let draw_tile =
            if self.hmm.diploid { Sampler::tile::<Diploid> } else { Sampler::tile::<Haploid> };
        let stretches = self.stretches();
        (0..calls.tiles()).into_par_iter().step_by(TASK).with_max_len(1).try_for_each(|first| {
            let tiles = first..calls.tiles().min(first + TASK);
            let (width, offset) = (tiles.len() * calls.tile_bytes(), first * calls.tile_bytes());
            let mut parts = vec![vec![0; sites * width]; draws.len()];
            for tile in tiles {
                let stream = |index| Draw { seed, index: index as u32 }.stream(tile as u32);
                let mut streams: Vec<_> = draws.clone().map(stream).collect();
                let mut next = vec![(tile - first) * calls.tile_bytes(); draws.len()];
                let mut write = |draw: usize, knockoff| {
                    calls.pack(knockoff, &mut parts[draw][next[draw]..][..calls.tile_bytes()]);
                    next[draw] += width;
                };
                for (start, stretch) in &stretches {
                    draw_tile(stretch, tile, &mut streams, &mut write).map_err(
                        |error| match error {
                            Error::Impossible { row, site } => {
                                Error::Impossible { row, site: start + site }
                            }
                            other => other,
                        },
                    )?;
                }
            }
            let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
            for (result, part) in results.iter_mut().zip(parts) {
                for (site, part) in
                    result.chunks_exact_mut(calls.stride()).zip(part.chunks_exact(width))
                {
                    site[offset..][..width].copy_from_slice(part);
                }
            }
            Result::Ok(())
        })?;
        Ok(results.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// The chromosomes that hold a candidate, each with its first site.
    fn stretches(&self) -> Vec<(usize, Self)> {
        let stretch = |(sites, hmm): (Range<usize>, _)| {
            let bytes = &self.calls.bytes
                [sites.start * self.calls.stride()..sites.end * self.calls.stride()];
            (
                sites.start,
                Self { hmm, calls: Calls { bytes, ..self.calls }, roles: &self.roles[sites] },
            )
        };
        self.hmm
            .stretches()
            .into_iter()
            .map(stretch)
            .filter(|(_, part)| !part.candidates().is_empty())
            .collect()
    }

    /// Calls `write` with each draw's knockoff of each candidate, in the candidates' order.
    fn tile<P: Ploidy>(
        &self,
        tile: usize,
        streams: &mut [ChaCha8Rng],
        write: &mut dyn FnMut(usize, Bytes),
    ) -> Result<()> {
        let (hmm, calls, mut scratch) = (&self.hmm, self.calls.unpack(tile), scratch(&self.hmm));
        let candidates = self.candidates();
        let blank = [calls.clone(), calls.clone()];
        let mut paths = vec![blank.clone(); streams.len()];
        Filter::new::<P>(hmm, &calls, tile)?.walk_back::<P>(|step| {
            for ([first, second], rng) in paths.iter_mut().zip(&mut *streams) {
                let next = first.get(step.j + 1).map(|&next| [next, second[step.j + 1]]);
                [first[step.j], second[step.j]] =
                    P::step_back(hmm, step.j, step.table, next, rng, &mut scratch);
            }
        })?;

        let (mut symbols, mut copies) = (blank, vec![Vec::new(); 1 + usize::from(hmm.diploid)]);
        for (draw, (path, rng)) in paths.iter().zip(streams).enumerate() {
            checkpoint()?;
            for j in (0..calls.len()).filter(|&j| hmm.diploid && self.roles[j] == Role::Given) {
                [symbols[0][j], symbols[1][j]] =
                    self.phase(j, calls[j], [path[0][j], path[1][j]], rng);
            }
            for ((copy, states), symbols) in copies.iter_mut().zip(path).zip(&symbols) {
                copy.clear();
                copy_path(hmm, self.roles, Path { states, symbols }, rng, copy);
            }
            for (candidate, &j) in candidates.iter().enumerate() {
                let mut knockoff = calls[j].map(|call| if call == MISSING { MISSING } else { 0 });
                for copy in &copies {
                    let symbols = self.emit(j, copy[candidate], rng);
                    knockoff = from_fn(|l| knockoff[l].saturating_add(symbols[l]));
                }
                write(draw, knockoff);
            }
        }
        Ok(())
    }

    /// Deals each genotype's alleles to the two chains, which makes these independent again.
    fn phase(
        &self,
        j: usize,
        calls: Bytes,
        states: [Bytes; 2],
        rng: &mut ChaCha8Rng,
    ) -> [Bytes; 2] {
        let chance = |chain: usize, allele, l: usize| {
            self.hmm.chances(j, allele)[usize::from(states[chain][l])]
        };
        let uniform = Lanes::uniform(rng);
        let first: Bytes = from_fn(|l| {
            let (own, other) =
                (chance(0, 1, l) * chance(1, 0, l), chance(0, 0, l) * chance(1, 1, l));
            match calls[l] {
                1 => u8::from(uniform.0[l] * (own + other) < own),
                2 => 1,
                same => same,
            }
        });
        [first, from_fn(|l| if calls[l] == MISSING { MISSING } else { calls[l] - first[l] })]
    }

    fn emit(&self, j: usize, states: Bytes, rng: &mut ChaCha8Rng) -> Bytes {
        let (hmm, uniform) = (&self.hmm, Lanes::uniform(rng));
        if hmm.symbols == 2 {
            let ones = hmm.chances(j, 1);
            return from_fn(|l| u8::from(uniform.0[l] < ones[usize::from(states[l])]));
        }
        let chances =
            |l: usize| (0..hmm.symbols).map(move |x| hmm.chances(j, x)[usize::from(states[l])]);
        from_fn(|l| choose_one(chances(l), uniform.0[l]) as u8)
    }
}
