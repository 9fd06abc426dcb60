//! Columns of single precision, scaled in place.

use super::{dot, scale, sum};

/// Scales a column to length 1, after centring it if asked. A NaN then becomes 0, and so does a
/// constant. Returns the count of numbers, their mean and the length before scaling.
pub fn unit_column(column: &mut [f32], centre: bool) -> [f64; 3] {
    let (mut count, mut mean) = (column.len(), 0.0);
    if centre {
        let mut total = f64::from(sum(column));
        if total.is_nan() {
            let seen = column.iter().filter(|x| !x.is_nan());
            (count, total) = seen.fold((0, 0.0), |(n, total), &x| (n + 1, total + f64::from(x)));
        }
        mean = total / count.max(1) as f64;
        column.iter_mut().for_each(|x| *x = if x.is_nan() { 0.0 } else { *x - mean as f32 });
    }
    let length = f64::from(dot(column, column)).sqrt();
    // Centring a constant leaves only rounding.
    let length = if length > 1e-5 * mean.abs() * (count as f64).sqrt() { length } else { 0.0 };
    scale(if length > 0.0 { length.recip() as f32 } else { 0.0 }, column);
    [count as f64, mean, length]
}
