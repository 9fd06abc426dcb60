use std::sync::atomic::{AtomicUsize, Ordering};

use knockwise_core::linalg::Partition;
use knockwise_core::statistics::{Data, Method};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorOut, to_numpy, view};
use crate::job::run_watched;
use crate::knockoffs::LawIn;
use crate::lasso::ResponseIn;
use crate::side_information::BasisIn;

/// The attributes of Python's `Design`.
#[derive(FromPyObject)]
pub struct DesignIn<'py> {
    columns: MatrixIn<'py>,
    correlation: Option<MatrixIn<'py>>,
    covariates: usize,
    sizes: Vec<usize>,
}

/// Spike-and-slab if there is a basis, else the Lasso. Returns the fields of `Statistics`.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
pub fn statistics<'py>(
    design: DesignIn<'py>,
    response: ResponseIn<'py>,
    law: LawIn<'py>,
    basis: Option<BasisIn<'py>>,
    seed: u64,
    draws: usize,
    report: Py<PyAny>,
    threads: usize,
) -> PyResult<(MatrixOut<'py>, VectorOut<'py>, VectorOut<'py>, usize)> {
    let (py, law) = (design.columns.py(), law.view()?);
    let data = Data {
        x: view(&design.columns)?,
        correlation: design.correlation.as_ref().map(view).transpose()?,
        y: response.values.as_slice()?,
        family: response.family,
        covariates: design.covariates,
        partition: &Partition::new(&design.sizes),
    };
    let method =
        basis.as_ref().map(BasisIn::view).transpose()?.map_or(Method::Lasso, Method::SpikeSlab);
    let done = AtomicUsize::new(0);
    let result = run_watched(
        py,
        threads,
        || knockwise_core::statistics::statistics(&data, law, method, seed, draws, &done),
        |py| report.call1(py, (done.load(Ordering::Relaxed),)).map(drop),
    )?;
    Ok((
        to_numpy(py, result.w),
        result.coef.into_pyarray(py),
        result.prior.into_pyarray(py),
        result.unconverged,
    ))
}
