use super::*;
use crate::linalg::{Matrix, Real, dot, gram};
use crate::testing::regression;

fn solution<T: Real>(smooth: impl Smooth<T>, weights: &[f64], tolerance: f64) -> Vec<f64> {
    let mut solver = Solver::new(smooth, weights.to_vec(), 10_000).unwrap();
    for penalty in [0.2, 0.1, 0.05, 0.03] {
        assert!(solver.solve(penalty, tolerance).unwrap());
    }
    let mut coef = vec![0.0; weights.len()];
    solver.active().for_each(|(j, b)| coef[j] = b);
    coef
}

#[test]
fn every_design_and_precision_agrees_with_the_dense_one() {
    for (samples, columns) in [(60, 7), (50, 130)] {
        let (x, y) = regression(samples, columns, 5);
        let weights: Vec<f64> =
            (0..columns).map(|j| f64::from(j > 1) * (1.0 + (j % 2) as f64)).collect();
        let dense = Empirical::new(Columns::of(&x), Squared { y: y.clone(), samples });
        let expected = solution(dense, &weights, 1e-10);
        assert!(expected.iter().filter(|&&b| b != 0.0).count() > 2);

        let share = 1.0 / samples as f64;
        let products = gram(x.view(), share).unwrap();
        let linear: Vec<f64> = (0..columns).map(|j| share * dot(x.column(j), &y)).collect();
        let by_gram = solution(Gram::new(&products, &linear), &weights, 1e-10);

        let narrow = Matrix::<f32>::copy_of(x.view());
        let y: Vec<f32> = y.iter().map(|&y| y as f32).collect();
        let single = Empirical::new(Columns::of(&narrow), Squared { y: y.clone(), samples });
        let by_single = solution(single, &weights, 1e-4);
        for j in 0..columns {
            assert!((by_gram[j] - expected[j]).abs() < 1e-8);
            assert!((by_single[j] - expected[j]).abs() < 1e-3);
        }
    }
}

#[test]
fn a_spent_budget_is_reported() {
    let (x, y) = regression(50, 130, 6);
    let smooth = Empirical::new(Columns::of(&x), Squared { y: y.clone(), samples: 50 });
    let mut solver = Solver::new(smooth, vec![1.0; 130], 3).unwrap();
    assert!(!solver.solve(1e-3, 1e-10).unwrap());
}

#[test]
fn each_hessian_is_the_change_of_the_slope() {
    let (x, eta) = regression(60, 4, 7);
    let times: Vec<f64> = eta.iter().map(|eta| (3.0 * eta).round()).collect();
    for (family, classes) in [(Family::Poisson, 4), (Family::Multinomial, 3), (Family::Cox, 2)] {
        let y: Vec<f64> = (0..60).map(|i| f64::from(i % classes)).collect();
        let response = Response::new(family, &y, &times);
        let (size, mut loss) = (4 * response.terms(), response.loss(Columns::of(&x), 60));
        let members: Vec<usize> = (0..size).collect();
        let mut slope_at = |moved: usize, step: f64| {
            let coef =
                members.iter().map(|&m| (m as f64).sin() / 2.0 + f64::from(m == moved) * step);
            loss.move_to(&members, &coef.collect::<Vec<_>>());
            let mut slope = vec![0.0; size];
            loss.slope(&mut slope);
            slope
        };
        let expected = Matrix::from_fn(size, size, |a, b| {
            (slope_at(b, -1e-5)[a] - slope_at(b, 1e-5)[a]) / 2e-5
        });
        slope_at(0, 0.0);
        let mut hessian = Matrix::zeros(size, size);
        loss.hessian(&members[..2], 0, hessian.view_mut().get_mut(..2, ..2)).unwrap();
        loss.hessian(&members, 2, hessian.view_mut()).unwrap();
        crate::testing::assert_close(hessian.view(), expected.view(), 1e-7);
    }
}
