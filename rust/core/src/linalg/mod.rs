//! Dense linear algebra: faer's sequential kernels, run in parallel over fixed tiles.

mod blocks;
mod cholesky;
mod dependence;
mod eigen;
mod envelope;
mod matrix;
mod product;
mod real;
mod span;
mod sparse_root;
mod standardize;
mod tiles;
mod unit;
mod vector;

pub use blocks::{BlockDiagonal, Partition};
pub use cholesky::Cholesky;
pub use dependence::{Dependence, dependent_columns};
pub use eigen::{leading_components, orthonormal_basis, row_components};
pub use envelope::Envelope;
pub use matrix::Matrix;
pub use product::{add_product, gram, gram_into, mirror_lower, product};
pub use real::Real;
pub use span::{orthogonal_basis, project_out, remainder, residuals};
pub use sparse_root::sparse_root;
pub use standardize::{Standardized, standardize};
pub(crate) use tiles::{column_tiles, for_each_tile, row_tiles};
pub use unit::unit_column;
pub use vector::{axpy, dot, narrow, normalise, scale, sum, trimmed};
