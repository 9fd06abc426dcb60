use super::descending_magnitude;

/// The positives passed on the way down |W| to the `v`-th negative. At most `v` are null on average.
pub fn v_knockoffs(w: &[f64], v: usize) -> Vec<usize> {
    let mut negatives = 0;
    let passed = descending_magnitude(w).into_iter().take_while(|&j| {
        negatives += usize::from(w[j] < 0.0);
        negatives < v
    });
    passed.filter(|&j| w[j] > 0.0).collect()
}
