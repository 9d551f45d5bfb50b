//! What a leaf's bound asks of its intervals, so that one formula serves doubles and MPFR.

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

/// σ and σ' at a logit.
pub struct Activation<T> {
    pub output: T,
    pub slope: T,
}

/// Each method is that of [`Interval`].
pub trait Enclosure: Clone {
    fn like(&self, value: f64) -> Self;
    fn lower(&self) -> Self;
    fn upper(&self) -> Self;
    fn hull(&self, other: &Self) -> Self;
    fn square(&self) -> Self;
    fn reciprocal(&self) -> Self;
    fn dot(a: &[Self], b: &[Self]) -> Self;
    /// σ is tight on any range of logits, and σ' need be so only on a narrow one.
    fn activation(&self) -> Activation<Self>;
    fn is_positive(&self) -> bool;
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

    fn square(&self) -> Self {
        self.square()
    }

    fn reciprocal(&self) -> Self {
        self.reciprocal()
    }

    fn dot(a: &[Self], b: &[Self]) -> Self {
        super::interval::dot(a, b)
    }

    fn activation(&self) -> Activation<Self> {
        Activation { output: self.sigmoid(), slope: self.slope() }
    }

    fn is_positive(&self) -> bool {
        self.low > 0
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

    fn square(&self) -> Self {
        Self::square(*self)
    }

    fn reciprocal(&self) -> Self {
        Self::reciprocal(*self)
    }

    fn dot(a: &[Self], b: &[Self]) -> Self {
        Self::dot(a, b)
    }

    /// σ' = e^-z σ².
    fn activation(&self) -> Activation<Self> {
        let power = (-*self).exp();
        let output = (power + Self::point(1.0)).reciprocal();
        Activation { output, slope: power * output * output }
    }

    fn is_positive(&self) -> bool {
        self.low > 0.0
    }

    fn avoids(&self, from: f64, to: f64) -> bool {
        self.low > to || self.high < from
    }
}
