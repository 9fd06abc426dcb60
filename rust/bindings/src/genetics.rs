use knockwise_core::genetics::{self, Calls, Hmm, Role, Sampler, Site, Transitions};
use knockwise_core::linalg::Matrix;
use numpy::{
    IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::arrays::{MatrixOut, VectorOut, to_numpy};
use crate::job::run;

/// The attributes of Python's `Calls`.
#[derive(FromPyObject)]
pub struct CallsIn<'py> {
    pub packed: PyReadonlyArray2<'py, u8>,
    rows: usize,
    wide: bool,
}

impl CallsIn<'_> {
    fn view(&self) -> PyResult<Calls<'_>> {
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

/// The attributes of Python's `HiddenLaw`.
#[derive(FromPyObject)]
pub struct HiddenLawIn<'py> {
    tables: TablesIn<'py>,
    pub calls: CallsIn<'py>,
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

impl HiddenLawIn<'_> {
    pub fn view(&self) -> PyResult<Sampler<'_>> {
        Ok(Sampler { hmm: self.tables.view()?, calls: self.calls.view()?, roles: &self.roles })
    }
}

#[pyfunction]
pub fn hmm_knockoffs(
    law: HiddenLawIn<'_>,
    seed: u64,
    index: usize,
    threads: usize,
) -> PyResult<Bound<'_, PyArray1<u8>>> {
    let (py, sampler) = (law.calls.packed.py(), law.view()?);
    Ok(run(py, threads, || sampler.draw(seed, index..index + 1))?.remove(0).into_pyarray(py))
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
    let sites: Vec<_> = py.detach(|| (0..calls.sites()).map(|j| Site::new(calls, j)).collect());
    let entry = |i: usize, j: usize| [sites[j].called as f64, sites[j].mean, sites[j].scale][i];
    Ok(to_numpy(py, Matrix::from_fn(3, sites.len(), entry)))
}

#[pyfunction]
pub fn standardized_calls(calls: CallsIn<'_>) -> PyResult<MatrixOut<'_>> {
    let (py, calls) = (calls.packed.py(), calls.view()?);
    let (mut matrix, mut column) =
        (Matrix::zeros(calls.rows, calls.sites()), vec![0.0; calls.rows]);
    py.detach(|| {
        for j in 0..calls.sites() {
            Site::new(calls, j).add_to(1.0, 0, &mut column);
            matrix
                .column_mut(j)
                .iter_mut()
                .zip(&mut column)
                .for_each(|(x, y)| *x = std::mem::take(y).into());
        }
    });
    Ok(to_numpy(py, matrix))
}
