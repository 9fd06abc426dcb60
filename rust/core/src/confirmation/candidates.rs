//! Screens for the terms that might fit a residual.

use rayon::prelude::*;

use super::span::{DEPENDENT, Span};
use super::terms::{Table, Term};
use crate::Result;
use crate::linalg::{Matrix, dot, product};
use crate::runtime::checkpoint;

/// Beyond so many columns, a product is looked at only if one of its columns is in the fit.
const ALL_PAIRS: usize = 2500;
/// How many terms each screen passes on.
const KEPT: usize = 32;
/// A column offers one hinge in each of so many ranges of its ranks.
const RANGES: usize = 5;
const BLOCK: usize = 128;

/// A term, and about how far it would lower the sum of squares.
type Scored = (f64, Term);

/// The most promising terms that aren't `held` already.
pub(super) fn screen(table: &Table<'_>, span: &Span<'_>, held: &[Term]) -> Result<Vec<Term>> {
    let scales = &span.fit.scales;
    let mut pull = span.residual.clone();
    table.whitening.transposed(&mut pull);
    pull.iter_mut().zip(scales).for_each(|(e, s)| *e *= s);
    let weights: Vec<f64> = scales.iter().map(|s| s * s).collect();
    let screen = Screen { table, pull, weights };
    let mut active: Vec<usize> = held.iter().flat_map(|term| term.columns()).collect();
    active.sort_unstable();
    active.dedup();
    let all: Vec<usize> = (0..table.width()).collect();

    let powers = all.par_iter().flat_map_iter(|&j| screen.powers(j)).collect();
    let cuts = active.par_iter().flat_map_iter(|&j| screen.cuts(j)).collect();
    let logs = active.iter().filter(|&&j| table.is_positive(j)).map(|&j| Term::Log(j));
    let squares = active.iter().map(|&j| Term::Product(j, j));
    let curves = logs.chain(squares).map(|term| screen.beyond_linear(term)).collect();
    let pairs = held.iter().filter_map(|&term| match term {
        Term::Product(j, k) if j != k => Some([(j, k), (k, j)]),
        _ => None,
    });
    let pairs: Vec<(usize, usize)> = pairs.flatten().collect();
    let crossed = pairs.par_iter().flat_map_iter(|&(j, k)| screen.crossed(j, k)).collect();
    let inner = screen.products(&active, &active)?;
    let outer = screen.products(if all.len() <= ALL_PAIRS { &all } else { &active }, &all)?;

    let mut found = Vec::new();
    for (scored, shares) in
        [(powers, 1), (cuts, 2), (curves, 1), (crossed, 1), (inner, 1), (outer, 1)]
    {
        for (_, term) in best(scored, shares * KEPT) {
            if !held.contains(&term) && !found.contains(&term) {
                found.push(term);
            }
        }
    }
    Ok(found)
}

fn best(mut scored: Vec<Scored>, most: usize) -> Vec<Scored> {
    scored.retain(|(gain, _)| *gain > 0.0);
    if scored.len() > most {
        scored.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0));
        scored.truncate(most);
    }
    scored
}

/// A term t gains about (sum t pull)^2 / (sum t^2 weights).
struct Screen<'a> {
    table: &'a Table<'a>,
    pull: Vec<f64>,
    weights: Vec<f64>,
}

/// The weighted sums of 1, x and x^2.
#[derive(Clone, Copy, Default)]
struct Powers([f64; 3]);

impl Powers {
    fn with(self, x: f64, weight: f64) -> Self {
        Self([self.0[0] + weight, self.0[1] + weight * x, self.0[2] + weight * x * x])
    }

    /// The gain of a term, less its part along 1 and x, from its sums with 1, x, itself and `pull`.
    fn gain(self, [one, x, own, pull]: [f64; 4]) -> f64 {
        let Self([total, first, second]) = self;
        let spread = second - first * first / total;
        let left = own - one * one / total - (x - one * first / total).powi(2) / spread;
        if left > DEPENDENT * own { pull * pull / left } else { 0.0 }
    }
}

impl Screen<'_> {
    fn totals(&self, x: &[f64]) -> Powers {
        x.iter().zip(&self.weights).fold(Powers::default(), |sums, (&x, &w)| sums.with(x, w))
    }

    /// A column and its square.
    fn powers(&self, j: usize) -> [Scored; 2] {
        let x = self.table.column(j);
        let squares: Vec<f64> = x.iter().map(|x| x * x).collect();
        let heavy: Vec<f64> = squares.iter().zip(&self.weights).map(|(x, w)| x * w).collect();
        [
            (dot(&x, &self.pull).powi(2) / dot(&squares, &self.weights), Term::Linear(j)),
            (dot(&squares, &self.pull).powi(2) / dot(&squares, &heavy), Term::Product(j, j)),
        ]
    }

    fn beyond_linear(&self, term: Term) -> Scored {
        let (x, values) = (self.table.column(term.columns()[0]), self.table.evaluate(&[term]));
        let values = values.column(0);
        let heavy: Vec<f64> = values.iter().zip(&self.weights).map(|(t, w)| t * w).collect();
        let one = dot(values, &self.weights);
        let sums = [one, dot(&heavy, &x), dot(&heavy, values), dot(values, &self.pull)];
        (self.totals(&x).gain(sums), term)
    }

    /// A column's best step and hinges, from running sums over the rows above each cut.
    fn cuts(&self, j: usize) -> [Scored; RANGES + 1] {
        let x = self.table.column(j);
        let mut order: Vec<(f64, usize)> = x.iter().copied().zip(0..).collect();
        order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (totals, mut found) = (self.totals(&x), [(0.0, Term::Linear(j)); RANGES + 1]);
        let (mut above, mut pulls) = (Powers::default(), Powers::default());
        for (rank, &[(value, i), (cut, _)]) in order.array_windows().enumerate() {
            (above, pulls) = (above.with(value, self.weights[i]), pulls.with(value, self.pull[i]));
            if value == cut {
                continue;
            }
            let ([count, first, second], [pull, leaning, _]) = (above.0, pulls.0);
            let (one, along) = (first - cut * count, second - cut * first);
            let hinge = totals.gain([one, along, along - cut * one, leaning - cut * pull]);
            let step = totals.gain([count, first, count, pull]);
            let range = rank * RANGES / x.len();
            if hinge > found[range].0 {
                found[range] = (hinge, Term::Hinge(j, cut));
            }
            if step > found[RANGES].0 {
                found[RANGES] = (step, Term::Step(j, cut));
            }
        }
        found
    }

    /// The best hinges of column j, each times column k.
    fn crossed(&self, j: usize, k: usize) -> impl Iterator<Item = Scored> + use<> {
        let x = self.table.column(k);
        let pull = self.pull.iter().zip(x.iter()).map(|(pull, x)| pull * x).collect();
        let weights = self.weights.iter().zip(x.iter()).map(|(w, x)| w * x * x).collect();
        let cuts = Screen { table: self.table, pull, weights }.cuts(j);
        cuts.into_iter().filter_map(move |(gain, term)| match term {
            Term::Hinge(_, cut) => Some((gain, Term::Crossed(j, cut, k))),
            _ => None,
        })
    }

    /// The best products of a column of `left` with another of `right`, from Z' diag(pull) Z.
    fn products(&self, left: &[usize], right: &[usize]) -> Result<Vec<Scored>> {
        let same = left.len() == right.len();
        let largest = self.pull.iter().fold(f64::MIN_POSITIVE, |most, x| x.abs().max(most));
        let lefts: Vec<_> =
            left.par_chunks(BLOCK).map(|own| (own, self.with_squares(own))).collect();
        let of_block = |(at, own): (usize, &[usize])| -> Result<Vec<Scored>> {
            checkpoint()?;
            let [mut pulled, mut heavy] = self.with_squares(own);
            for k in 0..own.len() {
                let pulls = pulled.column_mut(k).iter_mut().zip(&self.pull);
                pulls.for_each(|(x, pull)| *x *= (pull / largest) as f32);
                heavy
                    .column_mut(k)
                    .iter_mut()
                    .zip(&self.weights)
                    .for_each(|(x, w)| *x *= *w as f32);
            }
            let (mut found, mut least) = (Vec::new(), 0.0);
            for (others, [values, squares]) in &lefts[if same { at } else { 0 }..] {
                let sums = product(values.view().transpose(), pulled.view())?;
                let norms = product(squares.view().transpose(), heavy.view())?;
                for (k, &j) in own.iter().enumerate() {
                    for ((&other, sum), norm) in
                        others.iter().zip(sums.column(k)).zip(norms.column(k))
                    {
                        let gain = f64::from(sum * sum / norm);
                        if gain > least && (other > j || (!same && other < j)) {
                            found.push((gain, Term::Product(j.min(other), j.max(other))));
                        }
                    }
                    if found.len() > 4 * KEPT {
                        found = best(found, KEPT);
                        least = found.iter().fold(f64::MAX, |least, scored| scored.0.min(least));
                    }
                }
            }
            Ok(found)
        };
        let found: Result<Vec<_>> = right.par_chunks(BLOCK).enumerate().map(of_block).collect();
        Ok(found?.concat())
    }

    fn with_squares(&self, columns: &[usize]) -> [Matrix<f32>; 2] {
        let mut values = Matrix::zeros(self.table.rows(), columns.len());
        for (k, &j) in columns.iter().enumerate() {
            let column = self.table.column(j);
            values.column_mut(k).iter_mut().zip(column.iter()).for_each(|(to, &x)| *to = x as f32);
        }
        let mut squares = values.clone();
        squares.values_mut().iter_mut().for_each(|x| *x *= *x);
        [values, squares]
    }
}
