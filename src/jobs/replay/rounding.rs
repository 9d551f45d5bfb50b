//! How finely a run computed and stored its weights.

use crate::dynamics::Precision;
use crate::math::linalg::slices;

/// So large that only a number's relative error shows.
const LARGE: f64 = 1e100;
/// What a gradient can lose to underflow in singles, and in doubles, with room for the factors after it.
const SINGLE_UNDERFLOW: f64 = 1e-32;
const DOUBLE_UNDERFLOW: f64 = 1e-150;

#[derive(Clone, Copy, Debug)]
pub struct Rounding {
    /// The relative error of one operation. It covers the storage of a usual weight, and in doubles
    /// our own rounding beside the run's.
    pub unit: f64,
    pub underflow: f64,
    /// A stored weight is off by at most `relative` times its size, plus `absolute`.
    relative: f64,
    absolute: f64,
}

impl Rounding {
    /// For a run of this precision with weights like these.
    pub fn new(precision: Precision, weights: &[f64]) -> Self {
        let absolute = precision.error(0.0);
        let relative = precision.error(LARGE) / LARGE;
        let usual = slices::rms(weights);
        let coarseness = if usual > 0.0 { absolute / usual } else { 0.0 };
        let unit = relative.max(coarseness).max(f64::EPSILON);
        let underflow =
            if precision.roundoff > f64::EPSILON { SINGLE_UNDERFLOW } else { DOUBLE_UNDERFLOW };
        Self { unit, underflow, relative, absolute }
    }

    #[inline(always)]
    pub fn stored(&self, weight: f64) -> f64 {
        self.relative * weight.abs() + self.absolute
    }

    /// The error of a sum of so many terms, relative to the sum of their sizes.
    ///
    /// Added one by one, terms of one sign err with a deviation of 0.24 √n roundings. Twice this is five of those.
    pub fn of_sum(&self, terms: usize) -> f64 {
        self.unit * (2.0 + 0.6 * (terms as f64).sqrt())
    }
}
