use std::sync::atomic::{AtomicUsize, Ordering};

use knockwise_core::lasso::Response;
use knockwise_core::linalg::Partition;
use knockwise_core::statistics::{self as core, Data, Halves, Method, Reading, Statistics, Trait};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorIn, to_numpy, view};
use crate::genetics::HiddenLawIn;
use crate::job::run_watched;
use crate::knockoffs::LawIn;
use crate::lasso::ResponseIn;
use crate::side_information::BasisIn;

/// The fields of `Statistics`.
type Found<'py> = (MatrixOut<'py>, MatrixOut<'py>, MatrixOut<'py>, Bound<'py, PyArray1<bool>>);

/// The attributes of Python's `Design`.
#[derive(FromPyObject)]
pub struct DesignIn<'py> {
    columns: MatrixIn<'py>,
    correlation: Option<MatrixIn<'py>>,
    covariates: usize,
    sizes: Vec<usize>,
}

impl DesignIn<'_> {
    fn view<'a>(&'a self, response: &'a Response, partition: &'a Partition) -> PyResult<Data<'a>> {
        let correlation = self.correlation.as_ref().map(view).transpose()?;
        Ok(Data {
            x: view(&self.columns)?,
            correlation,
            response,
            covariates: self.covariates,
            partition,
        })
    }
}

/// The attributes of Python's `Share`.
#[derive(FromPyObject)]
pub struct ShareIn {
    key: u64,
    start: usize,
    stop: usize,
    report: Py<PyAny>,
    threads: usize,
}

impl ShareIn {
    /// Tells `report` the number of finished draws now and then.
    fn watch<R: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(&AtomicUsize) -> knockwise_core::Result<R> + Send,
    ) -> PyResult<R> {
        let done = AtomicUsize::new(0);
        let tell =
            |py: Python<'_>| self.report.call1(py, (done.load(Ordering::Relaxed),)).map(drop);
        run_watched(py, self.threads, || job(&done), tell)
    }
}

/// A reading of the Lasso by its name, or the basis of the spike-and-slab prior.
#[derive(FromPyObject)]
pub enum MethodIn<'py> {
    Lasso(String),
    SpikeSlab(BasisIn<'py>),
}

fn reading(name: &str) -> PyResult<Reading> {
    match name {
        "lasso" => Ok(Reading::Tuned),
        "lasso_cv" => Ok(Reading::CrossValidated),
        "lasso_entry" => Ok(Reading::Entry),
        other => Err(PyValueError::new_err(format!("unknown statistic {other}"))),
    }
}

fn found(py: Python<'_>, Statistics { w, coef, prior, converged }: Statistics) -> Found<'_> {
    (to_numpy(py, w), to_numpy(py, coef), to_numpy(py, prior), converged.into_pyarray(py))
}

#[pyfunction]
pub fn statistics<'py>(
    design: DesignIn<'py>,
    response: ResponseIn<'py>,
    law: LawIn<'py>,
    method: MethodIn<'py>,
    share: ShareIn,
) -> PyResult<Found<'py>> {
    let (py, response) = (design.columns.py(), response.read()?);
    let (partition, draws) = (Partition::new(&design.sizes), share.start..share.stop);
    let data = design.view(&response, &partition)?;
    let method = match &method {
        MethodIn::Lasso(name) => Method::Lasso(reading(name)?),
        MethodIn::SpikeSlab(basis) => Method::SpikeSlab(basis.view()?),
    };
    let key = share.key;
    let statistics = law.with_view(|law| {
        share.watch(py, |done| core::statistics(&data, law, method, key, draws, done))
    })?;
    Ok(found(py, statistics))
}

/// As [`statistics`], by the Lasso on packed calls.
#[pyfunction]
pub fn genotype_statistics<'py>(
    law: HiddenLawIn<'py>,
    sizes: Vec<usize>,
    response: ResponseIn<'py>,
    covariates: MatrixIn<'py>,
    method: &str,
    share: ShareIn,
) -> PyResult<Found<'py>> {
    let (py, sampler, partition) = (covariates.py(), law.view()?, Partition::new(&sizes));
    let explained = Trait { response: &response.read()?, covariates: view(&covariates)? };
    let (reading, draws) = (reading(method)?, share.start..share.stop);
    let statistics = share.watch(py, |done| {
        core::genotype_statistics(sampler, &explained, &partition, reading, share.key, draws, done)
    })?;
    Ok(found(py, statistics))
}

#[pyfunction]
pub fn stability_counts(
    design: DesignIn<'_>,
    response: ResponseIn<'_>,
    weights: VectorIn<'_>,
    picks: usize,
    paired: bool,
    share: ShareIn,
) -> PyResult<Vec<usize>> {
    let (response, partition) = (response.read()?, Partition::new(&design.sizes));
    let (data, halves) = (
        design.view(&response, &partition)?,
        Halves { weights: weights.as_slice()?, count: share.stop, paired, picks },
    );
    share.watch(design.columns.py(), |done| core::stability_counts(&data, halves, share.key, done))
}
