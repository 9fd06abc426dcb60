//! The sequential loop of adaptive knockoffs (Ren and Candès, arXiv 2001.07835).

/// All that a model may know of W. No unexamined sign is in it.
pub struct Masked {
    /// |W_j|.
    pub magnitude: Vec<f64>,
    /// Whether W_j < 0, once it is examined. Zeros are examined from the start.
    pub negative: Vec<Option<bool>>,
    /// How many of the unexamined are negative.
    pub negatives: usize,
}

/// The step at which each statistic is examined: 1 for the first, and 0 where it is 0.
///
/// `promise` rates every feature, and is asked again after each `share` of those left. The least
/// promising goes first, then the least |W|. Features that tie on both share a step, so a constant
/// promise gives the order of knockoff+. Any rule for W holds as well for sign(W) times the step.
pub fn examine<E>(
    w: &[f64],
    share: f64,
    mut promise: impl FnMut(&Masked) -> Result<Vec<f64>, E>,
) -> Result<Vec<usize>, E> {
    let mut masked = Masked {
        magnitude: w.iter().map(|w| w.abs()).collect(),
        negative: w.iter().map(|&w| (w == 0.0).then_some(false)).collect(),
        negatives: w.iter().filter(|&&w| w < 0.0).count(),
    };
    let mut left: Vec<usize> = (0..w.len()).filter(|&j| w[j] != 0.0).collect();
    let (mut steps, mut step) = (vec![0; w.len()], 0);
    while !left.is_empty() {
        let (rating, magnitude) = (promise(&masked)?, &masked.magnitude);
        let compare = |&a: &usize, &b: &usize| {
            rating[a].total_cmp(&rating[b]).then(magnitude[a].total_cmp(&magnitude[b]))
        };
        let count = (share * left.len() as f64) as usize;
        let last = *left.select_nth_unstable_by(count, compare).1;
        let mut batch: Vec<usize> = left.extract_if(.., |j| compare(j, &last).is_le()).collect();
        batch.sort_unstable_by(compare);
        for ties in batch.chunk_by(|a, b| compare(a, b).is_eq()) {
            step += 1;
            for &j in ties {
                steps[j] = step;
                masked.negative[j] = Some(w[j] < 0.0);
                masked.negatives -= usize::from(w[j] < 0.0);
            }
        }
    }
    Ok(steps)
}
