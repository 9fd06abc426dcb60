//! Vector operations, on the widest instruction set that the processor turns out to have.

use pulp::{Arch, Simd, WithSimd};

use super::Real;

struct Dot<'a, T>(&'a [T], &'a [T]);

impl<T: Real> WithSimd for Dot<'_, T> {
    type Output = T;
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> T {
        T::dot_with(simd, self.0, self.1)
    }
}

struct Axpy<'a, T>(T, &'a [T], &'a mut [T]);

impl<T: Real> WithSimd for Axpy<'_, T> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        T::axpy_with(simd, self.0, self.1, self.2);
    }
}

/// The inner product. A shorter vector counts as padded with zeros.
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    let length = a.len().min(b.len());
    Arch::new().dispatch(Dot(&a[..length], &b[..length]))
}

/// `y += alpha * x`, as far as both reach.
pub fn axpy<T: Real>(alpha: T, x: &[T], y: &mut [T]) {
    let length = x.len().min(y.len());
    Arch::new().dispatch(Axpy(alpha, &x[..length], &mut y[..length]));
}

/// The sum of the entries.
pub fn sum<T: Real>(x: &[T]) -> T {
    let ones = [T::one(); 256];
    x.chunks(ones.len()).fold(T::zero(), |total, chunk| total + dot(chunk, &ones))
}

/// `x *= alpha`.
pub fn scale<T: Real>(alpha: T, x: &mut [T]) {
    x.iter_mut().for_each(|x| *x *= alpha);
}

/// Scales to a sum of squares of `samples`, unless all is zero.
pub fn normalise<T: Real>(column: &mut [T], samples: usize) {
    let squares = dot(column, column).wide();
    if squares > 0.0 {
        scale(T::of((samples as f64 / squares).sqrt()), column);
    }
}

/// Drops the trailing zeros, of which compressed columns have many.
pub fn trimmed<T: Real>(column: &[T]) -> &[T] {
    &column[..column.iter().rposition(|x| !x.is_zero()).map_or(0, |last| last + 1)]
}

/// The same numbers in another precision.
pub fn narrow<T: Real>(column: &[f64]) -> Vec<T> {
    column.iter().map(|&x| T::of(x)).collect()
}
