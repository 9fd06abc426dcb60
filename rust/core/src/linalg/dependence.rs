//! Finding columns that are exact linear combinations of others.

use std::collections::BTreeSet;

use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{MatRef, Par};

use super::{Cholesky, Matrix, gram, product};
use crate::Result;
use crate::random::{Draw, fill_normal};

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

/// The dependent ones among standardized columns. Their `correlation` saves work, if it is at hand.
///
/// With as many columns as rows, any column is a combination of the rest. Then only copies and
/// dependences among neighbours, such as a one-hot set, are looked for.
pub fn dependent_columns(
    x: MatRef<'_, f64>,
    correlation: Option<MatRef<'_, f64>>,
) -> Result<Vec<Dependence>> {
    let (samples, mut found) = (x.nrows(), copies(x)?);
    let mut kept: Vec<usize> = (0..x.ncols()).collect();
    kept.retain(|j| found.binary_search_by_key(j, |copy| copy.column).is_err());
    let among = |columns: &[usize]| match correlation {
        Some(all) => {
            Ok(Matrix::from_fn(columns.len(), columns.len(), |i, j| all[(columns[i], columns[j])]))
        }
        None => {
            let own = Matrix::from_fn(samples, columns.len(), |i, j| x[(i, columns[j])]);
            gram(own.view(), 1.0 / samples as f64)
        }
    };
    let window = if kept.len() + 2 <= samples { kept.len() } else { WINDOW.min(samples / 2) };
    if window <= 2 {
        return Ok(found);
    }
    let mut start = 0;
    loop {
        let end = kept.len().min(start + window);
        let last = end == kept.len();
        for dependence in dependent_among(among(&kept[start..end])?, &kept[start..end])? {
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

/// The columns of zeros and the copies, up to sign, in order. Copies have the same length along a
/// random direction, so only columns that are close in it are compared.
fn copies(x: MatRef<'_, f64>) -> Result<Vec<Dependence>> {
    let (samples, mut direction) = (x.nrows() as f64, Matrix::zeros(x.nrows(), 1));
    fill_normal(&mut Draw { seed: 0, index: 0 }.stream(0), direction.values_mut());
    let lengths = product(x.transpose(), direction.view())?;
    // The bits of positive floats sort as they do.
    let (reach, mut kept) = (8.0 * (TOLERANCE * samples).sqrt(), BTreeSet::new());
    let mut found = Vec::new();
    for (column, own) in x.col_iter().enumerate() {
        let length = lengths[(column, 0)].abs();
        let near = ((length - reach).max(0.0).to_bits(), 0)..((length + reach).to_bits(), 0);
        let twin = kept.range(near).find_map(|&(_, other): &(u64, usize)| {
            let r = x.col(other).iter().zip(own.iter()).map(|(a, b)| a * b).sum::<f64>() / samples;
            (r * r >= 1.0 - TOLERANCE).then_some((other, r.signum()))
        });
        if twin.is_some() || own.iter().all(|&value| value == 0.0) {
            found.push(Dependence { column, terms: twin.into_iter().collect() });
        } else {
            kept.insert((length.to_bits(), column));
        }
    }
    Ok(found)
}

fn dependent_among(correlation: Matrix<f64>, columns: &[usize]) -> Result<Vec<Dependence>> {
    let factor = Cholesky::semidefinite(correlation, TOLERANCE)?;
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
