//! One cell of text as the exact number that it spells.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits;
use crate::base::words::quoted;
use crate::math::number::decimal::power_of_ten;
use crate::model::{Mantissa, Scientific};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;

/// So many decimal digits fit a `u128`.
const U128_DIGITS: usize = 38;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("is not a number")]
    NotANumber,
    #[error("divides by zero")]
    ZeroDenominator,
    #[error("has more than the limit of {} digits", limits::DIGITS)]
    TooLong,
    #[error("has an exponent beyond the limit of ±{}", limits::EXPONENT)]
    TooLarge,
}

impl Unreadable {
    pub fn kind(self) -> ErrorKind {
        match self {
            Self::NotANumber | Self::ZeroDenominator => ErrorKind::Format,
            Self::TooLong | Self::TooLarge => ErrorKind::Limit,
        }
    }
}

/// Reads `-1.5`, `1e-3` or `79/100` as the exact fraction that it spells.
pub fn parse_number(text: &str) -> Result<BigRational> {
    let parsed = if text.contains(',') { Err(Unreadable::NotANumber) } else { parse(text.trim()) };
    let number = parsed.map_err(|why| Error::new(why.kind(), format!("{} {why}", quoted(text))))?;
    let mantissa = match number.mantissa {
        Mantissa::Short(digits) => BigRational::from_integer(digits.into()),
        Mantissa::Long(fraction) => fraction.reduced(),
    };
    Ok(mantissa * power_of_ten(number.exponent.into()))
}

/// Whether a cell stands for a missing or undefined value.
pub fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 11] =
        ["", "?", ".", "na", "n/a", "<na>", "nan", "null", "inf", "infinity", "--"];
    let (_, word) = unsigned(cell);
    WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)) || is_spreadsheet_error(cell)
}

/// `True` and `False`, in any case.
pub fn boolean(cell: &str) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|&value| cell.eq_ignore_ascii_case(if value { "true" } else { "false" }))
}

pub fn is_spreadsheet_error(cell: &str) -> bool {
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"].contains(&cell)
}

/// Whether a cell begins as a number would.
pub fn starts_like_number(cell: &str) -> bool {
    let (_, rest) = unsigned(cell);
    rest.starts_with(|c: char| c.is_ascii_digit() || c == '.')
}

/// Whether the text starts with a minus sign, and what follows its sign.
#[inline(always)]
fn unsigned(text: &str) -> (bool, &str) {
    match text.as_bytes().first() {
        Some(b'-') => (true, &text[1..]),
        Some(b'+') => (false, &text[1..]),
        Some(0xe2) => {
            text.strip_prefix(['\u{2212}', '\u{2013}']).map_or((false, text), |rest| (true, rest))
        }
        _ => (false, text),
    }
}

/// Reads a number with either decimal mark; the table decides which marks may stand.
#[inline(always)]
pub fn parse(text: &str) -> std::result::Result<Scientific, Unreadable> {
    let (negative, text) = unsigned(text);
    let mut short = 0i64;
    let mut count = 0;
    let mut mark = None;
    let mut end = 0;
    for &byte in text.as_bytes() {
        match byte {
            b'0'..=b'9' => {
                short = short.saturating_mul(10).saturating_add((byte - b'0').into());
                count += 1;
            }
            b'.' | b',' if mark.is_none() => mark = Some(count),
            _ => break,
        }
        end += 1;
    }
    if count == 0 {
        return Err(Unreadable::NotANumber);
    }
    let places = mark.map_or(0, |before| count - before);
    if end == text.len() && short < i64::MAX && count <= limits::DIGITS {
        let mantissa = Mantissa::Short(if negative { -short } else { short });
        return Ok(Scientific { mantissa, exponent: -(places as i16) });
    }
    parse_rest(negative, text.split_at(end), short, places)
}

/// The rarer forms: an exponent, a denominator, or more digits than a machine word holds.
fn parse_rest(
    negative: bool,
    (head, tail): (&str, &str),
    short: i64,
    places: usize,
) -> std::result::Result<Scientific, Unreadable> {
    let whole = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let mut exponent = 0;
    let mut denominator = None;
    if let Some(below) = tail.strip_prefix('/').filter(|below| whole(below) && whole(head)) {
        denominator = Some(below);
    } else if let Some((down, power)) =
        tail.strip_prefix(['e', 'E']).map(unsigned).filter(|(_, power)| whole(power))
    {
        let power = power
            .parse::<i32>()
            .ok()
            .filter(|power| *power <= limits::EXPONENT)
            .ok_or(Unreadable::TooLarge)?;
        exponent = if down { -power } else { power };
    } else if !tail.is_empty() {
        return Err(Unreadable::NotANumber);
    }
    if head.len().max(tail.len()) > limits::DIGITS + 1 {
        return Err(Unreadable::TooLong);
    }
    let exponent = (exponent - places as i32) as i16;
    if short < i64::MAX && denominator.is_none() {
        return Ok(Scientific {
            mantissa: Mantissa::Short(if negative { -short } else { short }),
            exponent,
        });
    }
    let numerator = big_integer(head);
    let denominator = big_integer(denominator.unwrap_or("1"));
    if denominator.is_zero() {
        return Err(Unreadable::ZeroDenominator);
    }
    let numerator = if negative { -numerator } else { numerator };
    let fraction = BigRational::new_raw(numerator, denominator);
    Ok(Scientific { mantissa: Mantissa::Long(Box::new(fraction)), exponent })
}

/// The integer that the digits of the text spell, whatever stands between them.
fn big_integer(text: &str) -> BigInt {
    let digits = text.bytes().filter(u8::is_ascii_digit).map(|byte| byte - b'0');
    if text.len() <= U128_DIGITS {
        return digits.fold(0u128, |sum, digit| sum * 10 + u128::from(digit)).into();
    }
    BigInt::from_radix_be(num_bigint::Sign::Plus, &digits.collect::<Vec<_>>(), 10)
        .unwrap_or_default()
}

/// Whether a cell has the form of a number, within the limits or not.
pub fn is_number(cell: &str) -> bool {
    !matches!(parse(cell), Err(Unreadable::NotANumber))
}

/// Whether a cell is a number, or a float that is not finite.
pub fn is_float(cell: &str) -> bool {
    is_number(cell) || cell.parse::<f64>().is_ok()
}

/// The cell as a whole number, if it is written as one.
pub fn whole(cell: &str) -> Option<i64> {
    cell.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::number::ratio;

    #[test]
    fn numbers_are_exact() {
        for (text, numerator, denominator) in [
            ("0.1", 1, 10),
            ("79/100", 79, 100),
            ("1e-3", 1, 1000),
            ("\u{2212}.5", -1, 2),
            ("+2.E+1", 20, 1),
            ("2.50000000000000000000000", 5, 2),
        ] {
            assert_eq!(parse_number(text), Ok(ratio(numerator, denominator)), "{text}");
        }
        for text in [
            "",
            "-",
            ".",
            "1e",
            "1/0",
            "1.5/2",
            "1e401",
            "1.2.3",
            "nan",
            "0x1",
            "1 2",
            "1,5",
            &"9".repeat(2000),
        ] {
            assert!(parse_number(text).is_err(), "{text}");
        }
    }
}
