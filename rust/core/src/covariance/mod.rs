//! The covariance estimate behind default knockoffs: low rank plus a sparse graph, unshrunk.
//!
//! Shrinking towards the identity pulls a null's knockoff away from its correlated neighbours, so
//! the null wins too often. Here the graph's edges keep their sample covariances.

mod conditional;
mod graphical;
mod held_out;
mod neighbours;
mod pairs;
mod structured;

pub use conditional::conditional;
pub use held_out::{Estimate, estimate};
pub use pairs::strong_pairs;
