use faer::{MatMut, MatRef};

use super::{Matrix, dot, for_each_tile, scale, sum};
use crate::Result;

const PANEL: usize = 16;
const STRIP: usize = 256;

/// Columns with mean 0 and mean square 1, and the way back.
pub struct Standardized {
    /// A constant column becomes zeros.
    pub columns: Matrix<f64>,
    /// Each column's mean.
    pub mean: Vec<f64>,
    /// Each column's root mean square about its mean; 0 if it is constant up to rounding.
    pub scale: Vec<f64>,
}

/// Standardizes finite columns of any magnitude. Without `centre` the means are taken to be 0.
pub fn standardize(x: MatRef<'_, f64>, centre: bool) -> Result<Standardized> {
    let (n, p) = x.shape();
    let mut columns = Matrix::zeros(n, p);
    let mut moments = vec![(0.0, 0.0); p];
    let panels = columns.values_mut().chunks_mut(PANEL * n.max(1)).zip(moments.chunks_mut(PANEL));
    for_each_tile(panels.enumerate().collect(), |index, (values, moments)| {
        // Strip by strip within a panel reads either memory order at the speed of the cache.
        let source = x.subcols(index * PANEL, moments.len());
        for start in (0..n).step_by(STRIP) {
            let rows = start..n.min(start + STRIP);
            let panel = MatMut::from_column_major_slice_mut(values, n, moments.len());
            panel.get_mut(rows.clone(), ..).copy_from(source.get(rows, ..));
        }
        for (column, moments) in values.chunks_exact_mut(n).zip(moments) {
            *moments = standardize_column(column, centre);
        }
        Ok(())
    })?;
    let (mean, scale) = moments.into_iter().unzip();
    Ok(Standardized { columns, mean, scale })
}

fn standardize_column(column: &mut [f64], centre: bool) -> (f64, f64) {
    let n = column.len() as f64;
    // A power of two keeps squares in range and rounds nothing.
    let largest = faer::ColRef::from_slice(column).norm_max().to_bits();
    let unit = f64::from_bits(largest >> 52 << 52).max(f64::MIN_POSITIVE);
    scale(unit.recip(), column);
    let mut mean = 0.0;
    // The second pass removes the first one's rounding error, which matters under a large offset.
    for _ in 0..if centre { 2 } else { 0 } {
        let shift = sum(column) / n;
        column.iter_mut().for_each(|x| *x -= shift);
        mean += shift;
    }
    let spread = (dot(column, column) / n).sqrt();
    if spread <= 4.0 * f64::EPSILON * mean.abs() {
        column.fill(0.0);
        return (mean * unit, 0.0);
    }
    scale(spread.recip(), column);
    (mean * unit, spread * unit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, normal};

    #[test]
    fn extreme_units_and_constants() {
        let x = normal(50, 1, 4);
        let units = [1.0, 1e-300, 1e300, 0.0];
        let wild = Matrix::from_fn(50, 4, |i, j| match j {
            3 => 0.1,
            _ => units[j] * (x[(i, 0)] + 3.0),
        });
        let result = standardize(wild.view(), true).unwrap();
        let z = result.columns.view();
        assert!((z.col(0).squared_norm_l2() - 50.0).abs() < 1e-10);
        assert_close(z.subcols(1, 1), z.subcols(0, 1), 1e-12);
        assert_close(z.subcols(2, 1), z.subcols(0, 1), 1e-12);
        assert_eq!((result.scale[3], z.col(3).norm_max()), (0.0, 0.0));
    }
}
