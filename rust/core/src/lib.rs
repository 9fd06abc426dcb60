//! The hot loops of knockwise, free of Python.
//!
//! Parallel work is cut into tiles and draws of fixed size, each computed sequentially with its own
//! random stream, so no result depends on the number of threads.

pub mod confirmation;
pub mod covariance;
mod error;
pub mod filters;
pub mod genetics;
pub mod knockoffs;
pub mod lasso;
pub mod linalg;
pub mod random;
pub mod runtime;
pub mod side_information;
pub mod statistics;
#[cfg(test)]
mod testing;
pub mod whitening;

pub use error::{Error, Result};
