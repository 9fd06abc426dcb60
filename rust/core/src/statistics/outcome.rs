//! The part of a Lasso that isn't tested: the response and the unpenalised columns.

use faer::MatRef;

use crate::lasso::{Family, Response};
use crate::linalg::{narrow, orthogonal_basis, remainder};

pub(super) struct Outcome {
    pub unpenalised: Vec<Vec<f32>>,
    pub response: Response,
    /// What the loss is averaged over. Centring took one from a continuous response.
    pub samples: usize,
}

impl Outcome {
    /// The covariates are centred, with a sum of squares of `samples`.
    pub fn new(covariates: MatRef<'_, f64>, mut response: Response, samples: usize) -> Self {
        // Only the covariates' span matters, and coordinate descent is fastest on an orthogonal basis.
        let mut basis = orthogonal_basis(covariates, samples);
        let continuous = response.family == Family::Gaussian;
        if continuous {
            response.y = remainder(response.y, &basis, samples);
        } else if response.needs_intercept() {
            basis.push(vec![1.0; samples]);
        }
        let unpenalised = basis.iter().map(|column| narrow(column)).collect();
        Self { unpenalised, response, samples: samples - usize::from(continuous) }
    }

    /// For each coefficient of a design that starts with the unpenalised columns.
    pub fn weights(&self, columns: usize) -> Vec<f64> {
        let terms = self.response.terms();
        (0..columns * terms).map(|m| f64::from(m / terms >= self.unpenalised.len())).collect()
    }

    /// The most coefficients that the samples can determine.
    pub fn freedom(&self) -> usize {
        self.samples * (self.response.terms() - 1).max(1)
    }
}
