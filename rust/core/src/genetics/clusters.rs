//! Ward's clustering on r^2, in which only neighbours merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::{Calls, Site};
use crate::Result;
use crate::linalg::{Matrix, product};

/// Sites further apart count as uncorrelated.
const BAND: usize = 1000;
const PANEL: usize = 256;

/// For each site i, the sums of r^2(i, k) over i < k <= i + d, for d = 0, 1, ...
fn running_sums(calls: Calls<'_>) -> Result<Vec<Vec<f32>>> {
    let panel = |start: usize| -> Result<Vec<Vec<f32>>> {
        let width = (PANEL + BAND).min(calls.sites() - start);
        let (mut x, unit) =
            (Matrix::<f32>::zeros(calls.rows, width), (calls.rows as f32).sqrt().recip());
        (0..width).for_each(|j| Site::new(calls, start + j).add_to(unit, 0, x.column_mut(j)));
        let r = product(x.view().transpose(), x.view().subcols(0, PANEL.min(width)))?;
        let sums = |i: usize| {
            let sums = r.column(i)[i + 1..].iter().take(BAND).scan(0.0, |sum, r| {
                *sum += r * r;
                Some(*sum)
            });
            std::iter::once(0.0).chain(sums).collect()
        };
        Ok((0..r.columns()).map(sums).collect())
    };
    let panels = (0..calls.sites()).into_par_iter().step_by(PANEL).map(panel);
    Ok(panels.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The sites 1.. in the order in which they stop being the first of a cluster. The last k - 1 of
/// them, and site 0, start the k clusters.
pub fn merge_order(calls: Calls<'_>) -> Result<Vec<usize>> {
    let (sums, sites) = (running_sums(calls)?, calls.sites());
    // By a cluster's first site: where the cluster before starts, where its own ends, and the sum
    // of r^2 over all its pairs.
    let mut before: Vec<usize> = (0..sites).map(|j| j.saturating_sub(1)).collect();
    let (mut end, mut within): (Vec<usize>, _) = ((1..=sites).collect(), vec![1.0; sites]);
    let joined = |first: usize, middle: usize, end: usize, within: &[f64]| {
        let up_to = |i: usize, end: usize| f64::from(sums[i][(end - 1 - i).min(BAND)]);
        let near = first.max(middle.saturating_sub(BAND))..middle;
        let across: f64 = near.map(|i| up_to(i, end) - up_to(i, middle)).sum();
        let all = within[first] + within[middle] + 2.0 * across;
        let mean = |sum: f64, size: usize| sum / size as f64;
        let apart = mean(within[first], middle - first) + mean(within[middle], end - middle);
        (
            Reverse((((apart - mean(all, end - first)) * 1e5).round() as i64, first, middle, end)),
            all,
        )
    };
    let mut waiting: BinaryHeap<_> =
        (1..sites).map(|j| joined(j - 1, j, j + 1, &within).0).collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, first, middle, last))) = waiting.pop() {
        if end[first] != middle || end[middle] != last {
            continue;
        }
        within[first] = joined(first, middle, last, &within).1;
        (end[first], end[middle]) = (last, 0);
        order.push(middle);
        if first > 0 {
            waiting.push(joined(before[first], first, last, &within).0);
        }
        if last < sites {
            before[last] = first;
            waiting.push(joined(first, last, end[last], &within).0);
        }
    }
    Ok(order)
}
