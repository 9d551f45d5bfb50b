//! The sigmoid, its inverse and the exponential, over slices.

use super::dispatch::dispatch;
use super::lanes::Lanes;
use pulp::{Arch, Simd, WithSimd};
use std::f64::consts::{LOG2_E, SQRT_2};

/// A bound on the relative error of [`activate`], derived in `proofs/enclosures.md`.
pub const SIGMOID_ERROR: f64 = 1.0 / (1u64 << 44) as f64;
/// A bound on the values that [`activate`] flushes to zero.
pub const UNDERFLOW: f64 = 1e-300;

/// ln 2 in two parts; the first ends in 21 zero bits, so its multiples by an exponent are exact.
const LN_2_HIGH: f64 = 6.931_471_803_691_238e-1;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding and subtracting this rounds to a whole number.
const ROUNDER: f64 = (3u64 << 51) as f64;

const INVERSE_FACTORIALS: [f64; 14] = {
    let mut table = [1.0; 14];
    let mut factorial = 1.0;
    let mut k = 1;
    while k < 14 {
        factorial *= k as f64;
        table[k] = 1.0 / factorial;
        k += 1;
    }
    table
};

/// e^x for x <= 709, and 0 below -708.
#[inline(always)]
fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let n = x.mul_add(x.constant(LOG2_E), x.constant(ROUNDER)) - ROUNDER;
    let r = n.mul_add(x.constant(-LN_2_LOW), n.mul_add(x.constant(-LN_2_HIGH), x));
    // The Taylor polynomial by even and odd powers, which halves the chain of dependent steps.
    let square = r * r;
    let mut even = x.constant(INVERSE_FACTORIALS[12]);
    let mut odd = x.constant(INVERSE_FACTORIALS[13]);
    for k in (0..6).rev() {
        even = even.mul_add(square, x.constant(INVERSE_FACTORIALS[2 * k]));
        odd = odd.mul_add(square, x.constant(INVERSE_FACTORIALS[2 * k + 1]));
    }
    x.if_below(-708.0, x.constant(0.0), odd.mul_add(r, even) * n.power_of_two())
}

/// ln x for finite x > 0, and NaN elsewhere.
#[inline(always)]
fn ln<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let (mantissa, exponent) = x.if_below(1e-290, x * (1u64 << 60) as f64, x).split();
    let exponent = x.if_below(1e-290, exponent - 60.0, exponent);
    let m = mantissa.if_below(SQRT_2, mantissa, mantissa * 0.5);
    let n = mantissa.if_below(SQRT_2, exponent, exponent + 1.0);
    // ln m = 2 atanh s, with s^2 < 0.03.
    let s = (m - 1.0) / (m + 1.0);
    let square = s * s;
    let mut series = x.constant(2.0 / 21.0);
    for k in (0..10).rev() {
        series = series.mul_add(square, x.constant(2.0 / (2 * k + 1) as f64));
    }
    let value = n.mul_add(x.constant(LN_2_HIGH), s.mul_add(series, n * LN_2_LOW));
    let nan = x.constant(f64::NAN);
    (x * -1.0).if_below(0.0, x.if_below(f64::INFINITY, value, nan), nan)
}

/// A function of each entry, with one or two results.
trait Elementwise<const RESULTS: usize> {
    fn apply<S: Simd>(x: Lanes<S>) -> [Lanes<S>; RESULTS];
}

struct Sigmoid;
struct Logit;
struct Exponential;

impl Elementwise<2> for Sigmoid {
    /// The slope comes from z, so it keeps its relative accuracy after the output has rounded to 1.
    #[inline(always)]
    fn apply<S: Simd>(z: Lanes<S>) -> [Lanes<S>; 2] {
        let tail = exp(z.abs() * -1.0);
        let larger = z.constant(1.0) / (tail + 1.0);
        let smaller = tail * larger;
        [z.if_below(0.0, smaller, larger), smaller * larger]
    }
}

impl Elementwise<1> for Logit {
    #[inline(always)]
    fn apply<S: Simd>(m: Lanes<S>) -> [Lanes<S>; 1] {
        [ln(m / (m.constant(1.0) - m))]
    }
}

impl Elementwise<1> for Exponential {
    #[inline(always)]
    fn apply<S: Simd>(x: Lanes<S>) -> [Lanes<S>; 1] {
        [exp(x)]
    }
}

struct Map<'a, F, const RESULTS: usize>(F, &'a [f64], [&'a mut [f64]; RESULTS]);

impl<F: Elementwise<RESULTS>, const RESULTS: usize> WithSimd for Map<'_, F, RESULTS> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(_, input, mut outputs) = self;
        let lanes = Lanes::<S>::COUNT;
        // The last register ends with the slice, and overlaps the one before.
        for index in 0..input.len().div_ceil(lanes) {
            let start = (index * lanes).min(input.len() - lanes);
            let results = F::apply(Lanes::load(simd, &input[start..]));
            for (output, result) in outputs.iter_mut().zip(results) {
                result.store(&mut output[start..]);
            }
        }
    }
}

/// σ(z) and σ'(z) of each logit.
pub fn activate(arch: Arch, logits: &[f64], outputs: &mut [f64], slopes: &mut [f64]) {
    dispatch(arch, logits.len(), Map(Sigmoid, logits, [outputs, slopes]));
}

/// ln(M / (1 - M)) of each output; NaN outside (0, 1).
pub fn logits(arch: Arch, outputs: &[f64], logits: &mut [f64]) {
    dispatch(arch, outputs.len(), Map(Logit, outputs, [logits]));
}

/// e^x of each exponent, which must not exceed 709.
pub fn exponentiate(arch: Arch, exponents: &[f64], powers: &mut [f64]) {
    dispatch(arch, exponents.len(), Map(Exponential, exponents, [powers]));
}
