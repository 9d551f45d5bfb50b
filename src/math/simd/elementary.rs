//! The activations, the softmax and the exponential, over slices.

use super::dispatch::dispatch_chain;
use super::lanes::Lanes;
use crate::math::matrix::View;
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

/// e^x - 1 for x <= 0, given `power` = e^x. Near 0 it is the Taylor polynomial without its constant.
#[inline(always)]
fn exp_m1<S: Simd>(x: Lanes<S>, power: Lanes<S>) -> Lanes<S> {
    let mut series = x.constant(INVERSE_FACTORIALS[13]);
    for k in (1..13).rev() {
        series = series.mul_add(x, x.constant(INVERSE_FACTORIALS[k]));
    }
    x.if_below(-0.5 * LN_2_HIGH, power - 1.0, series * x)
}

/// ln(1 + x) for x >= 0. The second term gives back what rounding 1 + x took.
#[inline(always)]
fn ln_1p<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let sum = x + 1.0;
    ln(sum) + (x - (sum - 1.0)) / sum
}

/// A function of each entry, with one or two results.
trait Elementwise<const RESULTS: usize> {
    fn apply<S: Simd>(x: Lanes<S>) -> [Lanes<S>; RESULTS];
}

struct Sigmoid;
struct Tanh;
struct Softplus;
struct TanhInverse;
struct SoftplusInverse;
struct SoftplusSlope;
struct Logit;
struct Exponential;
struct Logarithm;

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

impl Elementwise<2> for Tanh {
    #[inline(always)]
    fn apply<S: Simd>(z: Lanes<S>) -> [Lanes<S>; 2] {
        let exponent = z.abs() * -2.0;
        let tail = exp(exponent);
        let inverse = z.constant(1.0) / (tail + 1.0);
        let negative = exp_m1(exponent, tail) * inverse;
        [z.if_below(0.0, negative, negative * -1.0), tail * inverse * inverse * 4.0]
    }
}

impl Elementwise<2> for Softplus {
    #[inline(always)]
    fn apply<S: Simd>(z: Lanes<S>) -> [Lanes<S>; 2] {
        let tail = exp(z.abs() * -1.0);
        let larger = z.constant(1.0) / (tail + 1.0);
        [z.if_below(0.0, z.constant(0.0), z) + ln_1p(tail), z.if_below(0.0, tail * larger, larger)]
    }
}

impl Elementwise<1> for TanhInverse {
    /// atanh m = ln(1 + 2m / (1 - m)) / 2.
    #[inline(always)]
    fn apply<S: Simd>(m: Lanes<S>) -> [Lanes<S>; 1] {
        let odds = m.abs() * 2.0 / (m.constant(1.0) - m.abs());
        let size = odds.if_below(f64::INFINITY, ln_1p(odds), odds) * 0.5;
        [m.if_below(0.0, size * -1.0, size)]
    }
}

impl Elementwise<1> for SoftplusSlope {
    /// 1 - e^-y at the output y.
    #[inline(always)]
    fn apply<S: Simd>(y: Lanes<S>) -> [Lanes<S>; 1] {
        let exponent = y * -1.0;
        [exp_m1(exponent, exp(exponent)) * -1.0]
    }
}

impl Elementwise<1> for SoftplusInverse {
    #[inline(always)]
    fn apply<S: Simd>(y: Lanes<S>) -> [Lanes<S>; 1] {
        let [slope] = SoftplusSlope::apply(y);
        [y.abs().if_below(0f64.next_up(), y.constant(f64::NEG_INFINITY), y + ln(slope))]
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

impl Elementwise<1> for Logarithm {
    #[inline(always)]
    fn apply<S: Simd>(x: Lanes<S>) -> [Lanes<S>; 1] {
        [ln(x)]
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
    dispatch_chain(arch, logits.len(), Map(Sigmoid, logits, [outputs, slopes]));
}

/// ln(M / (1 - M)) of each output; NaN outside (0, 1).
pub fn logits(arch: Arch, outputs: &[f64], logits: &mut [f64]) {
    dispatch_chain(arch, outputs.len(), Map(Logit, outputs, [logits]));
}

/// e^x of each exponent, which must not exceed 709.
pub fn exponentiate(arch: Arch, exponents: &[f64], powers: &mut [f64]) {
    dispatch_chain(arch, exponents.len(), Map(Exponential, exponents, [powers]));
}

/// ln x of each value; NaN unless it is finite and above 0.
pub fn logarithms(arch: Arch, values: &[f64], logs: &mut [f64]) {
    dispatch_chain(arch, values.len(), Map(Logarithm, values, [logs]));
}

/// tanh z and its slope, of each logit.
pub fn tanh(arch: Arch, logits: &[f64], outputs: &mut [f64], slopes: &mut [f64]) {
    dispatch_chain(arch, logits.len(), Map(Tanh, logits, [outputs, slopes]));
}

/// ln(1 + e^z) and its slope, of each logit.
pub fn softplus(arch: Arch, logits: &[f64], outputs: &mut [f64], slopes: &mut [f64]) {
    dispatch_chain(arch, logits.len(), Map(Softplus, logits, [outputs, slopes]));
}

/// The z whose tanh is each output.
pub fn tanh_inverses(arch: Arch, outputs: &[f64], logits: &mut [f64]) {
    dispatch_chain(arch, outputs.len(), Map(TanhInverse, outputs, [logits]));
}

/// The z whose softplus is each output.
pub fn softplus_inverses(arch: Arch, outputs: &[f64], logits: &mut [f64]) {
    dispatch_chain(arch, outputs.len(), Map(SoftplusInverse, outputs, [logits]));
}

/// The slope of softplus at each output.
pub fn softplus_slopes(arch: Arch, outputs: &[f64], slopes: &mut [f64]) {
    dispatch_chain(arch, outputs.len(), Map(SoftplusSlope, outputs, [slopes]));
}

struct Softmax<'a> {
    logits: View<'a, f64>,
    shares: &'a mut [f64],
    sums: &'a mut [f64],
}

impl WithSimd for Softmax<'_> {
    type Output = ();
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { logits, shares, sums } = self;
        let lanes = Lanes::<S>::COUNT;
        for index in 0..logits.cols.div_ceil(lanes) {
            let start = (index * lanes).min(logits.cols - lanes);
            let mut largest = Lanes::load(simd, &logits.row(0)[start..]);
            for row in 1..logits.rows {
                let logit = Lanes::load(simd, &logits.row(row)[start..]);
                largest = (logit - largest).if_below(0.0, largest, logit);
            }
            let mut sum = largest.constant(0.0);
            for row in 0..logits.rows {
                let power = exp(Lanes::load(simd, &logits.row(row)[start..]) - largest);
                power.store(&mut shares[row * logits.cols + start..]);
                sum = sum + power;
            }
            let inverse = sum.constant(1.0) / sum;
            for row in 0..logits.rows {
                let own = &mut shares[row * logits.cols + start..];
                (Lanes::load(simd, own) * inverse).store(own);
            }
            (largest + ln(sum)).store(&mut sums[start..]);
        }
    }
}

/// The shares e^z / Σ e^z in each column, and ln Σ e^z of each.
pub fn softmax(arch: Arch, logits: View<f64>, shares: &mut [f64], sums: &mut [f64]) {
    dispatch_chain(arch, logits.cols, Softmax { logits, shares, sums });
}
