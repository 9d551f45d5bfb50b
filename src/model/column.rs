//! A column of exact values: integers, and one factor that they share.

use crate::base::error::Result;
use crate::math::exact::{Integers, Moments, Storage};
use crate::math::number::{Pair, Ring, decimal};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive};

/// The binary places of a deviation's square root, which give it 19 digits.
const DEVIATION_BITS: u8 = 64;
/// Two numbers with binary exponents up to this have a product that a pair of doubles holds in full.
const PAIR_RANGE_BITS: u64 = 450;

/// A named column whose values are `unit` times `integers`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    name: String,
    integers: Integers,
    unit: BigRational,
}

impl Column {
    /// A column of whole numbers.
    pub fn of_integers(name: impl Into<String>, values: Vec<i64>) -> Self {
        Self { name: name.into(), integers: values.into(), unit: BigRational::one() }
    }

    /// An unnamed column of `unit`, which must be positive, times `integers`.
    pub(crate) fn of_parts(unit: BigRational, integers: Integers) -> Self {
        Self { name: String::new(), integers, unit }
    }

    pub(crate) fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// The name from the header, or the column's number.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values, without their common factor.
    pub fn integers(&self) -> &Integers {
        &self.integers
    }

    /// The common factor, which is positive.
    pub fn unit(&self) -> &BigRational {
        &self.unit
    }

    /// The value in one sample.
    pub fn value(&self, sample: usize) -> BigRational {
        &self.unit * self.integers.get(sample)
    }

    /// The values as numbers of another kind.
    pub fn to_numbers<T: Ring>(&self, context: &T::Context) -> Vec<T> {
        let unit = T::from_ratio(&self.unit, context);
        match self.integers.storage() {
            Storage::Small(values) => {
                values.iter().map(|&x| T::from_integer(x, context) * &unit).collect()
            }
            Storage::Big(values) => {
                // Left unreduced: a gcd for each value would cost more than the conversion.
                let value =
                    |x| BigRational::new_raw(x * self.unit.numer(), self.unit.denom().clone());
                values.iter().map(|x| T::from_ratio(&value(x), context)).collect()
            }
        }
    }

    /// The nearest `f64` values.
    pub fn to_f64(&self) -> Vec<f64> {
        const EXACT_BITS: u64 = f64::MANTISSA_DIGITS as u64;
        let above = self.unit.numer();
        let below = self.unit.denom();
        match (self.integers.storage(), above.to_f64(), below.to_f64()) {
            // One division of exact operands, so 0.1 becomes the same double as anywhere else.
            (Storage::Small(values), Some(factor), Some(divisor))
                if self.integers.bits() + above.bits() <= EXACT_BITS
                    && below.bits() <= EXACT_BITS =>
            {
                values.iter().map(|&x| x as f64 * factor / divisor).collect()
            }
            _ if self.suits_pairs() => self.to_f64_by_pairs(),
            _ => self.to_numbers(&()),
        }
    }

    /// Whether the unit, the integers and their products are far inside the range of `f64`.
    fn suits_pairs(&self) -> bool {
        let unit_bits = self.unit.numer().bits().abs_diff(self.unit.denom().bits());
        unit_bits.max(self.integers.bits()) <= PAIR_RANGE_BITS
    }

    /// Twice the digits decide every rounding but that of a tie.
    fn to_f64_by_pairs(&self) -> Vec<f64> {
        let unit = Pair::from_ratio(&self.unit, &());
        let nearest = |sample: usize| {
            let integer = match self.integers.storage() {
                Storage::Small(values) => {
                    Pair::of_words([values[sample].unsigned_abs()], values[sample] < 0)
                }
                Storage::Big(values) => Pair::of_words(
                    values[sample].iter_u64_digits().rev(),
                    values[sample].is_negative(),
                ),
            };
            (integer * &unit)
                .sure_f64()
                .unwrap_or_else(|| f64::from_ratio(&self.value(sample), &()))
        };
        (0..self.integers.len()).map(nearest).collect()
    }

    pub(crate) fn select(&self, samples: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            integers: self.integers.select(samples),
            unit: self.unit.clone(),
        }
    }

    /// The exact mean, and the population deviation to 19 digits.
    pub(crate) fn mean_and_deviation(&self) -> (BigRational, BigRational) {
        let Moments { sum, sum_of_squares } = self.integers.moments();
        let count = BigInt::from(self.integers.len());
        let root = ((&count * sum_of_squares - &sum * &sum) << (2 * DEVIATION_BITS)).sqrt();
        (&self.unit * sum / &count, &self.unit * BigRational::new(root, count << DEVIATION_BITS))
    }

    /// (x - centre) / divisor, for a positive divisor.
    pub(crate) fn rescaled(&self, centre: &BigRational, divisor: &BigRational) -> Result<Self> {
        let offset = centre / &self.unit;
        let integers = self.integers.affine(offset.denom(), offset.numer())?;
        Ok(Self { name: self.name.clone(), integers, unit: &self.unit / offset.denom() / divisor })
    }

    /// The same values over the largest possible unit, which depends on the values alone.
    pub(crate) fn primitive(&self) -> (Integers, BigRational) {
        let mut common = rug::Integer::new();
        for value in self.integers.iter() {
            common.gcd_mut(&decimal::integer_to_gmp(&value));
            if common == 1 {
                return (self.integers.clone(), self.unit.clone());
            }
        }
        let common = decimal::integer_from_gmp(&common);
        match common.is_positive() {
            true => (self.integers.iter().map(|x| x / &common).collect(), &self.unit * common),
            false => (self.integers.clone(), BigRational::one()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::math::number::ratio;

    #[test]
    fn long_values_become_the_nearest_doubles() {
        let mut random = Random::new(0, 0);
        for spread in [0.1, 10.0, 100.0] {
            let doubles: Vec<f64> =
                (0..200).map(|_| random.normal() * random.uniform(-spread, spread).exp()).collect();
            assert_eq!(Column::of_floats("x", doubles.clone()).unwrap().to_f64(), doubles);
        }
        let tie = [ratio(1, 10_000), ratio(13_380_968_628_853_163, 1)];
        assert_eq!(Column::of_ratios("x", &tie).unwrap().to_f64()[1], 13_380_968_628_853_164.0);
        for power in [0, 1, 3] {
            let mut value =
                |_| ratio(random.bits() as i64 / 2, 10i64.pow(17)) * ratio(7, 10).pow(power);
            let values: Vec<BigRational> = (0..200).map(&mut value).collect();
            let nearest: Vec<f64> = values.iter().map(|x| x.to_f64().unwrap()).collect();
            assert_eq!(Column::of_ratios("x", &values).unwrap().to_f64(), nearest);
        }
    }
}
