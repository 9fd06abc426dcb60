//! Rules that turn one draw's W into a selection. W must hold no NaN.

mod adaptive;
mod order;
mod sign_models;
mod threshold;
mod v_knockoffs;

pub use adaptive::{Masked, examine};
pub use order::descending_magnitude;
pub use sign_models::{Pass, sign_regression, two_groups};
pub use threshold::{Level, Stop, e_value_stop, knockoff_plus};
pub use v_knockoffs::least_v;
