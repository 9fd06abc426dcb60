//! What a statistic is.

use crate::Result;
use crate::random::Draw;

/// One draw's comparison of the candidates with their knockoffs.
pub struct Comparison {
    /// The statistic of each group.
    pub w: Vec<f64>,
    /// Each candidate's coefficient.
    pub coef: Vec<f64>,
    /// Each candidate's learnt prior probability. The Lasso has none.
    pub prior: Vec<f64>,
    /// Whether the Lasso met its tolerance. W is valid either way.
    pub converged: bool,
}

/// All of a statistic that draws share, for knockoffs held as `K`. It has learnt nothing from y.
pub(super) trait Statistic<K>: Sync {
    /// Memory that a thread keeps from draw to draw.
    type Scratch;
    fn scratch(&self) -> Result<Self::Scratch>;
    /// Compares the candidates with standardized `knockoffs`, which it may overwrite.
    fn compare(
        &self,
        knockoffs: &mut K,
        draw: Draw,
        scratch: &mut Self::Scratch,
    ) -> Result<Comparison>;
}
