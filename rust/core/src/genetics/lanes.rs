//! Arithmetic on one number for each of sixteen individuals. It never fuses operations, so every
//! instruction set gives the same bits.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Mul, Sub};

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

pub(super) const LANES: usize = 16;

/// A state or a call for each individual.
pub(super) type Bytes = [u8; LANES];

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub [f32; LANES]);

/// Compiles `$body`, and what it inlines, for the widest instruction set that the processor has.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::genetics::lanes::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(super) use vectorised;

/// The bound makes the closure a plain `FnOnce`. Any other kind is called through a shim, which
/// isn't inlined and so misses the instruction set.
#[inline(always)]
pub(super) fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}

/// For loops over lanes. It keeps the compiler from vectorising across their items, by gathers,
/// which takes several times as long as a vector for each item.
#[inline(always)]
pub(super) fn singly<I: IntoIterator>(items: I) -> impl Iterator<Item = I::Item> {
    items.into_iter().inspect(|_| std::hint::black_box(()))
}

macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl<R: Into<Lanes>> $name<R> for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(mut self, other: R) -> Self {
                let other: Self = other.into();
                for l in 0..LANES {
                    self.0[l] = self.0[l].$method(other.0[l]);
                }
                self
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl From<f32> for Lanes {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; LANES])
    }
}

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
    pub const ONE: Self = Self([1.0; LANES]);

    #[inline(always)]
    pub fn from_fn(entry: impl Fn(usize) -> f32) -> Self {
        let mut lanes = Self::ZERO;
        for (l, lane) in lanes.0.iter_mut().enumerate() {
            *lane = entry(l);
        }
        lanes
    }

    #[inline(always)]
    pub fn of(bytes: Bytes) -> Self {
        Self::from_fn(|l| bytes[l].into())
    }

    /// In [0, 1).
    #[inline(always)]
    pub fn uniform(rng: &mut ChaCha8Rng) -> Self {
        let mut bits = [0_u32; LANES];
        rng.fill(&mut bits);
        Self::from_fn(|l| (bits[l] >> 8) as i32 as f32 / 16_777_216.0)
    }

    /// 1 where it equals `value`, else 0.
    #[inline(always)]
    pub fn equals(self, value: f32) -> Self {
        Self::from_fn(|l| if self.0[l] == value { 1.0 } else { 0.0 })
    }

    /// 1 / x, and 0 for 0.
    #[inline(always)]
    pub fn inverse(self) -> Self {
        Self::from_fn(|l| if self.0[l] >= f32::MIN_POSITIVE { 1.0 / self.0[l] } else { 0.0 })
    }

    /// The sum over the individuals.
    #[inline(always)]
    pub fn total(self) -> f32 {
        let half: [f32; 8] = from_fn(|l| self.0[l] + self.0[l + 8]);
        let quarter: [f32; 4] = from_fn(|l| half[l] + half[l + 4]);
        (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
    }
}

#[inline(always)]
pub(super) fn sum(vector: &[Lanes]) -> Lanes {
    let mut total = Lanes::ZERO;
    for &x in singly(vector) {
        total += x;
    }
    total
}

#[inline(always)]
pub(super) fn indicate(states: Bytes, out: &mut [Lanes]) {
    let (states, mut k) = (Lanes::of(states), 0.0);
    for out in singly(out) {
        *out = states.equals(k);
        k += 1.0;
    }
}

/// Scales to a sum of 1, unless all is 0.
#[inline(always)]
pub(super) fn normalise(vector: &mut [Lanes]) {
    let scale = sum(vector).inverse();
    for x in singly(vector) {
        *x = *x * scale;
    }
}

/// A state for each individual, with chances in proportion to the products of `weights`, which it
/// overwrites, and `factors`.
#[inline(always)]
pub(super) fn choose(weights: &mut [Lanes], factors: &[Lanes], rng: &mut ChaCha8Rng) -> Bytes {
    let (mut total, mut count) = (Lanes::ZERO, Lanes::ZERO);
    for (weight, &factor) in singly(weights.iter_mut().zip(factors)) {
        total += *weight * factor;
        *weight = total;
    }
    let target = Lanes::uniform(rng) * total;
    for &passed in singly(&weights[..weights.len() - 1]) {
        count += Lanes::from_fn(|l| if passed.0[l] <= target.0[l] { 1.0 } else { 0.0 });
    }
    // Adding 2^23 leaves a small whole number in the lowest bits.
    (count + 8_388_608.0).0.map(|x| x.to_bits() as u8)
}

/// The same for one individual. It never gives a state of weight 0, unless all are.
#[inline(always)]
pub(super) fn choose_one(weights: impl Iterator<Item = f32>, mut target: f32) -> usize {
    let mut last = 0;
    for (k, weight) in weights.enumerate().filter(|(_, weight)| *weight > 0.0) {
        (last, target) = (k, target - weight);
        if target < 0.0 {
            break;
        }
    }
    last
}
