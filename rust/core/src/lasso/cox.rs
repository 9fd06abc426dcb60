//! Cox's partial likelihood, with Breslow's or Efron's rule for tied times.

use super::loss::LEAST_CURVATURE;
use super::{Loss, Root};
use crate::linalg::Real;

/// Its negative logarithm, over the number of samples.
pub(super) struct Cox<'a> {
    events: &'a [f64],
    /// The samples that share each time, from the last time to the first.
    ties: Vec<Vec<usize>>,
    efron: bool,
}

/// The largest predictor, and each sample's risk over that one's.
fn relative_risks<T: Real>(eta: &[T]) -> (f64, Vec<f64>) {
    let top = eta.iter().fold(f64::MIN, |top, eta| eta.wide().max(top));
    (top, eta.iter().map(|eta| (eta.wide() - top).max(-600.0).exp()).collect())
}

impl<'a> Cox<'a> {
    pub fn new(events: &'a [f64], times: &[f64]) -> Self {
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| times[b].total_cmp(&times[a]));
        let ties = order.chunk_by(|&a, &b| times[a] == times[b]).map(<[usize]>::to_vec).collect();
        Self { events, ties, efron: false }
    }

    /// With Efron's rule, under which many ties don't pull the coefficients towards 0.
    pub fn with_efron_ties(self) -> Self {
        Self { efron: true, ..self }
    }

    /// The summed loss, and each sample's expected events by its own time.
    fn expected<T: Real>(&self, eta: &[T]) -> (f64, Vec<f64>) {
        let (top, mut expected) = relative_risks(eta);
        let (mut loss, mut at_risk, mut hazards) = (0.0, 0.0, Vec::with_capacity(self.ties.len()));
        for tied in &self.ties {
            let (mut events, mut leaving) = (0.0, 0.0);
            for &i in tied {
                at_risk += expected[i];
                events += self.events[i];
                leaving += self.events[i] * expected[i];
                loss -= self.events[i] * (eta[i].wide() - top);
            }
            // Efron lets tied events leave the risk set by steps, which spares each some hazard.
            let steps = if self.efron { events } else { events.min(1.0) };
            let (mut hazard, mut spared) = (0.0, 0.0);
            for gone in (0..steps as usize).map(|step| step as f64 / steps) {
                let (left, each) = (at_risk - gone * leaving, events / steps);
                loss += each * left.ln();
                hazard += each / left;
                spared += each * gone / left;
            }
            hazards.push((hazard, spared));
        }
        let mut cumulative = 0.0;
        for (tied, (hazard, spared)) in self.ties.iter().zip(hazards).rev() {
            cumulative += hazard;
            tied.iter().for_each(|&i| expected[i] *= cumulative - self.events[i] * spared);
        }
        (loss, expected)
    }
}

impl<T: Real> Loss<T> for Cox<'_> {
    fn evaluate(&self, eta: &[T], residual: &mut [T]) -> f64 {
        let (n, (loss, expected)) = (eta.len() as f64, self.expected(eta));
        for ((residual, event), expected) in residual.iter_mut().zip(self.events).zip(expected) {
            *residual = T::of((event - expected) / n);
        }
        loss / n
    }

    /// The Hessian sums a weighted covariance for each event, over the samples at risk. Those sets
    /// are nested, so Welford's updates give all the covariances from one running mean.
    fn root(&self, eta: &[T]) -> Root<T> {
        let (risks, expected, mut at_risk) = (relative_risks(eta).1, self.expected(eta).1, 0.0);
        let step = |&i: &usize| {
            let before = at_risk;
            at_risk += risks[i];
            let curvature =
                (expected[i] * before / at_risk).max(LEAST_CURVATURE) / eta.len() as f64;
            (i, T::of(risks[i] / at_risk), T::of(curvature.sqrt()))
        };
        Root::Running(self.ties.iter().flatten().map(step).collect())
    }

    fn curvature(&self, eta: &[T]) -> Vec<f64> {
        let expected = self.expected(eta).1;
        expected.into_iter().map(|m| m.max(LEAST_CURVATURE) / eta.len() as f64).collect()
    }
}
