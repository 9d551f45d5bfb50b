//! Intervals on MPFR's directed rounding.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Signed;
use rug::float::Round::{self, Down, Up};
use rug::integer::Order;
use rug::ops::AssignRound;
use rug::{Float, Integer};
use std::ops::{Add, Mul, Neg, Sub};

/// Holds the exact result of the operations that made it. Where that is undefined it is the whole line.
#[derive(Clone, Debug)]
pub struct Interval {
    pub low: Float,
    pub high: Float,
}

fn rounded<T>(bits: u32, value: T, direction: Round) -> Float
where
    Float: AssignRound<T, Round = Round, Ordering = std::cmp::Ordering>,
{
    Float::with_val_round(bits, value, direction).0
}

fn integer(value: &BigInt) -> Integer {
    let size = Integer::from_digits(&value.magnitude().to_u64_digits(), Order::Lsf);
    if value.is_negative() { -size } else { size }
}

/// A fraction, rounded once.
fn quotient(bits: u32, value: &BigRational, direction: Round) -> Float {
    let above = integer(value.numer());
    let above = Float::with_val(above.significant_bits().max(1), above);
    rounded(bits, &above / &integer(value.denom()), direction)
}

impl Interval {
    fn new(low: Float, high: Float) -> Self {
        if low <= high { Self { low, high } } else { Self::span(None, None, low.prec()) }
    }

    /// From `low` to `high`, where `None` is infinitely far out.
    pub fn span(low: Option<&BigRational>, high: Option<&BigRational>, bits: u32) -> Self {
        let end = |end: Option<&BigRational>, far: f64, direction| {
            end.map_or(Float::with_val(bits, far), |end| quotient(bits, end, direction))
        };
        Self::new(end(low, f64::NEG_INFINITY, Down), end(high, f64::INFINITY, Up))
    }

    pub fn of(value: &BigRational, bits: u32) -> Self {
        Self::span(Some(value), Some(value), bits)
    }

    pub fn float(value: f64, bits: u32) -> Self {
        Self::new(rounded(bits, value, Down), rounded(bits, value, Up))
    }

    pub fn bits(&self) -> u32 {
        self.low.prec()
    }

    /// A constant of the same precision.
    pub fn like(&self, value: f64) -> Self {
        Self::float(value, self.bits())
    }

    pub fn lower(&self) -> Self {
        Self::new(self.low.clone(), self.low.clone())
    }

    pub fn upper(&self) -> Self {
        -&(-self).lower()
    }

    pub fn hull(&self, other: &Self) -> Self {
        let low = if self.low < other.low { &self.low } else { &other.low };
        Self::new(
            low.clone(),
            if self.high > other.high { &self.high } else { &other.high }.clone(),
        )
    }

    /// Where two enclosures of one quantity overlap.
    pub fn meet(&self, other: &Self) -> Self {
        let low = if self.low > other.low { &self.low } else { &other.low };
        Self::new(
            low.clone(),
            if self.high < other.high { &self.high } else { &other.high }.clone(),
        )
    }

    /// `Some(true)` if all of it is positive, and `Some(false)` if all of it is negative.
    pub fn sign(&self) -> Option<bool> {
        (self.low > 0 || self.high < 0).then_some(self.low > 0)
    }

    pub fn at_least(&self, bound: &BigRational) -> bool {
        self.low >= quotient(self.low.prec(), bound, Up)
    }

    /// From minus to plus the largest absolute value.
    pub fn either_way(&self) -> Self {
        self.hull(&-self)
    }

    pub fn square(&self) -> Self {
        (self * self).meet(&self.like(0.0).hull(&self.like(f64::INFINITY)))
    }

    pub fn reciprocal(&self) -> Self {
        match self.sign() {
            Some(_) => Self::new(
                rounded(self.bits(), self.high.recip_ref(), Down),
                rounded(self.bits(), self.low.recip_ref(), Up),
            ),
            None => Self::span(None, None, self.bits()),
        }
    }

    pub fn exp(&self) -> Self {
        Self::new(
            rounded(self.bits(), self.low.exp_ref(), Down),
            rounded(self.bits(), self.high.exp_ref(), Up),
        )
    }

    pub fn ln(&self) -> Self {
        Self::new(
            rounded(self.bits(), self.low.ln_ref(), Down),
            rounded(self.bits(), self.high.ln_ref(), Up),
        )
    }

    pub fn tanh(&self) -> Self {
        Self::new(
            rounded(self.bits(), self.low.tanh_ref(), Down),
            rounded(self.bits(), self.high.tanh_ref(), Up),
        )
    }

    /// ln(1 + e^z), which is also z + ln(1 + e^-z). One of the two does not overflow.
    pub fn softplus(&self) -> Self {
        let plain = |z: &Self| {
            let power = z.exp();
            Self::new(
                rounded(self.bits(), power.low.ln_1p_ref(), Down),
                rounded(self.bits(), power.high.ln_1p_ref(), Up),
            )
        };
        plain(self).meet(&(self + &plain(&-self)))
    }

    /// σ(z) = 1 / (1 + e^-z).
    pub fn sigmoid(&self) -> Self {
        (&(-self).exp() + &self.like(1.0)).reciprocal()
    }

    /// σ'(z) = t / (1 + t)² at t = e^-|z|, which rises with t.
    pub fn slope(&self) -> Self {
        let nearest = if self.sign().is_some() {
            self.low.clone().abs().min(&self.high.clone().abs())
        } else {
            Float::new(self.bits())
        };
        let tail = Self::new(self.either_way().low, -nearest).exp();
        let at = |t: Self| &t * &(&t + &self.like(1.0)).square().reciprocal();
        at(tail.lower()).hull(&at(tail.upper()))
    }
}

/// Σ a b, of at least one pair.
pub fn dot<'a>(
    a: impl IntoIterator<Item = &'a Interval>,
    b: impl IntoIterator<Item = &'a Interval>,
) -> Interval {
    sum(a.into_iter().zip(b).map(|(a, b)| a * b))
}

/// The sum of at least one term.
pub fn sum(terms: impl IntoIterator<Item = Interval>) -> Interval {
    terms.into_iter().reduce(|sum, term| &sum + &term).expect("there is a term")
}

impl Neg for &Interval {
    type Output = Interval;
    fn neg(self) -> Interval {
        Interval::new(-self.high.clone(), -self.low.clone())
    }
}

impl Add for &Interval {
    type Output = Interval;
    fn add(self, other: Self) -> Interval {
        Interval::new(
            rounded(self.bits(), &self.low + &other.low, Down),
            rounded(self.bits(), &self.high + &other.high, Up),
        )
    }
}

impl Sub for &Interval {
    type Output = Interval;
    fn sub(self, other: Self) -> Interval {
        Interval::new(
            rounded(self.bits(), &self.low - &other.high, Down),
            rounded(self.bits(), &self.high - &other.low, Up),
        )
    }
}

impl Mul for &Interval {
    type Output = Interval;
    fn mul(self, other: Self) -> Interval {
        // An infinite end is not a member, so its product with zero is zero.
        let product = |a: &Float, b: &Float, direction| {
            if a.is_zero() || b.is_zero() {
                Float::new(self.bits())
            } else {
                rounded(self.bits(), a * b, direction)
            }
        };
        // For a fixed factor the product is monotone in the other, in the direction of its sign.
        let least = |b: &Float| product(if *b < 0 { &self.high } else { &self.low }, b, Down);
        let most = |b: &Float| product(if *b < 0 { &self.low } else { &self.high }, b, Up);
        Interval::new(
            least(&other.low).min(&least(&other.high)),
            most(&other.low).max(&most(&other.high)),
        )
    }
}
