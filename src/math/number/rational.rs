//! Exact fractions.

use super::{Field, Ring};
use num_rational::BigRational;
use num_traits::Zero;

/// The fraction `numerator / denominator`.
pub fn ratio(numerator: i64, denominator: i64) -> BigRational {
    BigRational::new(numerator.into(), denominator.into())
}

impl Ring for BigRational {
    type Context = ();
    const COST: usize = 50_000;

    fn from_ratio(value: &BigRational, (): &()) -> Self {
        value.clone()
    }

    fn clear(&mut self) {
        self.set_zero();
    }
}

impl Field for BigRational {
    fn inverse(&self) -> Option<Self> {
        (!self.is_zero()).then(|| self.recip())
    }

    fn pivot_merit(&self) -> f64 {
        f64::from(!self.is_zero())
    }
}
