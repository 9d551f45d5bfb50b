//! The integers modulo a 61-bit prime.
//!
//! A polynomial of degree d that is not zero vanishes at a random point with chance d / 2^61 at most.

use super::elementary::{Elementary, opaque_shares};
use super::operators::ring_operators;
use super::{Field, Ring, Sigmoid};
use crate::base::random::Random;
use crate::math::matrix::{Part, View, ViewMut, Write};
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use rug::integer::IsPrime;

/// A prime just below 2^61, so that a product reduces by folding its high bits down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modulus(u64);

/// The first prime is 2^61 less this.
const FIRST_GAP: u64 = 2373;
/// Two folds of an unreduced sum leave less than 2^61 + 8 gap², which must stay below twice the prime.
const WIDEST_GAP: u64 = 1 << 28;
/// Products that may be added to a residue before reducing: the sum must stay below 2^125.
const UNREDUCED_TERMS: usize = 7;
/// Columns of a product whose unreduced sums are kept at once.
const UNREDUCED_COLUMNS: usize = 32;

impl Modulus {
    /// Some 6 million primes, downward.
    pub fn all() -> impl Iterator<Item = Self> {
        // GMP's test is exact below 2^64.
        let is_prime =
            |value: &u64| rug::Integer::from(*value).is_probably_prime(25) != IsPrime::No;
        (FIRST_GAP..WIDEST_GAP).step_by(2).map(|gap| (1 << 61) - gap).filter(is_prime).map(Self)
    }

    /// Whether this prime divides `value`.
    pub fn divides(self, value: &BigInt) -> bool {
        self.of(value).residue == 0
    }

    /// A uniformly random residue.
    pub fn random(self, random: &mut Random) -> Modular {
        self.reduce(u128::from(random.bits()) << 56 ^ u128::from(random.bits()))
    }

    #[inline(always)]
    fn reduce(self, wide: u128) -> Modular {
        let gap = u128::from((1 << 61) - self.0);
        let fold = |x: u128| u128::from((x >> 61) as u64) * gap + (x & ((1 << 61) - 1));
        self.below_twice(fold(fold(wide)) as u64)
    }

    #[inline(always)]
    fn below_twice(self, value: u64) -> Modular {
        Modular { residue: value.min(value.wrapping_sub(self.0)), modulus: self }
    }

    fn of(self, value: &BigInt) -> Modular {
        let residue = value.mod_floor(&self.0.into());
        self.below_twice(residue.to_u64().expect("a residue is below the prime"))
    }
}

/// A residue modulo a prime. The operands of an operation must share their prime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modular {
    residue: u64,
    modulus: Modulus,
}

impl Modular {
    #[inline(always)]
    fn wide_product(&self, other: &Self) -> u128 {
        u128::from(self.residue) * u128::from(other.residue)
    }

    #[inline(always)]
    fn add_wide(&mut self, sum: u128) {
        *self = self.modulus.reduce(sum + u128::from(self.residue));
    }

    /// A function with no algebraic structure, which stands for a transcendental one.
    fn scrambled(&self, salt: u64) -> Self {
        let round = |x: u64| (x ^ (x >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.modulus.reduce(round(round(round(self.residue ^ salt))).into())
    }
}

ring_operators!(impl for Modular, |a, b|
    add a.modulus.below_twice(a.residue + b.residue),
    sub a.modulus.below_twice(a.residue + a.modulus.0 - b.residue),
    mul a.modulus.reduce(a.wide_product(b)),
    neg a.modulus.below_twice(a.modulus.0 - a.residue),
);

impl Ring for Modular {
    type Context = Modulus;
    const COST: usize = 60;

    /// Panics if the prime divides the denominator: see [`Modulus::divides`].
    fn from_ratio(value: &BigRational, modulus: &Modulus) -> Self {
        let numerator = modulus.of(value.numer());
        if value.is_integer() {
            return numerator;
        }
        numerator * &modulus.of(value.denom()).inverse().expect("the prime divides no denominator")
    }

    fn from_integer(value: i64, modulus: &Modulus) -> Self {
        modulus.below_twice(value.rem_euclid(modulus.0 as i64) as u64)
    }

    fn clear(&mut self) {
        self.residue = 0;
    }

    fn combine(mut out: ViewMut<Self>, left: View<Self>, right: View<Self>, write: Write) {
        for start in (0..out.cols).step_by(UNREDUCED_COLUMNS) {
            let columns = start..out.cols.min(start + UNREDUCED_COLUMNS);
            let right = right.columns(columns.clone());
            for row in 0..out.rows {
                let entries = &mut out.row(row)[columns.clone()];
                if write == Write::Set {
                    entries.iter_mut().for_each(Self::clear);
                }
                for first in (0..left.cols).step_by(UNREDUCED_TERMS) {
                    let mut sums = [0; UNREDUCED_COLUMNS];
                    for term in first..left.cols.min(first + UNREDUCED_TERMS) {
                        let factor = left.at(row, term);
                        for (sum, value) in sums.iter_mut().zip(right.row(term)) {
                            *sum += factor.wide_product(value);
                        }
                    }
                    entries.iter_mut().zip(sums).for_each(|(entry, sum)| entry.add_wide(sum));
                }
            }
        }
    }

    fn inner(mut out: ViewMut<Self>, left: View<Self>, right: View<Self>, write: Write, _: Part) {
        for row in 0..out.rows {
            for (col, entry) in out.row(row).iter_mut().enumerate() {
                if write == Write::Set {
                    entry.clear();
                }
                let factors = left.row(row).chunks(UNREDUCED_TERMS);
                for (factors, values) in factors.zip(right.row(col).chunks(UNREDUCED_TERMS)) {
                    entry
                        .add_wide(factors.iter().zip(values).map(|(a, b)| a.wide_product(b)).sum());
                }
            }
        }
    }
}

impl Field for Modular {
    fn inverse(&self) -> Option<Self> {
        let inverse = (self.residue as i64).extended_gcd(&(self.modulus.0 as i64)).x;
        (self.residue != 0).then(|| Self::from_integer(inverse, &self.modulus))
    }

    fn pivot_merit(&self) -> f64 {
        f64::from(self.residue != 0)
    }
}

impl Sigmoid for Modular {
    fn sigmoid(&self) -> (Self, Self) {
        let output = self.scrambled(1 << 62);
        (output, output.slope())
    }

    fn slope(&self) -> Self {
        (self.modulus.below_twice(1) - self) * self
    }

    fn logit(&self) -> Self {
        self.scrambled(1 << 63)
    }
}

impl Elementary for Modular {
    fn one_like(&self) -> Self {
        self.modulus.below_twice(1)
    }

    fn tanh_with_slope(&self) -> (Self, Self) {
        let output = self.scrambled(1 << 61);
        (output, self.modulus.below_twice(1) - &(output * &output))
    }

    fn tanh_inverse(&self) -> Self {
        self.scrambled(1 << 60 | 1 << 63)
    }

    fn softplus(&self) -> (Self, Self) {
        (self.scrambled(3 << 61), self.sigmoid().0)
    }

    fn softplus_inverse(&self) -> Self {
        self.scrambled(5 << 61)
    }

    fn step(&self) -> Self {
        self.scrambled(6 << 61)
    }

    fn softmax(logits: &[Self], shares: &mut [Self]) -> Self {
        let sum = logits
            .iter()
            .fold(logits[0], |mixed, logit| mixed.scrambled(7 << 61) + logit)
            .scrambled(0);
        opaque_shares(shares, sum.modulus.below_twice(1), |index| sum.scrambled(index as u64 + 1));
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::super::traits::plain_product;
    use super::*;
    use crate::math::matrix::Matrix;

    /// The largest residues are the likeliest to overflow.
    #[test]
    fn matrix_products_equal_those_that_reduce_each_term() {
        let mut random = Random::new(0, 0);
        let last = rug::Integer::from((1u64 << 61) - WIDEST_GAP).next_prime().to_u64().unwrap();
        for modulus in Modulus::all().take(1).chain([Modulus(last)]) {
            let mut matrix = |rows, cols| {
                let entry =
                    |_, _| Modular::from_integer(-((random.bits() % 1000) as i64), &modulus);
                Matrix::from_fn(rows, cols, entry)
            };
            let left = matrix(3, 45);
            let right = matrix(45, 45);
            let start = matrix(3, 45);
            for write in [Write::Set, Write::Add] {
                let [mut found, mut expected] = [start.clone(), start.clone()];
                Modular::combine(found.view_mut(), left.view(), right.view(), write);
                plain_product(expected.view_mut(), left.view(), right.view(), write, Part::Whole);
                assert_eq!(found, expected);
                Modular::inner(found.view_mut(), left.view(), right.view(), write, Part::Whole);
                let transposed = right.view().transposed();
                plain_product(expected.view_mut(), left.view(), transposed, write, Part::Whole);
                assert_eq!(found, expected);
            }
        }
    }

    #[test]
    fn products_reduce_and_invert_under_each_prime() {
        let mut random = Random::new(0, 0);
        let last = rug::Integer::from((1u64 << 61) - WIDEST_GAP).next_prime().to_u64().unwrap();
        for modulus in Modulus::all().take(3).chain([Modulus(last)]) {
            for _ in 0..1000 {
                let [a, b] = [(); 2].map(|()| modulus.random(&mut random));
                assert_eq!(
                    u128::from((a * &b).residue),
                    u128::from(a.residue) * u128::from(b.residue) % u128::from(modulus.0)
                );
                assert_eq!((a * &a.inverse().unwrap() + &b - &b).residue, 1);
            }
        }
    }
}
