use std::sync::atomic::{AtomicUsize, Ordering};

use knockwise_core::linalg::Partition;
use knockwise_core::statistics::{self as core, Data, Method, Statistics, Trait};
use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorOut, to_numpy, view};
use crate::genetics::HiddenLawIn;
use crate::job::run_watched;
use crate::knockoffs::LawIn;
use crate::lasso::ResponseIn;
use crate::side_information::BasisIn;

/// The fields of `Statistics`.
type Found<'py> = (MatrixOut<'py>, VectorOut<'py>, VectorOut<'py>, usize);

/// The attributes of Python's `Design`.
#[derive(FromPyObject)]
pub struct DesignIn<'py> {
    columns: MatrixIn<'py>,
    correlation: Option<MatrixIn<'py>>,
    covariates: usize,
    sizes: Vec<usize>,
}

/// Spike-and-slab if there is a basis, else the Lasso.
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
) -> PyResult<Found<'py>> {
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
    watch(py, threads, &report, |done| core::statistics(&data, law, method, seed, draws, done))
}

/// As [`statistics`], by the Lasso on packed calls.
#[pyfunction]
#[expect(clippy::too_many_arguments)]
pub fn genotype_statistics<'py>(
    law: HiddenLawIn<'py>,
    sizes: Vec<usize>,
    response: ResponseIn<'py>,
    covariates: MatrixIn<'py>,
    seed: u64,
    draws: usize,
    report: Py<PyAny>,
    threads: usize,
) -> PyResult<Found<'py>> {
    let (py, sampler, partition) = (covariates.py(), law.view()?, Partition::new(&sizes));
    let (y, family) = (response.values.as_slice()?, response.family);
    let response = Trait { y, family, covariates: view(&covariates)? };
    watch(py, threads, &report, |done| {
        core::genotype_statistics(sampler, &response, &partition, seed, draws, done)
    })
}

/// Tells `report` the number of finished draws now and then.
fn watch<'py>(
    py: Python<'py>,
    threads: usize,
    report: &Py<PyAny>,
    job: impl FnOnce(&AtomicUsize) -> knockwise_core::Result<Statistics> + Send,
) -> PyResult<Found<'py>> {
    let done = AtomicUsize::new(0);
    let tell = |py: Python<'_>| report.call1(py, (done.load(Ordering::Relaxed),)).map(drop);
    let Statistics { w, coef, prior, unconverged } = run_watched(py, threads, || job(&done), tell)?;
    Ok((to_numpy(py, w), coef.into_pyarray(py), prior.into_pyarray(py), unconverged))
}
