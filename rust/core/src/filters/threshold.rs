//! Thresholds on W for the false discovery rate.

use super::descending_magnitude;

/// An error rate as an exact fraction, so that rounding never decides a tie.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// Above the line.
    pub numerator: u64,
    /// Below the line.
    pub denominator: u64,
}

impl Level {
    /// Whether `count / total` is at most the level.
    fn admits(self, count: usize, total: usize) -> bool {
        count as u128 * u128::from(self.denominator) <= total as u128 * u128::from(self.numerator)
    }
}

/// What lies beyond a threshold T.
#[derive(Debug, Default, PartialEq)]
pub struct Stop {
    /// The positions with W >= T.
    pub selected: Vec<usize>,
    /// The number with W <= -T.
    pub negatives: usize,
}

/// Knockoff+: the least T with (1 + negatives) / positives <= level.
pub fn knockoff_plus(w: &[f64], level: Level) -> Stop {
    least_threshold(w, |positives, negatives| level.admits(1 + negatives, positives))
}

/// The least T at which knockoff+ stops, or no negative is left. Each selected
/// feature has the e-value p / (1 + negatives), and the others 0.
pub fn e_value_stop(w: &[f64], level: Level) -> Stop {
    least_threshold(w, |positives, negatives| {
        level.admits(1 + negatives, positives) || negatives == 0
    })
}

fn least_threshold(w: &[f64], stops: impl Fn(usize, usize) -> bool) -> Stop {
    let order = descending_magnitude(w);
    let (mut passed, mut negatives) = (0, 0);
    let mut last = (0, 0);
    for ties in order.chunk_by(|&a, &b| w[a].abs() == w[b].abs()) {
        passed += ties.len();
        negatives += ties.iter().filter(|&&j| w[j] < 0.0).count();
        if stops(passed - negatives, negatives) {
            last = (passed, negatives);
        }
    }
    let selected = order[..last.0].iter().copied().filter(|&j| w[j] > 0.0).collect();
    Stop { selected, negatives: last.1 }
}
