use super::*;
use crate::linalg::{Matrix, Partition, gram, sum};
use crate::random::Draw;
use crate::testing::{assert_close, autoregressive, regression};

const DRAWS: u32 = 6000;

/// The mean and variance, over draws, of each entry of [X y Xk]'[X y Xk].
fn gram_moments(sampler: &Sampler<f64>, fixed: &Matrix<f64>, centre: bool) -> [Vec<f64>; 2] {
    let mut knockoffs = sampler.buffer();
    let width = fixed.columns() + knockoffs.columns();
    let (mut first, mut second) = (vec![0.0; width * width], vec![0.0; width * width]);
    for index in 0..DRAWS {
        sampler.draw(Draw { seed: 3, index }, &mut knockoffs).unwrap();
        let mean = |j| f64::from(centre) * sum(knockoffs.column(j)) / knockoffs.rows() as f64;
        let all =
            Matrix::from_fn(knockoffs.rows(), width, |i, j| match j.checked_sub(fixed.columns()) {
                Some(j) => knockoffs[(i, j)] - mean(j),
                None => fixed.column(j).get(i).copied().unwrap_or(0.0),
            });
        for (k, entry) in gram(all.view(), 1.0).unwrap().into_values().into_iter().enumerate() {
            first[k] += entry / f64::from(DRAWS);
            second[k] += entry * entry / f64::from(DRAWS);
        }
    }
    let variance =
        second.iter().zip(&first).map(|(second, first)| second - first * first).collect();
    [first, variance]
}

/// Whether compressed draws that are told of `claimed` samples match explicit ones.
fn compression_matches(kind: Kind, samples: usize, claimed: usize) -> bool {
    let (x, y) = regression(samples, 4, 11);
    let correlation = gram(x.view(), 1.0 / samples as f64).unwrap();
    let covariance =
        if kind == Kind::FixedX { correlation.clone() } else { autoregressive(4, 0.5) };
    let built = construct(covariance.view(), &Partition::new(&[2, 1]), Method::MaxEnt).unwrap();
    let law = Dense { shift: built.shift.view(), noise_factor: built.noise_factor.view(), kind };

    let data = Matrix::from_fn(samples, 5, |i, j| if j < 4 { x[(i, j)] } else { y[i] });
    let [mean, variance] = gram_moments(
        &Sampler::explicit(x.view(), Law { form: Form::Dense(law), row_scale: &[] }).unwrap(),
        &data,
        true,
    );
    let root = compress(x.view(), correlation.view(), &y).unwrap();
    let sampler = Sampler::compressed(root.view().subcols(0, 4), claimed, law).unwrap();
    let [other_mean, other_variance] = gram_moments(&sampler, &root, false);
    (0..mean.len()).all(|k| {
        let error = (2.0 * variance[k].abs() / f64::from(DRAWS)).sqrt();
        (mean[k] - other_mean[k]).abs() <= 4.5 * error + 1e-8
            && (variance[k] - other_variance[k]).abs() <= 0.2 * variance[k].abs() + 1e-6
    })
}

#[test]
fn compressed_draws_have_the_gram_matrix_of_explicit_ones() {
    for samples in [6, 7, 9, 30] {
        assert!(compression_matches(Kind::Gaussian, samples, samples), "n = {samples}");
    }
    for samples in [8, 9, 30] {
        assert!(compression_matches(Kind::FixedX, samples, samples), "fixed-X, n = {samples}");
    }
}

#[test]
fn one_degree_of_freedom_too_many_is_noticed() {
    assert!(!compression_matches(Kind::Gaussian, 9, 10));
    assert!(!compression_matches(Kind::FixedX, 9, 10));
}

#[test]
fn the_triangle_has_the_right_mean_square_across_tiles() {
    let (size, samples) = (300, 100_000_000);
    let built = construct(
        autoregressive(size, 0.5).view(),
        &Partition::new(&vec![1; size]),
        Method::MaxEnt,
    );
    let built = built.unwrap();
    let noise_factor = built.noise_factor.view();
    let law = Dense { shift: built.shift.view(), noise_factor, kind: Kind::Gaussian };
    let sampler =
        Sampler::<f64>::compressed(Matrix::zeros(size + 1, size).view(), samples, law).unwrap();
    let mut noise = sampler.buffer();
    sampler.draw(Draw { seed: 1, index: 0 }, &mut noise).unwrap();
    let observed = gram(noise.view(), 1.0 / samples as f64).unwrap();
    assert_close(observed.view(), gram(noise_factor.transpose(), 1.0).unwrap().view(), 1e-3);
}
