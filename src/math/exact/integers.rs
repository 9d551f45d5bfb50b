//! Lists of whole numbers of any length.

use crate::base::error::Result;
use crate::base::memory;
use num_bigint::BigInt;
use num_traits::{One, ToPrimitive, Zero};

/// Longer integers lose their low bits before they become floats, whose range ends at 2^1024.
const FLOAT_RANGE_BITS: u64 = 960;
/// Below this length the squares of 2^31 values add up in an `i128`.
const SQUARABLE_BITS: u64 = 48;

/// Whole numbers, machine-sized when they all fit.
#[derive(Clone, Debug, PartialEq)]
pub struct Integers(Storage);

/// Each list has one form, so equal lists compare equal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Storage {
    /// Each fits a machine word.
    Small(Vec<i64>),
    /// At least one does not.
    Big(Vec<BigInt>),
}

pub(crate) struct Moments {
    pub sum: BigInt,
    pub sum_of_squares: BigInt,
}

impl From<Vec<i64>> for Integers {
    fn from(values: Vec<i64>) -> Self {
        Self(Storage::Small(values))
    }
}

impl From<Vec<BigInt>> for Integers {
    fn from(values: Vec<BigInt>) -> Self {
        let small: Option<Vec<i64>> = values.iter().map(BigInt::to_i64).collect();
        Self(small.map_or(Storage::Big(values), Storage::Small))
    }
}

impl FromIterator<BigInt> for Integers {
    fn from_iter<I: IntoIterator<Item = BigInt>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

/// The bytes of a `BigInt` of this many bits, with the allocator's share.
pub(crate) fn big_bytes(bits: u64) -> u64 {
    size_of::<BigInt>() as u64 + (bits / 8 + 24).max(32)
}

impl Integers {
    #[inline(always)]
    pub(crate) fn storage(&self) -> &Storage {
        &self.0
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Small(values) => values.len(),
            Storage::Big(values) => values.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One of them.
    pub fn get(&self, index: usize) -> BigInt {
        match &self.0 {
            Storage::Small(values) => values[index].into(),
            Storage::Big(values) => values[index].clone(),
        }
    }

    /// All of them in turn.
    pub fn iter(&self) -> impl Iterator<Item = BigInt> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Whether all are zero.
    pub fn is_zero(&self) -> bool {
        matches!(&self.0, Storage::Small(values) if values.iter().all(Zero::is_zero))
    }

    /// The bits of the largest absolute value.
    pub fn bits(&self) -> u64 {
        match &self.0 {
            Storage::Small(values) => {
                (64 - values.iter().fold(0, |all, x| all | x.unsigned_abs()).leading_zeros()).into()
            }
            Storage::Big(values) => values.iter().map(BigInt::bits).max().unwrap_or(0),
        }
    }

    /// The bits of one absolute value.
    pub(crate) fn bits_at(&self, index: usize) -> u64 {
        match &self.0 {
            Storage::Small(values) => (64 - values[index].unsigned_abs().leading_zeros()).into(),
            Storage::Big(values) => values[index].bits(),
        }
    }

    /// About how much memory they take.
    pub(crate) fn bytes(&self) -> u64 {
        match &self.0 {
            Storage::Small(values) => size_of_val(&values[..]) as u64,
            Storage::Big(values) => values.iter().map(|value| big_bytes(value.bits())).sum(),
        }
    }

    /// Those at these places.
    pub fn select(&self, indices: &[usize]) -> Self {
        match &self.0 {
            Storage::Small(values) => {
                Self(Storage::Small(indices.iter().map(|&index| values[index]).collect()))
            }
            Storage::Big(_) => indices.iter().map(|&index| self.get(index)).collect(),
        }
    }

    /// Each over 2^bits, so that the largest lies in [1/2, 1] however long the integers are.
    pub(crate) fn normalised(&self) -> Vec<f64> {
        let bits = self.bits();
        let dropped = bits.saturating_sub(FLOAT_RANGE_BITS);
        let unit = 0.5f64.powi((bits - dropped) as i32);
        let float = |value: &BigInt| match dropped {
            0 => value.to_f64(),
            _ => (value / (BigInt::one() << dropped)).to_f64(),
        };
        match &self.0 {
            Storage::Small(values) => values.iter().map(|&value| value as f64 * unit).collect(),
            Storage::Big(values) => {
                values.iter().map(|value| float(value).unwrap_or(f64::NAN) * unit).collect()
            }
        }
    }

    /// `factor * x - offset` for each x.
    pub(crate) fn affine(&self, factor: &BigInt, offset: &BigInt) -> Result<Self> {
        let claim = |each: u64| memory::claim(each * self.len() as u64, "standardising");
        let _small = claim(2 * size_of::<i64>() as u64)?;
        if let (Storage::Small(values), Some(factor), Some(offset)) =
            (&self.0, factor.to_i64(), offset.to_i64())
            && let Some(moved) =
                values.iter().map(|x| x.checked_mul(factor)?.checked_sub(offset)).collect()
        {
            return Ok(Self(Storage::Small(moved)));
        }
        let _big = claim(big_bytes(offset.bits().max(self.bits() + factor.bits()) + 64))?;
        Ok(self.iter().map(|x| x * factor - offset).collect())
    }

    pub(crate) fn moments(&self) -> Moments {
        match &self.0 {
            Storage::Small(values) if self.bits() < SQUARABLE_BITS => {
                let wide = || values.iter().map(|&value| i128::from(value));
                Moments {
                    sum: wide().sum::<i128>().into(),
                    sum_of_squares: wide().map(|value| value * value).sum::<i128>().into(),
                }
            }
            _ => Moments {
                sum: self.iter().sum(),
                sum_of_squares: self.iter().map(|value| &value * &value).sum(),
            },
        }
    }
}
