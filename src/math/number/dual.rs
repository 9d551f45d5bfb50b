//! Dual numbers: a value carried with its derivative in one direction.

use super::elementary::Elementary;
use super::operators::ring_operators;
use super::{Field, Ring, Sigmoid};
use num_rational::BigRational;

/// `value + rate · ε`, where ε² = 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Dual<T> {
    /// The value.
    pub value: T,
    /// Its derivative.
    pub rate: T,
}

impl<T: Ring> Dual<T> {
    /// `value`, moving at `rate`.
    pub fn new(value: T, rate: T) -> Self {
        Self { value, rate }
    }

    /// `value`, standing still.
    pub fn constant(value: T) -> Self {
        let mut rate = value.clone();
        rate.clear();
        Self { value, rate }
    }
}

ring_operators!(impl<T> for Dual<T>, |a, b|
    add Dual::new(a.value + &b.value, a.rate + &b.rate),
    sub Dual::new(a.value - &b.value, a.rate - &b.rate),
    mul Dual::new(a.value.clone() * &b.value, a.value * &b.rate + &(a.rate * &b.value)),
    neg Dual::new(-a.value, -a.rate),
);

impl<T: Ring> Ring for Dual<T> {
    type Context = T::Context;
    const COST: usize = 3 * T::COST;

    fn from_ratio(value: &BigRational, context: &T::Context) -> Self {
        Self::constant(T::from_ratio(value, context))
    }

    fn from_integer(value: i64, context: &T::Context) -> Self {
        Self::constant(T::from_integer(value, context))
    }

    fn clear(&mut self) {
        self.value.clear();
        self.rate.clear();
    }

    fn add_product(&mut self, left: &Self, right: &Self) {
        self.value.add_product(&left.value, &right.value);
        self.rate.add_product(&left.value, &right.rate);
        self.rate.add_product(&left.rate, &right.value);
    }
}

/// Numbers whose duals can take a logit: that needs the quotient M' / (M(1 - M)).
impl<T: Sigmoid + Field> Sigmoid for Dual<T> {
    fn sigmoid(&self) -> (Self, Self) {
        let (output, slope) = self.value.sigmoid();
        let output = Self::new(output, slope.clone() * &self.rate);
        let slope = Self::new(slope, output.slope().rate);
        (output, slope)
    }

    fn slope(&self) -> Self {
        let moved = self.value.clone() * &self.rate;
        Self::new(self.value.slope(), self.rate.clone() - &moved - &moved)
    }

    /// Panics at an output of 0 or 1, where there is no derivative.
    fn logit(&self) -> Self {
        let stretch = self.value.slope().inverse().expect("an output inside (0, 1)");
        Self::new(self.value.logit(), stretch * &self.rate)
    }
}

impl<T: Sigmoid + Field> Elementary for Dual<T> {
    fn one_like(&self) -> Self {
        Self::constant(self.value.one_like())
    }

    fn tanh_with_slope(&self) -> (Self, Self) {
        let (output, slope) = self.value.tanh_with_slope();
        let rate = slope.clone() * &self.rate;
        // (1 - y²)' = -2 y y'.
        let half = -(output.clone() * &rate);
        (Self::new(output, rate), Self::new(slope, half.clone() + &half))
    }

    fn tanh_inverse(&self) -> Self {
        let slope = self.value.one_like() - &(self.value.clone() * &self.value);
        let stretch = slope.inverse().expect("an output inside (-1, 1)");
        Self::new(self.value.tanh_inverse(), stretch * &self.rate)
    }

    fn softplus(&self) -> (Self, Self) {
        let (output, slope) = self.value.softplus();
        (Self::new(output, slope * &self.rate), self.sigmoid().0)
    }

    /// Panics at an output of 0, where there is no derivative.
    fn softplus_inverse(&self) -> Self {
        let logit = self.value.softplus_inverse();
        let stretch = logit.sigmoid().0.inverse().expect("an output above 0");
        Self::new(logit, stretch * &self.rate)
    }

    fn step(&self) -> Self {
        Self::constant(self.value.step())
    }

    fn softmax(logits: &[Self], shares: &mut [Self]) -> Self {
        let values: Vec<T> = logits.iter().map(|logit| logit.value.clone()).collect();
        let mut own = values.clone();
        let mut sum = Self::constant(T::softmax(&values, &mut own));
        own.iter().zip(logits).for_each(|(share, logit)| sum.rate.add_product(share, &logit.rate));
        for ((share, value), logit) in shares.iter_mut().zip(own).zip(logits) {
            let rate = (logit.rate.clone() - &sum.rate) * &value;
            *share = Self::new(value, rate);
        }
        sum
    }
}
