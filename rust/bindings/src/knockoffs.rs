use knockwise_core::knockoffs::{self, Kind, Law, Method};
use knockwise_core::linalg::Partition;
use knockwise_core::random::Draw;
use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorOut, to_numpy, view};
use crate::job::run;

/// The attributes of Python's `Law`.
#[derive(FromPyObject)]
pub struct LawIn<'py> {
    shift: MatrixIn<'py>,
    noise_factor: MatrixIn<'py>,
    fixed_x: bool,
}

impl LawIn<'_> {
    pub fn view(&self) -> PyResult<Law<'_>> {
        let kind = if self.fixed_x { Kind::FixedX } else { Kind::Gaussian };
        Ok(Law { shift: view(&self.shift)?, noise_factor: view(&self.noise_factor)?, kind })
    }
}

#[pyfunction]
pub fn construct<'py>(
    covariance: MatrixIn<'py>,
    sizes: Vec<usize>,
    method: &str,
    threads: usize,
) -> PyResult<(VectorOut<'py>, MatrixOut<'py>, MatrixOut<'py>, bool)> {
    let method = match method {
        "maxent" => Method::MaxEnt,
        "mvr" => Method::Mvr,
        "sdp" => Method::Sdp,
        "equi" => Method::Equi,
        _ => return Err(PyValueError::new_err(format!("unknown method {method}"))),
    };
    let (py, covariance) = (covariance.py(), view(&covariance)?);
    let built =
        run(py, threads, || knockoffs::construct(covariance, &Partition::new(&sizes), method))?;
    let (shift, noise_factor) = (to_numpy(py, built.shift), to_numpy(py, built.noise_factor));
    Ok((built.s.into_pyarray(py), shift, noise_factor, built.converged))
}

#[pyfunction]
pub fn swaps(seed: u64, index: u32, groups: usize) -> Vec<bool> {
    Draw { seed, index }.swaps(groups)
}

#[pyclass(frozen, module = "knockwise._core")]
pub struct Sampler(knockoffs::Sampler<f64>);

#[pymethods]
impl Sampler {
    #[new]
    fn new(x: MatrixIn<'_>, law: LawIn<'_>, threads: usize) -> PyResult<Self> {
        let (py, x, law) = (x.py(), view(&x)?, law.view()?);
        run(py, threads, || knockoffs::Sampler::explicit(x, law)).map(Self)
    }

    fn draw<'py>(
        &self,
        py: Python<'py>,
        seed: u64,
        index: u32,
        threads: usize,
    ) -> PyResult<MatrixOut<'py>> {
        let mut out = self.0.buffer();
        run(py, threads, || self.0.draw(Draw { seed, index }, &mut out))?;
        Ok(to_numpy(py, out))
    }
}
