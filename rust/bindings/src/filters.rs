use knockwise_core::filters::{self, Level};
use pyo3::prelude::*;

use crate::arrays::VectorIn;

#[pyfunction]
pub fn knockoff_plus(w: VectorIn<'_>, numerator: u64, denominator: u64) -> PyResult<Vec<usize>> {
    Ok(filters::knockoff_plus(w.as_slice()?, Level { numerator, denominator }).selected)
}

#[pyfunction]
pub fn e_value_stop(
    w: VectorIn<'_>,
    numerator: u64,
    denominator: u64,
) -> PyResult<(Vec<usize>, usize)> {
    let stop = filters::e_value_stop(w.as_slice()?, Level { numerator, denominator });
    Ok((stop.selected, stop.negatives))
}

#[pyfunction]
pub fn v_knockoffs(w: VectorIn<'_>, v: usize) -> PyResult<Vec<usize>> {
    Ok(filters::v_knockoffs(w.as_slice()?, v))
}
