use crate::linalg::Real;

/// Of one sample, so that no Newton step is unbounded.
pub(super) const LEAST_CURVATURE: f64 = 1e-10;

/// A matrix R for which R'R is the loss's Hessian in `eta`.
#[derive(Clone)]
pub enum Root<T> {
    /// It scales each row.
    Diagonal(Vec<T>),
    /// It takes a running mean from each row in turn, and scales the rest. For each: the row, its
    /// weight in that mean from then on, and its scale.
    Running(Vec<(usize, T, T)>),
}

impl<T: Real> Root<T> {
    /// Multiplies a column, from row `first` on. Only a diagonal root can take a part of one.
    pub(crate) fn apply(&self, column: &mut [T], first: usize) {
        match self {
            Self::Diagonal(roots) => {
                column.iter_mut().zip(&roots[first..]).for_each(|(x, &root)| *x *= root)
            }
            Self::Running(steps) => {
                let mut mean = T::zero();
                for &(i, weight, scale) in steps {
                    let deviation = column[i] - mean;
                    (column[i], mean) = (scale * deviation, mean + weight * deviation);
                }
            }
        }
    }

    /// Solves R'e = `column` in place. For a running root, the column must sum to 0.
    pub(crate) fn solve_transposed(&self, column: &mut [T]) {
        match self {
            Self::Diagonal(roots) => column.iter_mut().zip(roots).for_each(|(x, &root)| *x /= root),
            Self::Running(steps) => {
                let mut later = T::zero();
                for &(i, weight, scale) in steps.iter().rev() {
                    (column[i], later) = ((column[i] + weight * later) / scale, later + column[i]);
                }
            }
        }
    }
}

/// A convex loss of the linear predictor `eta`, averaged over the samples.
pub trait Loss<T: Real>: Sync {
    /// Whether the curvature is the same everywhere.
    const QUADRATIC: bool = false;
    /// Returns the loss, and writes its negative gradient in `eta` to `residual`.
    fn evaluate(&self, eta: &[T], residual: &mut [T]) -> f64;
    /// The diagonal of the Hessian in `eta`, or nearly so.
    fn curvature(&self, eta: &[T]) -> Vec<f64>;
    /// The Hessian's root.
    fn root(&self, eta: &[T]) -> Root<T> {
        Root::Diagonal(self.curvature(eta).into_iter().map(|w| T::of(w.sqrt())).collect())
    }
    /// An estimate of the loss on new samples, for a fit with `df` nonzero coefficients.
    ///
    /// Approximate leave-one-out with one leverage for all samples: leaving sample i out moves its
    /// predictor by -g r_i, where g solves sum_i g w_i / (1 + g w_i) = df. Under squared loss the
    /// same recipe gives tau-hat.
    fn risk(&self, eta: &[T], df: usize) -> f64 {
        let weights = self.curvature(eta);
        let mut leverage = 0.0;
        // The sum is concave in g, so Newton's method climbs to the root from 0.
        for _ in 0..30 {
            let (total, slope) = weights.iter().fold((0.0, 0.0), |(total, slope), w| {
                let kept = 1.0 / (1.0 + leverage * w);
                (total + 1.0 - kept, slope + w * kept * kept)
            });
            if df as f64 - total < 1e-2 {
                break;
            }
            leverage += (df as f64 - total) / slope;
        }
        let mut residual = vec![T::zero(); eta.len()];
        self.evaluate(eta, &mut residual);
        let left_out: Vec<T> =
            eta.iter().zip(&residual).map(|(&eta, &r)| eta - T::of(leverage) * r).collect();
        self.miss(&left_out)
    }
    /// How badly predictors miss the response, for comparing fits.
    fn miss(&self, eta: &[T]) -> f64 {
        self.evaluate(eta, &mut vec![T::zero(); eta.len()])
    }
}

/// `|y - eta|^2 / (2 samples)`. Compressed data have fewer rows than samples.
#[derive(Clone)]
pub struct Squared<T> {
    /// The response.
    pub y: Vec<T>,
    /// The number of samples that the rows stand for.
    pub samples: usize,
}

impl<T: Real> Squared<T> {
    fn value(&self, eta: &[T]) -> f64 {
        let squares = self.y.iter().zip(eta).map(|(&y, &eta)| (y - eta).wide().powi(2));
        squares.sum::<f64>() / (2 * self.samples) as f64
    }
}

impl<T: Real> Loss<T> for Squared<T> {
    const QUADRATIC: bool = true;

    fn evaluate(&self, eta: &[T], residual: &mut [T]) -> f64 {
        let share = T::of(1.0 / self.samples as f64);
        for ((residual, &y), &eta) in residual.iter_mut().zip(&self.y).zip(eta) {
            *residual = (y - eta) * share;
        }
        self.value(eta)
    }

    fn curvature(&self, eta: &[T]) -> Vec<f64> {
        vec![1.0 / self.samples as f64; eta.len()]
    }

    fn risk(&self, eta: &[T], df: usize) -> f64 {
        squared_risk(self.value(eta), df, self.samples)
    }
}

/// Half of tau-hat squared, where tau-hat = |r| / (sqrt(n) (1 - df/n)), from the loss |r|^2 / 2n.
pub fn squared_risk(loss: f64, df: usize, samples: usize) -> f64 {
    loss / (1.0 - df as f64 / samples as f64).max(0.0).powi(2)
}

/// The mean of `log(1 + exp(eta)) - y eta`.
pub(super) struct Logistic<'a> {
    /// The response, zeros and ones.
    pub y: &'a [f64],
}

/// One sample's loss and fitted probability, without overflow.
fn logistic(y: f64, eta: f64) -> (f64, f64) {
    let odds = (-eta.abs()).exp();
    let probability = if eta >= 0.0 { 1.0 } else { odds } / (1.0 + odds);
    (odds.ln_1p() + eta.max(0.0) - y * eta, probability)
}

impl<T: Real> Loss<T> for Logistic<'_> {
    fn evaluate(&self, eta: &[T], residual: &mut [T]) -> f64 {
        let n = eta.len() as f64;
        let mut total = 0.0;
        for ((residual, &y), eta) in residual.iter_mut().zip(self.y).zip(eta) {
            let (loss, probability) = logistic(y, eta.wide());
            *residual = T::of((y - probability) / n);
            total += loss;
        }
        total / n
    }

    fn curvature(&self, eta: &[T]) -> Vec<f64> {
        let variance = |eta: &T| {
            let odds = (-eta.wide().abs()).exp();
            (odds / (1.0 + odds).powi(2)).max(LEAST_CURVATURE)
        };
        eta.iter().map(|value| variance(value) / eta.len() as f64).collect()
    }
}

/// The mean of `exp(eta) - y eta`, less its least possible value.
pub(super) struct Poisson<'a> {
    y: &'a [f64],
    least: f64,
}

impl<'a> Poisson<'a> {
    pub fn new(y: &'a [f64]) -> Self {
        Self { y, least: y.iter().filter(|&&y| y > 0.0).map(|y| y - y * y.ln()).sum() }
    }
}

impl<T: Real> Loss<T> for Poisson<'_> {
    fn evaluate(&self, eta: &[T], residual: &mut [T]) -> f64 {
        let (n, mut total) = (eta.len() as f64, -self.least);
        for ((residual, y), eta) in residual.iter_mut().zip(self.y).zip(eta) {
            let mean = eta.wide().exp();
            *residual = T::of((y - mean) / n);
            total += mean - y * eta.wide();
        }
        total / n
    }

    fn curvature(&self, eta: &[T]) -> Vec<f64> {
        eta.iter().map(|value| value.wide().exp().max(LEAST_CURVATURE) / eta.len() as f64).collect()
    }

    /// On the scale of logarithms. The loss itself would follow the few largest counts.
    fn miss(&self, eta: &[T]) -> f64 {
        let one = self.y.iter().filter(|&&y| y > 0.0).fold(f64::MAX, |least, &y| y.min(least));
        let gap = |(y, eta): (&f64, &T)| ((y + one) / (eta.wide().min(600.0).exp() + one)).ln();
        self.y.iter().zip(eta).map(|pair| gap(pair).powi(2)).sum::<f64>() / eta.len() as f64
    }
}
