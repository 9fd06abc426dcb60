/// Why a computation has no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller asked the work to stop.
    #[error("interrupted")]
    Interrupted,
    /// A Cholesky factorization met a pivot that is not positive.
    #[error("the matrix is not positive definite at column {column}")]
    NotPositiveDefinite { column: usize },
    /// An eigendecomposition failed, which takes entries that are not finite.
    #[error("an eigendecomposition did not converge")]
    NoEigenvalues,
    /// An individual's calls have the chance 0 under a hidden Markov model.
    #[error("the model gives no chance to the calls of row {row} up to column {site}")]
    Impossible { row: usize, site: usize },
    /// The operating system refused the worker threads.
    #[error("could not start the worker threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

/// A result with the crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
