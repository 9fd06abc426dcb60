//! The spline that may bend a fit's index.

use crate::linalg::Matrix;

/// Cubic B-splines with knots at quantiles, which go on straight beyond the outer knots.
#[derive(Clone)]
pub(super) struct Splines {
    /// The outer ones are there four times.
    knots: Vec<f64>,
}

impl Splines {
    /// None if the index has hardly any distinct values.
    pub fn new(index: &[f64], count: usize) -> Option<Self> {
        let mut sorted = index.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let gap = 1e-6 * (sorted[sorted.len() - 1] - sorted[0]);
        let mut inner: Vec<f64> =
            (0..count).map(|k| sorted[(2 * k + 1) * sorted.len() / (2 * count)]).collect();
        inner.dedup_by(|next, kept| *next - *kept <= gap);
        let &[first, .., last] = inner.as_slice() else { return None };
        Some(Self { knots: [&[first; 3], inner.as_slice(), &[last; 3]].concat() })
    }

    pub fn count(&self) -> usize {
        self.knots.len() - 4
    }

    /// The first of the four splines that are nonzero at `u`, their values, and their slopes.
    fn at(&self, u: f64) -> (usize, [f64; 4], [f64; 4]) {
        let knots = &self.knots;
        let inside = u.max(knots[0]).min(knots[knots.len() - 1]);
        let piece = knots.partition_point(|&knot| knot <= inside).min(self.count()) - 1;
        let (mut values, mut slopes) = ([1.0, 0.0, 0.0, 0.0], [0.0; 4]);
        // The recurrence of Cox and de Boor.
        for degree in 1..4 {
            let lower = std::mem::take(&mut values);
            slopes = [0.0; 4];
            for k in 0..degree {
                let (left, right) = (knots[piece + 1 + k - degree], knots[piece + 1 + k]);
                let share = lower[k] / (right - left);
                values[k] += share * (right - inside);
                values[k + 1] += share * (inside - left);
                slopes[k] -= degree as f64 * share;
                slopes[k + 1] += degree as f64 * share;
            }
        }
        (piece - 3, std::array::from_fn(|k| values[k] + slopes[k] * (u - inside)), slopes)
    }

    /// A column for each spline.
    pub fn basis(&self, index: &[f64]) -> Matrix<f64> {
        let mut basis = Matrix::zeros(index.len(), self.count());
        for (i, &u) in index.iter().enumerate() {
            let (first, values, _) = self.at(u);
            (0..4).for_each(|k| basis[(i, first + k)] = values[k]);
        }
        basis
    }

    /// The values and the slopes of a combination.
    pub fn curve(&self, coef: &[f64], index: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let point = |&u: &f64| {
            let (first, values, slopes) = self.at(u);
            let total = |own: [f64; 4]| (0..4).map(|k| own[k] * coef[first + k]).sum::<f64>();
            (total(values), total(slopes))
        };
        index.iter().map(point).unzip()
    }

    /// The coefficients of the identity: Greville's abscissae.
    pub fn identity(&self) -> Vec<f64> {
        (0..self.count()).map(|k| self.knots[k + 1..k + 4].iter().sum::<f64>() / 3.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::normal;

    #[test]
    fn the_identity_is_exact_and_slopes_are_derivatives() {
        let index = normal(200, 1, 3).into_values();
        let splines = Splines::new(&index, 6).unwrap();
        let (values, slopes) = splines.curve(&splines.identity(), &index);
        assert!(values.iter().zip(&index).all(|(value, u)| (value - u).abs() < 1e-12));
        assert!(slopes.iter().all(|slope| (slope - 1.0).abs() < 1e-12));

        let coef = normal(splines.count(), 1, 4).into_values();
        let moved: Vec<f64> = index.iter().map(|u| u + 1e-7).collect();
        let ((values, slopes), (later, _)) =
            (splines.curve(&coef, &index), splines.curve(&coef, &moved));
        assert!((0..200).all(|i| ((later[i] - values[i]) / 1e-7 - slopes[i]).abs() < 1e-4));
        assert!(Splines::new(&[2.0; 30], 6).is_none());
    }
}
