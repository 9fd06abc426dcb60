//! Whether each group is needed in a flexible fit of y.
//!
//! Second-order knockoffs fail where a null is a curved function of the signals and y is another.
//! The bias is the product of the two curvatures, so it is enough to model y's, on the few columns
//! that beat their knockoffs.

mod candidates;
mod fit;
mod groups;
mod link;
mod neighbours;
mod permutation;
mod score;
mod search;
mod span;
mod terms;

pub use groups::{Confirmation, confirm};
pub use score::score_pvalues;
pub use terms::Table;
