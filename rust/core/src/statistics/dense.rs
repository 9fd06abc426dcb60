//! The statistics of dense columns.

use faer::MatRef;

use super::draws::Draws;
use super::lasso_difference::{LassoDifference, LassoStatistic};
use super::source::{Drawn, KnockoffSource, Sampled, standardize_columns};
use super::spike_slab::SpikeSlab;
use super::statistic::Comparison;
use crate::Result;
use crate::knockoffs::{Form, Law, Sampler, compress};
use crate::lasso::{Family, Response};
use crate::linalg::{Matrix, Partition};
use crate::side_information::Basis;

/// A checked problem.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    /// Standardized columns: the covariates, the other non-candidates, then the candidates.
    pub x: MatRef<'a, f64>,
    /// X'X/n. With it, draws for a continuous response are compressed.
    pub correlation: Option<MatRef<'a, f64>>,
    /// What they are to explain.
    pub response: &'a Response,
    /// The number of covariates.
    pub covariates: usize,
    /// The groups of candidates.
    pub partition: &'a Partition,
}

/// The choice of statistic.
#[derive(Clone, Copy)]
pub enum Method<'a> {
    /// From the Lasso on the columns and their knockoffs.
    Lasso(LassoStatistic),
    /// For a continuous response. The basis has a row for each candidate, and explains its prior.
    SpikeSlab(Basis<'a>),
}

impl Data<'_> {
    /// Draws knockoffs from a law, and compares them with the candidates.
    pub fn compare_sampled(
        &self,
        law: Law<'_>,
        method: Method<'_>,
        draws: &Draws<'_>,
    ) -> Result<Vec<Comparison>> {
        let (samples, size) = self.x.shape();
        // Folds need the samples' own rows.
        if let (Some(correlation), Form::Dense(law), []) =
            (self.correlation, law.form, law.row_scale)
            && self.response.family == Family::Gaussian
            && samples > size + 1
            && !matches!(method, Method::Lasso(LassoStatistic::CrossValidated))
        {
            let root = compress(self.x, correlation, &self.response.y)?;
            let x = root.view().subcols(0, size);
            let response = &Response::new(Family::Gaussian, root.column(size), &[]);
            let sampler = Sampler::compressed(x, samples, law)?;
            let source = Sampled { sampler, centred: true, samples };
            return Data { x, response, ..*self }.compare(&source, samples, method, draws);
        }
        let source = Sampled { sampler: Sampler::explicit(self.x, law)?, centred: false, samples };
        self.compare(&source, samples, method, draws)
    }

    /// Compares the candidates with knockoffs that are given for each draw.
    pub fn compare_given(
        &self,
        knockoffs: &[MatRef<'_, f64>],
        method: Method<'_>,
        draws: &Draws<'_>,
    ) -> Result<Vec<Comparison>> {
        let read = |given: &MatRef<'_, f64>| {
            let mut columns = Matrix::copy_of(*given);
            standardize_columns(&mut columns, false, given.nrows());
            columns
        };
        let source = Drawn { knockoffs, first: draws.range.start, read };
        self.compare(&source, self.x.nrows(), method, draws)
    }

    /// The rows may be compressed, and stand for more `samples`.
    pub(super) fn compare(
        &self,
        source: &impl KnockoffSource<Knockoffs = Matrix<f32>>,
        samples: usize,
        method: Method<'_>,
        draws: &Draws<'_>,
    ) -> Result<Vec<Comparison>> {
        let Self { x, response, covariates, partition, .. } = *self;
        match method {
            Method::Lasso(kind) => draws.compare(
                source,
                &LassoDifference::new(x, response.clone(), covariates, samples, partition, kind),
            ),
            Method::SpikeSlab(basis) => draws.compare(
                source,
                &SpikeSlab::new(x, &response.y, covariates, samples, partition, basis),
            ),
        }
    }
}
