//! W_g = the sum over group g of the posterior log odds that a column, and not its knockoff, is the
//! real one (a masked likelihood ratio, after Spector and Fithian, arXiv 2212.08766).

use faer::MatRef;

use super::gibbs::Model;
use super::lasso_difference::{TOLERANCE, swapped_order};
use super::residual::{Cheaper, Rows, Slopes, cross_product};
use super::statistic::{Comparison, Statistic};
use crate::Result;
use crate::lasso::{
    Columns, Empirical, Gram, Reordered, Smooth, Solver, Squared, squared_risk, tuned_fit,
};
use crate::linalg::{
    Matrix, Partition, dot, mirror_lower, narrow, orthogonal_basis, project_out, remainder, trimmed,
};
use crate::random::Draw;
use crate::side_information::Basis;

/// Beyond this many columns, a Gram matrix takes too much memory for each thread.
const MAX_GRAM: usize = 3000;
/// A matrix product makes so many entries in the time that one takes to be read from the rows.
const FASTER: usize = 24;
/// The Lasso and the shortest chain read each column about this often.
const LEAST_READS: usize = 30;

/// The part of the statistic that no draw changes.
pub(super) struct SpikeSlab<'a> {
    /// The span of the covariates, which is projected out of everything else.
    covariates: Vec<Vec<f32>>,
    /// The other non-candidates, then the candidates.
    columns: Matrix<f32>,
    y: Vec<f32>,
    samples: usize,
    partition: &'a Partition,
    basis: Basis<'a>,
    least_reads: usize,
}

impl<'a> SpikeSlab<'a> {
    /// `x` and `y` are centred and standardized, the covariates first. `basis` has a row for each
    /// candidate column.
    pub fn new(
        x: MatRef<'_, f64>,
        y: &[f64],
        covariates: usize,
        samples: usize,
        partition: &'a Partition,
        basis: Basis<'a>,
    ) -> Self {
        let span = orthogonal_basis(x.subcols(0, covariates), samples);
        let y = narrow(&remainder(y.to_vec(), &span, samples));
        let mut columns = Matrix::copy_of(x.get(.., covariates..));
        let covariates: Vec<Vec<f32>> = span.iter().map(|column| narrow(column)).collect();
        for j in 0..columns.columns() {
            project_out(columns.column_mut(j), &covariates, samples);
        }
        Self { covariates, columns, y, samples, partition, basis, least_reads: LEAST_READS }
    }

    /// Completes the Gram matrix of the columns and their knockoffs, and gives y's slopes with it.
    fn slopes<'b>(
        &self,
        gram: &'b mut Matrix<f32>,
        knockoffs: &Matrix<f32>,
        columns: &[&[f32]],
    ) -> Result<Slopes<'b>> {
        let (own, samples) = (self.columns.columns(), self.samples);
        if gram.columns() == 0 {
            *gram = Matrix::zeros(columns.len(), columns.len());
            let corner = gram.view_mut().get_mut(..own, ..own);
            cross_product(corner, &self.columns, &self.columns, samples)?;
        }
        cross_product(gram.view_mut().get_mut(own.., ..own), knockoffs, &self.columns, samples)?;
        cross_product(gram.view_mut().get_mut(own.., own..), knockoffs, knockoffs, samples)?;
        mirror_lower(gram.view_mut());
        let slopes = columns.iter().map(|x| dot(x, &self.y) / samples as f32).collect();
        Ok(Slopes { gram, slopes, samples: samples as f64 })
    }
}

impl Statistic<Matrix<f32>> for SpikeSlab<'_> {
    /// The Gram matrix of the columns and the knockoffs, once it has been worth having.
    type Scratch = Matrix<f32>;

    fn scratch(&self) -> Result<Self::Scratch> {
        Ok(Matrix::default())
    }

    fn compare(
        &self,
        knockoffs: &mut Matrix<f32>,
        draw: Draw,
        gram: &mut Self::Scratch,
    ) -> Result<Comparison> {
        let (own, candidates) = (self.columns.columns(), knockoffs.columns());
        for j in 0..candidates {
            project_out(knockoffs.column_mut(j), &self.covariates, self.samples);
        }
        let columns: Vec<&[f32]> = (0..own)
            .map(|j| trimmed(self.columns.column(j)))
            .chain((0..candidates).map(|j| trimmed(knockoffs.column(j))))
            .collect();
        // Most columns are standardized, up to rounding.
        let (length, full) = (|x: &&[f32]| f64::from(dot(x, x)), self.samples as f64);
        let rounded = |own: f64| if (own / full - 1.0).abs() < 3e-6 { full } else { own };
        let model = Model {
            lengths: columns.iter().map(length).map(rounded).collect(),
            overlaps: (own..own + candidates)
                .map(|k| dot(columns[k - candidates], columns[k]).into())
                .collect(),
            samples: self.samples,
            freedom: self.samples - 1 - self.covariates.len(),
            partition: self.partition,
            basis: self.basis,
        };
        let swaps = draw.swaps(self.partition.groups().len());
        let order = swapped_order(columns.len(), 1, self.partition, &swaps);
        let (samples, freedom) = (self.samples, model.freedom.max(1));
        let (size, knockoffs) = (columns.len(), &*knockoffs);
        let (allowed, price) = (size <= MAX_GRAM.min(8 * samples), size * size / FASTER);
        if allowed && price <= self.least_reads * size {
            let slopes = self.slopes(gram, knockoffs, &columns)?;
            let start = lasso_start(Gram::new(slopes.gram, &slopes.slopes), 0.5, &order, freedom)?;
            return model.sample(Cheaper::Slopes(slopes), &start, draw);
        }
        let mut y = self.y.clone();
        y.resize(knockoffs.rows(), 0.0);
        let design = Columns::new(y.len(), columns.clone());
        let smooth = Empirical::new(design, Squared { y: y.clone(), samples });
        let start = lasso_start(smooth, 0.0, &order, freedom)?;
        let build: Box<dyn FnOnce() -> _> = Box::new(|| self.slopes(gram, knockoffs, &columns));
        let build = allowed.then_some(build);
        let rows = Rows { columns: &columns, residual: y };
        model.sample(Cheaper::Rows(rows, price, build), &start, draw)
    }
}

/// From zero, the chain can take very long to sort out columns that share a strong factor.
/// `smooth` is the squared loss less `offset`.
fn lasso_start<S: Smooth<f32>>(
    smooth: S,
    offset: f64,
    order: &[usize],
    freedom: usize,
) -> Result<Vec<f64>> {
    let risk = |solver: &Solver<f32, _>, df| squared_risk(offset + solver.loss(), df, freedom);
    let weights = vec![1.0; order.len()];
    let fit = tuned_fit(Reordered { smooth, order }, risk, weights, freedom, TOLERANCE)?;
    Ok(order.iter().map(|&k| fit.coef[k]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::regression;

    /// Each group's mean W and its variance. Column 0 is a covariate, and column 1 no candidate.
    fn moments(order: [usize; 14], with_gram: bool) -> Vec<(f64, f64)> {
        const RUNS: u32 = 400;
        let (x, y) = regression(40, 14, 21);
        let all = Matrix::from_fn(40, 14, |i, j| x[(i, order[j])]);
        let (partition, blocks) = (Partition::new(&[2, 1, 1, 2]), Partition::new(&[1, 1]));
        let basis = Basis {
            width: 2,
            columns: &[0, 1].repeat(6),
            values: &[-1.0, -1.0, 2.0, 0.0, 1.0, 1.0].map(|u| [1.0, u]).concat(),
            blocks: &blocks,
            penalty: MatRef::from_column_major_slice(&[1.0, 0.0, 0.0, 1.0], 2, 2),
        };
        let mut statistic = SpikeSlab::new(all.view().subcols(0, 8), &y, 1, 40, &partition, basis);
        statistic.least_reads *= usize::from(with_gram);
        let mut gram = statistic.scratch().unwrap();
        let mut sums = [(0.0, 0.0); 4];
        for index in 0..RUNS {
            let mut knockoffs = Matrix::copy_of(all.view().subcols(8, 6));
            let found = statistic.compare(&mut knockoffs, Draw { seed: 3, index }, &mut gram);
            for (sum, w) in sums.iter_mut().zip(found.unwrap().w) {
                *sum = (sum.0 + w / f64::from(RUNS), sum.1 + w * w / f64::from(RUNS));
            }
        }
        sums.iter()
            .map(|(mean, square)| (*mean, (square - mean * mean) / f64::from(RUNS)))
            .collect()
    }

    #[test]
    fn swapping_groups_flips_their_law_with_a_gram_matrix_from_the_start_or_from_later_on() {
        let before = moments(std::array::from_fn(|j| j), true);
        for with_gram in [true, false] {
            let after = moments([0, 1, 8, 9, 4, 11, 6, 7, 2, 3, 10, 5, 12, 13], with_gram);
            let distance = |g: usize, sign: f64| {
                (after[g].0 - sign * before[g].0).abs() / (after[g].1 + before[g].1).sqrt()
            };
            for (g, sign) in [-1.0, 1.0, -1.0, 1.0].into_iter().enumerate() {
                assert!(distance(g, sign) < 3.5 && distance(g, -sign) > 10.0, "group {g}");
            }
        }
    }
}
