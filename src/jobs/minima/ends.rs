//! Exact bounds, and the rounding of enclosures to them.

use crate::math::number::{IntervalMp, Ring, decimal};
use num_rational::BigRational;

/// One end of an enclosure.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    /// -∞.
    NegativeInfinity,
    /// An exact number.
    Finite(BigRational),
    /// +∞.
    PositiveInfinity,
}

impl End {
    /// The number, unless the end is infinite.
    pub fn finite(&self) -> Option<&BigRational> {
        match self {
            Self::Finite(value) => Some(value),
            Self::NegativeInfinity | Self::PositiveInfinity => None,
        }
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        match self {
            Self::NegativeInfinity => f64::NEG_INFINITY,
            Self::Finite(value) => f64::from_ratio(value, &()),
            Self::PositiveInfinity => f64::INFINITY,
        }
    }
}

/// A lower and an upper bound, both exact.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ends {
    /// The lower bound.
    pub low: End,
    /// The upper bound.
    pub high: End,
}

impl Ends {
    /// From `low` to `high`.
    pub fn new(low: BigRational, high: BigRational) -> Self {
        Self { low: End::Finite(low), high: End::Finite(high) }
    }

    /// The same, where `None` is infinitely far out.
    pub(super) fn between(low: Option<BigRational>, high: Option<BigRational>) -> Self {
        Self {
            low: low.map_or(End::NegativeInfinity, End::Finite),
            high: high.map_or(End::PositiveInfinity, End::Finite),
        }
    }

    /// The ends of a cost, rounded outward with a little to spare for the checker's own rounding.
    pub(super) fn of_cost(cost: &IntervalMp, places: i32) -> Self {
        let spare = decimal::power_of_ten(-places - 2);
        Self::between(cost.low().map(|low| low - &spare), cost.high().map(|high| high + &spare))
            .rounded(places)
    }

    /// Rounded outward to so many decimals.
    pub(super) fn rounded(&self, places: i32) -> Self {
        Self::between(
            self.low.finite().map(|low| decimal::floor(low, places)),
            self.high.finite().map(|high| decimal::ceiling(high, places)),
        )
    }

    /// Both numbers, unless an end is infinite.
    pub fn finite(&self) -> Option<(&BigRational, &BigRational)> {
        self.low.finite().zip(self.high.finite())
    }

    /// About the middle.
    pub fn middle(&self) -> f64 {
        (self.low.to_f64() + self.high.to_f64()) / 2.0
    }

    pub(crate) fn to_interval(&self, bits: u32) -> IntervalMp {
        IntervalMp::between(self.low.finite(), self.high.finite(), bits)
    }
}

/// The precision that stands for a proof in doubles.
pub const DOUBLE_BITS: u32 = f64::MANTISSA_DIGITS;
/// Bits beyond those of the decimals wanted, for what an evaluation of E loses.
pub const GUARD_BITS: u32 = 96;

/// The bits that resolve so many decimals, with the guard bits.
pub fn bits_for(places: i32) -> u32 {
    places.max(0) as u32 * 10 / 3 + GUARD_BITS
}

/// About -log₁₀ of a positive value.
pub fn decimals(value: &BigRational) -> i32 {
    let bits = value.denom().bits() as i64 - value.numer().bits() as i64;
    (bits as f64 * std::f64::consts::LOG10_2).ceil() as i32
}
