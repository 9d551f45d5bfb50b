//! A column of exact values: integers, and one factor that they share.

use crate::base::error::{Result, require};
use crate::base::{limits, memory};
use crate::io::table::cell::{Digits, Exact};
use crate::math::number::{Ring, decimal};
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

/// Whole numbers, machine-sized when they all fit.
#[derive(Clone, Debug, PartialEq)]
pub enum Integers {
    /// Each fits a machine word.
    Small(Vec<i64>),
    /// At least one does not.
    Big(Vec<BigInt>),
}

impl From<Vec<BigInt>> for Integers {
    fn from(values: Vec<BigInt>) -> Self {
        values
            .iter()
            .map(BigInt::to_i64)
            .collect::<Option<_>>()
            .map_or(Self::Big(values), Self::Small)
    }
}

/// The bytes of a `BigInt` of this many bits, with the allocator's share.
fn big_bytes(bits: u64) -> u64 {
    size_of::<BigInt>() as u64 + (bits / 8 + 24).max(32)
}

impl Integers {
    /// How many there are.
    pub fn len(&self) -> usize {
        match self {
            Self::Small(values) => values.len(),
            Self::Big(values) => values.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One of them.
    pub fn get(&self, index: usize) -> BigInt {
        match self {
            Self::Small(values) => values[index].into(),
            Self::Big(values) => values[index].clone(),
        }
    }

    /// All of them in turn.
    pub fn iter(&self) -> impl Iterator<Item = BigInt> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Whether all are zero.
    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Small(values) if values.iter().all(Zero::is_zero))
    }

    /// The bits of the largest absolute value.
    pub fn bits(&self) -> u64 {
        match self {
            Self::Small(values) => {
                (64 - values.iter().fold(0, |all, x| all | x.unsigned_abs()).leading_zeros()).into()
            }
            Self::Big(values) => values.iter().map(BigInt::bits).max().unwrap_or(0),
        }
    }

    /// The bits of one absolute value.
    pub(crate) fn bits_at(&self, index: usize) -> u64 {
        match self {
            Self::Small(values) => (64 - values[index].unsigned_abs().leading_zeros()).into(),
            Self::Big(values) => values[index].bits(),
        }
    }

    /// About how much memory they take.
    pub(crate) fn bytes(&self) -> u64 {
        match self {
            Self::Small(values) => size_of_val(&values[..]) as u64,
            Self::Big(values) => values.iter().map(|value| big_bytes(value.bits())).sum(),
        }
    }

    /// Those at these places.
    pub fn select(&self, indices: &[usize]) -> Self {
        match self {
            Self::Small(values) => {
                Self::Small(indices.iter().map(|&index| values[index]).collect())
            }
            Self::Big(_) => indices.iter().map(|&index| self.get(index)).collect::<Vec<_>>().into(),
        }
    }

    /// Each over 2^bits, so that the largest lies in [1/2, 1] however long the integers are.
    pub(crate) fn normalised(&self) -> Vec<f64> {
        let bits = self.bits();
        let dropped = bits.saturating_sub(960);
        let unit = 0.5f64.powi((bits - dropped) as i32);
        let float = |value: &BigInt| match dropped {
            0 => value.to_f64(),
            _ => (value / (BigInt::one() << dropped)).to_f64(),
        };
        match self {
            Self::Small(values) => values.iter().map(|&value| value as f64 * unit).collect(),
            Self::Big(values) => {
                values.iter().map(|value| float(value).unwrap_or(f64::NAN) * unit).collect()
            }
        }
    }

    /// `factor * x - offset` for each x.
    fn affine(&self, factor: &BigInt, offset: &BigInt) -> Result<Self> {
        let claim = |each: u64| memory::claim(each * self.len() as u64, "standardising");
        let _small = claim(2 * size_of::<i64>() as u64)?;
        if let (Self::Small(values), Some(factor), Some(offset)) =
            (self, factor.to_i64(), offset.to_i64())
            && let Some(moved) =
                values.iter().map(|x| x.checked_mul(factor)?.checked_sub(offset)).collect()
        {
            return Ok(Self::Small(moved));
        }
        let _big = claim(big_bytes(offset.bits().max(self.bits() + factor.bits()) + 64))?;
        Ok(self.iter().map(|x| x * factor - offset).collect::<Vec<_>>().into())
    }

    /// The sum, and the sum of squares.
    pub(crate) fn moments(&self) -> (BigInt, BigInt) {
        match self {
            Self::Small(values) if self.bits() < 48 => {
                let wide = || values.iter().map(|&value| i128::from(value));
                (
                    wide().sum::<i128>().into(),
                    wide().map(|value| value * value).sum::<i128>().into(),
                )
            }
            _ => (self.iter().sum(), self.iter().map(|value| &value * &value).sum()),
        }
    }
}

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
