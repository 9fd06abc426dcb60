//! Choosing the factors, the graph and the weight of the sample covariance on held-out rows.

use faer::MatRef;

use super::graphical::exactly_sparse;
use super::neighbours::{edges, fill_in};
use super::structured::{Sample, Shape};
use crate::Result;
use crate::linalg::{Cholesky, Matrix, gram_into};

const MAX_FACTORS: usize = 64;
const MAX_FILLS: usize = 3;
const MAX_HELD_OUT: usize = 2000;
/// With fewer rows there is nothing to choose on, and the plain graph is used.
const LEAST_SAMPLES: usize = 15;
/// With fewer columns, a sparse inverse saves no time.
const LEAST_SPARSE: usize = 256;
const SAMPLE_WEIGHTS: [f64; 6] = [0.15, 0.35, 0.6, 0.8, 0.93, 1.0];

/// An estimated correlation matrix, and how it was made.
pub struct Estimate {
    /// Positive definite.
    pub correlation: Matrix<f64>,
    /// The principal components in the structured fit.
    pub factors: usize,
    /// The edges of the graph of the remainder.
    pub edges: usize,
    /// The weight of the sample correlation in its blend with the structured fit.
    pub sample_weight: f64,
}

/// Estimates the correlation of standardized `columns`, whose sample correlation is given.
pub fn estimate(columns: MatRef<'_, f64>, correlation: MatRef<'_, f64>) -> Result<Estimate> {
    let samples = columns.nrows();
    let (shape, sample_weight) =
        if samples < LEAST_SAMPLES { Default::default() } else { choose(columns, correlation)? };
    let fit = Sample::new(correlation, samples, shape.factors)?.fit(shape)?;
    let worthwhile = shape.factors == 0 && sample_weight == 0.0 && fit.graph.len() > LEAST_SPARSE;
    let sparse = worthwhile.then(|| exactly_sparse(&fit.covariance, &fit.graph, samples));
    let correlation = (sparse.transpose()?.flatten())
        .unwrap_or_else(|| blend(&fit.covariance, correlation, sample_weight));
    Ok(Estimate { correlation, factors: shape.factors, edges: edges(&fit.graph), sample_weight })
}

fn choose(columns: MatRef<'_, f64>, correlation: MatRef<'_, f64>) -> Result<(Shape, f64)> {
    let (samples, size) = columns.shape();
    let count = MAX_HELD_OUT.min(samples / 5);
    // Evenly spaced rows, since tables are often sorted. One column here for each.
    let mut held_out = Matrix::zeros(count, size);
    for j in 0..size {
        for i in 0..count {
            held_out[(i, j)] = columns[(i * samples / count, j)];
        }
    }
    let training = correlation_without(correlation, samples, &held_out)?;
    let loss = |covariance| held_out_loss(covariance, &held_out);

    let max_factors = MAX_FACTORS.min(size / 3).min(samples / 8);
    let sample = Sample::new(training.view(), samples - count, max_factors)?;
    let trial = |shape: Shape| -> Result<_> {
        let fit = sample.fit(shape)?;
        Ok((loss(fit.covariance.clone())?, shape, fit))
    };
    let mut others =
        factor_counts(&sample.eigenvalues).map(|factors| trial(Shape { factors, fills: 0 }));
    let (plain, first) = rayon::join(|| trial(Shape::default()), || others.next());
    let mut best = plain?;
    for other in first.into_iter().chain(others) {
        match other? {
            better if better.0 < best.0 => best = better,
            _ => break,
        }
    }
    for fills in 1..=MAX_FILLS {
        // A few more edges aren't worth another fit.
        if 50 * edges(&fill_in(&best.2.graph, samples)) <= 51 * edges(&best.2.graph) {
            break;
        }
        match trial(Shape { fills, ..best.1 })? {
            better if better.0 < best.0 => best = better,
            _ => break,
        }
    }
    let (mut best_loss, shape, fit) = best;
    let mut sample_weight = 0.0;
    for weight in SAMPLE_WEIGHTS {
        let candidate_loss = loss(blend(&fit.covariance, training.view(), weight))?;
        if candidate_loss >= best_loss {
            break;
        }
        (sample_weight, best_loss) = (weight, candidate_loss);
    }
    Ok((shape, sample_weight))
}

/// The counts to try while they help: the one at the spectrum's widest gap, then each time the one
/// at the widest gap among those from 1.5 to 3 times larger.
fn factor_counts(eigenvalues: &[f64]) -> impl Iterator<Item = usize> {
    let widest = move |from: usize, to: usize| {
        let gap = |&k: &usize| eigenvalues[k - 1] / eigenvalues[k];
        (from..to.min(eigenvalues.len())).max_by(|a, b| gap(a).total_cmp(&gap(b)))
    };
    std::iter::successors(widest(1, usize::MAX), move |&k| widest(k + k.div_ceil(2), 3 * k + 1))
}

/// The correlation of the rows that are not held out.
fn correlation_without(
    correlation: MatRef<'_, f64>,
    samples: usize,
    held_out: &Matrix<f64>,
) -> Result<Matrix<f64>> {
    let mut training = Matrix::copy_of(correlation);
    gram_into(training.view_mut(), held_out.view(), -1.0 / samples as f64)?;
    let size = training.rows();
    let scales: Vec<f64> = (0..size).map(|j| training[(j, j)].max(1e-12).sqrt().recip()).collect();
    for j in 0..size {
        training.column_mut(j).iter_mut().zip(&scales).for_each(|(c, s)| *c *= s * scales[j]);
        training[(j, j)] = 1.0;
    }
    Ok(training)
}

/// -2 log likelihood of a held-out row, on average and up to a constant.
fn held_out_loss(covariance: Matrix<f64>, held_out: &Matrix<f64>) -> Result<f64> {
    let Some(factor) = Cholesky::if_definite(covariance)? else { return Ok(f64::INFINITY) };
    let mut rows = held_out.view().transpose().to_owned();
    factor.whiten(rows.as_mut())?;
    Ok(factor.log_determinant() + rows.squared_norm_l2() / held_out.rows() as f64)
}

fn blend(structured: &Matrix<f64>, sample: MatRef<'_, f64>, weight: f64) -> Matrix<f64> {
    let size = structured.rows();
    Matrix::from_fn(size, size, |i, j| {
        (1.0 - weight) * structured[(i, j)] + weight * sample[(i, j)]
    })
}
