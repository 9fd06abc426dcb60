//! Stability selection's subsamples (Meinshausen and Buhlmann; Shah and Samworth).

use std::sync::atomic::Ordering;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::dense::Data;
use super::draws::Draws;
use super::outcome::Outcome;
use super::source::standardize_column;
use crate::Result;
use crate::lasso::{Columns, Family, Gram, entry_penalties};
use crate::linalg::{Matrix, Real, dot, gram, narrow};
use crate::random::Draw;

/// What is done on each half of the rows.
#[derive(Clone, Copy)]
pub struct Halves<'a> {
    /// Each candidate's multiple of the penalty.
    pub weights: &'a [f64],
    /// Whether each is followed by its complement.
    pub paired: bool,
    /// The groups that each picks: the first to enter the Lasso's path.
    pub picks: usize,
}

/// For each group, the number of halves that pick it. All but the covariates must be candidates.
pub fn stability_counts(
    data: &Data<'_>,
    halves: Halves<'_>,
    Draws { seed, range, done }: Draws<'_>,
) -> Result<Vec<usize>> {
    let (rows, x) = (data.x.nrows(), Matrix::<f32>::copy_of(data.x));
    let pick = |index: usize| {
        let (split, side) = if halves.paired { (index / 2, index % 2) } else { (index, 0) };
        let mut order: Vec<usize> = (0..rows).collect();
        order.shuffle(&mut Draw { seed, index: split as u32 }.stream(0));
        let half = &mut order[side * (rows / 2)..][..rows / 2];
        half.sort_unstable();
        let picked = first_to_enter(data, &x, half, halves);
        done.fetch_add(1, Ordering::Relaxed);
        picked
    };
    let picked: Result<Vec<_>> = range.into_par_iter().with_max_len(1).map(pick).collect();
    let mut counts = vec![0; data.partition.groups().len()];
    picked?.into_iter().flatten().for_each(|group| counts[group] += 1);
    Ok(counts)
}

fn first_to_enter(
    data: &Data<'_>,
    x: &Matrix<f32>,
    rows: &[usize],
    Halves { weights, picks, .. }: Halves<'_>,
) -> Result<Vec<usize>> {
    let samples = rows.len();
    let mut half = Matrix::zeros(samples, x.columns());
    for j in 0..x.columns() {
        let (source, column) = (x.column(j), half.column_mut(j));
        column.iter_mut().zip(rows).for_each(|(value, &i)| *value = source[i]);
        standardize_column(column, false, samples);
    }
    let mut response = data.response.subset(rows);
    if response.family == Family::Gaussian {
        standardize_column(&mut response.y, false, samples);
    }
    let covariates = Matrix::from_fn(samples, data.covariates, |i, j| half[(i, j)].wide());
    let outcome = Outcome::new(covariates.view(), response, samples);
    let tested = (data.covariates..x.columns()).map(|j| half.column(j));
    let columns: Vec<_> = outcome.unpenalised.iter().map(Vec::as_slice).chain(tested).collect();

    let (terms, first) = (outcome.response.terms(), outcome.unpenalised.len());
    let entered = |entries: &[f64]| -> Vec<(f64, usize)> {
        let earliest = data.partition.groups().map(|group| {
            let own = &entries[(first + group.start) * terms..(first + group.end) * terms];
            own.iter().fold(0.0, |most, &entry| entry.max(most))
        });
        earliest.zip(0..).filter(|(entry, _)| *entry > 0.0).collect()
    };
    let weight = |m: usize| (m / terms).checked_sub(first).map_or(0.0, |j| weights[j]);
    let weights: Vec<f64> = (0..columns.len() * terms).map(weight).collect();
    let enough = |active: usize, entries: &[f64]| {
        entered(entries).len() >= picks || active >= outcome.freedom()
    };
    // The path takes some fifty passes over the rows, which X'X replaces if it costs fewer.
    let entries = if outcome.response.family == Family::Gaussian && x.columns() < samples.min(400) {
        let (y, share) = (narrow(&outcome.response.y), 1.0 / outcome.samples as f32);
        let linear: Vec<f32> = columns.iter().map(|column| share * dot(column, &y)).collect();
        outcome.unpenalised.iter().enumerate().for_each(|(j, own)| {
            half.column_mut(j).fill(0.0);
            half.column_mut(j)[..own.len()].copy_from_slice(own);
        });
        let products = gram(half.view(), share)?;
        entry_penalties(Gram::new(&products, &linear), &weights, |s, found| {
            enough(s.active().count(), found)
        })
    } else {
        let loss = outcome.response.loss(Columns::new(samples, columns), outcome.samples);
        entry_penalties(loss, &weights, |s, found| enough(s.active().count(), found))
    };
    let mut found = entered(&entries?);
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(found.into_iter().take(picks).map(|(_, group)| group).collect())
}
