//! Statistics: from one draw of knockoffs to one row of W.

mod chain;
mod dense;
mod draws;
mod genotypes;
mod gibbs;
mod lasso_difference;
mod outcome;
mod residual;
mod source;
mod spike_slab;
mod stability;
mod statistic;

pub use dense::{Data, Method};
pub use draws::Draws;
pub use genotypes::Genotypes;
pub use lasso_difference::LassoStatistic;
pub use stability::{Halves, stability_counts};
pub use statistic::Comparison;
