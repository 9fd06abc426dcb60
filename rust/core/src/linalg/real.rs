use pulp::Simd;

/// `f32` or `f64`, with the vector kernels for any instruction set.
pub trait Real: faer::traits::RealField + num_traits::Float + 'static {
    /// Rounds to this precision.
    fn of(value: f64) -> Self;
    /// The same number in double precision.
    fn wide(self) -> f64;
    /// The inner product of slices of equal length.
    fn dot_with<S: Simd>(simd: S, a: &[Self], b: &[Self]) -> Self;
    /// `y += alpha * x`, for slices of equal length.
    fn axpy_with<S: Simd>(simd: S, alpha: Self, x: &[Self], y: &mut [Self]);
}

macro_rules! real {
    ($real:ty: $split:ident, $split_mut:ident, $splat:ident, $mul_add:ident, $add:ident, $sum:ident, $load:ident) => {
        impl Real for $real {
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn dot_with<S: Simd>(simd: S, a: &[Self], b: &[Self]) -> Self {
                let ((a, a_tail), (b, b_tail)) = (S::$split(a), S::$split(b));
                let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
                // Four running sums hide the latency of the additions.
                let mut sums = [simd.$splat(0.0); 4];
                for (a, b) in a.iter().zip(b) {
                    for k in 0..4 {
                        sums[k] = simd.$mul_add(a[k], b[k], sums[k]);
                    }
                }
                for (&a, &b) in a_rest.iter().zip(b_rest) {
                    sums[0] = simd.$mul_add(a, b, sums[0]);
                }
                sums[1] = simd.$mul_add(simd.$load(a_tail), simd.$load(b_tail), sums[1]);
                let (left, right) = (simd.$add(sums[0], sums[1]), simd.$add(sums[2], sums[3]));
                simd.$sum(simd.$add(left, right))
            }

            #[inline(always)]
            fn axpy_with<S: Simd>(simd: S, alpha: Self, x: &[Self], y: &mut [Self]) {
                let ((x, x_tail), (y, y_tail)) = (S::$split(x), S::$split_mut(y));
                let factor = simd.$splat(alpha);
                for (y, &x) in y.iter_mut().zip(x) {
                    *y = simd.$mul_add(factor, x, *y);
                }
                for (y, x) in y_tail.iter_mut().zip(x_tail) {
                    *y += alpha * x;
                }
            }
        }
    };
}

real!(f32: as_simd_f32s, as_mut_simd_f32s, splat_f32s, mul_add_e_f32s, add_f32s, reduce_sum_f32s, partial_load_f32s);
real!(f64: as_simd_f64s, as_mut_simd_f64s, splat_f64s, mul_add_e_f64s, add_f64s, reduce_sum_f64s, partial_load_f64s);
