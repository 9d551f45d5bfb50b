//! Intervals with `f64` endpoints: the promise of [`super::IntervalMp`], fast enough for a box search.
//!
//! The processor rounds to nearest, and each result is then pushed outward by at least one unit in
//! the last place. An overflow or an undefined result leaves NaN, which fails every comparison.

use super::operators::ring_operators;
use super::{Enclosure, Field, IntervalMp, Real, Ring, Sigmoid};
use crate::math::simd::{SIGMOID_ERROR, UNDERFLOW};
use num_rational::BigRational;

/// A closed interval with `f64` ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Interval64 {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// Covers underflow, and is large enough that products of two such ends are not subnormal and slow.
const TINY: f64 = 1e-150;

/// Unlike `f64::min`, this and [`greater`] hand on a NaN in their second argument.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Interval64 {
    /// Exactly `value`.
    #[inline(always)]
    pub fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    /// Widens ends that each came from one correctly rounded operation.
    #[inline(always)]
    fn outward(low: f64, high: f64) -> Self {
        Self::widened(low, high, f64::EPSILON)
    }

    #[inline(always)]
    fn widened(low: f64, high: f64, relative: f64) -> Self {
        // x - x is 0, or NaN if either end is not finite; both ends then become NaN together.
        let spoiled = (low + high) * 0.0;
        Self {
            low: low - (low.abs() * relative + TINY) + spoiled,
            high: high + (high.abs() * relative + TINY) + spoiled,
        }
    }

    #[inline(always)]
    fn times(self, other: &Self) -> Self {
        let a = self.low * other.low;
        let b = self.low * other.high;
        let c = self.high * other.low;
        let d = self.high * other.high;
        Self::outward(lesser(lesser(a, b), lesser(c, d)), greater(greater(a, b), greater(c, d)))
    }

    /// The largest absolute value.
    #[inline(always)]
    pub fn magnitude(&self) -> f64 {
        greater(-self.low, self.high)
    }

    /// σ and σ' within `error` of a logit, from their `f64` values at it.
    ///
    /// Neither changes by more than a factor e^error, which is below 1 + 2 error for errors up to 1.
    #[inline(always)]
    pub(crate) fn around_activation(output: f64, slope: f64, error: f64) -> (Self, Self) {
        const { assert!(TINY > UNDERFLOW) };
        let relative = if error <= 1.0 { 2.0 * (SIGMOID_ERROR + error) } else { f64::NAN };
        (Self::widened(output, output, relative), Self::widened(slope, slope, relative))
    }

    /// The same set with MPFR ends.
    pub fn to_interval(self, bits: u32) -> IntervalMp {
        IntervalMp::from_f64(self.low, &bits).hull(&IntervalMp::from_f64(self.high, &bits))
    }

    /// An enclosure of an MPFR interval.
    pub fn around(interval: &IntervalMp) -> Self {
        Self::outward(interval.lower().to_f64(), interval.upper().to_f64())
    }
}

ring_operators!(impl for Interval64, |a, b|
    add Interval64::outward(a.low + b.low, a.high + b.high),
    sub Interval64::outward(a.low - b.high, a.high - b.low),
    mul a.times(b),
    neg Interval64 { low: -a.high, high: -a.low },
);

impl Ring for Interval64 {
    type Context = ();
    const COST: usize = 100;

    /// A value that is a double stays a point: a target of 1 must not reach past every output.
    fn from_ratio(value: &BigRational, (): &()) -> Self {
        let enclosure = IntervalMp::from_ratio(value, &64);
        let nearest = enclosure.to_f64();
        if enclosure == IntervalMp::from_f64(nearest, &64) {
            Self::point(nearest)
        } else {
            Self::around(&enclosure)
        }
    }

    #[inline(always)]
    fn from_integer(value: i64, (): &()) -> Self {
        let near = value as f64;
        if near.abs() < 1e15 { Self::point(near) } else { Self::outward(near, near) }
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

impl Field for Interval64 {
    fn inverse(&self) -> Option<Self> {
        self.sign().map(|_| Self::outward(1.0 / self.high, 1.0 / self.low))
    }

    fn pivot_merit(&self) -> f64 {
        self.abs().low
    }
}

impl Sigmoid for Interval64 {
    fn sigmoid(&self) -> (Self, Self) {
        let [at_low, at_high] = [self.low, self.high].map(|end| {
            let (output, slope) = end.sigmoid();
            Self::around_activation(output, slope, 0.0)
        });
        let outputs = at_low.0.hull(&at_high.0);
        let slopes = at_low.1.hull(&at_high.1);
        let holds_peak = self.low <= 0.0 && self.high >= 0.0;
        (outputs, if holds_peak { slopes.hull(&Self::point(0.25)) } else { slopes })
    }

    #[inline(always)]
    fn slope(&self) -> Self {
        Self::point(0.25) - &(*self - &Self::point(0.5)).square()
    }

    fn logit(&self) -> Self {
        Self::around(&self.to_interval(64).logit())
    }
}

impl Real for Interval64 {
    #[inline(always)]
    fn from_f64(value: f64, (): &()) -> Self {
        Self::point(value)
    }

    #[inline(always)]
    fn to_f64(&self) -> f64 {
        0.5 * (self.low + self.high)
    }

    fn exp(&self) -> Self {
        Self::around(&self.to_interval(64).exp())
    }

    fn is_finite(&self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    #[inline(always)]
    fn is_positive(&self) -> bool {
        self.low > 0.0
    }
}

impl Enclosure for Interval64 {
    #[inline(always)]
    fn lower(&self) -> Self {
        Self::point(self.low)
    }

    #[inline(always)]
    fn upper(&self) -> Self {
        Self::point(self.high)
    }

    #[inline(always)]
    fn middle(&self) -> Self {
        Self::point(self.to_f64())
    }

    #[inline(always)]
    fn hull(&self, other: &Self) -> Self {
        let spoiled = (self.low + self.high) * 0.0;
        Self {
            low: lesser(self.low, other.low) + spoiled,
            high: greater(self.high, other.high) + spoiled,
        }
    }

    #[inline(always)]
    fn meet(&self, other: &Self) -> Self {
        Self { low: greater(self.low, other.low), high: lesser(self.high, other.high) }
    }

    #[inline(always)]
    fn abs(&self) -> Self {
        Self { low: greater(0.0, greater(self.low, -self.high)), high: self.magnitude() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use rug::Float;

    /// Every operation of both interval types holds the 400-bit result at a point inside.
    #[test]
    fn intervals_hold_the_exact_result() {
        fn all<T: Real + Sigmoid>(a: &T, b: &T) -> Vec<Option<T>> {
            let (output, slope) = a.sigmoid();
            let rational = [a.clone() + b, a.clone() - b, a.clone() * b, -a.clone(), a.slope()];
            let rest = [output, slope, b.sigmoid().0.logit(), b.exp()];
            rational.into_iter().chain(rest).map(Some).chain([a.inverse()]).collect()
        }
        let mut random = Random::new(0, 0);
        for case in 0..2000 {
            let [a, b] = [[1e-3, 1.0, 40.0, 900.0][case % 4], 3.0].map(|scale| {
                let low = random.normal() * scale;
                let width = [0.0, 1e-9, 2.0][case % 3];
                (
                    Interval64 { low, high: low + width },
                    Float::with_val(400, low + width * random.uniform(0.0, 1.0)),
                )
            });
            let exact = all(&a.1, &b.1);
            let precise = all(&a.0.to_interval(60), &b.0.to_interval(60));
            for (index, fast) in all(&a.0, &b.0).into_iter().enumerate() {
                let Some(exact) = exact[index].as_ref().and_then(Float::to_rational) else {
                    continue;
                };
                assert!(
                    fast.is_none_or(|fast| fast.low <= exact && exact <= fast.high),
                    "{index}: {a:?} {b:?}"
                );
                let exact = Some(crate::math::number::decimal::from_gmp(&exact));
                assert!(
                    precise[index].as_ref().is_none_or(|x| x.low() <= exact && exact <= x.high())
                );
            }
        }
    }

    #[test]
    fn overflow_never_has_a_sign() {
        let spoiled = Interval64::point(1e300) * &Interval64::point(1e300);
        let one = Interval64::point(1.0);
        for result in [
            spoiled,
            spoiled * &one,
            one * &spoiled,
            spoiled.square(),
            spoiled.hull(&one),
            one.hull(&spoiled),
        ] {
            assert_eq!(result.sign(), None);
        }
    }
}
