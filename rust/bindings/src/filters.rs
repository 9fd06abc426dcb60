use knockwise_core::filters::{self, Level};
use numpy::{IntoPyArray, PyArray1, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::{VectorIn, VectorOut};
use crate::job::run;
use crate::side_information::BasisIn;

type Steps<'py> = Bound<'py, PyArray1<usize>>;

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
pub fn least_v(w: VectorIn<'_>) -> PyResult<VectorOut<'_>> {
    Ok(filters::least_v(w.as_slice()?).into_pyarray(w.py()))
}

/// Two groups, or a regression if `side` says where the basis turns to |W|.
#[pyfunction]
pub fn sign_model<'py>(
    w: VectorIn<'py>,
    basis: BasisIn<'py>,
    side: Option<usize>,
) -> PyResult<(Steps<'py>, VectorOut<'py>)> {
    let (py, w, basis) = (w.py(), w.as_slice()?, basis.view()?);
    let pass = run(py, 1, || match side {
        None => filters::two_groups(w, basis),
        Some(side) => filters::sign_regression(w, basis, side),
    })?;
    Ok((pass.steps.into_pyarray(py), pass.effect.into_pyarray(py)))
}

/// `promise` gets each feature's known sign, with NaN for the unexamined.
#[pyfunction]
pub fn examine<'py>(
    w: VectorIn<'py>,
    share: f64,
    promise: &Bound<'py, PyAny>,
) -> PyResult<Steps<'py>> {
    let steps = filters::examine(w.as_slice()?, share, |masked| -> PyResult<_> {
        let sign = |(negative, &size): (&Option<bool>, &f64)| {
            negative
                .map_or(f64::NAN, |negative| if negative { -1.0 } else { f64::from(size > 0.0) })
        };
        let signs: Vec<f64> = masked.negative.iter().zip(&masked.magnitude).map(sign).collect();
        Ok(promise
            .call1((signs.to_pyarray(w.py()),))?
            .extract::<VectorIn<'_>>()?
            .as_slice()?
            .to_vec())
    })?;
    Ok(steps.into_pyarray(w.py()))
}
