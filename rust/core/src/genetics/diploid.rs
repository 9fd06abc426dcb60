//! The posterior of two fastPHASE chains whose alleles are summed.
//!
//! The table F of ordered pairs is symmetric. It is stored as the rows of its lower triangle, then
//! its row sums R, then their sum.

use std::array::from_fn;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::Hmm;
use super::calls::MISSING;
use super::filter::{Ploidy, Step};
use super::lanes::{Bytes, Lanes, choose_one, singly, sum, vectorised};

pub(super) struct Diploid;

/// Where row k starts.
fn triangle(k: usize) -> usize {
    k * (k + 1) / 2
}

/// A state's part in one site's step.
#[derive(Clone, Copy)]
struct Factors([Lanes; 4]);

impl Factors {
    /// For each state: its chances of the call's two alleles, that of staying in it plus half that of
    /// jumping to it, and the latter. Also the factor on `before` where both chains stay.
    #[inline(always)]
    fn all<'a>(
        hmm: &Hmm<'_>,
        j: usize,
        calls: Bytes,
        before: &[Lanes],
        room: &'a mut [Lanes],
    ) -> (&'a [[Lanes; 4]], Lanes) {
        let (states, calls, (stay, jump)) = (hmm.states, Lanes::of(calls), hmm.jumps(j));
        let (zero, one, two) = (calls.equals(0.0), calls.equals(1.0), calls.equals(2.0));
        let (missing, scale) =
            (calls.equals(MISSING.into()), before[before.len() - 1].inverse() * stay);
        let all = &mut room.as_chunks_mut().0[..states];
        for (k, factors) in singly(all.iter_mut().enumerate()) {
            let (absent, present) = (hmm.chances(j, 0)[k], hmm.chances(j, 1)[k]);
            *factors = [
                one * present + (zero * absent + two * present + missing) * 0.5,
                (zero + one) * absent + two * present + missing,
                before[triangle(states) + k] * scale + 0.5 * jump[k],
                jump[k].into(),
            ];
        }
        (all, scale * stay)
    }

    /// The chance of the pair before its call is seen, given the part in which both chains stayed.
    #[inline(always)]
    fn reached(self, other: &[Lanes; 4], stayed: Lanes) -> Lanes {
        stayed + (self.0[REACH] * other[JUMP] + other[REACH] * self.0[JUMP])
    }

    /// The two ways in which the pair emits the call.
    #[inline(always)]
    fn emitted(self, other: &[Lanes; 4]) -> (Lanes, Lanes) {
        (self.0[0] * other[1], other[0] * self.0[1])
    }
}

const REACH: usize = 2;
const JUMP: usize = 3;

impl Ploidy for Diploid {
    fn size(states: usize) -> usize {
        triangle(states) + states + 1
    }

    fn advance(
        hmm: &Hmm<'_>,
        j: usize,
        calls: Bytes,
        before: &[Lanes],
        table: &mut [Lanes],
        scratch: &mut [Lanes],
    ) {
        vectorised!({
            let (factors, kept) = Factors::all(hmm, j, calls, before, scratch);
            let (pairs, sums) = table.split_at_mut(triangle(hmm.states));
            for k in 0..hmm.states {
                let (own, mut row) = (Factors(factors[k]), Lanes::ZERO);
                let entries =
                    pairs[triangle(k)..triangle(k + 1)].iter_mut().zip(&before[triangle(k)..]);
                for (((new, &old), other), column) in
                    singly(entries.zip(factors).zip(sums.iter_mut()))
                {
                    let (one_way, other_way) = own.emitted(other);
                    let entry = own.reached(other, kept * old) * (one_way + other_way);
                    (*new, *column, row) = (entry, *column + entry, row + entry);
                }
                sums[k] = row;
            }
            sums[hmm.states] = sum(&sums[..hmm.states]);
        });
    }

    /// Mostly both chains stay, so this decides first which of them jumped.
    fn step_back(
        hmm: &Hmm<'_>,
        j: usize,
        table: &[Lanes],
        next: Option<[Bytes; 2]>,
        rng: &mut ChaCha8Rng,
        _: &mut [Lanes],
    ) -> [Bytes; 2] {
        let (states, sums) = (hmm.states, &table[triangle(hmm.states)..]);
        let (uniform, mut drawn) = (Lanes::uniform(rng), next.unwrap_or_default());
        let jumps = next.map(|_| hmm.jumps(j + 1));
        for (lane, uniform) in uniform.0.into_iter().enumerate() {
            let pair = |k: usize, l: usize| table[triangle(k.max(l)) + k.min(l)].0[lane];
            let row = |k: usize| sums[k].0[lane];
            let [m, n] = from_fn(|chain| usize::from(drawn[chain][lane]));
            let weights = jumps.map_or([0.0, 0.0, 0.0, 1.0], |(stay, jump)| {
                let one_jumps = [stay * row(m) * jump[n], stay * row(n) * jump[m]];
                [
                    stay * stay * pair(m, n),
                    one_jumps[0],
                    one_jumps[1],
                    row(states) * jump[m] * jump[n],
                ]
            });
            let target = uniform * weights.iter().sum::<f32>();
            if target < weights[0] {
                continue;
            }
            let case = choose_one(weights.into_iter(), target);
            let known = match case {
                1 => m,
                2 => n,
                _ => choose_one((0..states).map(row), rng.random::<f32>() * row(states)),
            };
            let other =
                choose_one((0..states).map(|l| pair(known, l)), rng.random::<f32>() * row(known));
            let (first, second) = if case == 2 { (other, known) } else { (known, other) };
            (drawn[0][lane], drawn[1][lane]) = (first as u8, second as u8);
        }
        drawn
    }

    /// `beta(k, l)` is stored as `last * pairs(k, l) + lines_k + lines_l`.
    fn expect(
        hmm: &Hmm<'_>,
        step: Step<'_>,
        beta: &mut [Lanes],
        counts: &mut [f32],
        scratch: &mut [Lanes],
    ) {
        vectorised!({
            let (states, (stay, jump)) = (hmm.states, hmm.jumps(step.j));
            let (room, sums) = scratch.split_at_mut(4 * states);
            let (factors, kept) = Factors::all(hmm, step.j, step.calls, step.before, room);
            let (pairs, lines) = beta.split_at_mut(triangle(states));
            let scale = step.table[step.table.len() - 1].inverse();
            for line in singly(lines.iter_mut()) {
                *line = *line * scale;
            }
            // For each state: its posterior, the part in which it holds the first allele, and its
            // row of h = emission * beta, summed against the jumps and against the reaches.
            let (sums, last) = (sums.as_chunks_mut::<4>().0, lines[states]);
            for k in 0..states {
                let (own, line, mut row) = (Factors(factors[k]), lines[k], [Lanes::ZERO; 4]);
                let entries =
                    pairs[triangle(k)..triangle(k + 1)].iter_mut().zip(&step.before[triangle(k)..]);
                let others = factors.iter().zip(lines.iter()).zip(sums.iter_mut());
                for ((pair, &old), ((other, &other_line), column)) in singly(entries.zip(others)) {
                    let (beta, reached) =
                        (*pair * last + (line + other_line), own.reached(other, kept * old));
                    let (one_way, other_way) = own.emitted(other);
                    let (one_way, other_way) = (one_way * beta, other_way * beta);
                    let (h, first, second) =
                        (one_way + other_way, reached * one_way, reached * other_way);
                    *pair = h;
                    row[0] += first + second;
                    row[1] += first;
                    row[2] += h * other[JUMP];
                    row[3] += h * other[REACH];
                    column[0] += first + second;
                    column[1] += second;
                    column[2] += h * own.0[JUMP];
                    column[3] += h * own.0[REACH];
                }
                sums[k] = row;
            }
            let calls = Lanes::of(step.calls);
            let (is_called, mut landing) = (Lanes::ONE - calls.equals(MISSING.into()), Lanes::ZERO);
            for (k, &[posterior, as_first, by_jump, by_reach]) in singly(sums.iter().enumerate()) {
                counts[k] += jump[k] * (by_reach + by_reach + by_jump).total();
                counts[states + k] += 2.0 * (posterior * is_called).total();
                let ones = as_first * calls.equals(1.0) + posterior * calls.equals(2.0);
                counts[2 * states + k] += 2.0 * ones.total();
                landing += by_jump * jump[k];
            }
            for (line, sums) in singly(lines.iter_mut().zip(sums)) {
                *line = sums[2] * stay + landing * 0.5;
            }
            lines[states] = Lanes::from(stay * stay);
        });
    }

    fn last_beta(states: usize, live: Lanes) -> Vec<Lanes> {
        let mut beta = vec![Lanes::ZERO; Self::size(states)];
        beta[triangle(states)..][..states].fill(live * 0.5);
        beta
    }
}
