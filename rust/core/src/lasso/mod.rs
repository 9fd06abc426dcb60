//! The one Lasso solver: it minimises `loss(b) + penalty * sum_j weight_j |b_j|`.
//!
//! The [`Solver`] sees the loss through [`Smooth`]: either a [`Gram`] matrix, or an [`Empirical`]
//! pair of a [`Design`] and a [`Loss`]. A new storage format implements `Design`, and a new
//! response family `Loss`.

mod batch;
mod cox;
mod descent;
mod design;
mod empirical;
mod entry;
mod folds;
mod gram;
mod leave_out;
mod loss;
mod multinomial;
mod path;
mod reordered;
mod response;
mod solver;
#[cfg(test)]
mod tests;
mod tuning;

pub use batch::solve_batch;
pub use design::{Columns, Design};
pub use empirical::Empirical;
pub use entry::{SUBSTEPS, entry_penalties};
pub use folds::cross_validated_fit;
pub use gram::Gram;
pub use leave_out::{Data, LeastSquares, LeftOut, Solution};
pub use loss::{Loss, Root, Squared, squared_risk};
pub use path::{Path, PathProblem, Penalties, lasso_path};
pub use reordered::Reordered;
pub(crate) use response::Local;
pub use response::{Family, Response, Scored};
pub use solver::{Smooth, Solver};
pub(crate) use tuning::Walk;
pub use tuning::{Fit, tuned_fit};
