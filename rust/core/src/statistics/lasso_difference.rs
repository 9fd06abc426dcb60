//! W_g = the sum over group g of |b_j| - |b_knockoff(j)|, from a Lasso on standardized columns.

use faer::MatRef;

use super::columns::{narrow, orthogonal_basis, remainder, trimmed};
use super::draws::{Contest, Statistic};
use crate::Result;
use crate::lasso::{Columns, Empirical, Family, Logistic, Squared, tuned_fit};
use crate::linalg::{Matrix, Partition, Real};
use crate::random::Draw;

/// Validity needs no accuracy, given the random swaps. Power stops improving well above this.
const TOLERANCE: f64 = 0.04;

/// The part of the Lasso that no draw changes.
pub(super) struct LassoDifference<'a, T> {
    /// The unpenalised columns, the other non-candidates, then the candidates.
    columns: Vec<Vec<T>>,
    unpenalised: usize,
    y: Vec<T>,
    family: Family,
    samples: usize,
    partition: &'a Partition,
}

impl<'a, T: Real> LassoDifference<'a, T> {
    /// `x` holds centred columns with a sum of squares of `samples`, the covariates first.
    pub fn new(
        x: MatRef<'_, f64>,
        y: &[f64],
        covariates: usize,
        family: Family,
        samples: usize,
        partition: &'a Partition,
    ) -> Self {
        // Only the covariates' span matters, and coordinate descent is fastest on an orthogonal basis.
        let mut basis = orthogonal_basis(x.subcols(0, covariates), samples);
        let y = match family {
            Family::Gaussian => remainder(y.to_vec(), &basis, samples),
            Family::Binomial => {
                basis.push(vec![1.0; samples]);
                y.to_vec()
            }
        };
        let mut columns: Vec<Vec<T>> = basis.iter().map(|column| narrow(column)).collect();
        for column in x.col_iter().skip(covariates) {
            let mut column: Vec<T> = column.iter().map(|&x| T::of(x)).collect();
            column.truncate(trimmed(&column).len());
            columns.push(column);
        }
        Self { columns, unpenalised: basis.len(), y: narrow(&y), family, samples, partition }
    }

    /// Fits originals and standardized `knockoffs`, with the groups marked in `swaps` trading places.
    /// Random swaps make the sign of a null's W a fair coin even where rounding or column order
    /// decides the fit.
    fn fit(&self, knockoffs: &Matrix<T>, swaps: &[bool]) -> Result<Contest> {
        let candidates = self.partition.columns();
        let first = self.columns.len() - candidates;
        let mut columns: Vec<&[T]> = self.columns.iter().map(Vec::as_slice).collect();
        columns.extend((0..candidates).map(|j| trimmed(knockoffs.column(j))));
        let swapped =
            || self.partition.groups().zip(swaps).filter(|(_, swap)| **swap).flat_map(|(g, _)| g);
        swapped().for_each(|j| columns.swap(first + j, first + candidates + j));

        let weights = (0..columns.len()).map(|j| f64::from(j >= self.unpenalised)).collect();
        let design = Columns::new(knockoffs.rows(), columns);
        let mut y = self.y.clone();
        y.resize(knockoffs.rows(), T::zero());
        let mut fit = match self.family {
            Family::Gaussian => {
                // Centring took one degree of freedom.
                let samples = self.samples - 1;
                tuned_fit(
                    Empirical::new(design, Squared { y: &y, samples }),
                    weights,
                    samples,
                    TOLERANCE,
                )?
            }
            Family::Binomial => tuned_fit(
                Empirical::new(design, Logistic { y: &y }),
                weights,
                self.samples,
                TOLERANCE,
            )?,
        };
        swapped().for_each(|j| fit.coef.swap(first + j, first + candidates + j));
        let (original, knockoff) = fit.coef[first..].split_at(candidates);
        let difference = |j: usize| original[j].abs() - knockoff[j].abs();
        let w = self.partition.groups().map(|group| group.map(difference).sum()).collect();
        Ok(Contest { w, coef: original.to_vec(), prior: Vec::new(), converged: fit.converged })
    }
}

impl Statistic for LassoDifference<'_, f32> {
    type Scratch = ();

    fn scratch(&self) -> Result<()> {
        Ok(())
    }

    fn contest(&self, knockoffs: &mut Matrix<f32>, draw: Draw, (): &mut ()) -> Result<Contest> {
        self.fit(knockoffs, &draw.swaps(self.partition.groups().len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::regression;

    /// W before and after groups 0 and 2 trade places with their knockoffs. The coins of the two
    /// runs differ on `flipped`.
    fn before_and_after(family: Family, flipped: [bool; 4]) -> (Vec<f64>, Vec<f64>) {
        let (x, mut y) = regression(300, 14, 21);
        if family == Family::Binomial {
            y.iter_mut().for_each(|y| *y = f64::from(*y > 0.0));
        }
        let partition = Partition::new(&[2, 1, 1, 2]);
        let run = |order: [usize; 14], swaps: [bool; 4]| {
            let all = Matrix::from_fn(300, 14, |i, j| x[(i, order[j])]);
            let statistic = LassoDifference::<f32>::new(
                all.view().subcols(0, 8),
                &y,
                1,
                family,
                300,
                &partition,
            );
            statistic.fit(&Matrix::copy_of(all.view().subcols(8, 6)), &swaps).unwrap().w
        };
        let before = run(std::array::from_fn(|j| j), [false; 4]);
        (before, run([0, 1, 8, 9, 4, 11, 6, 7, 2, 3, 10, 5, 12, 13], flipped))
    }

    #[test]
    fn swapping_groups_flips_their_signs_and_nothing_else() {
        let signs = [-1.0, 1.0, -1.0, 1.0];
        for family in [Family::Gaussian, Family::Binomial] {
            let (before, after) = before_and_after(family, [true, false, true, false]);
            assert!(before[1].abs() > 0.1 && before[2].abs() > 0.1);
            (0..4).for_each(|g| assert_eq!(after[g], signs[g] * before[g]));
            let (_, after) = before_and_after(family, [false; 4]);
            (0..4).for_each(|g| assert!((after[g] - signs[g] * before[g]).abs() < 5e-3));
        }
    }
}
