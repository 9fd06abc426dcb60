//! W_g = the sum over group g of |b_j| - |b_knockoff(j)|, from a Lasso on standardized columns.

use faer::MatRef;

use super::columns::{narrow, orthogonal_basis, remainder, trimmed};
use super::draws::{Contest, Statistic};
use crate::Result;
use crate::lasso::{
    Columns, Design, Empirical, Family, Fit, Logistic, Reordered, Smooth, Squared, tuned_fit,
};
use crate::linalg::{Matrix, Partition};
use crate::random::Draw;

/// Validity needs no accuracy, given the random swaps. Power stops improving well above this.
const TOLERANCE: f64 = 0.04;

/// The tuned Lasso on columns that end with the candidates and their knockoffs, after the groups
/// marked in `swaps` have traded places. Random swaps make the sign of a null's W a fair coin even
/// where rounding or column order decides the fit. `risk` also gets the loss and the fit's df.
pub(super) fn swapped_fit<S: Smooth<f32>>(
    smooth: S,
    risk: impl Fn(&S, f64, usize) -> f64,
    weights: Vec<f64>,
    samples: usize,
    partition: &Partition,
    swaps: &[bool],
) -> Result<Fit> {
    let (mut order, pairs) = ((0..weights.len()).collect::<Vec<_>>(), partition.columns());
    let first = order.len() - 2 * pairs;
    let swapped = partition.groups().zip(swaps).filter(|(_, swap)| **swap).flat_map(|(g, _)| g);
    swapped.for_each(|j| order.swap(first + j, first + pairs + j));
    let fit = tuned_fit(
        Reordered { smooth, order: &order },
        |solver, df| risk(&solver.smooth().smooth, solver.loss(), df),
        weights,
        samples,
        TOLERANCE,
    )?;
    Ok(Fit { coef: order.iter().map(|&k| fit.coef[k]).collect(), ..fit })
}

/// The response, and the columns that are never penalised.
pub(super) struct Outcome<'a> {
    pub unpenalised: Vec<Vec<f32>>,
    y: Vec<f32>,
    family: Family,
    samples: usize,
    partition: &'a Partition,
}

impl<'a> Outcome<'a> {
    /// The covariates are centred, with a sum of squares of `samples`.
    pub fn new(
        covariates: MatRef<'_, f64>,
        y: &[f64],
        family: Family,
        samples: usize,
        partition: &'a Partition,
    ) -> Self {
        // Only the covariates' span matters, and coordinate descent is fastest on an orthogonal basis.
        let mut basis = orthogonal_basis(covariates, samples);
        let y = match family {
            Family::Gaussian => remainder(y.to_vec(), &basis, samples),
            Family::Binomial => {
                basis.push(vec![1.0; samples]);
                y.to_vec()
            }
        };
        let unpenalised = basis.iter().map(|column| narrow(column)).collect();
        Self { unpenalised, y: narrow(&y), family, samples, partition }
    }

    /// `design` starts with the unpenalised columns, and ends with the candidates and knockoffs.
    pub fn contest(&self, design: impl Design<f32>, swaps: &[bool]) -> Result<Contest> {
        let (size, partition) = (design.columns(), self.partition);
        let weights = (0..size).map(|j| f64::from(j >= self.unpenalised.len())).collect();
        let mut y = self.y.clone();
        y.resize(design.rows(), 0.0);
        let fit = match self.family {
            Family::Gaussian => {
                // Centring took one degree of freedom.
                let samples = self.samples - 1;
                let smooth = Empirical::new(design, Squared { y: &y, samples });
                swapped_fit(smooth, |s, _, df| s.risk(df), weights, samples, partition, swaps)
            }
            Family::Binomial => {
                let smooth = Empirical::new(design, Logistic { y: &y });
                swapped_fit(smooth, |s, _, df| s.risk(df), weights, self.samples, partition, swaps)
            }
        }?;
        let (original, knockoff) =
            fit.coef[size - 2 * partition.columns()..].split_at(partition.columns());
        let difference = |j: usize| original[j].abs() - knockoff[j].abs();
        let w = partition.groups().map(|group| group.map(difference).sum()).collect();
        Ok(Contest { w, coef: original.to_vec(), prior: Vec::new(), converged: fit.converged })
    }
}

/// The part of the Lasso on dense columns that no draw changes.
pub(super) struct LassoDifference<'a> {
    outcome: Outcome<'a>,
    /// The other non-candidates, then the candidates.
    columns: Vec<Vec<f32>>,
}

impl<'a> LassoDifference<'a> {
    /// `x` holds centred columns with a sum of squares of `samples`, the covariates first.
    pub fn new(
        x: MatRef<'_, f64>,
        y: &[f64],
        covariates: usize,
        family: Family,
        samples: usize,
        partition: &'a Partition,
    ) -> Self {
        let (fixed, others) = x.split_at_col(covariates);
        let columns = others
            .col_iter()
            .map(|column| trimmed(&column.iter().map(|&x| x as f32).collect::<Vec<_>>()).to_vec());
        Self {
            outcome: Outcome::new(fixed, y, family, samples, partition),
            columns: columns.collect(),
        }
    }

    fn fit(&self, knockoffs: &Matrix<f32>, swaps: &[bool]) -> Result<Contest> {
        let own = self.outcome.unpenalised.iter().chain(&self.columns).map(Vec::as_slice);
        let copies = (0..knockoffs.columns()).map(|j| trimmed(knockoffs.column(j)));
        self.outcome.contest(Columns::new(knockoffs.rows(), own.chain(copies).collect()), swaps)
    }
}

impl Statistic for LassoDifference<'_> {
    type Scratch = ();

    fn scratch(&self) -> Result<()> {
        Ok(())
    }

    fn contest(&self, knockoffs: &mut Matrix<f32>, draw: Draw, (): &mut ()) -> Result<Contest> {
        self.fit(knockoffs, &draw.swaps(self.outcome.partition.groups().len()))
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
            let statistic =
                LassoDifference::new(all.view().subcols(0, 8), &y, 1, family, 300, &partition);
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
