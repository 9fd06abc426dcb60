//! Gaussian and fixed-X knockoffs, for single features or groups, given any other columns.
//!
//! The candidates are always the last columns, group after group. Both kinds of knockoff are
//! `X_C - X shift + N C`, and differ in the covariance used and in the noise N.

mod ascent;
mod construction;
mod newton;
mod noise;
mod piecewise;
mod sampler;
mod separation;
#[cfg(test)]
mod tests;

pub use construction::{Construction, construct};
pub use piecewise::{Piece, Piecewise};
pub use sampler::{Dense, Form, Kind, Law, Sampler, compress};
pub use separation::Method;
