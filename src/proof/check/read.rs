//! A certificate's numbers and data, as the checker reads them.

use super::doubles::Doubles;
use super::interval::Interval;
use super::refusal::Refusal;
use super::rejection::{BadNumber, Checked, Rejection, ensure};
use crate::proof::certificate::{Data, Ends, Values};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

/// Characters in one number.
const LONGEST: usize = 100_000;
/// The bits that a claim may ask for.
pub const PRECISIONS: std::ops::RangeInclusive<u32> = 24..=1 << 16;

/// A little more than the prover had, so that these enclosures lie inside its.
const EXTRA_BITS: u32 = 32;

/// Whether to give up. Loops then end early, and the result is thrown away.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

pub fn integer(text: &str) -> Result<BigInt, BadNumber> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    ensure!(
        text.len() <= LONGEST && digits.bytes().all(|byte| byte.is_ascii_digit()),
        BadNumber::Malformed
    );
    text.parse().map_err(|_| BadNumber::Empty)
}

/// An integer, a decimal or a fraction.
pub fn exact(text: &str) -> Result<BigRational, BadNumber> {
    let (above, below) = match (text.split_once('/'), text.split_once('.')) {
        (Some((above, below)), _) => (integer(above)?, integer(below)?),
        (_, Some((whole, decimals))) if !whole.is_empty() => {
            (integer(&format!("{whole}{decimals}"))?, BigInt::from(10).pow(decimals.len() as u32))
        }
        _ => (integer(text)?, 1.into()),
    };
    ensure!(!below.is_zero(), BadNumber::ZeroDenominator);
    Ok(BigRational::new(above, below))
}

pub fn precision(bits: u32) -> Checked<u32> {
    ensure!(PRECISIONS.contains(&bits), Rejection::Precision(bits));
    Ok(bits + EXTRA_BITS)
}

/// Whether `found` lies between the claimed ends.
pub fn within(found: &Interval, [low, high]: &Ends) -> Checked<bool> {
    Ok(found.at_least(&exact(low)?) && (-found).at_least(&-exact(high)?))
}

/// One value for each sample: `unit` times an integer.
pub struct Column {
    /// A positive fraction.
    pub unit: BigRational,
    /// The integers.
    pub integers: Vec<BigInt>,
}

impl Column {
    pub fn value(&self, sample: usize) -> BigRational {
        &self.unit * &self.integers[sample]
    }

    /// The same, enclosed without the cost of a gcd.
    fn range(&self, sample: usize, bits: u32) -> Interval {
        let above = self.unit.numer() * &self.integers[sample];
        Interval::of(&BigRational::new_raw(above, self.unit.denom().clone()), bits)
    }
}

/// One sample, enclosed.
pub struct Sample<T = Interval> {
    pub features: Vec<T>,
    pub targets: Vec<T>,
}

impl Sample {
    pub fn in_doubles(&self) -> Sample<Doubles> {
        let enclose = |values: &[Interval]| values.iter().map(Doubles::around).collect();
        Sample { features: enclose(&self.features), targets: enclose(&self.targets) }
    }
}

pub struct Set {
    pub features: Vec<Column>,
    pub targets: Vec<Column>,
    pub samples: usize,
}

impl Set {
    pub fn read(data: &Data) -> Result<Self, Refusal> {
        let samples = data.features.first().map_or(0, |values| values.integers.len());
        ensure!(samples > 0 && !data.targets.is_empty(), Refusal::NoData);
        let column = |values: &Values| {
            let unit = exact(&values.unit).map_err(Refusal::Number)?;
            ensure!(
                unit.is_positive() && values.integers.len() == samples,
                Refusal::Column { samples }
            );
            Ok(Column {
                unit,
                integers: values
                    .integers
                    .iter()
                    .map(|text| integer(text).map_err(Refusal::Number))
                    .collect::<Result<_, _>>()?,
            })
        };
        let [features, targets] = [&data.features, &data.targets]
            .map(|all| all.iter().map(column).collect::<Result<_, _>>());
        Ok(Self { features: features?, targets: targets?, samples })
    }

    /// Each sample's values of these features, and its targets.
    pub fn rows(&self, features: &[usize], bits: u32) -> Checked<Vec<Sample>> {
        let ordered = features.is_sorted_by(|a, b| a < b)
            && features.last().is_some_and(|last| *last < self.features.len());
        ensure!(ordered, Rejection::Features);
        let row = |sample| {
            let range = |column: &Column| column.range(sample, bits);
            Sample {
                features: features.iter().map(|&feature| range(&self.features[feature])).collect(),
                targets: self.targets.iter().map(range).collect(),
            }
        };
        Ok((0..self.samples).map(row).collect())
    }
}
