//! Columns from single numbers, which are put over one denominator.

use super::column::Column;
use crate::base::error::{Result, error, require};
use crate::base::{limits, memory};
use crate::math::exact::big_bytes;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::One;

/// `mantissa` times the column's radix to the power `exponent`.
#[derive(Clone, Debug)]
pub struct Scientific {
    pub mantissa: Mantissa,
    pub exponent: i16,
}

#[derive(Clone, Debug)]
pub enum Mantissa {
    Short(i64),
    /// Its denominator is positive. It need not be in lowest terms.
    Long(Box<BigRational>),
}

impl Scientific {
    /// The value that a binary float denotes, in radix 2. It must be finite.
    fn of_float(value: f64) -> Self {
        let (mantissa, exponent, sign) = num_traits::Float::integer_decode(value);
        let zeros = mantissa.trailing_zeros().min(63);
        let mantissa = Mantissa::Short(i64::from(sign) * (mantissa >> zeros) as i64);
        Self { mantissa, exponent: exponent + zeros as i16 }
    }

    #[inline(always)]
    pub fn is_long(&self) -> bool {
        matches!(self.mantissa, Mantissa::Long(_))
    }
}

impl Column {
    /// A column of fractions.
    pub fn of_ratios(name: impl Into<String>, values: &[BigRational]) -> Result<Self> {
        let mut builder = ColumnBuilder::decimal(0);
        for value in values {
            let mantissa = Mantissa::Long(Box::new(value.clone()));
            builder.push(Scientific { mantissa, exponent: 0 });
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
        let (cells, _) = values.size_hint();
        let room = memory::claim(ColumnBuilder::CELL_BYTES * cells as u64, "the exact values")?;
        let mut builder = ColumnBuilder::with_capacity(2, cells);
        for (value, row) in values.zip(1usize..) {
            if !value.is_finite() {
                let error =
                    error!(Format, "row {row}, column {name}: {value} is not a finite number");
                return Err(error.naming_column(&name));
            }
            builder.push(Scientific::of_float(value));
        }
        drop(room);
        builder.finish(name, limits::INTEGER_BYTES)
    }
}

/// Collects cells, and at the end puts them over one denominator.
pub struct ColumnBuilder {
    radix: i64,
    /// 1 in the rows of `long`.
    mantissas: Vec<i64>,
    exponents: Vec<i16>,
    long: Vec<LongCell>,
}

struct LongCell {
    row: usize,
    mantissa: Box<BigRational>,
}

/// The exponents of the cells that are not zero.
#[derive(Clone, Copy)]
struct Exponents {
    least: i16,
    most: i16,
}

impl Exponents {
    /// The power of the radix that takes a mantissa to the least exponent.
    fn shift(self, exponent: i16) -> usize {
        (exponent.clamp(self.least, self.most) - self.least) as usize
    }
}

impl ColumnBuilder {
    /// The memory of a cell whose digits fit a word.
    pub const CELL_BYTES: u64 = (size_of::<i64>() + size_of::<i16>()) as u64;
    /// What a longer one takes besides its digits: two boxed integers, in a list that doubles.
    pub const LONG_CELL_BYTES: u64 = 192;

    /// With room for so many decimal cells.
    pub fn decimal(cells: usize) -> Self {
        Self::with_capacity(10, cells)
    }

    fn with_capacity(radix: i64, cells: usize) -> Self {
        Self {
            radix,
            mantissas: Vec::with_capacity(cells),
            exponents: Vec::with_capacity(cells),
            long: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, value: Scientific) {
        self.exponents.push(value.exponent);
        match value.mantissa {
            Mantissa::Short(mantissa) => self.mantissas.push(mantissa),
            Mantissa::Long(mantissa) => {
                self.long.push(LongCell { row: self.mantissas.len(), mantissa });
                self.mantissas.push(1);
            }
        }
    }

    fn cells(&self) -> impl Iterator<Item = (i64, i16)> {
        self.mantissas.iter().copied().zip(self.exponents.iter().copied())
    }

    /// The column, unless its integers would take more than `room` bytes.
    pub fn finish(mut self, name: String, room: u64) -> Result<Column> {
        let used = || self.cells().filter(|&(x, _)| x != 0).map(|(_, exponent)| exponent);
        let range = Exponents { least: used().min().unwrap_or(0), most: used().max().unwrap_or(0) };
        let unit = BigRational::from_integer(self.radix.into()).pow(range.least.into());
        let column = if self.scale_within_words(range) {
            self.mantissas.shrink_to_fit();
            Column::of_parts(unit, self.mantissas.into())
        } else {
            self.finish_long(unit, range, &name, room)
                .map_err(|error| error.naming_column(&name))?
        };
        Ok(column.named(name))
    }

    /// Takes every mantissa to the least exponent, if all then fit a machine word.
    fn scale_within_words(&mut self, range: Exponents) -> bool {
        let powers: Vec<i64> = (0..).map_while(|power| self.radix.checked_pow(power)).collect();
        let scaled = |x: i64, exponent| {
            if x == 0 { Some(0) } else { x.checked_mul(*powers.get(range.shift(exponent))?) }
        };
        let fits =
            self.long.is_empty() && self.cells().all(|(x, exponent)| scaled(x, exponent).is_some());
        if fits {
            for (x, &exponent) in self.mantissas.iter_mut().zip(&self.exponents) {
                *x = scaled(*x, exponent).unwrap_or(0);
            }
        }
        fits
    }

    fn common_denominator(&self, name: &str) -> Result<BigInt> {
        let mut common = BigInt::one();
        for denominator in self.long.iter().map(|cell| cell.mantissa.denom()) {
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
        Ok(common)
    }

    fn finish_long(
        self,
        unit: BigRational,
        range: Exponents,
        name: &str,
        room: u64,
    ) -> Result<Column> {
        let common = self.common_denominator(name)?;
        let widest_shift = range.shift(range.most);
        let factor_bytes =
            (common.bits() + widest_shift as u64 * u64::from(self.radix.ilog2() + 1)) / 8;
        require!(
            factor_bytes * self.mantissas.len() as u64 <= room,
            Limit,
            "column {name}: its values span too many digits to hold within {} GiB; round the smallest to zero",
            limits::INTEGER_BYTES >> 30
        );
        let numerator_bits = self.long.iter().map(|cell| cell.mantissa.numer().bits());
        let longest = numerator_bits.fold(i64::BITS.into(), u64::max);
        let held = (self.mantissas.len() + widest_shift) as u64;
        let _room =
            memory::claim(held * big_bytes(8 * factor_bytes + longest), "the exact values")?;
        let powers: Vec<BigInt> =
            std::iter::successors(Some(common.clone()), |power| Some(power * self.radix))
                .take(widest_shift + 1)
                .collect();
        let mut values: Vec<BigInt> =
            self.cells().map(|(x, exponent)| &powers[range.shift(exponent)] * x).collect();
        for LongCell { row, mantissa } in self.long {
            values[row] *= mantissa.numer();
            if !mantissa.denom().is_one() {
                values[row] /= mantissa.denom();
            }
        }
        Ok(Column::of_parts(unit / common, values.into()))
    }
}
