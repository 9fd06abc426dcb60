//! Running the core's work without the GIL.

use std::sync::atomic::{AtomicUsize, Ordering};

use knockwise_core::Error;
use knockwise_core::runtime::Workers;
use knockwise_core::statistics::Draws;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(knockwise._core, NotPositiveDefinite, PyValueError);

fn to_python(error: Error) -> PyErr {
    match error {
        Error::NotPositiveDefinite { .. } => NotPositiveDefinite::new_err(error.to_string()),
        Error::NoEigenvalues | Error::Impossible { .. } => PyValueError::new_err(error.to_string()),
        Error::Interrupted | Error::Threads(_) => PyRuntimeError::new_err(error.to_string()),
    }
}

/// Runs `job` on `threads` threads, while the calling thread watches for Ctrl-C.
pub fn run<R: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce() -> knockwise_core::Result<R> + Send,
) -> PyResult<R> {
    run_watched(py, threads, job, |_| Ok(()))
}

/// As [`run`], and calls `watch` now and then. An exception from it cancels the job.
fn run_watched<R: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce() -> knockwise_core::Result<R> + Send,
    watch: impl Fn(Python<'_>) -> PyResult<()> + Sync,
) -> PyResult<R> {
    let workers = Workers::acquire(threads).map_err(to_python)?;
    let mut raised = None;
    let result = py.detach(|| {
        workers.run(job, || {
            raised = Python::attach(|py| py.check_signals().and_then(|()| watch(py))).err();
            raised.is_none()
        })
    });
    workers.release();
    raised.map_or_else(|| result.map_err(to_python), Err)
}

/// The attributes of Python's `Draws`.
#[derive(FromPyObject)]
pub struct DrawsIn {
    key: u64,
    start: usize,
    stop: usize,
    report: Py<PyAny>,
    threads: usize,
}

impl DrawsIn {
    /// As [`run`], and tells `report` now and then how far the draws have come.
    pub fn watch<R: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(Draws<'_>) -> knockwise_core::Result<R> + Send,
    ) -> PyResult<R> {
        let done = &AtomicUsize::new(self.start);
        let tell =
            |py: Python<'_>| self.report.call1(py, (done.load(Ordering::Relaxed),)).map(drop);
        let draws = Draws { seed: self.key, range: self.start..self.stop, done };
        run_watched(py, self.threads, || job(draws), tell)
    }
}
