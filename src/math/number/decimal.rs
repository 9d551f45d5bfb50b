//! Exact values as decimal text, and the one bridge between `num` and GMP integers.

use num_bigint::{BigInt, BigUint, Sign};
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use rug::integer::Order;

pub(crate) fn integer_to_gmp(value: &BigInt) -> rug::Integer {
    let size = rug::Integer::from_digits(&value.magnitude().to_u64_digits(), Order::Lsf);
    if value.is_negative() { -size } else { size }
}

pub(crate) fn integer_from_gmp(value: &rug::Integer) -> BigInt {
    let sign = if *value < 0 { Sign::Minus } else { Sign::Plus };
    BigInt::from_biguint(sign, BigUint::new(value.to_digits(Order::Lsf)))
}

pub(crate) fn to_gmp(value: &BigRational) -> rug::Rational {
    (integer_to_gmp(value.numer()), integer_to_gmp(value.denom())).into()
}

pub(crate) fn from_gmp(value: &rug::Rational) -> BigRational {
    BigRational::new_raw(integer_from_gmp(value.numer()), integer_from_gmp(value.denom()))
}

/// 10^exponent.
pub fn power_of_ten(exponent: i32) -> BigRational {
    BigRational::from_integer(10.into()).pow(exponent)
}

/// The largest number with `places` decimals that is not above `value`.
pub fn floor(value: &BigRational, places: i32) -> BigRational {
    let unit = to_gmp(&power_of_ten(-places));
    from_gmp(&((to_gmp(value) / &unit).floor() * unit))
}

/// The smallest number with `places` decimals that is not below `value`.
pub fn ceiling(value: &BigRational, places: i32) -> BigRational {
    -floor(&-value, places)
}

/// The smallest number of `digits` significant digits that is not below a positive `value`.
pub fn ceiling_significant(value: &BigRational, digits: i32) -> BigRational {
    let length = |integer: &BigInt| integer_to_gmp(integer).to_string().len() as i32;
    let guess = length(value.numer()) - length(value.denom());
    let exponent = if *value < power_of_ten(guess) { guess - 1 } else { guess };
    ceiling(value, digits - 1 - exponent)
}

/// The shortest decimal that reads back as this `f64`: 1/10 for `0.1`. `None` if it is not finite.
pub fn shortest(value: f64) -> Option<BigRational> {
    let text = format!("{value:e}");
    let (digits, exponent) = text.split_once('e')?;
    let places = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32);
    let whole: BigInt = digits.replace('.', "").parse().ok()?;
    Some(power_of_ten(exponent.parse::<i32>().ok()? - places) * whole)
}

/// `value` in full: as a decimal where it has one, else as a fraction.
pub fn text(value: &BigRational) -> String {
    let mut rest = integer_to_gmp(value.denom());
    let places = rest.remove_factor_mut(&2.into()).max(rest.remove_factor_mut(&5.into()));
    if rest != 1 || value.denom().is_one() || value.is_zero() {
        return value.to_string();
    }
    let digits = value.numer().abs() * BigInt::from(10).pow(places) / value.denom();
    let digits = format!("{digits:0>width$}", width = places as usize + 1);
    let (whole, decimals) = digits.split_at(digits.len() - places as usize);
    format!("{}{whole}.{decimals}", if value.is_negative() { "-" } else { "" })
}

/// Reads back what [`text`] wrote, however long it is.
pub fn value(text: &str) -> Option<BigRational> {
    match text.split_once('.') {
        Some((whole, decimals)) => Some(
            power_of_ten(-(decimals.len() as i32))
                * format!("{whole}{decimals}").parse::<BigInt>().ok()?,
        ),
        None => text.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::number::ratio;

    #[test]
    fn decimals_round_outward_and_print_exactly() {
        assert_eq!(text(&floor(&ratio(-1, 3), 2)), "-0.34");
        assert_eq!(text(&ceiling(&ratio(-1, 3), 2)), "-0.33");
        assert_eq!(text(&ceiling_significant(&ratio(1, 30), 3)), "0.0334");
        assert_eq!(text(&ceiling_significant(&ratio(9991, 1), 3)), "10000");
        assert_eq!(text(&ceiling_significant(&ratio(1, 8), 3)), "0.125");
        assert_eq!(text(&ratio(1, 800)), "0.00125");
        assert_eq!(text(&ratio(2, 3)), "2/3");
        assert_eq!(shortest(-0.002), Some(ratio(-1, 500)));
        assert_eq!(shortest(1250.0), Some(ratio(1250, 1)));
        assert_eq!(shortest(f64::NAN), None);
        assert_eq!([value("-0.25"), value("2/3")], [Some(ratio(-1, 4)), Some(ratio(2, 3))]);
    }
}
