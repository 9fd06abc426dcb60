//! `knockwise._core`: converts arrays, releases the GIL and maps errors. The Python package checks
//! every argument first, and `_core.pyi` describes these functions.

mod arrays;
mod confirmation;
mod covariance;
mod filters;
mod genetics;
mod inference;
mod job;
mod knockoffs;
mod lasso;
mod linalg;
mod repairs;
mod side_information;
mod statistics;

/// The system's allocator returns each large buffer at once, and the next then faults in every page.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        confirmation::confirm,
        covariance::{estimate_correlation, strong_pairs},
        filters::{e_value_stop, examine, knockoff_plus, least_v, sign_model},
        genetics::{
            call_components, expected_counts, hmm_knockoffs, log_likelihood, merge_order,
            pack_calls, site_moments, standardized_calls, unpack_calls,
        },
        inference::{lasso_fit, leave_out, linearize, score_pvalues, tuned_lasso},
        job::NotPositiveDefinite,
        knockoffs::{Sampler, construct, swaps},
        lasso::{lasso_batch, lasso_path},
        linalg::{
            cholesky, correlation, dependent_columns, inverse, product, residuals, row_components,
            standardize, unit_columns,
        },
        repairs::{conditional, whiten},
        statistics::{stability_counts, statistics},
    };
}
