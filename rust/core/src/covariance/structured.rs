//! Principal components plus a graphical model of the remainder.

use faer::MatRef;

use super::{graphical, neighbours};
use crate::Result;
use crate::linalg::{Matrix, gram_into, leading_components, product};

/// A sample correlation matrix with its leading components.
pub(super) struct Sample<'a> {
    correlation: MatRef<'a, f64>,
    samples: usize,
    pub eigenvalues: Vec<f64>,
    loadings: Matrix<f64>,
}

/// What held-out rows decide about the structured fit.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    pub factors: usize,
    /// How often [`neighbours::fill_in`] is applied to the graph.
    pub fills: usize,
}

/// The structured fit.
pub(super) struct Structured {
    pub covariance: Matrix<f64>,
    pub graph: Vec<Vec<usize>>,
}

impl<'a> Sample<'a> {
    pub fn new(correlation: MatRef<'a, f64>, samples: usize, max_factors: usize) -> Result<Self> {
        let (eigenvalues, loadings) = match max_factors {
            0 => (Vec::new(), Matrix::zeros(correlation.nrows(), 0)),
            _ => leading_components(correlation.nrows(), max_factors, |x| product(correlation, x))?,
        };
        Ok(Self { correlation, samples, eigenvalues, loadings })
    }

    pub fn fit(&self, Shape { factors, fills }: Shape) -> Result<Structured> {
        let size = self.correlation.nrows();
        // Each component leaves the average noise variance behind. Taken out whole, it would leave
        // a singular remainder, whose columns all seem to be neighbours.
        let removed: f64 = self.eigenvalues[..factors].iter().sum();
        let noise = (size as f64 - removed).max(0.0) / (size - factors) as f64;
        let loadings = Matrix::from_fn(factors, size, |k, j| {
            self.loadings[(j, k)] * (1.0 - noise / self.eigenvalues[k]).max(0.0).sqrt()
        });
        let mut covariance = Matrix::copy_of(self.correlation);
        if factors > 0 {
            gram_into(covariance.view_mut(), loadings.view(), -1.0)?;
        }
        let mut graph = neighbours::graph(&covariance, self.samples - factors)?;
        for _ in 0..fills {
            graph = neighbours::fill_in(&graph, self.samples);
        }
        graphical::fit(&mut covariance, &graph, self.samples)?;
        if factors > 0 {
            gram_into(covariance.view_mut(), loadings.view(), 1.0)?;
        }
        Ok(Structured { covariance, graph })
    }
}
