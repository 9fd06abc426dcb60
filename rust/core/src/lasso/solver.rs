//! Proximal Newton steps on a growing working set, stopped by the KKT conditions of all columns.

use faer::MatMut;

use super::descent::{Point, Quadratic, violation};
use crate::Result;
use crate::linalg::{Matrix, Real};

const MAX_ROUNDS: usize = 200;
const MAX_HALVINGS: usize = 30;
/// A column joins the working set when its predicted slope reaches this share of its penalty.
const SCREEN: f64 = 0.9;
/// The working set may grow by its own size in a round, and by this many columns at least.
const LEAST_GROWTH: usize = 32;

/// The smooth part of the objective, at a current point.
pub trait Smooth<T> {
    /// Whether the Hessian is the same everywhere.
    fn is_quadratic(&self) -> bool;
    /// Moves to the point with `coef` on `members` and zeros elsewhere, and returns the loss there.
    fn move_to(&mut self, members: &[usize], coef: &[T]) -> f64;
    /// The negative gradient, for all columns.
    fn slope(&self, out: &mut [T]);
    /// Completes the Hessian of `members`, whose leading `known` rows and columns `out` holds from
    /// the last call. Only with `known = 0` is it taken at the current point.
    fn hessian(&mut self, members: &[usize], known: usize, out: MatMut<'_, T>) -> Result<()>;
}

/// A solution on the path, from which the next one is extrapolated.
#[derive(Clone)]
struct Waypoint<T> {
    penalty: f64,
    /// On the working set, with the slope of all columns.
    point: Point<T>,
}

/// Solves one Lasso at penalty after penalty, each from the last solution.
///
/// The columns and the response must have a mean square near 1.
#[derive(Clone)]
pub struct Solver<T, S> {
    smooth: S,
    weights: Vec<f64>,
    /// Scales the tolerance of the unpenalised columns.
    least_weight: f64,
    members: Vec<usize>,
    is_member: Vec<bool>,
    hessian: Matrix<T>,
    /// How many members `hessian` covers.
    known: usize,
    loss: f64,
    current: Waypoint<T>,
    previous: Option<Waypoint<T>>,
    max_sweeps: usize,
}

impl<T: Real, S: Smooth<T>> Solver<T, S> {
    /// Starts at the fit of the columns of weight 0, which are unpenalised. At each penalty the
    /// solver gives up after `max_sweeps` sweeps of the working set.
    pub fn new(mut smooth: S, weights: Vec<f64>, max_sweeps: usize) -> Result<Self> {
        let is_member: Vec<bool> = weights.iter().map(|&weight| weight == 0.0).collect();
        let members: Vec<usize> = (0..weights.len()).filter(|&j| is_member[j]).collect();
        let mut point =
            Point { coef: vec![T::zero(); members.len()], slope: vec![T::zero(); weights.len()] };
        let loss = smooth.move_to(&members, &point.coef);
        smooth.slope(&mut point.slope);
        let mut solver = Self {
            smooth,
            least_weight: weights.iter().filter(|&&w| w > 0.0).fold(f64::MAX, |a, &b| a.min(b)),
            weights,
            members,
            is_member,
            hessian: Matrix::zeros(0, 0),
            known: 0,
            loss,
            current: Waypoint { penalty: f64::INFINITY, point },
            previous: None,
            max_sweeps,
        };
        let out_of_reach = |&w: &f64| if w > 0.0 { T::max_value() } else { T::zero() };
        let thresholds: Vec<T> = solver.weights.iter().map(out_of_reach).collect();
        solver.minimise(&thresholds, &vec![Self::resolution(); thresholds.len()], None)?;
        let slopes = solver.current.point.slope.iter().zip(&solver.weights);
        let entries = slopes.filter(|(_, w)| **w > 0.0).map(|(g, w)| g.wide().abs() / w);
        solver.current.penalty = entries.fold(0.0, f64::max);
        Ok(solver)
    }

    /// The smallest violation that this precision can tell from rounding.
    fn resolution() -> T {
        T::of((4.0 * T::epsilon().wide()).max(1e-14))
    }

    /// Whether rounding is small beside this relative tolerance, at the current solution.
    pub fn resolves(&self, tolerance: f64) -> bool {
        let size = self.active().map(|(_, b)| b * b).sum::<f64>().sqrt();
        Self::resolution().wide() * size.max(1.0) <= tolerance * self.penalty() * self.least_weight
    }

    /// The penalty solved last. At the start, the least at which all penalised coefficients are 0.
    pub fn penalty(&self) -> f64 {
        self.current.penalty
    }

    /// The loss, at the current solution.
    pub fn smooth(&self) -> &S {
        &self.smooth
    }

    /// The loss's value, at the current solution.
    pub fn loss(&self) -> f64 {
        self.loss
    }

    /// The loss's negative gradient, at the current solution.
    pub fn slope(&self) -> &[T] {
        &self.current.point.slope
    }

    /// The loss's second derivative in a coefficient of the working set, near the current solution.
    pub fn curvature(&self, j: usize) -> f64 {
        let place = self.members[..self.known].iter().position(|&member| member == j);
        place.map_or(1.0, |k| self.hessian[(k, k)].wide())
    }

    /// Changes a column's weight from the next `solve` on. An infinite one holds a zero at zero.
    pub fn set_weight(&mut self, j: usize, weight: f64) {
        self.weights[j] = weight;
    }

    /// Jumps to a warm start for `penalty`, given by its nonzero coefficients.
    pub fn start_at(&mut self, penalty: f64, active: impl Iterator<Item = (usize, f64)>) {
        let mut coef = vec![T::zero(); self.weights.len()];
        for (j, b) in active {
            coef[j] = T::of(b);
            if !std::mem::replace(&mut self.is_member[j], true) {
                self.members.push(j);
            }
        }
        (self.current.penalty, self.previous) = (penalty, None);
        self.current.point.coef = self.members.iter().map(|&j| coef[j]).collect();
        self.loss = self.smooth.move_to(&self.members, &self.current.point.coef);
        self.smooth.slope(&mut self.current.point.slope);
    }

    /// Comes near `penalty` by rough solutions on the way, which is faster than one long jump.
    pub fn approach(&mut self, penalty: f64) -> Result<()> {
        while penalty > 0.0 && 0.4 * self.penalty() > penalty {
            self.solve(0.6 * self.penalty(), 0.05)?;
        }
        Ok(())
    }

    /// The nonzero coefficients, with their columns.
    pub fn active(&self) -> impl Iterator<Item = (usize, f64)> {
        let all = self.members.iter().zip(&self.current.point.coef);
        all.filter(|(_, b)| !b.is_zero()).map(|(&j, b)| (j, b.wide()))
    }

    /// Solves until no column misses its KKT condition by more than `tolerance` times its penalty,
    /// and says whether that was reached.
    pub fn solve(&mut self, penalty: f64, tolerance: f64) -> Result<bool> {
        let threshold = |weight: f64| T::of(penalty * weight).min(T::max_value());
        let thresholds: Vec<T> = self.weights.iter().map(|&w| threshold(w)).collect();
        let slack =
            |&w: &f64| threshold(tolerance * w.max(self.least_weight)).max(Self::resolution());
        let tolerances: Vec<T> = self.weights.iter().map(slack).collect();
        let forecast = self.forecast(penalty);
        if penalty != self.current.penalty {
            let point = self.current.point.clone();
            self.previous = Some(Waypoint { penalty: self.current.penalty, point });
            self.current.penalty = penalty;
        }
        self.minimise(&thresholds, &tolerances, forecast)
    }

    /// The path is piecewise linear, so the line through the last two solutions predicts the next.
    fn forecast(&self, penalty: f64) -> Option<Point<T>> {
        let (previous, current) = (self.previous.as_ref()?, &self.current);
        let ratio = (penalty - current.penalty) / (current.penalty - previous.penalty);
        let extend = |now: &[T], before: &[T]| -> Vec<T> {
            let before = before.iter().copied().chain(std::iter::repeat(T::zero()));
            now.iter().zip(before).map(|(&a, b)| a + T::of(ratio) * (a - b)).collect()
        };
        (ratio > 0.0 && ratio < 4.0).then(|| Point {
            coef: extend(&current.point.coef, &previous.point.coef),
            slope: extend(&current.point.slope, &previous.point.slope),
        })
    }

    fn minimise(
        &mut self,
        thresholds: &[T],
        tolerances: &[T],
        mut forecast: Option<Point<T>>,
    ) -> Result<bool> {
        let mut budget = self.max_sweeps;
        let mut last_excess = f64::INFINITY;
        for _ in 0..MAX_ROUNDS {
            let (inside, outside) = self.excess(thresholds, tolerances);
            if inside.max(outside) <= 1.0 || budget == 0 {
                return Ok(inside.max(outside) <= 1.0);
            }
            // An old Hessian serves for as long as its steps make good progress.
            if !self.smooth.is_quadratic() && inside > 1.0 && inside > 0.3 * last_excess {
                self.known = 0;
            }
            last_excess = inside.max(outside);
            self.screen(thresholds, forecast.as_ref());
            self.complete_hessian()?;

            // A Newton step needs no more accuracy than the quadratic model has.
            let accuracy =
                T::of(if self.smooth.is_quadratic() { 0.7 } else { (0.02 * last_excess).max(0.5) });
            let restrict = |all: &[T]| self.members.iter().map(|&j| all[j]).collect::<Vec<T>>();
            let model = Quadratic {
                hessian: &self.hessian,
                thresholds: restrict(thresholds),
                tolerances: self.members.iter().map(|&j| accuracy * tolerances[j]).collect(),
            };
            let Point { coef, slope } = &self.current.point;
            let mut point = Point { coef: coef.clone(), slope: restrict(slope) };
            if let Some(forecast) = forecast.take() {
                model.try_jump(&mut point, &forecast.coef);
            }
            budget -= model.descend(&mut point, budget)?;
            let member_thresholds = model.thresholds;
            self.step_towards(point.coef, &member_thresholds);
        }
        Ok(false)
    }

    /// The worst violation in units of its tolerance, inside and outside the working set.
    fn excess(&self, thresholds: &[T], tolerances: &[T]) -> (f64, f64) {
        let Point { coef, slope } = &self.current.point;
        let excess =
            |j: usize, b: T| (violation(b, slope[j], thresholds[j]) / tolerances[j]).wide();
        let inside = self.members.iter().zip(coef).map(|(&j, &b)| excess(j, b));
        let outside =
            (0..slope.len()).filter(|&j| !self.is_member[j]).map(|j| excess(j, T::zero()));
        (inside.fold(0.0, f64::max), outside.fold(0.0, f64::max))
    }

    /// Admits the columns likeliest to become active. One that is missed shows in the next round.
    fn screen(&mut self, thresholds: &[T], forecast: Option<&Point<T>>) {
        let slope = &forecast.unwrap_or(&self.current.point).slope;
        let mut waiting: Vec<(f64, usize)> = (0..slope.len())
            .filter(|&j| !self.is_member[j] && slope[j].abs() > T::of(SCREEN) * thresholds[j])
            .map(|j| ((slope[j] / thresholds[j]).abs().wide(), j))
            .collect();
        waiting.sort_by(|a, b| b.0.total_cmp(&a.0));
        waiting.truncate(self.members.len().max(LEAST_GROWTH));
        for (_, j) in waiting {
            self.members.push(j);
            self.is_member[j] = true;
            self.current.point.coef.push(T::zero());
        }
    }

    fn complete_hessian(&mut self) -> Result<()> {
        let (size, known) = (self.members.len(), self.known);
        if size > self.hessian.rows() {
            // An odd multiple of 16 keeps the columns from sharing cache sets.
            let capacity = ((2 * size).next_multiple_of(32) + 16).min(self.weights.len());
            let mut larger = Matrix::zeros(capacity, capacity);
            let kept = self.hessian.view().get(..known, ..known);
            larger.view_mut().get_mut(..known, ..known).copy_from(kept);
            self.hessian = larger;
        }
        if size > known {
            let block = self.hessian.view_mut().get_mut(..size, ..size);
            self.smooth.hessian(&self.members, known, block)?;
            self.known = size;
        }
        Ok(())
    }

    /// Steps to the model's minimiser, halving the step while the true objective would rise.
    fn step_towards(&mut self, mut target: Vec<T>, thresholds: &[T]) {
        let penalty = |coef: &[T]| -> f64 {
            coef.iter().zip(thresholds).map(|(&b, &t)| (b.abs() * t).wide()).sum()
        };
        let start = &self.current.point.coef;
        let ceiling = self.loss + penalty(start) + Self::resolution().wide();
        for halvings in 0..=MAX_HALVINGS {
            self.loss = self.smooth.move_to(&self.members, &target);
            if self.smooth.is_quadratic()
                || self.loss + penalty(&target) <= ceiling
                || halvings == MAX_HALVINGS
            {
                break;
            }
            target.iter_mut().zip(start).for_each(|(b, &a)| *b = T::of(0.5) * (a + *b));
            self.known = 0;
        }
        self.current.point.coef = target;
        self.smooth.slope(&mut self.current.point.slope);
    }
}
