//! Vector kernels, compiled for each instruction set and chosen at run time. Sums keep a fixed
//! number of partial sums, so their rounding is the same on all of them.

use super::Real;

const LANES: usize = 32;

#[inline(always)]
fn lanewise_sum<T: Real>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T {
    let length = a.len().min(b.len());
    let (a, a_rest) = a[..length].as_chunks::<LANES>();
    let (b, b_rest) = b[..length].as_chunks::<LANES>();
    let mut lanes = [T::zero(); LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let rest = a_rest.iter().zip(b_rest).fold(T::zero(), |total, (&a, &b)| total + term(a, b));
    fold_lanes(&lanes) + rest
}

// Inlined, the reduction makes the compiler vectorise the loop above at a narrower width.
#[inline(never)]
fn fold_lanes<T: Real>(lanes: &[T; LANES]) -> T {
    let quarter: [T; 8] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 16] + lanes[i + 24]));
    quarter.into_iter().fold(T::zero(), |total, lane| total + lane)
}

/// The inner product. A shorter vector counts as padded with zeros.
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || lanewise_sum(a, b, |a, b| a * b),
    )
}

/// The sum of the entries.
pub fn sum<T: Real>(a: &[T]) -> T {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || lanewise_sum(a, a, |a, _| a),
    )
}

/// `y += alpha * x`. A shorter `x` counts as padded with zeros.
pub fn axpy<T: Real>(alpha: T, x: &[T], y: &mut [T]) {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        move || y.iter_mut().zip(x).for_each(move |(y, &x)| *y += alpha * x),
    );
}

/// `x *= alpha`.
pub fn scale<T: Real>(alpha: T, x: &mut [T]) {
    x.iter_mut().for_each(|x| *x *= alpha);
}
