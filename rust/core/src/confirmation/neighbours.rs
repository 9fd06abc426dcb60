//! The columns that a group is a curved function of, if it is one.
//!
//! Such a group can fit y better than the signals that it follows, which then miss the shortlist.

use super::search::robust_gain;
use super::terms::{Table, Term};
use crate::linalg::{axpy, dot, normalise};

/// So many are picked for their values, and as many for their squares.
const NEIGHBOURS: usize = 4;

/// The terms of the columns that are most like a group's `part` of the fit; or none, unless a curved
/// one gains the `threshold` beyond a straight line.
pub(super) fn bent_neighbours(
    table: &Table<'_>,
    group: &[usize],
    part: &[f64],
    threshold: f64,
) -> Vec<Term> {
    let others = (0..table.dense.ncols()).filter(|j| group.binary_search(j).is_err());
    let mut squares = vec![0.0; table.rows()];
    let likeness = |j: usize| {
        let x = table.column(j);
        squares.iter_mut().zip(x.iter()).for_each(|(square, x)| *square = x * x);
        (j, [dot(&x, part).powi(2), dot(&squares, part).powi(2) / dot(&squares, &squares)])
    };
    let (mut scored, mut near) = (others.map(likeness).collect::<Vec<_>>(), Vec::new());
    for power in 0..2 {
        scored.sort_unstable_by(|a, b| a.1[power].total_cmp(&b.1[power]));
        near.extend(scored.drain(scored.len().saturating_sub(NEIGHBOURS)..).map(|own| own.0));
    }
    near.sort_unstable();

    let mut terms: Vec<Term> = near.iter().map(|&j| Term::Linear(j)).collect();
    for (place, &j) in near.iter().enumerate() {
        terms.extend(near[place..].iter().map(|&k| Term::Product(j, k)));
        terms.extend(table.is_positive(j).then_some(Term::Log(j)));
    }
    let (mut values, mut rest, rows) = (table.evaluate(&terms), part.to_vec(), table.rows());
    for place in 0..near.len() {
        let (straight, later) = values.values_mut()[place * rows..].split_at_mut(rows);
        normalise(straight, 1);
        for column in later.chunks_exact_mut(rows).chain([rest.as_mut_slice()]) {
            axpy(-dot(straight, column), straight, column);
        }
    }
    let bent = (near.len()..terms.len()).any(|k| robust_gain(values.column(k), &rest) > threshold);
    if bent { terms } else { Vec::new() }
}
