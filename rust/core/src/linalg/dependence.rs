//! Finding columns that are exact linear combinations of others.

use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{MatRef, Par};

use super::{Cholesky, Matrix};
use crate::Result;

/// The unexplained share of variance at which a column counts as dependent.
const TOLERANCE: f64 = 1e-10;
/// Smaller weights are rounding errors.
const LEAST_WEIGHT: f64 = 1e-4;
const WINDOW: usize = 128;

/// A column that earlier, independent columns determine.
#[derive(Debug)]
pub struct Dependence {
    /// Its position.
    pub column: usize,
    /// The columns that it combines, with their weights. Empty for a column of zeros.
    pub terms: Vec<(usize, f64)>,
}

/// The dependent columns, given the correlation matrix of `samples` centred rows.
///
/// With as many columns as rows, any column is a combination of the rest. Then only copies and
/// dependences among neighbours, such as a one-hot set, are looked for.
pub fn dependent_columns(correlation: MatRef<'_, f64>, samples: usize) -> Result<Vec<Dependence>> {
    let mut found = Vec::new();
    let mut kept: Vec<usize> = Vec::new();
    for column in 0..correlation.ncols() {
        let with = correlation.col(column);
        if with[column] == 0.0 {
            found.push(Dependence { column, terms: Vec::new() });
        } else if let Some(&twin) = kept.iter().find(|&&i| with[i] * with[i] >= 1.0 - TOLERANCE) {
            found.push(Dependence { column, terms: vec![(twin, with[twin].signum())] });
        } else {
            kept.push(column);
        }
    }
    let window = if kept.len() + 2 <= samples { kept.len() } else { WINDOW.min(samples / 2) };
    if window <= 2 {
        return Ok(found);
    }
    let mut start = 0;
    loop {
        let end = kept.len().min(start + window);
        let last = end == kept.len();
        for dependence in dependent_among(correlation, &kept[start..end])? {
            kept.retain(|&column| column != dependence.column);
            substitute(&mut found, &dependence);
            found.push(dependence);
        }
        start += window / 2;
        if last || start >= kept.len() {
            break;
        }
    }
    Ok(found)
}

fn dependent_among(correlation: MatRef<'_, f64>, columns: &[usize]) -> Result<Vec<Dependence>> {
    let size = columns.len();
    let block = Matrix::from_fn(size, size, |i, j| correlation[(columns[i], columns[j])]);
    let factor = Cholesky::semidefinite(block, TOLERANCE)?;
    let explain = |&j: &usize| {
        let mut weights = factor.lower().get(j..j + 1, ..j).transpose().to_owned();
        let upper = factor.lower().get(..j, ..j).transpose();
        solve_upper_triangular_in_place(upper, weights.as_mut(), Par::Seq);
        let terms = (0..j).map(|i| (columns[i], weights[(i, 0)]));
        let terms = terms.filter(|(_, weight)| weight.abs() > LEAST_WEIGHT).collect();
        Dependence { column: columns[j], terms }
    };
    Ok(factor.skipped().iter().map(explain).collect())
}

/// Rewrites the terms that use a column which has turned out to be dependent itself.
fn substitute(found: &mut [Dependence], removed: &Dependence) {
    for earlier in found {
        if let Some(at) = earlier.terms.iter().position(|term| term.0 == removed.column) {
            let (_, weight) = earlier.terms.remove(at);
            earlier.terms.extend(removed.terms.iter().map(|&(i, inner)| (i, weight * inner)));
        }
    }
}
