use super::descending_magnitude;

/// For each statistic, the least v at which v-knockoffs select it; infinite unless it is positive.
///
/// They select the positives that are passed on the way down |W| to the v-th negative, of which at
/// most v are null on average.
pub fn least_v(w: &[f64]) -> Vec<f64> {
    let (mut least, mut v) = (vec![f64::INFINITY; w.len()], 1.0);
    for j in descending_magnitude(w) {
        if w[j] > 0.0 { least[j] = v } else { v += 1.0 }
    }
    least
}
