//! Statistics: from one draw of knockoffs to one row of W.

mod draws;
mod lasso_difference;

pub use draws::{Data, Statistics, lasso_statistics};
