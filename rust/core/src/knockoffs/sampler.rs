//! Drawing knockoffs.

use faer::prelude::ReborrowMut;
use faer::{Mat, MatMut, MatRef};

use super::noise;
use super::piecewise::{Pieces, Piecewise};
use crate::Result;
use crate::linalg::{Cholesky, Envelope, Matrix, Real, axpy, for_each_tile, row_tiles};
use crate::random::{Draw, fill_normal};

const TILE: usize = 256;

/// The two kinds of noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Independent standard normals.
    Gaussian,
    /// sqrt(n) times a random orthonormal frame, orthogonal to the constant and all columns. It
    /// needs n >= 1 + columns + candidates, and a construction from the sample covariance.
    FixedX,
}

/// The knockoffs' law, given X.
#[derive(Clone, Copy)]
pub struct Law<'a> {
    /// How it is held.
    pub form: Form<'a>,
    /// Multiplies each row's normal noise. It is empty if all rows are alike.
    pub row_scale: &'a [f64],
}

/// The two ways to hold a law.
#[derive(Clone, Copy)]
pub enum Form<'a> {
    /// In square matrices.
    Dense(Dense<'a>),
    /// For too many columns for those.
    Piecewise(Piecewise<'a>),
}

/// A borrowed [`super::Construction`], with its kind of noise.
#[derive(Clone, Copy)]
pub struct Dense<'a> {
    /// See [`super::Construction::shift`].
    pub shift: MatRef<'a, f64>,
    /// See [`super::Construction::noise_factor`].
    pub noise_factor: MatRef<'a, f64>,
    /// The kind of noise.
    pub kind: Kind,
}

enum Noise {
    /// Normal on the mean's rows. Below them, a triangle stands for `hidden` more normal rows.
    Normal {
        hidden: usize,
    },
    Frame {
        span: Mat<f64>,
    },
    /// The frame starts on the mean's last row, the direction of y's residual.
    CompressedFrame {
        samples: usize,
    },
}

/// Draws knockoffs for one data set. Draws share only what is a function of X.
pub struct Sampler<T> {
    mean: Matrix<T>,
    source: Source<T>,
    row_scale: Vec<T>,
    rows: usize,
}

enum Source<T> {
    Dense(Noise, Envelope<T>),
    Piecewise(Pieces<T>),
}

/// The square upper triangular R with R'R = [X y]'[X y], given X'X/n, for standardized X and y.
pub fn compress(
    x: MatRef<'_, f64>,
    correlation: MatRef<'_, f64>,
    y: &[f64],
) -> Result<Matrix<f64>> {
    let (n, size) = (x.nrows() as f64, x.ncols());
    let y = MatRef::from_column_major_slice(y, y.len(), 1);
    let with_y = crate::linalg::product(x.transpose(), y)?;
    let lower = Matrix::from_fn(size + 1, size + 1, |i, j| match (i == size, j == size) {
        (false, false) => n * correlation[(i, j)],
        (true, false) => with_y[(j, 0)],
        (true, true) => y.squared_norm_l2(),
        (false, true) => 0.0,
    });
    let lower = Cholesky::semidefinite(lower, 1e-14 * n)?.into_lower();
    let mut upper = Matrix::zeros(size + 1, size + 1);
    upper.view_mut().copy_from(lower.view().transpose());
    Ok(upper)
}

impl<T: Real> Sampler<T> {
    /// Knockoffs with a row for each row of the centred `x`.
    pub fn explicit(x: MatRef<'_, f64>, law: Law<'_>) -> Result<Self> {
        let (rows, row_scale) = (x.nrows(), law.row_scale.iter().map(|&s| T::of(s)).collect());
        match law.form {
            Form::Dense(law) => {
                let noise = match law.kind {
                    Kind::Gaussian => Noise::Normal { hidden: 0 },
                    Kind::FixedX => Noise::Frame { span: noise::span(x) },
                };
                Ok(Self { row_scale, ..Self::new(x, false, law, noise, rows)? })
            }
            Form::Piecewise(law) => {
                let source = Source::Piecewise(Pieces::new(law, Self::resolution()));
                Ok(Self { mean: Matrix::copy_of(law.mean), source, row_scale, rows })
            }
        }
    }

    /// Entries this small can't change a rounded sum. They are what an inverse holds in place of
    /// zeros, so without them a banded precision gives banded factors.
    fn resolution() -> f64 {
        1e-3 * T::epsilon().wide()
    }

    /// Knockoffs on at most `root.nrows() + candidates` rows, whatever the number of samples.
    ///
    /// `root` is X's part of [`compress`], and `samples` must exceed its rows. Padded with zeros,
    /// its result and the knockoffs have the Gram matrix of centred explicit ones, in law.
    pub fn compressed(root: MatRef<'_, f64>, samples: usize, law: Dense<'_>) -> Result<Self> {
        let (candidates, hidden) = (law.shift.ncols(), samples - 1 - root.nrows());
        let (noise, extra) = match law.kind {
            Kind::Gaussian => (Noise::Normal { hidden }, candidates.min(hidden)),
            Kind::FixedX => (Noise::CompressedFrame { samples }, candidates),
        };
        Self::new(root, true, law, noise, root.nrows() + extra)
    }

    fn new(
        x: MatRef<'_, f64>,
        triangular: bool,
        law: Dense<'_>,
        noise: Noise,
        rows: usize,
    ) -> Result<Self> {
        let resolution = Self::resolution();
        let shift = Envelope::<f64>::new(law.shift, resolution);
        let mut mean = Matrix::<T>::zeros(x.nrows(), law.shift.ncols());
        for_each_tile(row_tiles(mean.view_mut(), TILE), |start, tile| {
            let x = x.subrows(start, tile.nrows());
            let mut exact = Matrix::copy_of(x.get(.., x.ncols() - tile.ncols()..));
            shift.add_product(exact.view_mut(), x, triangular.then_some(start), -1.0)?;
            faer::zip!(tile, exact.view()).for_each(|faer::unzip!(out, x)| *out = T::of(*x));
            Ok(())
        })?;
        let factor = Envelope::new(law.noise_factor.transpose(), resolution);
        Ok(Self { mean, source: Source::Dense(noise, factor), row_scale: Vec::new(), rows })
    }

    /// A matrix of the right size for [`Sampler::draw`].
    pub fn buffer(&self) -> Matrix<T> {
        Matrix::zeros(self.rows, self.mean.columns())
    }

    /// Writes one draw's knockoffs of the candidates to `out`.
    pub fn draw(&self, draw: Draw, out: &mut Matrix<T>) -> Result<()> {
        let (top, width) = (self.mean.rows(), self.mean.columns());
        let (noise, factor) = match &self.source {
            Source::Dense(noise, factor) => (noise, factor),
            Source::Piecewise(pieces) => {
                pieces.draw(draw, &self.row_scale, out)?;
                (0..width).for_each(|j| axpy(T::one(), self.mean.column(j), out.column_mut(j)));
                return Ok(());
            }
        };
        for j in 0..width {
            let (upper, lower) = out.column_mut(j).split_at_mut(top);
            upper.copy_from_slice(self.mean.column(j));
            lower.fill(T::zero());
        }
        match noise {
            Noise::Normal { hidden } => self.add_normal(factor, draw, *hidden, out.view_mut()),
            Noise::Frame { span } => {
                let frame = noise::frame(&mut draw.stream(0), span.as_ref(), width)?;
                Self::add_frame(factor, &frame, top, out.view_mut())
            }
            Noise::CompressedFrame { samples } => {
                let frame = noise::compressed_frame(&mut draw.stream(0), samples - top, width);
                Self::add_frame(factor, &frame, *samples, out.view_mut().get_mut(top - 1.., ..))
            }
        }
    }

    fn add_normal(
        &self,
        factor: &Envelope<T>,
        draw: Draw,
        hidden: usize,
        out: MatMut<'_, T>,
    ) -> Result<()> {
        let (upper, lower) = out.split_at_row_mut(self.mean.rows());
        let full = row_tiles(upper, TILE).into_iter().map(|(_, tile)| (None, tile));
        let triangle = row_tiles(lower, TILE).into_iter().map(|(start, tile)| (Some(start), tile));
        for_each_tile(full.chain(triangle).enumerate().collect(), |index, (diagonal, mut tile)| {
            let mut rng = draw.stream(index as u32);
            let mut normal = Matrix::zeros(tile.nrows(), tile.ncols());
            match diagonal {
                None => fill_normal(&mut rng, normal.values_mut()),
                Some(first) => noise::fill_triangle(&mut rng, &mut normal, first, hidden),
            }
            noise::scale_rows(&mut normal, &self.row_scale, index * TILE);
            factor.add_product(tile.rb_mut(), normal.view(), diagonal, T::one())
        })
    }

    fn add_frame(
        factor: &Envelope<T>,
        frame: &Mat<f64>,
        samples: usize,
        out: MatMut<'_, T>,
    ) -> Result<()> {
        for_each_tile(row_tiles(out, TILE), |start, tile| {
            let rows = Matrix::copy_of(frame.subrows(start, tile.nrows()));
            factor.add_product(tile, rows.view(), None, T::of((samples as f64).sqrt()))
        })
    }
}
