//! The posterior of one chain. A table has an entry for each state, then their sum.

use rand_chacha::ChaCha8Rng;

use super::Hmm;
use super::filter::{Ploidy, Step};
use super::lanes::{Bytes, Lanes, choose, indicate, normalise, singly, sum, vectorised};

pub(super) struct Haploid;

impl Ploidy for Haploid {
    fn size(states: usize) -> usize {
        states + 1
    }

    fn advance(
        hmm: &Hmm<'_>,
        j: usize,
        calls: Bytes,
        before: &[Lanes],
        table: &mut [Lanes],
        _: &mut [Lanes],
    ) {
        vectorised!({
            table.copy_from_slice(before);
            let (f, total) = table.split_at_mut(hmm.states);
            normalise(f);
            hmm.forward(j, f);
            hmm.weigh(j, calls, f);
            total[0] = sum(f);
        });
    }

    fn step_back(
        hmm: &Hmm<'_>,
        j: usize,
        table: &[Lanes],
        next: Option<[Bytes; 2]>,
        rng: &mut ChaCha8Rng,
        scratch: &mut [Lanes],
    ) -> [Bytes; 2] {
        vectorised!({
            let (weights, later) = scratch[..2 * hmm.states].split_at_mut(hmm.states);
            match next {
                Some([next, _]) => {
                    indicate(next, later);
                    hmm.backward(j + 1, later, weights);
                }
                None => weights.fill(Lanes::ONE),
            }
            [choose(weights, table, rng); 2]
        })
    }

    fn expect(
        hmm: &Hmm<'_>,
        step: Step<'_>,
        beta: &mut [Lanes],
        counts: &mut [f32],
        _: &mut [Lanes],
    ) {
        vectorised!({
            let (states, calls, (stay, jump)) =
                (hmm.states, Lanes::of(step.calls), hmm.jumps(step.j));
            let (beta, scale) = (&mut beta[..states], step.table[states].inverse());
            let (is_one, is_called) = (calls.equals(1.0), calls.equals(0.0) + calls.equals(1.0));
            for (k, beta) in singly(beta.iter_mut().enumerate()) {
                *beta = *beta * scale;
                counts[states + k] += (*beta * step.table[k] * is_called).total();
                counts[2 * states + k] += (*beta * step.table[k] * is_one).total();
            }
            hmm.weigh(step.j, step.calls, beta);
            let mut landing = Lanes::ZERO;
            for ((&h, &jump), count) in singly(beta.iter().zip(jump).zip(counts)) {
                *count += (h * jump).total();
                landing += h * jump;
            }
            for beta in singly(beta) {
                *beta = *beta * stay + landing;
            }
        });
    }

    fn last_beta(states: usize, live: Lanes) -> Vec<Lanes> {
        vec![live; states]
    }
}
