//! Rows that aren't independent, and the change that makes their noise so.

/// With no clusters, the rows are independent.
#[derive(Default)]
pub struct Whitening {
    /// For each row, its cluster. Only rows of one cluster are taken to be related.
    pub clusters: Vec<usize>,
    /// For each cluster, the share of its total that is taken from each of its rows.
    pub shares: Vec<f64>,
    /// For a series, the weights of a row and of those before it, from the nearest on. Each of the
    /// first rows has its own, and the last serve all later rows.
    pub filters: Vec<Vec<f64>>,
}

impl Whitening {
    /// The sum over each cluster.
    pub fn totals(&self, column: &[f64]) -> Vec<f64> {
        if self.clusters.is_empty() {
            return column.to_vec();
        }
        let mut totals = vec![0.0; self.shares.len()];
        self.clusters.iter().zip(column).for_each(|(&cluster, x)| totals[cluster] += x);
        totals
    }

    /// Whitens a column.
    pub fn apply(&self, column: &mut [f64]) {
        self.by_cluster(column);
        for (i, weights) in self.weights(column.len()).rev() {
            column[i] = column[..=i].iter().rev().zip(weights).map(|(x, a)| x * a).sum();
        }
    }

    /// Applies the transpose of that change.
    pub fn transposed(&self, column: &mut [f64]) {
        for (i, weights) in self.weights(column.len()) {
            let value = std::mem::take(&mut column[i]);
            column[..=i].iter_mut().rev().zip(weights).for_each(|(x, a)| *x += a * value);
        }
        self.by_cluster(column);
    }

    fn by_cluster(&self, column: &mut [f64]) {
        if !self.clusters.is_empty() {
            let totals = self.totals(column);
            column
                .iter_mut()
                .zip(&self.clusters)
                .for_each(|(x, &k)| *x -= self.shares[k] * totals[k]);
        }
    }

    fn weights(&self, rows: usize) -> impl DoubleEndedIterator<Item = (usize, &Vec<f64>)> {
        let count = self.filters.len();
        (0..if count > 0 { rows } else { 0 }).map(move |i| (i, &self.filters[i.min(count - 1)]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dot;
    use crate::testing::normal;

    #[test]
    fn the_transpose_is_the_adjoint() {
        let clusters = (0..20).map(|i| i % 3).collect();
        let filters = vec![vec![0.5], vec![0.8, -0.4], vec![1.0, -0.6, 0.2]];
        let whitening = Whitening { clusters, shares: vec![0.1, 0.0, 0.05], filters };
        let (a, b) = (normal(20, 1, 1).into_values(), normal(20, 1, 2).into_values());
        let (mut left, mut right) = (a.clone(), b.clone());
        whitening.apply(&mut left);
        whitening.transposed(&mut right);
        assert!((dot(&left, &b) - dot(&a, &right)).abs() < 1e-12);
        assert!((dot(&left, &b) - dot(&a, &b)).abs() > 0.1);
    }
}
