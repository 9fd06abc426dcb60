//! Hidden Markov models of genotypes, and their knockoffs.
//!
//! Individuals are worked on sixteen at a time, one in each lane of a vector.

mod calls;
mod clusters;
mod copy;
mod diploid;
mod expectation;
mod filter;
mod haploid;
mod hmm;
mod lanes;
mod packed;
mod sampler;

pub use calls::Calls;
pub use clusters::merge_order;
pub use copy::Role;
pub use expectation::{expected_counts, log_likelihood};
pub use hmm::{Hmm, Transitions};
pub use packed::{Packed, Site, row_components, standardized};
pub use sampler::Sampler;
