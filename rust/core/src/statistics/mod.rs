//! Statistics: from one draw of knockoffs to one row of W.

mod chain;
mod columns;
mod draws;
mod genotypes;
mod gibbs;
mod lasso_difference;
mod outcome;
mod residual;
mod spike_slab;
mod stability;

pub use draws::{Data, Method, Statistics, statistics};
pub use genotypes::{Trait, genotype_statistics};
pub use lasso_difference::Reading;
pub use stability::{Halves, stability_counts};
