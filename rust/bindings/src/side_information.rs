use knockwise_core::linalg::Partition;
use knockwise_core::side_information::Basis;
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, symmetric};

/// The attributes of Python's `Basis`, with its rows contiguous.
#[derive(FromPyObject)]
pub struct BasisIn<'py> {
    columns: PyReadonlyArray2<'py, u32>,
    values: MatrixIn<'py>,
    #[pyo3(from_py_with = partition)]
    sizes: Partition,
    penalty: MatrixIn<'py>,
}

fn partition(sizes: &Bound<'_, PyAny>) -> PyResult<Partition> {
    Ok(Partition::new(&sizes.extract::<Vec<usize>>()?))
}

impl BasisIn<'_> {
    pub fn view(&self) -> PyResult<Basis<'_>> {
        Ok(Basis {
            width: self.columns.shape()[1],
            columns: self.columns.as_slice()?,
            values: self.values.as_slice()?,
            blocks: &self.sizes,
            penalty: symmetric(&self.penalty)?,
        })
    }
}
