//! The knockoff of one hidden path: group after group, each drawn given the path's other states and
//! the knockoffs so far (Sesia, Katsevich, Bates, Candès and Sabatti, 2020).

use rand_chacha::ChaCha8Rng;

use super::Hmm;
use super::lanes::{Bytes, Lanes, choose, indicate, normalise, singly, vectorised};

/// What is done with a site.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It gets a knockoff. Successive candidates with the same number are one group.
    Candidate(usize),
    /// The knockoffs are drawn given its symbol.
    Given,
    /// They are drawn given its state, which is less work and gives closer knockoffs.
    Pinned,
}

/// One chain of sixteen individuals, by site.
#[derive(Clone, Copy)]
pub(super) struct Path<'a> {
    pub states: &'a [Bytes],
    /// Read only at the given sites.
    pub symbols: &'a [Bytes],
}

/// Appends the knockoff's state at each candidate to `out`.
pub(super) fn copy_path(
    hmm: &Hmm<'_>,
    roles: &[Role],
    path: Path<'_>,
    rng: &mut ChaCha8Rng,
    out: &mut Vec<Bytes>,
) {
    let states = hmm.states;
    // The law of the next state: after the last original, after the last knockoff, and the
    // normaliser N of the last group.
    let [mut original, mut knockoff, mut normaliser] = [(); 3].map(|()| vec![Lanes::ONE; states]);
    let (mut ahead, mut start, mut end) = (Vec::new(), 0, 0);
    for (j, &role) in roles.iter().enumerate() {
        let next = roles.get(j + 1).copied();
        if role == Role::Pinned && next == Some(Role::Pinned) {
            continue;
        }
        if matches!(role, Role::Candidate(_)) && j >= end {
            let length = roles[j..].iter().take_while(|&&r| r == role || r == Role::Given).count();
            (start, end) = (j, j + length);
            look_ahead(hmm, &roles[..end], path, start, &mut ahead);
        }
        vectorised!(match role {
            Role::Pinned => {
                for law in [&mut original, &mut knockoff, &mut normaliser] {
                    indicate(path.states[j], law);
                }
            }
            Role::Given => {
                for law in [&mut original, &mut knockoff, &mut normaliser] {
                    hmm.forward(j, law);
                    hmm.weigh(j, path.symbols[j], law);
                    normalise(law);
                }
            }
            Role::Candidate(_) => {
                hmm.forward(j, &mut knockoff);
                hmm.forward(j, &mut normaliser);
                if j == start {
                    hmm.forward(j, &mut original);
                    for ((u, n), &a) in
                        singly(knockoff.iter_mut().zip(&mut normaliser).zip(&original))
                    {
                        *u = *u * (a * n.inverse());
                        *n = *u;
                    }
                    normalise(&mut normaliser);
                }
                let drawn = choose(&mut knockoff, &ahead[(j - start) * states..], rng);
                out.push(drawn);
                indicate(drawn, &mut knockoff);
                if next != Some(role) {
                    indicate(path.states[j], &mut original);
                }
            }
        });
    }
}

/// For each site from `start` on, each state's chance of what follows: the given symbols, and the
/// path's state at the site after `roles`.
fn look_ahead(hmm: &Hmm<'_>, roles: &[Role], path: Path<'_>, start: usize, out: &mut Vec<Lanes>) {
    let (states, end) = (hmm.states, roles.len());
    out.resize(out.len().max((end - start + 1) * states), Lanes::ZERO);
    vectorised!({
        let (rows, spare) = out[..(end - start + 1) * states].split_at_mut((end - start) * states);
        let mut rows = rows.rchunks_exact_mut(states);
        let Some(mut later) = rows.next() else { return };
        if end < path.states.len() {
            indicate(path.states[end], spare);
            hmm.backward(end, spare, later);
        } else {
            later.fill(Lanes::ONE);
        }
        for (v, j) in rows.zip((0..end).rev()) {
            // No draw reads the row of a given site.
            if roles[j] == Role::Given {
                hmm.weigh(j, path.symbols[j], later);
                normalise(later);
            }
            hmm.backward(j, later, v);
            later = v;
        }
    });
}
