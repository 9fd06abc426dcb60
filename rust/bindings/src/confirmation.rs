use knockwise_core::confirmation::{self, Table};
use knockwise_core::genetics::Site;
use pyo3::prelude::*;

use crate::arrays::{MatrixIn, VectorIn, view};
use crate::genetics::CallsIn;
use crate::job::run;
use crate::lasso::ResponseIn;
use crate::repairs::WhiteningIn;

/// The attributes of Python's `Table`.
#[derive(FromPyObject)]
pub struct TableIn<'py> {
    dense: MatrixIn<'py>,
    origins: VectorIn<'py>,
    calls: Option<CallsIn<'py>>,
    whitening: Option<WhiteningIn>,
    straight: bool,
}

/// The fields of `Confirmation`.
#[pyfunction]
pub fn confirm(
    table: TableIn<'_>,
    response: ResponseIn<'_>,
    start: Vec<usize>,
    groups: Vec<Vec<usize>>,
    threads: usize,
) -> PyResult<(Vec<f64>, Vec<bool>, Vec<f64>)> {
    let (dense, origins) = (view(&table.dense)?, table.origins.as_slice()?);
    let (calls, response) =
        (table.calls.as_ref().map(CallsIn::view).transpose()?, response.read()?);
    let whitening = &table.whitening.map(Into::into).unwrap_or_default();
    let straight = table.straight;
    let found = run(table.dense.py(), threads, || {
        let sites = &calls.as_ref().map(Site::all).unwrap_or_default();
        confirmation::confirm(
            &Table { dense, sites, origins, whitening, straight },
            &response,
            &start,
            &groups,
        )
    })?;
    Ok((found.pvalues, found.curved, found.residuals))
}
