//! Pairs of doubles, for references with twice the digits at a small part of MPFR's cost.
//!
//! A sum errs by about 2⁻¹⁰⁵ of its terms, and a product by as much of itself. The range is that of `f64`.

use super::elementary::{Elementary, shifted_softmax};
use super::operators::ring_operators;
use super::{Field, Real, Ring, Sigmoid};
use crate::math::matrix::{Part, View, ViewMut, Write};
use num_rational::BigRational;
use rug::Float;
use std::sync::LazyLock;

/// MPFR's precision in conversions: enough to round a pair right.
const WIDE_BITS: u32 = 128;
/// Terms of the series of e^r for |r| ≤ ln 2 / 2. The next is below 2⁻¹¹⁵.
const EXP_TERMS: u32 = 24;
/// Past this, e^x and e^-x leave the range of `f64`.
const EXP_RANGE: f64 = 708.0;
/// A share of the low part that is far above the error of a few operations.
const TIE_MARGIN: f64 = 1e-9;
/// Sums that an inner product keeps side by side, for SIMD.
const LANES: usize = 8;

static INVERSE_FACTORIALS: LazyLock<Vec<Pair>> = LazyLock::new(|| {
    let inverse = |n| Pair::nearest(&Float::with_val(WIDE_BITS, Float::factorial(n)).recip());
    (0..EXP_TERMS).map(inverse).collect()
});

/// `high + low`, where `high` is that sum rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pair {
    high: f64,
    low: f64,
}

impl Pair {
    /// Its precision.
    pub const BITS: u32 = 2 * f64::MANTISSA_DIGITS;
    const ZERO: Self = Self::of(0.0);
    const ONE: Self = Self::of(1.0);
    const LN_2: Self = Self { high: std::f64::consts::LN_2, low: 2.319_046_813_846_299_6e-17 };

    const fn of(high: f64) -> Self {
        Self { high, low: 0.0 }
    }

    fn nearest(value: &Float) -> Self {
        let high = value.to_f64();
        Self { high, low: (value.clone() - high).to_f64() }
    }

    /// The whole number with these 64-bit digits, the highest first.
    pub fn of_words(words: impl IntoIterator<Item = u64>, is_negative: bool) -> Self {
        const HALF: f64 = (1u64 << 32) as f64;
        let append = |sum: Self, word: u64| {
            let shifted = Self { high: sum.high * HALF * HALF, low: sum.low * HALF * HALF };
            shifted.plus(Self::normalised((word >> 32) as f64 * HALF, f64::from(word as u32)))
        };
        let size = words.into_iter().fold(Self::ZERO, append);
        if is_negative { -size } else { size }
    }

    /// The nearest double, unless the pair's own error could make it the other neighbour.
    pub fn sure_f64(self) -> Option<f64> {
        (self.high + self.low * (1.0 + TIE_MARGIN) == self.high).then_some(self.high)
    }

    /// The same number in MPFR.
    pub fn widened(&self) -> Float {
        Float::with_val(WIDE_BITS, self.high) + self.low
    }

    /// Exact if `low` is no larger than `high`.
    #[inline(always)]
    fn normalised(high: f64, low: f64) -> Self {
        let sum = high + low;
        Self { high: sum, low: low - (sum - high) }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        // Knuth's two-sum gives the rounding of the high parts' sum.
        let sum = self.high + other.high;
        let taken = sum - self.high;
        let rounding = (self.high - (sum - taken)) + (other.high - taken);
        Self::normalised(sum, rounding + (self.low + other.low))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let product = self.high * other.high;
        let rounding = self.high.mul_add(other.high, -product);
        Self::normalised(product, rounding + (self.high * other.low + self.low * other.high))
    }

    /// One Newton step from the double's.
    fn reciprocal(self) -> Self {
        let guess = Self::of(self.high.recip());
        guess + &(guess * &(Self::ONE - &(self * &guess)))
    }

    /// ln x = y + ln(1 + d) for the double's y, where d = x e^-y - 1.
    fn ln(&self) -> Self {
        let guess = Self::of(self.high.ln());
        let excess = *self * &(-guess).exp() - &Self::ONE;
        guess + &excess.ln_1p_of_tiny()
    }

    /// ln(1 + x) for x ≥ 0, likewise, with all its digits near 0.
    fn ln_1p(self) -> Self {
        if self.high > 1.0 {
            return (self + &Self::ONE).ln();
        }
        let guess = Self::of(self.high.ln_1p());
        let fall = (-guess).exp_m1();
        guess + &(self + &fall + &(self * &fall)).ln_1p_of_tiny()
    }

    fn ln_1p_of_tiny(self) -> Self {
        self - &Self::of(0.5 * self.high * self.high)
    }

    /// e^x - 1, with all its digits near 0.
    fn exp_m1(self) -> Self {
        if self.high.abs() > 0.5 * Self::LN_2.high {
            return self.exp() - &Self::ONE;
        }
        self.series(&INVERSE_FACTORIALS[1..]) * &self
    }

    fn series(self, coefficients: &[Self]) -> Self {
        coefficients.iter().rev().fold(Self::ZERO, |sum, term| sum * &self + term)
    }

    /// It with the sign of `other`, if it is not negative.
    fn signed_like(self, other: &Self) -> Self {
        if other.high < 0.0 { -self } else { self }
    }

    fn abs(&self) -> Self {
        self.signed_like(self)
    }
}

ring_operators!(impl for Pair, |a, b|
    add a.plus(*b),
    sub a.plus(-*b),
    mul a.times(*b),
    neg Pair { high: -a.high, low: -a.low },
);

impl Ring for Pair {
    type Context = ();
    const COST: usize = 30;

    fn from_ratio(value: &BigRational, _: &()) -> Self {
        Self::nearest(&Float::from_ratio(value, &WIDE_BITS))
    }

    fn clear(&mut self) {
        *self = Self::ZERO;
    }

    fn combine(mut out: ViewMut<Self>, left: View<Self>, right: View<Self>, write: Write) {
        Self::vectorized(
            usize::MAX,
            #[inline(always)]
            || {
                for i in 0..out.rows {
                    let row = out.row(i);
                    if write == Write::Set {
                        row.fill(Self::ZERO);
                    }
                    for k in 0..left.cols {
                        let factor = *left.at(i, k);
                        for (sum, value) in row.iter_mut().zip(right.row(k)) {
                            sum.add_product(&factor, value);
                        }
                    }
                }
            },
        );
    }

    fn inner(
        mut out: ViewMut<Self>,
        left: View<Self>,
        right: View<Self>,
        write: Write,
        part: Part,
    ) {
        Self::vectorized(
            usize::MAX,
            #[inline(always)]
            || {
                for i in 0..out.rows {
                    let first = if part == Part::Upper { i } else { 0 };
                    for (j, entry) in out.row(i).iter_mut().enumerate().skip(first) {
                        let start = if write == Write::Set { Self::ZERO } else { *entry };
                        *entry = start.plus(dot(left.row(i), right.row(j)));
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn vectorized<R>(length: usize, work: impl FnOnce() -> R) -> R {
        f64::vectorized(length, work)
    }
}

#[inline(always)]
fn dot(a: &[Pair], b: &[Pair]) -> Pair {
    let mut sums = [Pair::ZERO; LANES];
    for (a, b) in a.chunks(LANES).zip(b.chunks(LANES)) {
        for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
            sum.add_product(a, b);
        }
    }
    sums.into_iter().fold(Pair::ZERO, Pair::plus)
}

impl Field for Pair {
    fn inverse(&self) -> Option<Self> {
        self.high.is_normal().then(|| self.reciprocal())
    }

    fn pivot_merit(&self) -> f64 {
        self.high.abs()
    }
}

impl Real for Pair {
    fn from_f64(value: f64, _: &()) -> Self {
        Self::of(value)
    }

    fn to_f64(&self) -> f64 {
        self.high
    }

    /// 2ⁿ e^r, with r = x - n ln 2.
    fn exp(&self) -> Self {
        if self.high.abs() > EXP_RANGE {
            return Self::of(self.high.exp());
        }
        let doublings = (self.high / Self::LN_2.high).round();
        let rest = *self - &(Self::LN_2 * &Self::of(doublings));
        rest.series(&INVERSE_FACTORIALS) * &Self::of(2f64.powi(doublings as i32))
    }

    fn is_finite(&self) -> bool {
        self.high.is_finite()
    }

    fn is_positive(&self) -> bool {
        self.high > 0.0
    }
}

impl Sigmoid for Pair {
    fn sigmoid(&self) -> (Self, Self) {
        let tail = (-self.abs()).exp();
        let larger = (tail + &Self::ONE).reciprocal();
        let smaller = tail * &larger;
        (if self.is_positive() { larger } else { smaller }, smaller * &larger)
    }

    fn slope(&self) -> Self {
        (Self::ONE - self) * self
    }

    fn logit(&self) -> Self {
        (*self * &(Self::ONE - self).reciprocal()).ln()
    }
}

impl Elementary for Pair {
    fn one_like(&self) -> Self {
        Self::ONE
    }

    fn tanh_with_slope(&self) -> (Self, Self) {
        let exponent = self.abs() * &Self::of(-2.0);
        let tail = exponent.exp();
        let inverse = (tail + &Self::ONE).reciprocal();
        let output = -exponent.exp_m1() * &inverse;
        (output.signed_like(self), tail * &inverse * &inverse * &Self::of(4.0))
    }

    /// atanh m = ln(1 + 2m / (1 - m)) / 2.
    fn tanh_inverse(&self) -> Self {
        let size = self.abs();
        let odds = (size + &size) * &(Self::ONE - &size).reciprocal();
        (odds.ln_1p() * &Self::of(0.5)).signed_like(self)
    }

    fn softplus(&self) -> (Self, Self) {
        let ramp = if self.is_positive() { *self } else { Self::ZERO };
        (ramp + &(-self.abs()).exp().ln_1p(), self.sigmoid().0)
    }

    /// y + ln(1 - e^-y).
    fn softplus_inverse(&self) -> Self {
        (-(-*self).exp_m1()).ln() + self
    }

    fn step(&self) -> Self {
        Self::of(self.high.step())
    }

    fn softmax(logits: &[Self], shares: &mut [Self]) -> Self {
        let largest = logits.iter().map(|logit| logit.high).fold(f64::MIN, f64::max);
        shifted_softmax(logits, Self::of(largest), shares, |x| x.exp(), Self::ln)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;

    #[test]
    fn pairs_agree_with_mpfr() {
        let mut random = Random::new(0, 0);
        let near = |pair: Pair, exact: Float| {
            let error = (pair.widened() - &exact).abs() / (exact.abs() + 1e-300);
            assert!(error < 1e-29, "{pair:?} errs by {error}");
        };
        for _ in 0..500 {
            let x = Pair::of(random.uniform(-90.0, 90.0)) * &Pair::of(3.0).reciprocal();
            let output = Pair::of(random.uniform(1e-6, 0.4));
            near(x.exp(), x.widened().exp());
            near(x.reciprocal(), x.widened().recip());
            near(x.sigmoid().0, x.widened().sigmoid().0);
            near(x.sigmoid().1, x.widened().sigmoid().1);
            near(output.logit(), output.widened().logit());
            for z in [x, x * &Pair::of(0.02), x * &Pair::of(1e-20)] {
                near(z.tanh_with_slope().0, z.widened().tanh_with_slope().0);
                near(z.tanh_with_slope().1, z.widened().tanh_with_slope().1);
                near(z.softplus().0, z.widened().softplus().0);
                near(z.softplus().1, z.widened().softplus().1);
                let bounded = z * &Pair::of(1.0 / 30.0);
                near(bounded.tanh_inverse(), bounded.widened().tanh_inverse());
            }
            for y in [output, output * &Pair::of(1e-30), output + &Pair::of(30.0)] {
                near(y.softplus_inverse(), y.widened().softplus_inverse());
            }
            near(dot(&[x; 11], &[output; 11]), x.widened() * output.widened() * 11u8);
        }
    }
}
