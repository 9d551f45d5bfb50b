//! Intervals with MPFR endpoints.
//!
//! An interval is a promise: the exact result, for every choice of arguments from their intervals,
//! lies between the ends. Each end is rounded outward. Where nothing can be said the interval is the
//! whole line, so an end is never NaN. Tightness is not promised.

use super::elementary::{Elementary, shifted_softmax};
use super::operators::ring_operators;
use super::{Enclosure, Field, Real, Ring, Sigmoid, decimal};
use num_rational::BigRational;
use rug::float::Round::{self, Down, Up};
use rug::float::Special;
use rug::ops::{AddAssignRound, AssignRound, SubAssignRound};
use rug::{Assign, Float};
use std::cmp::Ordering;

/// A closed interval with ends of any precision.
#[derive(Clone, Debug, PartialEq)]
pub struct IntervalMp {
    low: Float,
    high: Float,
}

fn rounded<T>(bits: u32, value: T, direction: Round) -> Float
where
    Float: AssignRound<T, Round = Round, Ordering = Ordering>,
{
    Float::with_val_round(bits, value, direction).0
}

impl IntervalMp {
    fn new(mut low: Float, mut high: Float) -> Self {
        if low.is_nan() || high.is_nan() {
            low.assign(Special::NegInfinity);
            high.assign(Special::Infinity);
        }
        Self { low, high }
    }

    fn point(value: &Float) -> Self {
        Self::new(value.clone(), value.clone())
    }

    /// The tightest interval around `[low, high]`, where `None` is infinitely far out.
    pub fn between(low: Option<&BigRational>, high: Option<&BigRational>, bits: u32) -> Self {
        let end = |value: Option<&BigRational>, far: Special, direction| match value {
            Some(value) => rounded(bits, &decimal::to_gmp(value), direction),
            None => Float::with_val(bits, far),
        };
        Self::new(end(low, Special::NegInfinity, Down), end(high, Special::Infinity, Up))
    }

    /// The lower end exactly, if it is finite. An end nearer to zero than 2^-65536 moves outward.
    pub fn low(&self) -> Option<BigRational> {
        const SMALLEST: i32 = -(1 << 16);
        let end = match self.low.get_exp() {
            Some(..SMALLEST) => Float::with_val(2, -i8::from(self.low < 0)) << SMALLEST,
            _ => self.low.clone(),
        };
        end.to_rational().map(|end| decimal::from_gmp(&end))
    }

    /// The upper end, likewise.
    pub fn high(&self) -> Option<BigRational> {
        (-self.clone()).low().map(|end| -end)
    }

    /// The precision of the ends.
    pub fn bits(&self) -> u32 {
        self.low.prec()
    }

    fn plus(mut self, other: &Self) -> Self {
        self.low.add_assign_round(&other.low, Down);
        self.high.add_assign_round(&other.high, Up);
        Self::new(self.low, self.high)
    }

    fn minus(mut self, other: &Self) -> Self {
        self.low.sub_assign_round(&other.high, Down);
        self.high.sub_assign_round(&other.low, Up);
        Self::new(self.low, self.high)
    }

    fn times(&self, other: &Self) -> Self {
        // An infinite end is not a member, so its product with zero is zero.
        let product = |a: &Float, b: &Float, direction| match a.is_zero() || b.is_zero() {
            true => Float::new(self.bits()),
            false => rounded(self.bits(), a * b, direction),
        };
        // A fixed factor takes its least product at one end of `other` and its greatest at the other.
        let least = |a: &Float| product(a, if *a >= 0 { &other.low } else { &other.high }, Down);
        let most = |a: &Float| product(a, if *a >= 0 { &other.high } else { &other.low }, Up);
        if other.low >= 0 {
            Self::new(least(&self.low), most(&self.high))
        } else if other.high <= 0 {
            Self::new(least(&self.high), most(&self.low))
        } else {
            Self::new(
                least(&self.low).min(&least(&self.high)),
                most(&self.low).max(&most(&self.high)),
            )
        }
    }

    fn constant(&self, value: f64) -> Self {
        Self::from_f64(value, &self.bits())
    }

    /// The image under an increasing function that MPFR rounds as told.
    fn increasing(&self, apply: fn(&mut Float, Round) -> Ordering) -> Self {
        let mut low = self.low.clone();
        let mut high = self.high.clone();
        apply(&mut low, Down);
        apply(&mut high, Up);
        Self::new(low, high)
    }

    /// The reciprocals of an interval that does not have zero inside.
    fn reciprocal(&self) -> Self {
        let bits = self.bits();
        Self::new(
            rounded(bits, self.high.recip_ref(), Down),
            rounded(bits, self.low.recip_ref(), Up),
        )
    }

    /// The range of a function that falls away on both sides of its peak of 1/4.
    fn peaked(at_low: &Self, at_high: &Self, holds_peak: bool) -> Self {
        let ends = at_low.hull(at_high);
        if holds_peak { ends.hull(&ends.constant(0.25)) } else { ends }
    }
}

ring_operators!(impl for IntervalMp, |a, b|
    add a.plus(b), sub a.minus(b), mul a.times(b), neg IntervalMp::new(-a.high, -a.low));

impl Ring for IntervalMp {
    type Context = u32;
    const COST: usize = 5000;

    fn from_ratio(value: &BigRational, bits: &u32) -> Self {
        let value = decimal::to_gmp(value);
        Self::new(rounded(*bits, &value, Down), rounded(*bits, &value, Up))
    }

    fn from_integer(value: i64, bits: &u32) -> Self {
        Self::new(rounded(*bits, value, Down), rounded(*bits, value, Up))
    }

    fn clear(&mut self) {
        self.low.assign(0u8);
        self.high.assign(0u8);
    }

    fn add_product(&mut self, left: &Self, right: &Self) {
        *self = left.times(right).plus(self);
    }
}

impl Field for IntervalMp {
    fn inverse(&self) -> Option<Self> {
        self.sign().map(|_| self.reciprocal())
    }

    fn pivot_merit(&self) -> f64 {
        self.abs().low.to_f64()
    }
}

impl Sigmoid for IntervalMp {
    fn sigmoid(&self) -> (Self, Self) {
        let one = self.constant(1.0);
        let tail = (-self.clone()).exp();
        let output = (tail.clone() + &one).reciprocal();
        // σ' = 1 / (2 + t + 1/t) at t = e^-z, which keeps its relative accuracy in both tails.
        let slope = |t: &Float| {
            let t = Self::point(&t.clone().abs());
            (t.reciprocal() + &t + &one + &one).reciprocal()
        };
        let holds_peak = tail.low <= 1 && tail.high >= 1;
        (output, Self::peaked(&slope(&tail.low), &slope(&tail.high), holds_peak))
    }

    fn slope(&self) -> Self {
        let slope = |m: Self| (self.constant(1.0) - &m) * &m;
        Self::peaked(
            &slope(self.lower()),
            &slope(self.upper()),
            self.low <= 0.5 && self.high >= 0.5,
        )
    }

    fn logit(&self) -> Self {
        if self.low <= 0 || self.high >= 1 {
            return self.constant(f64::NAN);
        }
        -(self.reciprocal() - &self.constant(1.0)).increasing(Float::ln_round)
    }
}

impl Real for IntervalMp {
    fn from_f64(value: f64, bits: &u32) -> Self {
        Self::new(rounded(*bits, value, Down), rounded(*bits, value, Up))
    }

    fn to_f64(&self) -> f64 {
        ((self.low.clone() + &self.high) / 2u8).to_f64()
    }

    fn exp(&self) -> Self {
        self.increasing(Float::exp_round)
    }

    fn is_finite(&self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    fn is_positive(&self) -> bool {
        self.low > 0
    }
}

impl Enclosure for IntervalMp {
    fn lower(&self) -> Self {
        Self::point(&self.low)
    }

    fn upper(&self) -> Self {
        Self::point(&self.high)
    }

    fn middle(&self) -> Self {
        Self::point(&((self.low.clone() + &self.high) / 2u8))
    }

    fn hull(&self, other: &Self) -> Self {
        let pick = |first: bool, a: &Float, b: &Float| if first { a } else { b }.clone();
        let low = pick(self.low <= other.low, &self.low, &other.low);
        Self::new(low, pick(self.high >= other.high, &self.high, &other.high))
    }

    fn meet(&self, other: &Self) -> Self {
        let low = if self.low >= other.low { &self.low } else { &other.low };
        let high = if self.high <= other.high { &self.high } else { &other.high };
        Self::new(low.clone(), high.clone())
    }

    fn abs(&self) -> Self {
        let both = self.hull(&-self.clone());
        match self.sign() {
            Some(true) => self.clone(),
            Some(false) => -self.clone(),
            None => Self::new(Float::new(self.bits()), both.high),
        }
    }
}

impl Elementary for IntervalMp {
    fn one_like(&self) -> Self {
        self.constant(1.0)
    }

    fn tanh_with_slope(&self) -> (Self, Self) {
        // tanh'(z) = 4 σ'(2z).
        let (_, slope) = (self.clone() + self).sigmoid();
        (self.increasing(Float::tanh_round), slope * &self.constant(4.0))
    }

    fn tanh_inverse(&self) -> Self {
        self.increasing(Float::atanh_round)
    }

    fn softplus(&self) -> (Self, Self) {
        // softplus(z) = z + softplus(-z) keeps e^z from overflowing.
        let plain = |z: &Self| z.exp().increasing(Float::ln_1p_round);
        let at = |z: Self| if z.is_positive() { plain(&-z.clone()) + &z } else { plain(&z) };
        (at(self.lower()).hull(&at(self.upper())), self.sigmoid().0)
    }

    fn softplus_inverse(&self) -> Self {
        (-(-self.clone()).increasing(Float::exp_m1_round)).increasing(Float::ln_round) + self
    }

    fn step(&self) -> Self {
        self.constant(f64::from(self.low > 0)).hull(&self.constant(f64::from(self.high > 0)))
    }

    fn softmax(logits: &[Self], shares: &mut [Self]) -> Self {
        let largest =
            logits.iter().fold(logits[0].high.clone(), |most, logit| most.max(&logit.high));
        shifted_softmax(
            logits,
            Self::point(&largest),
            shares,
            |x| x.exp(),
            |sum| sum.increasing(Float::ln_round),
        )
    }
}
