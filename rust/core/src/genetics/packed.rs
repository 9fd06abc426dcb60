//! Calls as the columns of a design, without unpacking them.

use super::Calls;
use super::lanes::{LANES, Lanes, singly, sum, vectorised};
use crate::Result;
use crate::lasso::Design;
use crate::linalg::{Matrix, Real, add_product, axpy, dot, leading_components, product};

/// One site, standardized by its own mean and deviation. A missing call counts as the mean.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    bytes: &'a [u8],
    wide: bool,
    /// The number of calls that aren't missing.
    pub called: usize,
    /// Their mean.
    pub mean: f64,
    /// One over the root mean square of all rows' deviations; 0 for a constant site.
    pub scale: f64,
}

/// Where each lane's call starts in a word. Seen as constants, they would be folded into a
/// different operation for each lane, and nothing would be vectorised.
#[inline(always)]
fn shifts() -> [u32; LANES] {
    std::hint::black_box(std::array::from_fn(|l| 2 * l as u32))
}

impl<'a> Site<'a> {
    /// Site `j` of `calls`.
    pub fn new(calls: Calls<'a>, j: usize) -> Self {
        let (bytes, mut sums) = (calls.site(j), [0_u64; 3]);
        if calls.wide {
            for x in bytes.iter().filter(|&&x| x != u8::MAX).map(|&x| u64::from(x)) {
                sums = [sums[0] + 1, sums[1] + x, sums[2] + x * x];
            }
        } else {
            vectorised!(for &word in bytes.as_chunks::<4>().0 {
                let word = u32::from_le_bytes(word);
                let (low, high) = (word & 0x5555_5555, word >> 1 & 0x5555_5555);
                let [one, two, missing] =
                    [low & !high, high & !low, low & high].map(|x| u64::from(x.count_ones()));
                sums = [sums[0] + 16 - missing, sums[1] + one + 2 * two, sums[2] + one + 4 * two];
            });
        }
        let [called, sum, squares] = sums.map(|x| x as f64);
        let mean = sum / called.max(1.0);
        let variance = (squares - sum * mean) / calls.rows as f64;
        let scale = if variance > 1e-12 { variance.sqrt().recip() } else { 0.0 };
        Self { bytes, wide: calls.wide, called: called as usize, mean, scale }
    }

    /// Every site of `calls`.
    pub fn all(calls: &Calls<'a>) -> Vec<Self> {
        (0..calls.sites()).map(|j| Self::new(*calls, j)).collect()
    }

    /// Sixteen individuals' deviations from the mean.
    #[inline(always)]
    fn deviations(&self, tile: usize, shifts: &[u32; LANES]) -> Lanes {
        let mean = self.mean as f32;
        if self.wide {
            let calls = self.bytes.as_chunks::<LANES>().0[tile];
            return Lanes::from_fn(|l| {
                if calls[l] == u8::MAX { 0.0 } else { f32::from(calls[l]) - mean }
            });
        }
        let word = u32::from_le_bytes(self.bytes.as_chunks::<4>().0[tile]);
        Lanes::from_fn(|l| match (word.wrapping_shr(shifts[l]) & 3) as i32 {
            3 => 0.0,
            call => call as f32 - mean,
        })
    }

    fn dot(&self, vector: &[f32]) -> f32 {
        vectorised!({
            let shifts = shifts();
            let (tiles, tail) = vector.as_chunks::<LANES>();
            let mut sums = [Lanes::ZERO; 8];
            for (tile, &values) in singly(tiles.iter().enumerate()) {
                sums[tile % 8] += self.deviations(tile, &shifts) * Lanes(values);
            }
            let last = if tail.is_empty() {
                0.0
            } else {
                dot(&self.deviations(tiles.len(), &shifts).0, tail)
            };
            (sum(&sums).total() + last) * self.scale as f32
        })
    }

    /// `out += alpha * self`, from row `first` on, which is a multiple of 16.
    pub fn add_to(&self, alpha: f32, first: usize, out: &mut [f32]) {
        vectorised!({
            let shifts = shifts();
            let ((tiles, tail), alpha) = (out.as_chunks_mut::<LANES>(), alpha * self.scale as f32);
            for (tile, values) in singly((first / LANES..).zip(&mut *tiles)) {
                *values = (self.deviations(tile, &shifts) * alpha + Lanes(*values)).0;
            }
            if !tail.is_empty() {
                axpy(alpha, &self.deviations(first / LANES + tiles.len(), &shifts).0, tail);
            }
        });
    }
}

/// The sites as dense columns.
pub fn standardized<T: Real>(sites: &[Site<'_>], rows: usize) -> Matrix<T> {
    let (mut matrix, mut column) = (Matrix::zeros(rows, sites.len()), vec![0.0; rows]);
    for (j, site) in sites.iter().enumerate() {
        site.add_to(1.0, 0, &mut column);
        for (out, x) in matrix.column_mut(j).iter_mut().zip(&mut column) {
            *out = T::of(std::mem::take(x).into());
        }
    }
    matrix
}

/// As [`crate::linalg::row_components`] of the standardized calls, unpacking a few at a time.
pub fn row_components(calls: Calls<'_>, count: usize) -> Result<(Vec<f64>, Matrix<f64>)> {
    let sites = Site::all(&calls);
    leading_components(calls.rows, count, |basis| {
        let mut image = Matrix::zeros(calls.rows, basis.ncols());
        for block in sites.chunks((1_usize << 23).div_ceil(calls.rows)) {
            let x = standardized(block, calls.rows);
            let inside = product(x.view().transpose(), basis)?;
            add_product(image.view_mut(), x.view(), inside.view(), 1.0)?;
        }
        Ok(image)
    })
}

/// Dense columns, then sites.
pub struct Packed<'a> {
    /// The number of individuals.
    pub rows: usize,
    /// A shorter one counts as padded with zeros.
    pub dense: &'a [Vec<f32>],
    /// From any number of sets of calls.
    pub sites: Vec<Site<'a>>,
}

impl Design<f32> for Packed<'_> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn columns(&self) -> usize {
        self.dense.len() + self.sites.len()
    }

    fn dot(&self, j: usize, vector: &[f32]) -> f32 {
        match self.dense.get(j) {
            Some(column) => dot(column, vector),
            None => self.sites[j - self.dense.len()].dot(vector),
        }
    }

    fn add_column(&self, j: usize, alpha: f32, first: usize, out: &mut [f32]) {
        match self.dense.get(j) {
            Some(column) => axpy(alpha, column.get(first..).unwrap_or_default(), out),
            None => self.sites[j - self.dense.len()].add_to(alpha, first, out),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::lasso::{Empirical, Smooth, Squared};
    use crate::linalg::{Matrix, gram};
    use crate::random::Draw;

    /// Random calls, a quarter of them missing, and their standardized columns by plain sums.
    fn calls(rows: usize, sites: usize, wide: bool) -> (Vec<u8>, Matrix<f64>) {
        let (shape, mut rng) =
            (Calls { bytes: &[], rows, wide }, Draw { seed: 0, index: 0 }.stream(0));
        let (mut bytes, mut dense) = (vec![0; sites * shape.stride()], Matrix::zeros(rows, sites));
        for (j, site) in bytes.chunks_exact_mut(shape.stride()).enumerate() {
            let codes: Vec<u8> =
                (0..rows).map(|_| [0, 1, 2, 255][rng.random_range(0..4)]).collect();
            let called = || codes.iter().filter(|&&x| x < 3).map(|&x| f64::from(x));
            let mean = called().sum::<f64>() / called().count() as f64;
            let sd = (called().map(|x| (x - mean).powi(2)).sum::<f64>() / rows as f64).sqrt();
            for (x, &code) in
                dense.column_mut(j).iter_mut().zip(&codes).filter(|(_, code)| **code < 3)
            {
                *x = (f64::from(code) - mean) / sd;
            }
            site.copy_from_slice(&shape.packed(&codes));
        }
        (bytes, dense)
    }

    #[test]
    fn packed_columns_act_as_dense_ones_also_when_too_many_to_hold() {
        for (rows, sites, wide) in [(37, 5, false), (48, 5, true), (170_003, 120, false)] {
            let (bytes, dense) = calls(rows, sites, wide);
            let all = (0..sites).map(|j| Site::new(Calls { bytes: &bytes, rows, wide }, j));
            let y: Vec<f32> = dense.column(0).iter().map(|&x| x as f32).collect();
            let design = Packed { rows, dense: &[], sites: all.collect() };
            let mut smooth = Empirical::new(design, Squared { y: y.clone(), samples: rows });
            let (members, mut slope): (Vec<_>, _) = ((0..sites).collect(), vec![0.0; sites]);
            smooth.move_to(&[1], &[2.0]);
            smooth.slope(&mut slope);
            let mut hessian = Matrix::<f32>::zeros(sites, sites);
            smooth.hessian(&members[..3], 0, hessian.view_mut().get_mut(..3, ..3)).unwrap();
            smooth.hessian(&members, 3, hessian.view_mut()).unwrap();
            let exact = gram(dense.view(), 1.0 / rows as f64).unwrap();
            for j in 0..sites {
                assert!((f64::from(slope[j]) - exact[(j, 0)] + 2.0 * exact[(j, 1)]).abs() < 1e-3);
                assert!(
                    (0..sites).all(|i| (f64::from(hessian[(i, j)]) - exact[(i, j)]).abs() < 1e-3)
                );
            }
        }
    }
}
