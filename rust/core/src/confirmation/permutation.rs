//! The chance of a score if the residuals were dealt to the rows at random.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::linalg::{dot, sum};

const BINS: usize = 48;

/// The two-sided p-value of a'e with e resampled, by Barndorff-Nielsen's saddlepoint formula.
pub(super) fn pvalue(column: &[f64], residual: &[f64]) -> f64 {
    let rows = column.len() as f64;
    let score = dot(column, residual) - sum(column) * sum(residual) / rows;
    let (mut loads, mut values) = (binned(column), binned(residual));
    let size =
        |bins: &[(f64, f64)]| bins.iter().map(|(x, count)| x * x * count).sum::<f64>().sqrt();
    let (length, spread) = (size(&loads), size(&values) / rows.sqrt());
    // In these units the score is positive, and has variance 1.
    loads.iter_mut().for_each(|bin| bin.0 *= score.signum() / length);
    values.iter_mut().for_each(|bin| *bin = (bin.0 / spread, bin.1 / rows));
    let score = score.abs() / (length * spread);
    if !(score > 1.0 && score.is_finite()) {
        return 1.0;
    }

    let (mut tilt, mut low, mut high) = (score, 0.0, f64::INFINITY);
    for _ in 0..40 {
        let [log_mass, mean, variance] = cumulants(&loads, &values, tilt);
        let exponent = tilt * score - log_mass;
        if (mean - score).abs() < 1e-4 * variance.sqrt() && exponent > 0.0 {
            let root = (2.0 * exponent).sqrt();
            let tail = Normal::standard().sf(root + (tilt * variance.sqrt() / root).ln() / root);
            // Chernoff's bound always holds.
            return (2.0 * tail.min((-exponent).exp())).min(1.0);
        }
        *(if mean < score { &mut low } else { &mut high }) = tilt;
        let next = (tilt + (score - mean) / variance).min(2.0 * tilt);
        tilt = if low < next && next < high { next } else { low.midpoint(high.min(3.0 * tilt)) };
    }
    (2.0 * (cumulants(&loads, &values, tilt)[0] - tilt * score).exp()).min(1.0)
}

/// The logarithm of the score's moment generating function, and its two derivatives.
fn cumulants(loads: &[(f64, f64)], values: &[(f64, f64)], tilt: f64) -> [f64; 3] {
    let mut totals = [0.0; 3];
    for &(load, count) in loads {
        let top = tilt * (load * values[0].0).max(load * values[values.len() - 1].0);
        let [mass, first, second] = values.iter().fold([0.0; 3], |sums, &(value, chance)| {
            let (x, weight) = (load * value, chance * (tilt * load * value - top).exp());
            [sums[0] + weight, sums[1] + weight * x, sums[2] + weight * x * x]
        });
        let own = [top + mass.ln(), first / mass, second / mass - (first / mass).powi(2)];
        (0..3).for_each(|k| totals[k] += count * own[k]);
    }
    totals
}

/// The mean and the count in each of some equal ranges, in order, after centring.
fn binned(values: &[f64]) -> Vec<(f64, f64)> {
    let (least, most) = values.iter().fold((f64::MAX, f64::MIN), |(a, b), &x| (a.min(x), b.max(x)));
    let (mean, mut bins) = (sum(values) / values.len() as f64, [(0.0, 0.0); BINS]);
    for &x in values {
        let bin = &mut bins[(((x - least) / (most - least) * BINS as f64) as usize).min(BINS - 1)];
        *bin = (bin.0 + x - mean, bin.1 + 1.0);
    }
    bins.iter().filter(|bin| bin.1 > 0.0).map(|&(total, count)| (total / count, count)).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::testing::normal;

    #[test]
    fn it_agrees_with_resampling_where_the_normal_law_does_not() {
        let mut residual: Vec<f64> =
            normal(300, 1, 1).into_values().iter().map(|x| x.exp()).collect();
        let mean = sum(&residual) / 300.0;
        residual.iter_mut().for_each(|x| *x -= mean);
        residual.sort_by(|a, b| b.total_cmp(a));
        let column: Vec<f64> =
            (0..300).map(|i| f64::from(i < 32 && i % 4 == 3) - 8.0 / 300.0).collect();
        let (score, mut rng) = (dot(&column, &residual), rand_chacha::ChaCha8Rng::seed_from_u64(0));
        let mut drawn =
            || column.iter().map(|a| a * residual[rng.random_range(0..300)]).sum::<f64>();
        let simulated = 2.0 * (0..200_000).filter(|_| drawn() >= score).count() as f64 / 2e5;
        assert!(simulated > 1e-4);
        assert!((pvalue(&column, &residual) / simulated).ln().abs() < 0.5);
        let z = score / (dot(&column, &column) * dot(&residual, &residual) / 300.0).sqrt();
        assert!(2.0 * Normal::standard().sf(z) < simulated / 10.0);
    }
}
