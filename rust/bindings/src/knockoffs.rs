use knockwise_core::knockoffs::{self, Dense, Form, Kind, Law, Method, Piece, Piecewise};
use knockwise_core::linalg::Partition;
use knockwise_core::random::Draw;
use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorIn, VectorOut, to_numpy, view};
use crate::job::run;

/// The attributes of Python's `Construction`.
#[derive(FromPyObject)]
pub struct LawIn<'py> {
    form: FormIn<'py>,
    row_scale: VectorIn<'py>,
}

#[derive(FromPyObject)]
enum FormIn<'py> {
    Dense { shift: MatrixIn<'py>, noise_factor: MatrixIn<'py>, fixed_x: bool },
    Piecewise { mean: MatrixIn<'py>, pieces: Vec<(Vec<usize>, MatrixIn<'py>)>, span: MatrixIn<'py> },
}

impl LawIn<'_> {
    pub fn with_view<R>(&self, job: impl FnOnce(Law<'_>) -> PyResult<R>) -> PyResult<R> {
        let mut views = Vec::new();
        let form = match &self.form {
            FormIn::Dense { shift, noise_factor, fixed_x } => {
                let kind = if *fixed_x { Kind::FixedX } else { Kind::Gaussian };
                Form::Dense(Dense { shift: view(shift)?, noise_factor: view(noise_factor)?, kind })
            }
            FormIn::Piecewise { mean, pieces, span } => {
                for (columns, factor) in pieces {
                    views.push(Piece { columns, factor: view(factor)? });
                }
                Form::Piecewise(Piecewise { mean: view(mean)?, pieces: &views, span: view(span)? })
            }
        };
        job(Law { form, row_scale: self.row_scale.as_slice()? })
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
        "ascent" => Method::Ascent,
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
        let (py, x) = (x.py(), view(&x)?);
        law.with_view(|law| run(py, threads, || knockoffs::Sampler::explicit(x, law))).map(Self)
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
