//! From a covariance to the factors that all draws share.

use faer::MatRef;

use super::separation::{Method, separation};
use crate::linalg::{Cholesky, Matrix, Partition, sparse_root};
use crate::{Error, Result};

/// A column with less of its variance unexplained makes the covariance singular in practice.
const LEAST_PIVOT: f64 = 1e-12;

/// The law of the knockoffs given X, in the covariance's units.
pub struct Construction {
    /// The blocks of S end to end. A knockoff's covariance with the originals is Sigma - S.
    pub s: Vec<f64>,
    /// The candidates' columns of inv(Sigma), times S.
    pub shift: Matrix<f64>,
    /// C', with C'C the noise's covariance 2S - S inv(Sigma) S. Its rows can be sorted to a triangle.
    pub noise_factor: Matrix<f64>,
    /// Whether S is the method's optimum. Any S that is returned gives valid knockoffs.
    pub converged: bool,
}

/// Builds knockoffs of the last columns, grouped by `partition`, given the columns before them.
pub fn construct(
    covariance: MatRef<'_, f64>,
    partition: &Partition,
    method: Method,
) -> Result<Construction> {
    let (size, candidates) = (covariance.nrows(), partition.columns());
    let given = size - candidates;
    let sd: Vec<f64> = (0..size).map(|j| covariance[(j, j)].sqrt()).collect();
    let correlation = || Matrix::from_fn(size, size, |i, j| covariance[(i, j)] / (sd[i] * sd[j]));

    let factor = Cholesky::new(correlation())?;
    if let Some(column) = (0..size).find(|&j| factor.lower()[(j, j)].powi(2) < LEAST_PIVOT) {
        return Err(Error::NotPositiveDefinite { column });
    }
    let mut precision = factor.inverse()?;
    let conditional = match given {
        0 => correlation(),
        _ => crate::linalg::gram(factor.lower().get(given.., given..).transpose(), 1.0)?,
    };
    drop(factor);
    let own_precision = precision.view().get(given.., given..);
    let (s, converged) = separation(&conditional, own_precision, partition, method)?;
    drop(conditional);

    s.multiply_columns(precision.view_mut().get_mut(.., given..));
    let mut shift = Matrix::copy_of(precision.view().get(.., given..));
    drop(precision);
    let mut noise = s.multiplier()(shift.view().get(given.., ..));
    crate::linalg::scale(-1.0, noise.values_mut());
    s.add_to(2.0, &mut noise);
    let mut noise_factor = sparse_root(noise)?;

    let own_sd = &sd[given..];
    for j in 0..candidates {
        shift.column_mut(j).iter_mut().zip(&sd).for_each(|(x, sd)| *x *= own_sd[j] / sd);
        noise_factor.column_mut(j).iter_mut().zip(own_sd).for_each(|(x, sd)| *x *= sd);
    }
    let units = partition.groups().flat_map(|group| {
        group.clone().flat_map(move |j| group.clone().map(move |i| own_sd[i] * own_sd[j]))
    });
    let s = s.into_values().into_iter().zip(units).map(|(s, unit)| s * unit).collect();
    Ok(Construction { s, shift, noise_factor, converged })
}
