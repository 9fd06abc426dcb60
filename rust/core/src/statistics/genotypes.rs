//! The statistics of packed calls.

use faer::MatRef;

use super::dense::{Data, Method};
use super::draws::Draws;
use super::lasso_difference::LassoComparison;
use super::outcome::Outcome;
use super::source::Drawn;
use super::statistic::{Comparison, Statistic};
use crate::Result;
use crate::genetics::{Calls, Packed, Site, standardized};
use crate::lasso::Response;
use crate::linalg::{Matrix, Partition};
use crate::random::Draw;

/// A checked problem whose candidates are calls. The other sites are left out of the fit.
pub struct Genotypes<'a> {
    /// The candidates.
    pub sites: Vec<Site<'a>>,
    /// What they are to explain.
    pub response: &'a Response,
    /// Standardized covariates.
    pub covariates: MatRef<'a, f64>,
    /// The groups of candidates.
    pub partition: &'a Partition,
}

/// The Lasso reads calls without unpacking them.
struct PackedLasso<'a>(LassoComparison<'a>, &'a [Site<'a>], usize);

impl<'a> Statistic<Vec<Site<'a>>> for PackedLasso<'a> {
    type Scratch = ();

    fn scratch(&self) -> Result<()> {
        Ok(())
    }

    fn compare(&self, copies: &mut Vec<Site<'a>>, draw: Draw, (): &mut ()) -> Result<Comparison> {
        let &Self(ref lasso, own, rows) = self;
        let design =
            Packed { rows, dense: &lasso.outcome.unpenalised, sites: [own, copies].concat() };
        lasso.compare(design, draw, &draw.swaps(lasso.partition.groups().len()))
    }
}

impl Genotypes<'_> {
    /// Compares the candidates with knockoffs that are given for each draw.
    pub fn compare_given(
        &self,
        knockoffs: &[Calls<'_>],
        method: Method<'_>,
        draws: &Draws<'_>,
    ) -> Result<Vec<Comparison>> {
        let Self { response, covariates, partition, .. } = *self;
        let ((rows, fixed), first) = (covariates.shape(), draws.range.start);
        if let Method::Lasso(kind) = method {
            let outcome = Outcome::new(covariates, response.clone(), rows);
            let lasso =
                PackedLasso(LassoComparison { outcome, partition, kind }, &self.sites, rows);
            return draws.compare(&Drawn { knockoffs, first, read: Site::all }, &lasso);
        }
        let own: Matrix<f64> = standardized(&self.sites, rows);
        let x = faer::concat![[covariates, own.view()]];
        let data =
            Data { x: x.as_ref(), correlation: None, response, covariates: fixed, partition };
        let read = |calls| standardized(&Site::all(calls), rows);
        data.compare(&Drawn { knockoffs, first, read }, rows, method, draws)
    }
}
