use knockwise_core::genetics::{self, Calls, Hmm, Role, Sampler, Site, Transitions};
use knockwise_core::linalg::Matrix;
use numpy::{
    IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::arrays::{MatrixOut, VectorOut, to_numpy};
use crate::job::{DrawsIn, run};

type BytesOut<'py> = Bound<'py, PyArray1<u8>>;

/// The attributes of Python's `Calls`.
#[derive(FromPyObject)]
pub struct CallsIn<'py> {
    pub packed: PyReadonlyArray2<'py, u8>,
    rows: usize,
    wide: bool,
}

impl CallsIn<'_> {
    pub fn view(&self) -> PyResult<Calls<'_>> {
        Ok(Calls { bytes: self.packed.as_slice()?, rows: self.rows, wide: self.wide })
    }
}

/// The attributes of Python's `Tables`.
#[derive(FromPyObject)]
pub struct TablesIn<'py> {
    stay: Option<PyReadonlyArray1<'py, f32>>,
    moves: PyReadonlyArray3<'py, f32>,
    emissions: PyReadonlyArray3<'py, f32>,
    diploid: bool,
}

impl TablesIn<'_> {
    fn view(&self) -> PyResult<Hmm<'_>> {
        let (moves, shape) = (self.moves.as_slice()?, self.emissions.shape());
        let transitions = match &self.stay {
            Some(stay) => Transitions::Jumps { stay: stay.as_slice()?, jump: moves },
            None => Transitions::Dense(moves),
        };
        let emissions = self.emissions.as_slice()?;
        Ok(Hmm {
            states: shape[2],
            symbols: shape[1],
            transitions,
            emissions,
            diploid: self.diploid,
        })
    }
}

/// The attributes of Python's `SequenceSampler`.
#[derive(FromPyObject)]
pub struct SequenceIn<'py> {
    tables: TablesIn<'py>,
    calls: CallsIn<'py>,
    #[pyo3(from_py_with = roles)]
    roles: Vec<Role>,
}

fn roles(numbers: &Bound<'_, PyAny>) -> PyResult<Vec<Role>> {
    let role = |number: &isize| match number {
        -1 => Role::Given,
        ..0 => Role::Pinned,
        &group => Role::Candidate(group as usize),
    };
    Ok(numbers.extract::<PyReadonlyArray1<'_, isize>>()?.as_slice()?.iter().map(role).collect())
}

impl SequenceIn<'_> {
    pub fn view(&self) -> PyResult<Sampler<'_>> {
        Ok(Sampler { hmm: self.tables.view()?, calls: self.calls.view()?, roles: &self.roles })
    }
}

/// The candidates' packed knockoffs, for each of the draws.
#[pyfunction]
pub fn hmm_knockoffs(sampler: SequenceIn<'_>, draws: DrawsIn) -> PyResult<Vec<BytesOut<'_>>> {
    let (py, sampler) = (sampler.calls.packed.py(), sampler.view()?);
    let drawn = draws.watch(py, |draws| sampler.draw(draws.seed, draws.range))?;
    Ok(drawn.into_iter().map(|bytes| bytes.into_pyarray(py)).collect())
}

#[pyfunction]
pub fn pack_calls(codes: PyReadonlyArray2<'_, u8>, wide: bool) -> PyResult<BytesOut<'_>> {
    let form = Calls { bytes: &[], rows: codes.shape()[1], wide };
    Ok(form.packed(codes.as_slice()?).into_pyarray(codes.py()))
}

#[pyfunction]
pub fn unpack_calls(calls: CallsIn<'_>) -> PyResult<BytesOut<'_>> {
    Ok(calls.view()?.codes().into_pyarray(calls.packed.py()))
}

#[pyfunction]
pub fn call_components(
    calls: CallsIn<'_>,
    count: usize,
    threads: usize,
) -> PyResult<MatrixOut<'_>> {
    let (py, calls) = (calls.packed.py(), calls.view()?);
    Ok(to_numpy(py, run(py, threads, || genetics::row_components(calls, count))?.1))
}

#[pyfunction]
pub fn log_likelihood(tables: TablesIn<'_>, calls: CallsIn<'_>, threads: usize) -> PyResult<f64> {
    let (py, hmm, calls) = (calls.packed.py(), tables.view()?, calls.view()?);
    run(py, threads, || genetics::log_likelihood(&hmm, calls))
}

#[pyfunction]
pub fn expected_counts<'py>(
    tables: TablesIn<'py>,
    calls: CallsIn<'py>,
    threads: usize,
) -> PyResult<(f64, VectorOut<'py>)> {
    let (py, hmm, calls) = (calls.packed.py(), tables.view()?, calls.view()?);
    let (likelihood, counts) = run(py, threads, || genetics::expected_counts(&hmm, calls))?;
    Ok((likelihood, counts.into_pyarray(py)))
}

#[pyfunction]
pub fn merge_order(calls: CallsIn<'_>, threads: usize) -> PyResult<Vec<usize>> {
    let (py, calls) = (calls.packed.py(), calls.view()?);
    run(py, threads, || genetics::merge_order(calls))
}

/// Rows of each site's number of calls, mean, and inverse deviation.
#[pyfunction]
pub fn site_moments(calls: CallsIn<'_>) -> PyResult<MatrixOut<'_>> {
    let (py, calls) = (calls.packed.py(), calls.view()?);
    let sites = py.detach(|| Site::all(&calls));
    let entry = |i: usize, j: usize| [sites[j].called as f64, sites[j].mean, sites[j].scale][i];
    Ok(to_numpy(py, Matrix::from_fn(3, sites.len(), entry)))
}

#[pyfunction]
pub fn standardized_calls(calls: CallsIn<'_>) -> PyResult<MatrixOut<'_>> {
    let (py, calls) = (calls.packed.py(), calls.view()?);
    Ok(to_numpy(py, py.detach(|| genetics::standardized(&Site::all(&calls), calls.rows))))
}
