//! The columns that a group is a curved function of, if it is one.
//!
//! Such a group can fit y better than the signals that it follows, which then miss the shortlist.

use super::search::robust_gain;
use super::terms::{Table, Term};
use crate::Result;
use crate::linalg::{
    Matrix, add_product, dot, for_each_tile, orthogonal_basis, product, project_out, row_tiles,
};

/// So many are picked for their values, and as many for their squares.
const NEIGHBOURS: usize = 4;
/// The columns and the rows that are squared at a time.
const BLOCK: usize = 96;
const STRIP: usize = 512;

/// For each column of `parts`, how like it each of the table's dense columns is, and its square.
pub(super) fn likeness(table: &Table<'_>, parts: &Matrix<f64>) -> Result<[Matrix<f64>; 2]> {
    let (rows, width) = table.dense.shape();
    let [mut plain, mut curved] = [(); 2].map(|()| Matrix::zeros(width, parts.columns()));
    let tiles =
        row_tiles(plain.view_mut(), BLOCK).into_iter().zip(row_tiles(curved.view_mut(), BLOCK));
    for_each_tile(
        tiles.map(|((start, a), (_, b))| (start, [a, b])).collect(),
        |start, [mut a, mut b]| {
            let mut lengths = vec![0.0; a.nrows()];
            for first in (0..rows).step_by(STRIP) {
                let own = first..rows.min(first + STRIP);
                let (x, parts) = (
                    table.dense.get(own.clone(), start..start + a.nrows()),
                    parts.view().get(own, ..),
                );
                add_product(a.as_mut(), x.transpose(), parts, 1.0)?;
                let mut squares = Matrix::<f64>::copy_of(x);
                squares.values_mut().iter_mut().for_each(|x| *x *= *x);
                add_product(b.as_mut(), squares.view().transpose(), parts, 1.0)?;
                lengths
                    .iter_mut()
                    .enumerate()
                    .for_each(|(j, sum)| *sum += dot(squares.column(j), squares.column(j)));
            }
            b.row_iter_mut()
                .zip(lengths)
                .for_each(|(row, length)| row.iter_mut().for_each(|x| *x /= length.sqrt()));
            Ok(())
        },
    )?;
    Ok([plain, curved])
}

/// The terms of the columns that are most like a group's `part` of the fit; or none, unless a curved
/// one gains the `threshold` beyond a straight line.
pub(super) fn bent_neighbours(
    table: &Table<'_>,
    group: &[usize],
    part: &[f64],
    likeness: [&[f64]; 2],
    threshold: f64,
) -> Result<Vec<Term>> {
    let others = (0..table.dense.ncols()).filter(|j| group.binary_search(j).is_err());
    let likeness = |j: usize| (j, likeness.map(|own| own[j].abs()));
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
    let mut values = table.evaluate(&terms);
    let basis = orthogonal_basis(values.view().subcols(0, near.len()), 1);
    let mut rest = part.to_vec();
    project_out(&mut rest, &basis, 1);
    let basis = Matrix::from_fn(rest.len(), basis.len(), |i, j| *basis[j].get(i).unwrap_or(&0.0));
    let curves = values.view_mut().get_mut(.., near.len()..);
    let inside = product(basis.view().transpose(), curves.as_ref())?;
    add_product(curves, basis.view(), inside.view(), -1.0)?;
    let bent = (near.len()..terms.len()).any(|k| robust_gain(values.column(k), &rest) > threshold);
    Ok(if bent { terms } else { Vec::new() })
}
