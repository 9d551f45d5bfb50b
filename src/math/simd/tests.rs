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

/// Every length up to 19 gives every tail, and the sizes reach from the subnormals past underflow.
#[test]
fn tanh_and_softplus_agree_with_mpfr_in_every_tail() {
    let mut random = Random::new(4, 0);
    let mut inputs = vec![0.0, 1e-320, -1e-300, 0.1733, -0.1732, 353.9, -354.1, -708.1, 1e300];
    inputs.extend([f64::INFINITY, f64::NEG_INFINITY]);
    inputs.extend((0..2400).map(|i| random.normal() * [1e-17, 1e-6, 0.2, 1.0, 20.0, 300.0][i % 6]));
    let exact = |&z: &f64| {
        let z = Float::with_val(128, z);
        let softplus = if z > 1e3 { z.clone() } else { z.clone().exp().ln_1p() };
        [z.clone().tanh(), z.clone().sech().square(), softplus, ((-z).exp() + 1u8).recip()]
            .map(|value| value.to_f64())
    };
    let exact: Vec<[f64; 4]> = inputs.iter().map(exact).collect();
    for (level, length) in levels().into_iter().flat_map(|level| (1..20).map(move |n| (level, n))) {
        for (logits, exact) in inputs.chunks(length).zip(exact.chunks(length)) {
            let mut found = [(); 4].map(|()| vec![f64::NAN; logits.len()]);
            let [a, b, c, d] = &mut found;
            tanh(level, logits, a, b);
            softplus(level, logits, c, d);
            for (i, which) in (0..logits.len()).flat_map(|i| (0..4).map(move |which| (i, which))) {
                let (found, exact) = (found[which][i], exact[i][which]);
                let is_close = (found - exact).abs() <= 1e-15 * exact.abs() + UNDERFLOW;
                assert!(found == exact || is_close, "{which} at {}: {found}, {exact}", logits[i]);
            }
        }
        let mut found = [(); 4].map(|()| vec![0.0; length]);
        let [a, b, c, d] = &mut found;
        tanh(level, &vec![f64::NAN; length], a, b);
        softplus(level, &vec![f64::NAN; length], c, d);
        assert!(found.concat().iter().all(|x| x.is_nan()));
    }
}

#[test]
fn the_inverses_of_tanh_and_softplus_agree_with_mpfr() {
    let mut random = Random::new(6, 0);
    let mut size = |i: i32| random.uniform(0.0, 1.0).powi(1 + i % 4 * 15);
    let mut bounded = vec![0.0, 1.0, -1.0, 1.0 - f64::EPSILON / 2.0, 1e-310, 1.5, -1.5, f64::NAN];
    bounded.extend((0..1001).map(|i| [size(i), -size(i), size(i) - 1.0][i as usize % 3]));
    let mut positive = vec![0.0, 1e-310, 800.0, 1e300, f64::INFINITY, -0.1, -800.0, f64::NAN];
    positive.extend((0..1001).map(|i| 40.0 * size(i)));
    let agrees = |found: f64, exact: Float, least_size: f64| {
        let exact = exact.to_f64();
        let is_close = (found - exact).abs() <= 1e-15 * exact.abs().max(least_size);
        found == exact || is_close && exact.is_finite() || found.is_nan() && exact.is_nan()
    };
    for level in levels() {
        let mut found = bounded.clone();
        tanh_inverses(level, &bounded, &mut found);
        for (&m, &z) in bounded.iter().zip(&found) {
            assert!(agrees(z, Float::with_val(128, m).atanh(), UNDERFLOW), "{m}: {z}");
        }
        let mut slopes = positive.clone();
        softplus_inverses(level, &positive, &mut found);
        softplus_slopes(level, &positive, &mut slopes);
        for ((&y, &z), &slope) in positive.iter().zip(&found).zip(&slopes) {
            let exact = -Float::with_val(128, -y).exp_m1();
            assert!(y < 0.0 || agrees(slope, exact.clone(), UNDERFLOW), "{y}: {slope}");
            assert!(agrees(z, exact.ln() + y, 1.0), "{y}: {z}");
        }
    }
}

#[test]
fn the_softmax_agrees_with_mpfr_at_every_shape() {
    let mut random = Random::new(5, 0);
    for (rows, cols) in (0..76).map(|case| (1 + case % 4, 1 + case % 19)) {
        let size = [1e-9, 1.0, 30.0, 1e4][random.bits() as usize % 4];
        let logits = Matrix::from_fn(rows, cols, |_, _| size * random.normal());
        for level in levels() {
            let mut shares = vec![f64::NAN; rows * cols];
            let mut sums = vec![f64::NAN; cols];
            softmax(level, logits.view(), &mut shares, &mut sums);
            for col in 0..cols {
                let power = |row| Float::with_val(128, logits[(row, col)]).exp();
                let sum = (0..rows).fold(Float::new(128), |sum, row| sum + power(row));
                assert!((sum.clone().ln() - sums[col]).abs() <= 1e-15 * (1.0 + sums[col].abs()));
                for row in 0..rows {
                    let exact = (power(row) / &sum).to_f64();
                    // The exponent is a difference, and is rounded at its own size.
                    let share = 1e-15 * (1.0 + (sums[col] - logits[(row, col)]));
                    assert!((shares[row * cols + col] - exact).abs() <= share * exact + UNDERFLOW);
                }
            }
        }
    }
}
