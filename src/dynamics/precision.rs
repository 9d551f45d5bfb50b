//! How finely numbers were stored, and what the numbers themselves show of that.

use crate::math::array::{Array, Values};
use std::ops::RangeInclusive;

const SINGLE_ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;
const DOUBLE_ROUNDOFF: f64 = f64::EPSILON / 2.0;
/// Above the error of a single that underflows, 2^-150.
const SINGLE_UNDERFLOW: f64 = 1e-45;
/// So many digits print any single, so text that is no longer may have come from singles.
const SINGLE_DIGITS: i32 = 9;
/// So many digits print any double, and add no error.
const DOUBLE_DIGITS: i32 = 17;
/// The last four bits of a single. Numbers that leave them all zero are round in any precision.
const LAST_BITS: u32 = 0xf;
/// The decimals that rounding is looked for at. Numbers that have the fewest are taken as exact.
const ROUNDED_DECIMALS: RangeInclusive<i32> = 3..=12;
/// A whole number below this leaves a double three digits to spare.
const SPARE_DIGITS_BELOW: f64 = 1e13;

/// The most digits that any of some numbers shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digits {
    /// From the first that is not zero.
    pub significant: i32,
    /// After the decimal mark.
    pub decimals: i32,
}

impl Digits {
    pub(crate) fn include(&mut self, other: Self) {
        self.significant = self.significant.max(other.significant);
        self.decimals = self.decimals.max(other.decimals);
    }
}

/// How finely numbers were stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    /// The unit roundoff of the floats that they passed through.
    pub roundoff: f64,
    /// The digits of text and of rounded floats.
    pub digits: Option<Digits>,
}

impl Precision {
    /// The precision that these values show. `printed` are the digits of their text, if they were text.
    pub(crate) fn of<'a>(
        arrays: impl IntoIterator<Item = &'a Array>,
        printed: Option<Digits>,
    ) -> Self {
        let arrays: Vec<&Array> = arrays.into_iter().collect();
        let digits = printed.or_else(|| rounded_digits(&arrays));
        let is_single = arrays.into_iter().any(was_single)
            || digits.is_some_and(|digits| digits.significant <= SINGLE_DIGITS);
        Self { roundoff: if is_single { SINGLE_ROUNDOFF } else { DOUBLE_ROUNDOFF }, digits }
    }

    /// How far the stored `value` may lie from the one that was computed.
    #[inline]
    pub fn error(&self, value: f64) -> f64 {
        let underflow = if self.is_single() { SINGLE_UNDERFLOW } else { 0.0 };
        let binary = self.roundoff * value.abs() + underflow;
        let Some(digits) = self.digits.filter(|digits| digits.significant < DOUBLE_DIGITS) else {
            return binary;
        };
        let last_significant = value.abs().log10().floor() + 1.0 - f64::from(digits.significant);
        let last_place = last_significant.max(-f64::from(digits.decimals));
        binary + 0.5 * 10f64.powi(last_place as i32)
    }

    /// Whether the numbers passed through `f32`, or may have.
    pub fn is_single(&self) -> bool {
        self.roundoff == SINGLE_ROUNDOFF
    }
}

/// Doubles that are all singles too were singles, unless they are so round that anything holds them.
fn was_single(array: &Array) -> bool {
    match array.values() {
        Values::Double(values) => {
            let fits = |value: &f64| !value.is_finite() || f64::from(*value as f32) == *value;
            let fills = |value: &f64| (*value as f32).to_bits() & LAST_BITS != 0;
            values.iter().all(fits) && values.iter().any(fills)
        }
        values => matches!(values, Values::Single(_)),
    }
}

/// The digits that doubles were rounded to before they were saved.
fn rounded_digits(arrays: &[&Array]) -> Option<Digits> {
    let decimals = { ROUNDED_DECIMALS }.find(|&decimals| has_decimals(arrays, decimals))?;
    (decimals > *ROUNDED_DECIMALS.start())
        .then_some(Digits { significant: DOUBLE_DIGITS - 1, decimals })
}

fn has_decimals(arrays: &[&Array], decimals: i32) -> bool {
    let unit = 10f64.powi(decimals);
    let fits = |value: &f64| !value.is_finite() || (value * unit).round() / unit == *value;
    let is_rounded = |array: &&Array| matches!(array.values(), Values::Double(values) if values.iter().all(fits));
    // Large doubles have no room for more decimals, so they show nothing.
    let has_room = |value: f64| value != 0.0 && (value * unit).abs() < SPARE_DIGITS_BELOW;
    let shows_it =
        |array: &&Array| array.numbers().all(|value| value == 0.0) || array.numbers().any(has_room);
    arrays.iter().all(is_rounded) && arrays.iter().any(shows_it)
}
