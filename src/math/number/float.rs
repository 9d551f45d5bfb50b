//! Floating-point numbers: `f64` and MPFR.

use super::elementary::{Elementary, shifted_softmax};
use super::traits::plain_product;
use super::{Field, Real, Ring, Sigmoid, decimal};
use crate::math::matrix::{Part, View, ViewMut, Write};
use crate::math::simd::{self, Arch};
use num_rational::BigRational;
use num_traits::ToPrimitive;
use rug::{Assign, Float};

/// Below this length a loop is done before the call into SIMD code would have started.
const SHORT_LOOP: usize = 8;
/// From this length on, a slice of sigmoids is shared between threads.
const LONG_LOOP: usize = 1 << 16;

impl Ring for f64 {
    type Context = ();
    const COST: usize = 1;

    fn from_ratio(value: &BigRational, (): &()) -> Self {
        value.to_f64().unwrap_or(f64::NAN)
    }

    fn from_integer(value: i64, (): &()) -> Self {
        value as f64
    }

    #[inline(always)]
    fn clear(&mut self) {
        *self = 0.0;
    }

    #[inline(always)]
    fn combine(out: ViewMut<f64>, left: View<f64>, right: View<f64>, write: Write) {
        match right.cols < SHORT_LOOP {
            true => plain_product(out, left, right, write, Part::Whole),
            false => simd::combine(simd::level(), out, left, right, write),
        }
    }

    #[inline(always)]
    fn inner(out: ViewMut<f64>, left: View<f64>, right: View<f64>, write: Write, part: Part) {
        match right.cols < SHORT_LOOP {
            true => plain_product(out, left, right.transposed(), write, part),
            false => simd::inner(simd::level(), out, left, right, write, part),
        }
    }

    #[inline(always)]
    fn vectorized<R>(length: usize, work: impl FnOnce() -> R) -> R {
        if length < SHORT_LOOP { work() } else { simd::level().dispatch(work) }
    }
}

impl Field for f64 {
    #[inline(always)]
    fn inverse(&self) -> Option<Self> {
        Some(1.0 / self).filter(|inverse| inverse.is_finite())
    }

    fn pivot_merit(&self) -> f64 {
        self.abs()
    }
}

impl Sigmoid for f64 {
    fn sigmoid(&self) -> (Self, Self) {
        let mut output = [0.0];
        let mut slope = [0.0];
        simd::activate(Arch::Scalar, &[*self], &mut output, &mut slope);
        (output[0], slope[0])
    }

    #[inline(always)]
    fn slope(&self) -> Self {
        self * (1.0 - self)
    }

    fn logit(&self) -> Self {
        let mut logit = [0.0];
        simd::logits(Arch::Scalar, &[*self], &mut logit);
        logit[0]
    }

    fn activate(logits: &[f64], outputs: &mut [f64], slopes: &mut [f64]) {
        if logits.len() < LONG_LOOP {
            return simd::activate(simd::level(), logits, outputs, slopes);
        }
        let half = logits.len() / 2;
        let (logits, later_logits) = logits.split_at(half);
        let (outputs, later_outputs) = outputs.split_at_mut(half);
        let (slopes, later_slopes) = slopes.split_at_mut(half);
        rayon::join(
            || Self::activate(logits, outputs, slopes),
            || Self::activate(later_logits, later_outputs, later_slopes),
        );
    }

    fn logits(outputs: &[f64], logits: &mut [f64]) {
        simd::logits(simd::level(), outputs, logits);
    }

    fn softplus_slopes(outputs: &[f64], slopes: &mut [f64]) {
        simd::softplus_slopes(simd::level(), outputs, slopes);
    }
}

impl Real for f64 {
    fn from_f64(value: f64, (): &()) -> Self {
        value
    }

    fn to_f64(&self) -> f64 {
        *self
    }

    fn exp(&self) -> Self {
        f64::exp(*self)
    }

    #[inline(always)]
    fn is_finite(&self) -> bool {
        f64::is_finite(*self)
    }

    #[inline(always)]
    fn is_positive(&self) -> bool {
        *self > 0.0
    }
}

impl Ring for Float {
    type Context = u32;
    const COST: usize = 1500;

    fn from_ratio(value: &BigRational, bits: &u32) -> Self {
        Float::with_val(*bits, decimal::to_gmp(value))
    }

    fn from_integer(value: i64, bits: &u32) -> Self {
        Float::with_val(*bits, value)
    }

    fn clear(&mut self) {
        self.assign(0u8);
    }

    fn add_product(&mut self, left: &Self, right: &Self) {
        *self += left * right;
    }
}

impl Field for Float {
    fn inverse(&self) -> Option<Self> {
        self.is_normal().then(|| self.clone().recip())
    }

    fn pivot_merit(&self) -> f64 {
        Float::to_f64(self).abs()
    }
}

impl Sigmoid for Float {
    fn sigmoid(&self) -> (Self, Self) {
        let tail = (-self.clone().abs()).exp();
        let larger = (tail.clone() + 1u8).recip();
        let smaller = tail * &larger;
        let slope = smaller.clone() * &larger;
        (if *self < 0 { smaller } else { larger }, slope)
    }

    fn slope(&self) -> Self {
        (1u8 - self.clone()) * self
    }

    fn logit(&self) -> Self {
        (self / (1u8 - self.clone())).ln()
    }
}

impl Real for Float {
    fn from_f64(value: f64, bits: &u32) -> Self {
        Float::with_val(*bits, value)
    }

    fn to_f64(&self) -> f64 {
        Float::to_f64(self)
    }

    fn exp(&self) -> Self {
        Float::exp(self.clone())
    }

    fn is_finite(&self) -> bool {
        Float::is_finite(self)
    }

    fn is_positive(&self) -> bool {
        *self > 0
    }
}

impl Elementary for f64 {
    #[inline(always)]
    fn one_like(&self) -> Self {
        1.0
    }

    fn tanh_with_slope(&self) -> (Self, Self) {
        let mut output = [0.0];
        let mut slope = [0.0];
        simd::tanh(Arch::Scalar, &[*self], &mut output, &mut slope);
        (output[0], slope[0])
    }

    fn tanh_inverse(&self) -> Self {
        let mut logit = [0.0];
        simd::tanh_inverses(Arch::Scalar, &[*self], &mut logit);
        logit[0]
    }

    fn softplus(&self) -> (Self, Self) {
        let mut output = [0.0];
        let mut slope = [0.0];
        simd::softplus(Arch::Scalar, &[*self], &mut output, &mut slope);
        (output[0], slope[0])
    }

    fn softplus_inverse(&self) -> Self {
        let mut logit = [0.0];
        simd::softplus_inverses(Arch::Scalar, &[*self], &mut logit);
        logit[0]
    }

    #[inline(always)]
    fn step(&self) -> Self {
        if *self > 0.0 { 1.0 } else { 0.0 }
    }

    fn softmax(logits: &[f64], shares: &mut [f64]) -> f64 {
        let mut sum = [0.0];
        Self::softmax_columns(View::new(logits.len(), 1, logits), shares, &mut sum);
        sum[0]
    }

    fn tanh_all(logits: &[f64], outputs: &mut [f64], slopes: &mut [f64]) {
        simd::tanh(simd::level(), logits, outputs, slopes);
    }

    fn softplus_all(logits: &[f64], outputs: &mut [f64], slopes: &mut [f64]) {
        simd::softplus(simd::level(), logits, outputs, slopes);
    }

    fn tanh_inverse_all(outputs: &[f64], logits: &mut [f64]) {
        simd::tanh_inverses(simd::level(), outputs, logits);
    }

    fn softplus_inverse_all(outputs: &[f64], logits: &mut [f64]) {
        simd::softplus_inverses(simd::level(), outputs, logits);
    }

    fn softmax_columns(logits: View<f64>, shares: &mut [f64], sums: &mut [f64]) {
        simd::softmax(simd::level(), logits, shares, sums);
    }
}

impl Elementary for Float {
    fn one_like(&self) -> Self {
        Float::with_val(self.prec(), 1)
    }

    fn tanh_with_slope(&self) -> (Self, Self) {
        (self.clone().tanh(), (self.clone() * 2u8).sigmoid().1 * 4u8)
    }

    fn tanh_inverse(&self) -> Self {
        self.clone().atanh()
    }

    fn softplus(&self) -> (Self, Self) {
        let tail = (-self.clone().abs()).exp().ln_1p();
        (if *self > 0 { tail + self } else { tail }, self.sigmoid().0)
    }

    fn softplus_inverse(&self) -> Self {
        (-(-self.clone()).exp_m1()).ln() + self
    }

    fn step(&self) -> Self {
        Float::with_val(self.prec(), u8::from(*self > 0))
    }

    fn softmax(logits: &[Self], shares: &mut [Self]) -> Self {
        let largest = logits.iter().fold(logits[0].clone(), Float::max);
        shifted_softmax(logits, largest, shares, Float::exp, |sum| sum.clone().ln())
    }
}
