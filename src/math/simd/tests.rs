//! Each kernel against its plain form, on every SIMD level that this processor has.

use super::dispatch::FORCED;
use super::*;
use crate::base::random::Random;
use crate::math::matrix::{Matrix, Part, Write};
use rug::Float;

/// Runs `test` with all the crate's kernels on each level in turn, in one thread.
pub fn on_each_level(test: impl Fn() + Sync) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for level in levels() {
        pool.install(|| {
            FORCED.set(Some(level));
            test();
        });
    }
}

fn levels() -> Vec<Arch> {
    let mut levels = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(pulp::x86::V3::try_new().map(Arch::V3));
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

#[test]
fn products_equal_the_plain_sums_at_every_shape() {
    let mut random = Random::new(1, 0);
    let mut whole =
        |rows, cols| Matrix::from_fn(rows, cols, |_, _| random.uniform(-99.0, 99.0).round());
    for (rows, depth, cols) in (0..400).map(|case| (case % 11, case % 23, case * 7 % 83)) {
        let left = whole(rows, depth);
        let right = whole(depth, cols);
        let before = whole(rows, cols);
        let flipped = Matrix::from_fn(cols, depth, |j, k| right[(k, j)]);
        for (level, write) in levels().into_iter().flat_map(|l| [(l, Write::Set), (l, Write::Add)])
        {
            let plain = Matrix::from_fn(rows, cols, |i, j| {
                let start = if write == Write::Add { before[(i, j)] } else { 0.0 };
                (0..depth).fold(start, |sum, k| sum + left[(i, k)] * right[(k, j)])
            });
            let mut out = [(); 3].map(|()| before.clone());
            combine(level, out[0].view_mut(), left.view(), right.view(), write);
            inner(level, out[1].view_mut(), left.view(), flipped.view(), write, Part::Whole);
            inner(level, out[2].view_mut(), left.view(), flipped.view(), write, Part::Upper);
            assert_eq!((&out[0], &out[1]), (&plain, &plain));
            for i in 0..rows.min(cols) {
                assert_eq!(out[2].row(i)[i..], plain.row(i)[i..]);
            }
        }
    }
}

#[test]
fn the_sigmoid_stays_well_inside_its_error_bound() {
    let mut random = Random::new(2, 0);
    let mut inputs =
        vec![0.0, 1e-320, -707.9, -708.1, 745.0, -5e3, 1e300, f64::INFINITY, f64::NEG_INFINITY];
    inputs.extend((0..6000).map(|i| random.normal() * [0.01, 1.0, 20.0, 300.0][i % 4]));
    for level in levels() {
        let mut outputs = inputs.clone();
        let mut slopes = inputs.clone();
        activate(level, &inputs, &mut outputs, &mut slopes);
        for (i, &z) in inputs.iter().enumerate() {
            let sigmoid = |z: f64| (Float::with_val(128, -z).exp() + 1u8).recip();
            for (found, exact) in [(outputs[i], sigmoid(z)), (slopes[i], sigmoid(z) * sigmoid(-z))]
            {
                let error = (exact.clone() - found).abs();
                assert!(error <= exact * (SIGMOID_ERROR / 32.0) + UNDERFLOW, "z = {z}");
            }
        }
    }
}

#[test]
fn logits_and_exponentials_agree_with_mpfr() {
    let mut random = Random::new(3, 0);
    let mut outputs = vec![0.5, 5e-324, 1e-300, 1.0 - f64::EPSILON / 2.0];
    outputs.extend((0..3001).map(|i| random.uniform(0.0, 1.0).powi(1 + i % 3 * 20)));
    let exponents: Vec<f64> = (0..1003).map(|_| random.uniform(-700.0, 700.0)).collect();
    for level in levels() {
        let mut found = outputs.clone();
        logits(level, &outputs, &mut found);
        for (&m, z) in outputs.iter().zip(found) {
            let exact = (m / (1u8 - Float::with_val(1200, m))).ln().to_f64();
            assert!((z - exact).abs() <= 5e-16 * exact.abs().max(1.0), "M = {m}");
        }
        let mut powers = exponents.clone();
        exponentiate(level, &exponents, &mut powers);
        for (&x, power) in exponents.iter().zip(powers) {
            assert!((Float::with_val(128, x).exp() / power - 1u8).abs() < 5e-16, "x = {x}");
        }
    }
}

#[test]
fn nan_and_outputs_outside_the_cube_give_nan() {
    for level in levels() {
        let mut first = [0.0; 5];
        let mut second = [0.0; 5];
        activate(level, &[f64::NAN; 5], &mut first, &mut second);
        assert!(first.iter().chain(&second).all(|x| x.is_nan()));
        logits(level, &[0.0, 1.0, -0.1, 1.1, f64::NAN], &mut first);
        assert!(first.iter().all(|x| x.is_nan()));
    }
}
