//! How finely numbers were stored, and what the numbers themselves show of that.

use crate::math::array::{Array, Values};
use half::f16;
use std::ops::RangeInclusive;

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

/// Wider floats were halves if so many of them fill a half's last bit, in so many binades. Exact
/// numbers on a grid, such as the times 0, 1, 2, …, fill it in one.
const FILLED_HALVES: usize = 8;
const FILLED_BINADES: usize = 3;

/// A type of binary float, from the finest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum FloatType {
    /// 53 bits.
    F64,
    /// 24 bits.
    F32,
    /// 11 bits, and no normal number below 6e-5.
    F16,
    /// 8 bits, with the range of `f32`.
    Bf16,
}

impl FloatType {
    fn bits(self) -> u32 {
        match self {
            Self::F64 => f64::MANTISSA_DIGITS,
            Self::F32 => f32::MANTISSA_DIGITS,
            Self::F16 => f16::MANTISSA_DIGITS,
            Self::Bf16 => half::bf16::MANTISSA_DIGITS,
        }
    }

    /// The most that rounding changes a normal number by, relative to it.
    pub fn roundoff(self) -> f64 {
        1.0 / (1u64 << self.bits()) as f64
    }

    /// Above the error of a number that underflows: 2^-150, 2^-25 and 2^-134.
    pub fn underflow(self) -> f64 {
        match self {
            Self::F64 => 0.0,
            Self::F32 => 1e-45,
            Self::F16 => 3e-8,
            Self::Bf16 => 5e-41,
        }
    }
}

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
    /// The coarsest floats that they passed through, or may have.
    pub floats: FloatType,
    /// The unit roundoff of those.
    pub roundoff: f64,
    /// The error of a number that underflowed on its way.
    pub underflow: f64,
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
        let widened =
            [FloatType::Bf16, FloatType::F16].into_iter().find(|&half| were_halves(&arrays, half));
        let digits = printed.or_else(|| widened.is_none().then(|| rounded_digits(&arrays))?);
        let is_short = digits.is_some_and(|digits| digits.significant <= SINGLE_DIGITS);
        let mut types = Vec::from_iter(widened.or(is_short.then_some(FloatType::F32)));
        for array in arrays {
            // Once singles are known, doubles have nothing more to show.
            let is_open = types.is_empty();
            types.extend(match array.values() {
                Values::Double(values) => {
                    (is_open && were_singles(values)).then_some(FloatType::F32)
                }
                Values::Single(_) => Some(FloatType::F32),
                Values::Half(_) => Some(FloatType::F16),
                Values::Bfloat(_) => Some(FloatType::Bf16),
                Values::Whole(_) | Values::Text(_) => None,
            });
        }
        let floats = types.iter().copied().max().unwrap_or(FloatType::F64);
        let underflow = types.into_iter().map(FloatType::underflow).fold(0.0, f64::max);
        Self { floats, roundoff: floats.roundoff(), underflow, digits }
    }

    /// How far the stored `value` may lie from the one that was computed.
    #[inline]
    pub fn error(&self, value: f64) -> f64 {
        let binary = self.roundoff * value.abs() + self.underflow;
        let Some(digits) = self.digits.filter(|digits| digits.significant < DOUBLE_DIGITS) else {
            return binary;
        };
        let last_significant = value.abs().log10().floor() + 1.0 - f64::from(digits.significant);
        let last_place = last_significant.max(-f64::from(digits.decimals));
        binary + 0.5 * 10f64.powi(last_place as i32)
    }

    /// Whether the numbers passed through `f32` or coarser floats, or may have.
    pub fn is_single(&self) -> bool {
        self.floats >= FloatType::F32
    }
}

fn fits_single(value: f64) -> bool {
    !value.is_finite() || f64::from(value as f32) == value
}

/// Doubles that are all singles too were singles, unless they are so round that anything holds them.
fn were_singles(values: &[f64]) -> bool {
    let fills = |value: &f64| (*value as f32).to_bits() & LAST_BITS != 0;
    values.iter().copied().all(fits_single) && values.iter().any(fills)
}

/// Whether these singles and doubles were all widened from halves of this type. Others fail at
/// their first entries, so only such arrays are read through.
fn were_halves(arrays: &[&Array], half: FloatType) -> bool {
    let last_bit = 1 << (f32::MANTISSA_DIGITS - half.bits());
    let normal = f16::MIN_POSITIVE.to_f32()..=f16::MAX.to_f32();
    let mut filled = 0;
    let mut binades = [false; 256];
    let mut fits = |value: f32| {
        let bits = value.to_bits();
        let is_in_range = half == FloatType::Bf16
            || normal.contains(&value.abs())
            || f16::from_f32(value).to_f32() == value;
        if !value.is_finite() {
            return true;
        }
        let fills = bits & last_bit != 0;
        filled += usize::from(fills);
        binades[usize::from((bits >> (f32::MANTISSA_DIGITS - 1)) as u8)] |= fills;
        is_in_range && bits & (last_bit - 1) == 0
    };
    let all_fit = arrays.iter().all(|array| match array.values() {
        Values::Single(values) => values.iter().all(|&value| fits(value)),
        Values::Double(values) => {
            values.iter().all(|&value| fits_single(value) && fits(value as f32))
        }
        _ => true,
    });
    all_fit
        && filled >= FILLED_HALVES
        && binades.iter().filter(|&&is_filled| is_filled).count() >= FILLED_BINADES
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
