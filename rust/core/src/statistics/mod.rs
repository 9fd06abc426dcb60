//! Statistics: from one draw of knockoffs to one row of W.

mod chain;
mod columns;
mod draws;
mod genotypes;
mod gibbs;
mod lasso_difference;
mod residual;
mod spike_slab;

pub use draws::{Data, Method, Statistics, statistics};
pub use genotypes::{Trait, genotype_statistics};
