/// The positions of the nonzero statistics by falling |W|. Ties keep their order, whatever the signs.
pub fn descending_magnitude(w: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..w.len()).filter(|&j| w[j] != 0.0).collect();
    order.sort_by(|&a, &b| w[b].abs().total_cmp(&w[a].abs()));
    order
}
