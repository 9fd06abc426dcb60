//! W from a Lasso on the standardized columns and their knockoffs.

use std::cmp::Ordering;

use faer::MatRef;
use rand::seq::SliceRandom;

use super::outcome::Outcome;
use super::statistic::{Comparison, Statistic};
use crate::Result;
use crate::lasso::{
    Columns, Design, Fit, Reordered, Response, SUBSTEPS, Scored, Walk, cross_validated_fit,
    entry_penalties, tuned_fit,
};
use crate::linalg::{Matrix, Partition, trimmed};
use crate::random::Draw;

/// Validity needs no accuracy, given the random swaps. Power stops improving well above this.
pub(super) const TOLERANCE: f64 = 0.04;
const FOLDS: usize = 5;

/// How W is read from the Lasso.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LassoStatistic {
    /// The group's sum of |b| - |b_knockoff|, at the penalty of least estimated risk.
    Tuned,
    /// The same, at the penalty of least cross-validated loss.
    CrossValidated,
    /// The penalty at which the group or its knockoff enters, negative if the knockoff is first.
    Entry,
}

/// The order of `size` coefficients, ending with the candidates' and their knockoffs', after the
/// groups marked in `swaps` have traded places. It is its own inverse. Random swaps make the sign
/// of a null's W a fair coin even where rounding or column order decides the fit.
pub(super) fn swapped_order(
    size: usize,
    terms: usize,
    partition: &Partition,
    swaps: &[bool],
) -> Vec<usize> {
    let (mut order, pairs) = ((0..size).collect::<Vec<_>>(), terms * partition.columns());
    for (group, _) in partition.groups().zip(swaps).filter(|(_, swap)| **swap) {
        let own = group.start * terms..group.end * terms;
        own.for_each(|m| order.swap(size - 2 * pairs + m, size - pairs + m));
    }
    order
}

/// All of the statistic but its columns.
pub(super) struct LassoComparison<'a> {
    pub outcome: Outcome,
    pub partition: &'a Partition,
    pub kind: LassoStatistic,
}

impl LassoComparison<'_> {
    /// `design` starts with the unpenalised columns, and ends with the candidates and knockoffs.
    pub fn compare(
        &self,
        design: impl Design<f32>,
        draw: Draw,
        swaps: &[bool],
    ) -> Result<Comparison> {
        let Self { outcome, partition, .. } = self;
        let (weights, terms) = (outcome.weights(design.columns()), outcome.response.terms());
        let order = &swapped_order(weights.len(), terms, partition, swaps);
        let parts = match self.kind {
            LassoStatistic::CrossValidated => self.folds(&design, draw),
            _ => Vec::new(),
        };
        let loss = Reordered { smooth: outcome.response.loss(design, outcome.samples), order };
        let mut entries = Vec::new();
        let fit = match self.kind {
            LassoStatistic::Tuned => {
                let (risk, freedom) =
                    (|s: &Path<'_>, df| s.smooth().smooth.risk(df), outcome.freedom());
                tuned_fit(loss, risk, weights, freedom, TOLERANCE)?
            }
            LassoStatistic::CrossValidated => {
                let folds = parts.iter().map(|pair| {
                    <(_, _)>::from(pair.each_ref().map(|(x, response)| Reordered {
                        smooth: response.loss(Columns::of(x), x.rows()),
                        order,
                    }))
                });
                cross_validated_fit(loss, folds.collect(), &weights, TOLERANCE)?
            }
            LassoStatistic::Entry => self.entries(loss, &weights, &mut entries)?,
        };

        let pairs = terms * partition.columns();
        let (own, copies) = order[order.len() - 2 * pairs..].split_at(pairs);
        let lead = |group: std::ops::Range<usize>| {
            let sides = [own, copies].map(|side| &side[group.start * terms..group.end * terms]);
            if self.kind != LassoStatistic::Entry {
                let [a, b] = sides.map(|side| side.iter().map(|&m| fit.coef[m].abs()).sum::<f64>());
                return a - b;
            }
            let [a, b] = sides.map(|side| side.iter().fold(0.0, |most, &m| entries[m].max(most)));
            match a.total_cmp(&b) {
                Ordering::Greater => a,
                Ordering::Equal => 0.0,
                Ordering::Less => -b,
            }
        };
        // An effect on several classes has no one direction.
        let coef = own
            .iter()
            .step_by(terms)
            .map(|&m| if terms == 1 { fit.coef[m] } else { 0.0 })
            .collect();
        let w = partition.groups().map(lead).collect();
        Ok(Comparison { w, coef, prior: Vec::new(), converged: fit.converged })
    }

    /// For each fold, its training samples and the others.
    fn folds(&self, design: &impl Design<f32>, draw: Draw) -> Vec<[(Matrix<f32>, Response); 2]> {
        let (rows, folds) = (design.rows(), FOLDS.min(design.rows()));
        let mut fold_of: Vec<usize> = (0..rows).map(|i| i % folds).collect();
        fold_of.shuffle(&mut draw.statistic_stream());
        let part = |fold: usize, held: bool| {
            let chosen: Vec<usize> = (0..rows).filter(|&i| (fold_of[i] == fold) == held).collect();
            let (mut x, mut column) =
                (Matrix::zeros(chosen.len(), design.columns()), vec![0.0; rows]);
            for j in 0..design.columns() {
                column.fill(0.0);
                design.add_column(j, 1.0, 0, &mut column);
                x.column_mut(j).iter_mut().zip(&chosen).for_each(|(x, &i)| *x = column[i]);
            }
            (x, self.outcome.response.subset(&chosen))
        };
        (0..folds).map(|fold| [part(fold, false), part(fold, true)]).collect()
    }

    /// Follows the path until the estimated risk has passed its minimum. Returns the last fit.
    fn entries(&self, loss: Loss<'_>, weights: &[f64], entries: &mut Vec<f64>) -> Result<Fit> {
        let mut fit = Fit { coef: vec![0.0; weights.len()], converged: true };
        let free = weights.iter().filter(|&&weight| weight == 0.0).count();
        let (mut walk, mut steps) = (Walk::new(self.outcome.freedom(), free), 0..);
        *entries = entry_penalties(loss, weights, |solver, _| {
            solver.active().for_each(|(m, b)| fit.coef[m] = b);
            if steps.next().is_some_and(|step| step % SUBSTEPS == 0) {
                let nonzeros = solver.active().filter(|&(m, _)| weights[m] > 0.0).count();
                walk.improves(nonzeros, |df| solver.smooth().smooth.risk(df));
            }
            walk.ended
        })?;
        Ok(fit)
    }
}

type Loss<'a> = Reordered<'a, Box<dyn Scored<f32> + 'a>>;
type Path<'a> = crate::lasso::Solver<f32, Loss<'a>>;

/// The part of the Lasso on dense columns that no draw changes.
pub(super) struct LassoDifference<'a> {
    lasso: LassoComparison<'a>,
    /// The other non-candidates, then the candidates.
    columns: Vec<Vec<f32>>,
}

impl<'a> LassoDifference<'a> {
    /// `x` holds centred columns with a sum of squares of `samples`, the covariates first.
    pub fn new(
        x: MatRef<'_, f64>,
        response: Response,
        covariates: usize,
        samples: usize,
        partition: &'a Partition,
        kind: LassoStatistic,
    ) -> Self {
        let (fixed, others) = x.split_at_col(covariates);
        let columns = others
            .col_iter()
            .map(|column| trimmed(&column.iter().map(|&x| x as f32).collect::<Vec<_>>()).to_vec());
        let lasso =
            LassoComparison { outcome: Outcome::new(fixed, response, samples), partition, kind };
        Self { lasso, columns: columns.collect() }
    }

    fn fit(&self, knockoffs: &Matrix<f32>, draw: Draw, swaps: &[bool]) -> Result<Comparison> {
        let own = self.lasso.outcome.unpenalised.iter().chain(&self.columns).map(Vec::as_slice);
        let copies = (0..knockoffs.columns()).map(|j| trimmed(knockoffs.column(j)));
        self.lasso.compare(Columns::new(knockoffs.rows(), own.chain(copies).collect()), draw, swaps)
    }
}

impl Statistic<Matrix<f32>> for LassoDifference<'_> {
    type Scratch = ();

    fn scratch(&self) -> Result<()> {
        Ok(())
    }

    fn compare(&self, knockoffs: &mut Matrix<f32>, draw: Draw, (): &mut ()) -> Result<Comparison> {
        self.fit(knockoffs, draw, &draw.swaps(self.lasso.partition.groups().len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lasso::Family;
    use crate::testing::regression;

    /// W before and after groups 0 and 2 trade places with their knockoffs. The coins of the two
    /// runs differ on `flipped`.
    fn before_and_after(family: Family, kind: LassoStatistic, flipped: [bool; 4]) -> [Vec<f64>; 2] {
        let (x, eta) = regression(300, 14, 21);
        let code = |(i, &eta): (usize, &f64)| match family {
            Family::Gaussian => eta,
            Family::Binomial => f64::from(eta > 0.0),
            Family::Poisson => eta.exp().round() / 1.6,
            Family::Multinomial => f64::from(eta > 0.4) + f64::from(eta > -0.4),
            Family::Cox => f64::from(i % 4 > 0),
        };
        let y: Vec<f64> = eta.iter().enumerate().map(code).collect();
        let partition = Partition::new(&[2, 1, 1, 2]);
        let run = |order: [usize; 14], swaps: [bool; 4]| {
            let all = Matrix::from_fn(300, 14, |i, j| x[(i, order[j])]);
            let (own, copies) = all.view().split_at_col(8);
            let response = Response::new(family, &y, &eta);
            let statistic = LassoDifference::new(own, response, 1, 300, &partition, kind);
            statistic.fit(&Matrix::copy_of(copies), Draw { seed: 1, index: 0 }, &swaps).unwrap().w
        };
        let before = run(std::array::from_fn(|j| j), [false; 4]);
        [before, run([0, 1, 8, 9, 4, 11, 6, 7, 2, 3, 10, 5, 12, 13], flipped)]
    }

    #[test]
    fn swapping_groups_flips_their_signs_and_nothing_else() {
        use Family::*;
        let signs = [-1.0, 1.0, -1.0, 1.0];
        for family in [Gaussian, Binomial, Poisson, Multinomial, Cox] {
            for kind in
                [LassoStatistic::Tuned, LassoStatistic::CrossValidated, LassoStatistic::Entry]
            {
                let [before, after] = before_and_after(family, kind, [true, false, true, false]);
                assert!(before[1].abs() > 0.05 && before[2].abs() > 0.05, "{family:?} {before:?}");
                (0..4).for_each(|g| assert_eq!(after[g], signs[g] * before[g]));
                let [_, after] = before_and_after(family, kind, [false; 4]);
                (0..4).for_each(|g| assert!((after[g] - signs[g] * before[g]).abs() < 5e-3));
            }
        }
    }
}
