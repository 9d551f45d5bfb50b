//! What the checker's formulas ask of their intervals, so that each serves doubles and MPFR.

use super::doubles::Doubles;
use super::interval::Interval;
use std::ops::{Add, Mul, Neg, Sub};

/// The operators on references to intervals.
pub trait Arithmetic<T>:
    Sized + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Neg<Output = T>
{
}

impl Arithmetic<Interval> for &Interval {}
impl Arithmetic<Doubles> for &Doubles {}

/// σ(z), σ(-z) and σ'(z).
pub struct Activation<T> {
    pub output: T,
    pub complement: T,
    pub slope: T,
}

/// Each method is that of [`Interval`].
pub trait Enclosure: Clone {
    fn like(&self, value: f64) -> Self;
    fn lower(&self) -> Self;
    fn upper(&self) -> Self;
    fn hull(&self, other: &Self) -> Self;
    fn meet(&self, other: &Self) -> Self;
    fn square(&self) -> Self;
    fn reciprocal(&self) -> Self;
    fn exp(&self) -> Self;
    fn sign(&self) -> Option<bool>;
    fn dot(a: &[Self], b: &[Self]) -> Self;
    /// Tight on any range of logits.
    fn activation(&self) -> Activation<Self>;
    /// Whether it has no other member than `value`.
    fn is_exactly(&self, value: f64) -> bool;
    /// Whether it is certain to have no member from `from` to `to`.
    fn avoids(&self, from: f64, to: f64) -> bool;
}

impl Enclosure for Interval {
    fn like(&self, value: f64) -> Self {
        self.like(value)
    }

    fn lower(&self) -> Self {
        self.lower()
    }

    fn upper(&self) -> Self {
        self.upper()
    }

    fn hull(&self, other: &Self) -> Self {
        self.hull(other)
    }

    fn meet(&self, other: &Self) -> Self {
        self.meet(other)
    }

    fn square(&self) -> Self {
        self.square()
    }

    fn reciprocal(&self) -> Self {
        self.reciprocal()
    }

    fn exp(&self) -> Self {
        self.exp()
    }

    fn sign(&self) -> Option<bool> {
        self.sign()
    }

    fn dot(a: &[Self], b: &[Self]) -> Self {
        super::interval::dot(a, b)
    }

    fn activation(&self) -> Activation<Self> {
        Activation { output: self.sigmoid(), complement: (-self).sigmoid(), slope: self.slope() }
    }

    fn is_exactly(&self, value: f64) -> bool {
        self.low == value && self.high == value
    }

    fn avoids(&self, from: f64, to: f64) -> bool {
        self.low > to || self.high < from
    }
}

impl Enclosure for Doubles {
    fn like(&self, value: f64) -> Self {
        Self::point(value)
    }

    fn lower(&self) -> Self {
        Self::point(self.low)
    }

    fn upper(&self) -> Self {
        Self::point(self.high)
    }

    fn hull(&self, other: &Self) -> Self {
        Self::hull(*self, *other)
    }

    fn meet(&self, other: &Self) -> Self {
        Self::meet(*self, *other)
    }

    fn square(&self) -> Self {
        Self::square(*self)
    }

    fn reciprocal(&self) -> Self {
        Self::reciprocal(*self)
    }

    fn exp(&self) -> Self {
        Self::exp(*self)
    }

    fn sign(&self) -> Option<bool> {
        self.avoids(0.0, 0.0).then_some(self.low > 0.0)
    }

    fn dot(a: &[Self], b: &[Self]) -> Self {
        Self::dot(a, b)
    }

    #[inline]
    fn activation(&self) -> Activation<Self> {
        let [output, complement, slope] = self.sigmoids();
        Activation { output, complement, slope }
    }

    fn is_exactly(&self, value: f64) -> bool {
        self.low == value && self.high == value
    }

    fn avoids(&self, from: f64, to: f64) -> bool {
        self.low > to || self.high < from
    }
}
