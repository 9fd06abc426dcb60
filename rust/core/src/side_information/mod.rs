//! A probability for each feature, as a smooth function of what was known of it beforehand.

mod basis;
mod surface;

pub use basis::Basis;
pub use surface::Surface;
