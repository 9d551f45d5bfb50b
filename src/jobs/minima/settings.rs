//! What to find, and how finely.

use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::base::range::require_positive;
use crate::base::setting::Setting;
use crate::math::number::{decimal, ratio};
use num_rational::BigRational;
use num_traits::Signed;

/// The most weights in a box search, and in a network whose critical point is to be proved.
pub const BOX_WEIGHTS: usize = 64;
pub const LOCAL_WEIGHTS: usize = 256;
/// The most in one softmax regression. Each Newton step factors its Hessian.
pub const CONVEX_WEIGHTS: usize = 2048;

/// What to find, and how finely.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Decimals in each enclosure, up to 1000.
    pub digits: u32,
    /// With several weights, each is searched in [-radius, radius].
    pub radius: BigRational,
    /// How far apart the bounds of the least cost may stay.
    pub gap: f64,
    /// With several weights, also list every critical point in the box.
    pub all: bool,
    /// The most boxes to examine: by default about half a minute's worth.
    pub budget: Option<u64>,
    /// Keep the witnesses of a box search, which only a certificate needs.
    pub witnesses: bool,
    /// For the starts of the local searches.
    pub seed: u64,
    /// Where progress is reported.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            digits: 20,
            radius: ratio(10, 1),
            gap: 1e-6,
            all: false,
            budget: None,
            witnesses: false,
            seed: 0,
            progress: Progress::default(),
        }
    }
}

impl Settings {
    pub(super) fn validate(&self) -> Result<()> {
        require!((1..=1000).contains(&self.digits), Setting, "{Digits} must be from 1 to 1000"; Digits);
        require!(
            self.radius.is_positive()
                && self.radius <= decimal::power_of_ten(12)
                && self.radius >= decimal::power_of_ten(-12),
            Setting,
            "{BoxRadius} must be from 1e-12 to 1e12";
            BoxRadius
        );
        require_positive(Setting::Gap, self.gap)?;
        require!(
            self.budget.is_none_or(|budget| (1..=100_000_000).contains(&budget)),
            Setting,
            "{Budget} must be from 1 to 100000000";
            Budget
        );
        Ok(())
    }
}
