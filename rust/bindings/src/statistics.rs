use knockwise_core::genetics::Site;
use knockwise_core::lasso::Response;
use knockwise_core::linalg::{Matrix, Partition};
use knockwise_core::statistics::{
    self as core, Comparison, Data, Genotypes, Halves, LassoStatistic, Method,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, MatrixOut, VectorIn, to_numpy, view};
use crate::genetics::CallsIn;
use crate::job::DrawsIn;
use crate::knockoffs::LawIn;
use crate::lasso::ResponseIn;
use crate::side_information::BasisIn;

/// The attributes of Python's `Design`.
#[derive(FromPyObject)]
pub struct DesignIn<'py> {
    columns: MatrixIn<'py>,
    correlation: Option<MatrixIn<'py>>,
    adjusted: usize,
    sizes: Vec<usize>,
}

impl DesignIn<'_> {
    fn view<'a>(&'a self, response: &'a Response, partition: &'a Partition) -> PyResult<Data<'a>> {
        let correlation = self.correlation.as_ref().map(view).transpose()?;
        Ok(Data {
            x: view(&self.columns)?,
            correlation,
            response,
            covariates: self.adjusted,
            partition,
        })
    }
}

/// The candidates and their knockoffs, in the forms that Python's `Law._sources` yields.
#[derive(FromPyObject)]
pub enum SourceIn<'py> {
    Sampled { design: DesignIn<'py>, construction: LawIn<'py> },
    Given { design: DesignIn<'py>, knockoffs: Vec<MatrixIn<'py>> },
    Packed { calls: CallsIn<'py>, covariates: MatrixIn<'py>, knockoffs: Vec<CallsIn<'py>> },
}

/// A Lasso statistic by its name, or the basis of the spike-and-slab prior.
#[derive(FromPyObject)]
pub enum MethodIn<'py> {
    Lasso(String),
    SpikeSlab(BasisIn<'py>),
}

impl MethodIn<'_> {
    fn view(&self) -> PyResult<Method<'_>> {
        Ok(match self {
            Self::SpikeSlab(basis) => Method::SpikeSlab(basis.view()?),
            Self::Lasso(name) => Method::Lasso(match name.as_str() {
                "lasso" => LassoStatistic::Tuned,
                "lasso_cv" => LassoStatistic::CrossValidated,
                "lasso_entry" => LassoStatistic::Entry,
                other => return Err(PyValueError::new_err(format!("unknown statistic {other}"))),
            }),
        })
    }
}

/// The fields of `Comparison`, each with a row for each draw.
#[pyfunction]
pub fn statistics<'py>(
    py: Python<'py>,
    source: SourceIn<'py>,
    sizes: Vec<usize>,
    response: ResponseIn<'py>,
    method: MethodIn<'py>,
    draws: DrawsIn,
) -> PyResult<(MatrixOut<'py>, MatrixOut<'py>, MatrixOut<'py>, Vec<bool>)> {
    let (response, partition, method) =
        (&response.read()?, &Partition::new(&sizes), method.view()?);
    let found = match &source {
        SourceIn::Sampled { design, construction } => {
            let data = design.view(response, partition)?;
            construction.with_view(|law| draws.watch(py, |d| data.compare_sampled(law, method, &d)))
        }
        SourceIn::Given { design, knockoffs } => {
            let data = design.view(response, partition)?;
            let given: Vec<_> = knockoffs.iter().map(view).collect::<PyResult<_>>()?;
            draws.watch(py, |draws| data.compare_given(&given, method, &draws))
        }
        SourceIn::Packed { calls, covariates, knockoffs } => {
            let (sites, covariates) = (Site::all(&calls.view()?), view(covariates)?);
            let given: Vec<_> = knockoffs.iter().map(CallsIn::view).collect::<PyResult<_>>()?;
            let data = Genotypes { sites, response, covariates, partition };
            draws.watch(py, |draws| data.compare_given(&given, method, &draws))
        }
    }?;
    let stack = |part: fn(&Comparison) -> &[f64]| {
        to_numpy(py, Matrix::from_fn(found.len(), part(&found[0]).len(), |m, j| part(&found[m])[j]))
    };
    let converged = found.iter().map(|one| one.converged).collect();
    Ok((stack(|one| &one.w), stack(|one| &one.coef), stack(|one| &one.prior), converged))
}

#[pyfunction]
pub fn stability_counts(
    design: DesignIn<'_>,
    response: ResponseIn<'_>,
    weights: VectorIn<'_>,
    picks: usize,
    paired: bool,
    draws: DrawsIn,
) -> PyResult<Vec<usize>> {
    let (response, partition) = (response.read()?, Partition::new(&design.sizes));
    let (data, halves) = (
        design.view(&response, &partition)?,
        Halves { weights: weights.as_slice()?, paired, picks },
    );
    draws.watch(design.columns.py(), |draws| core::stability_counts(&data, halves, draws))
}
