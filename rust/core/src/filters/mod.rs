//! Rules that turn one draw's W into a selection. W must hold no NaN.

mod order;
mod threshold;
mod v_knockoffs;

pub use order::descending_magnitude;
pub use threshold::{Level, Stop, e_value_stop, knockoff_plus};
pub use v_knockoffs::v_knockoffs;
