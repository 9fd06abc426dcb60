//! Knockoff noise as a sum of independent pieces, each on a few of very many columns.

use faer::MatRef;
use faer::prelude::Reborrow;

use super::noise::scale_rows;
use crate::Result;
use crate::linalg::{Envelope, Matrix, Real, add_product, for_each_tile, product, row_tiles};
use crate::random::{Draw, fill_normal};

const TILE: usize = 256;

/// Standard normals times `factor` are added to `columns`.
pub struct Piece<'a> {
    /// Among the candidates.
    pub columns: &'a [usize],
    /// With a column for each of them.
    pub factor: MatRef<'a, f64>,
}

/// The knockoffs' law for one X.
#[derive(Clone, Copy)]
pub struct Piecewise<'a> {
    /// Rows by candidates.
    pub mean: MatRef<'a, f64>,
    /// The noise.
    pub pieces: &'a [Piece<'a>],
    /// Orthonormal columns, along which there is no noise.
    pub span: MatRef<'a, f64>,
}

pub(super) struct Pieces<T> {
    pieces: Vec<(usize, Vec<usize>, Envelope<T>)>,
    span: Matrix<T>,
}

impl<T: Real> Pieces<T> {
    pub fn new(law: Piecewise<'_>, resolution: f64) -> Self {
        let pack = |piece: &Piece<'_>| {
            (piece.factor.nrows(), piece.columns.to_vec(), Envelope::new(piece.factor, resolution))
        };
        Self { pieces: law.pieces.iter().map(pack).collect(), span: Matrix::copy_of(law.span) }
    }

    /// Overwrites `out` with the noise.
    pub fn draw(&self, draw: Draw, row_scale: &[T], out: &mut Matrix<T>) -> Result<()> {
        out.values_mut().fill(T::zero());
        for_each_tile(row_tiles(out.view_mut(), TILE), |start, mut tile| {
            let mut rng = draw.stream((start / TILE) as u32);
            for (depth, columns, factor) in &self.pieces {
                let mut normal = Matrix::zeros(tile.nrows(), *depth);
                let mut noise = Matrix::zeros(tile.nrows(), columns.len());
                fill_normal(&mut rng, normal.values_mut());
                scale_rows(&mut normal, row_scale, start);
                factor.add_product(noise.view_mut(), normal.view(), None, T::one())?;
                for (k, &j) in columns.iter().enumerate() {
                    faer::zip!(tile.as_mut().col_mut(j), noise.view().col(k))
                        .for_each(|faer::unzip!(out, x)| *out += *x);
                }
            }
            Ok(())
        })?;
        let inside = product(self.span.view().transpose(), out.view().rb())?;
        add_product(out.view_mut(), self.span.view(), inside.view(), -T::one())
    }
}
