//! A column of exact values: integers, and one factor that they share.

use crate::base::error::{Result, require};
use crate::base::{limits, memory};
use crate::io::table::cell::{Digits, Exact};
use crate::math::exact::{Integers, big_bytes};
use crate::math::number::{Ring, decimal};
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive};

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
        Self { name: name.into(), integers: Integers::Small(values), unit: BigRational::one() }
    }

    /// An unnamed column of `unit`, which must be positive, times `integers`.
    pub(crate) fn of_parts(unit: BigRational, integers: Integers) -> Self {
        Self { name: String::new(), integers, unit }
    }

    /// A column of fractions.
    pub fn of_ratios(name: impl Into<String>, values: &[BigRational]) -> Result<Self> {
        let mut builder = Builder::new(10);
        for value in values {
            let digits = Digits::Long(Box::new((value.numer().clone(), value.denom().clone())));
            builder.push(Exact { digits, exponent: 0 });
        }
        builder.finish(name.into(), limits::INTEGER_BYTES)
    }

    /// A column of the fractions that these binary floats denote.
    pub fn of_floats(
        name: impl Into<String>,
        values: impl IntoIterator<Item = f64>,
    ) -> Result<Self> {
        let name = name.into();
        let values = values.into_iter();
        let cells = values.size_hint().0;
        let room = memory::claim(Builder::CELL_BYTES * cells as u64, "the exact values")?;
        let mut builder = Builder::with_capacity(2, cells);
        for (row, value) in values.enumerate() {
            require!(
                value.is_finite(),
                Format,
                "row {}, column {name}: {value} is not a finite number",
                row + 1
            );
            builder.push(Exact::of_float(value));
        }
        drop(room);
        builder.finish(name, limits::INTEGER_BYTES)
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
        match &self.integers {
            Integers::Small(values) => {
                values.iter().map(|&x| T::from_integer(x, context) * &unit).collect()
            }
            Integers::Big(values) => {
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
        match (&self.integers, above.to_f64(), below.to_f64()) {
            // One division of exact operands, so 0.1 becomes the same double as anywhere else.
            (Integers::Small(values), Some(factor), Some(divisor))
                if self.integers.bits() + above.bits() <= EXACT_BITS
                    && below.bits() <= EXACT_BITS =>
            {
                values.iter().map(|&x| x as f64 * factor / divisor).collect()
            }
            _ => self.to_numbers(&()),
        }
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
        let (sum, squares) = self.integers.moments();
        let count = BigInt::from(self.integers.len());
        let root = ((&count * squares - &sum * &sum) << 128u8).sqrt();
        (&self.unit * sum / &count, &self.unit * BigRational::new(root, count << 64u8))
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
            true => (
                self.integers.iter().map(|x| x / &common).collect::<Vec<_>>().into(),
                &self.unit * common,
            ),
            false => (self.integers.clone(), BigRational::one()),
        }
    }
}

/// Collects cells, and at the end puts them over one denominator.
pub(crate) struct Builder {
    radix: i64,
    digits: Vec<i64>,
    exponents: Vec<i16>,
    long: Vec<(usize, Box<(BigInt, BigInt)>)>,
}

impl Builder {
    /// The memory of a cell whose digits fit a word.
    pub const CELL_BYTES: u64 = (size_of::<i64>() + size_of::<i16>()) as u64;
    /// What a longer one takes besides its digits: two boxed integers, in a list that doubles.
    pub const LONG_CELL_BYTES: u64 = 192;

    pub fn new(radix: i64) -> Self {
        Self::with_capacity(radix, 0)
    }

    pub fn with_capacity(radix: i64, cells: usize) -> Self {
        Self {
            radix,
            digits: Vec::with_capacity(cells),
            exponents: Vec::with_capacity(cells),
            long: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, value: Exact) {
        self.exponents.push(value.exponent);
        match value.digits {
            Digits::Short(digits) => self.digits.push(digits),
            Digits::Long(pair) => {
                self.long.push((self.digits.len(), pair));
                self.digits.push(1);
            }
        }
    }

    /// The column, unless its integers would take more than `room` bytes.
    pub fn finish(self, name: String, room: u64) -> Result<Column> {
        let Self { radix, mut digits, exponents, long } = self;
        let used = || digits.iter().zip(&exponents).filter(|cell| *cell.0 != 0).map(|cell| *cell.1);
        let least = used().min().unwrap_or(0);
        let most = used().max().unwrap_or(0);
        let unit = BigRational::from_integer(radix.into()).pow(least.into());
        let shift = |exponent: i16| (exponent.clamp(least, most) - least) as usize;
        let small_powers: Vec<i64> = (0..).map_while(|power| radix.checked_pow(power)).collect();
        let scaled = |x: i64, exponent| {
            if x == 0 { Some(0) } else { x.checked_mul(*small_powers.get(shift(exponent))?) }
        };
        if long.is_empty()
            && digits.iter().zip(&exponents).all(|(&x, &exponent)| scaled(x, exponent).is_some())
        {
            digits
                .iter_mut()
                .zip(&exponents)
                .for_each(|(x, &exponent)| *x = scaled(*x, exponent).unwrap_or(0));
            digits.shrink_to_fit();
            return Ok(Column { name, integers: Integers::Small(digits), unit });
        }
        let mut common = BigInt::one();
        for denominator in long.iter().map(|cell| &cell.1.1) {
            if !denominator.is_one() && !common.is_multiple_of(denominator) {
                common = common.lcm(denominator);
                require!(
                    common.bits() <= limits::DENOMINATOR_BITS,
                    Limit,
                    "column {name}: the common denominator passes the limit of {} bits; write decimals",
                    limits::DENOMINATOR_BITS
                );
            }
        }
        let width = (common.bits() + shift(most) as u64 * u64::from(radix.ilog2() + 1)) / 8;
        require!(
            width * digits.len() as u64 <= room,
            Format,
            "column {name}: its values span too many digits to hold within {} GiB; round the smallest to zero",
            limits::INTEGER_BYTES >> 30
        );
        let longest = long.iter().map(|cell| cell.1.0.bits()).max().unwrap_or(0).max(64);
        let cells = (digits.len() + shift(most)) as u64;
        let _room = memory::claim(cells * big_bytes(8 * width + longest), "the exact values")?;
        let powers: Vec<BigInt> =
            std::iter::successors(Some(common.clone()), |power| Some(power * radix))
                .take(shift(most) + 1)
                .collect();
        let mut values: Vec<BigInt> = digits
            .iter()
            .zip(&exponents)
            .map(|(&x, &exponent)| &powers[shift(exponent)] * x)
            .collect();
        for (row, pair) in long {
            values[row] *= pair.0;
            if !pair.1.is_one() {
                values[row] /= pair.1;
            }
        }
        Ok(Column { name, integers: values.into(), unit: unit / common })
    }
}
