//! Lists of whole numbers of any length.

use crate::base::error::Result;
use crate::base::memory;
use num_bigint::BigInt;
use num_traits::{One, ToPrimitive, Zero};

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
pub(crate) fn big_bytes(bits: u64) -> u64 {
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
    pub(crate) fn affine(&self, factor: &BigInt, offset: &BigInt) -> Result<Self> {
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
