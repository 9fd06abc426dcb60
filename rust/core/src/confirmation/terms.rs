//! The columns, and the functions of them that a fit may hold.

use std::borrow::Cow;

use faer::MatRef;
use rayon::prelude::*;

use crate::genetics::{Site, standardized};
use crate::linalg::{Matrix, normalise, sum};
use crate::whitening::Whitening;

/// Entries that are worth a task of their own.
const TASK: usize = 1 << 18;

/// Standardized columns: the dense ones, then the packed.
pub struct Table<'a> {
    /// Column-major.
    pub dense: MatRef<'a, f64>,
    /// May be empty.
    pub sites: &'a [Site<'a>],
    /// For each dense column, where the zero of its own units lies.
    pub origins: &'a [f64],
    /// The response has been through it, and the columns haven't. Only squared loss allows one.
    pub whitening: &'a Whitening,
    /// Whether a fit's link must stay straight.
    pub straight: bool,
}

impl Table<'_> {
    pub(super) fn rows(&self) -> usize {
        self.dense.nrows()
    }

    pub(super) fn width(&self) -> usize {
        self.dense.ncols() + self.sites.len()
    }

    pub(super) fn column(&self, j: usize) -> Cow<'_, [f64]> {
        match j.checked_sub(self.dense.ncols()) {
            Some(k) => standardized(&self.sites[k..=k], self.rows()).into_values().into(),
            None => match self.dense.col(j).try_as_col_major() {
                Some(column) => column.as_slice().into(),
                None => self.dense.col(j).iter().copied().collect(),
            },
        }
    }

    pub(super) fn whitened(&self, mut columns: Matrix<f64>) -> Matrix<f64> {
        (0..columns.columns()).for_each(|k| self.whitening.apply(columns.column_mut(k)));
        columns
    }

    /// Whether the column has a logarithm.
    pub(super) fn is_positive(&self, j: usize) -> bool {
        self.origins.get(j).is_some_and(|origin| self.column(j).iter().all(|x| x - origin > 1e-12))
    }

    /// A standardized column for each term.
    pub(super) fn evaluate(&self, terms: &[Term]) -> Matrix<f64> {
        let mut values = Matrix::zeros(self.rows(), terms.len());
        let columns = values.values_mut().par_chunks_mut(self.rows()).zip(terms);
        columns.with_min_len(TASK.div_ceil(self.rows())).for_each(|(out, &term)| {
            out.copy_from_slice(&self.column(term.columns()[0]));
            match term {
                Term::Linear(_) => return,
                Term::Log(j) => out.iter_mut().for_each(|x| *x = (*x - self.origins[j]).ln()),
                Term::Product(..) => {}
                Term::Hinge(_, cut) | Term::Crossed(_, cut, _) => {
                    out.iter_mut().for_each(|x| *x = (*x - cut).max(0.0));
                }
                Term::Step(_, cut) => out.iter_mut().for_each(|x| *x = f64::from(*x > cut)),
            }
            if let Term::Product(_, j) | Term::Crossed(_, _, j) = term {
                out.iter_mut().zip(self.column(j).iter()).for_each(|(x, other)| *x *= other);
            }
            let mean = sum(out) / self.rows() as f64;
            out.iter_mut().for_each(|x| *x -= mean);
            normalise(out, self.rows());
        });
        values
    }
}

/// A function of one or two columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Term {
    Linear(usize),
    Log(usize),
    /// The lesser column comes first. A square has the same one twice.
    Product(usize, usize),
    /// How far the column lies above a cut.
    Hinge(usize, f64),
    /// Whether it lies above a cut.
    Step(usize, f64),
    /// A hinge times another column, of which ratios can be made.
    Crossed(usize, f64, usize),
}

impl Term {
    pub fn columns(self) -> [usize; 2] {
        match self {
            Self::Product(j, k) | Self::Crossed(j, _, k) => [j, k],
            Self::Linear(j) | Self::Log(j) | Self::Hinge(j, _) | Self::Step(j, _) => [j, j],
        }
    }

    pub fn is_curved(self) -> bool {
        !matches!(self, Self::Linear(_))
    }

    /// Whether it depends on any of these sorted columns.
    pub fn reads(self, columns: &[usize]) -> bool {
        self.columns().iter().any(|j| columns.binary_search(j).is_ok())
    }
}

/// Multiplies each row by its weight.
pub(super) fn weighted(mut columns: Matrix<f64>, weights: &[f64]) -> Matrix<f64> {
    if weights.iter().any(|&weight| weight != 1.0) {
        let each = columns.values_mut().par_chunks_mut(weights.len());
        each.with_min_len(TASK.div_ceil(weights.len())).for_each(|column| {
            column.iter_mut().zip(weights).for_each(|(x, weight)| *x *= weight);
        });
    }
    columns
}
