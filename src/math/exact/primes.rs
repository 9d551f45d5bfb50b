//! Word-sized primes and arithmetic modulo them.

use super::integers::{Integers, Storage};
use num_bigint::{BigInt, Sign};
use num_integer::Integer;

/// Residues below this leave room for a sum of two in a signed word.
pub const BOUND: u64 = 1 << 62;
/// So many products of two residues, and one more residue, add up within 128 bits.
const PRODUCTS_PER_SUM: usize = 15;

/// The primes below `bound`, downward.
pub fn below(bound: u64) -> impl Iterator<Item = Prime> + Send {
    (3..bound).rev().map(Prime).filter(Prime::is_prime)
}

/// `first`, and then the largest primes: enough to find one that does not divide a given minor.
pub fn from(first: Prime) -> impl Iterator<Item = Prime> {
    std::iter::once(first).chain(below(BOUND))
}

/// An odd prime below 2^62.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prime(u64);

impl Prime {
    #[inline(always)]
    pub fn modulus(self) -> u64 {
        self.0
    }

    /// Miller-Rabin, on bases that decide every 64-bit number.
    fn is_prime(&self) -> bool {
        const BASES: [u64; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];
        let n = self.0;
        if let Some(&factor) = BASES.iter().find(|&&base| n.is_multiple_of(base)) {
            return n == factor;
        }
        let twos = (n - 1).trailing_zeros();
        // The first four decide every number below 3,215,031,751.
        BASES[..if n < 1 << 31 { 4 } else { 12 }].iter().all(|&base| {
            let start = self.power(base, (n - 1) >> twos);
            start == 1
                || std::iter::successors(Some(start), |&x| Some(self.multiply(x, x)))
                    .take(twos as usize)
                    .any(|x| x == n - 1)
        })
    }

    fn power(self, base: u64, exponent: u64) -> u64 {
        (0..=exponent.ilog2()).rev().fold(1, |result, bit| {
            let square = self.multiply(result, result);
            if exponent >> bit & 1 == 1 { self.multiply(square, base) } else { square }
        })
    }

    #[inline(always)]
    pub fn multiply(self, a: u64, b: u64) -> u64 {
        (u128::from(a) * u128::from(b) % u128::from(self.0)) as u64
    }

    /// `row += factor * values`, with one division for the whole row, by Shoup's method.
    pub fn add_multiple(self, row: &mut [u64], factor: u64, values: &[u64]) {
        let ratio = (u128::from(factor) << 64) / u128::from(self.0);
        let lowered = |x: u64| x.min(x.wrapping_sub(self.0));
        for (entry, &value) in row.iter_mut().zip(values) {
            // The quotient is short by at most one.
            let quotient = ((u128::from(ratio as u64) * u128::from(value)) >> 64) as u64;
            let product = factor.wrapping_mul(value).wrapping_sub(quotient.wrapping_mul(self.0));
            *entry = lowered(*entry + lowered(product));
        }
    }

    /// Σ a b, reduced only as often as 128 bits require.
    pub fn dot(self, a: &[u64], b: &[u64]) -> u64 {
        a.chunks(PRODUCTS_PER_SUM).zip(b.chunks(PRODUCTS_PER_SUM)).fold(0, |carried, (a, b)| {
            let sum: u128 = a.iter().zip(b).map(|(&a, &b)| u128::from(a) * u128::from(b)).sum();
            ((sum + u128::from(carried)) % u128::from(self.0)) as u64
        })
    }

    /// The inverse of a residue that is not zero.
    pub fn invert(self, value: u64) -> u64 {
        (value as i64).extended_gcd(&(self.0 as i64)).x.rem_euclid(self.0 as i64) as u64
    }

    #[inline(always)]
    pub fn residue(self, values: &Integers, index: usize) -> u64 {
        match values.storage() {
            Storage::Small(values) if (values[index] as u64) < self.0 => values[index] as u64,
            Storage::Small(values) => values[index].rem_euclid(self.0 as i64) as u64,
            Storage::Big(values) => self.big_residue(&values[index]),
        }
    }

    #[inline(always)]
    pub fn big_residue(self, value: &BigInt) -> u64 {
        let shifted_in = |rest: u64, digit: u64| {
            ((u128::from(rest) << 64 | u128::from(digit)) % u128::from(self.0)) as u64
        };
        let size = value.iter_u64_digits().rev().fold(0, shifted_in);
        if value.sign() == Sign::Minus && size != 0 { self.0 - size } else { size }
    }

    /// The fraction with the smallest terms that is congruent to `residue`, by Euclid's algorithm.
    pub fn fraction(self, residue: u64) -> Fraction {
        let bound = (self.0 / 2).isqrt() as i64;
        let mut previous = Fraction { numerator: self.0 as i64, denominator: 0 };
        let mut current = Fraction { numerator: residue as i64, denominator: 1 };
        while current.numerator > bound {
            let quotient = previous.numerator / current.numerator;
            let next = Fraction {
                numerator: previous.numerator - quotient * current.numerator,
                denominator: previous.denominator - quotient * current.denominator,
            };
            previous = std::mem::replace(&mut current, next);
        }
        Fraction {
            numerator: current.numerator * current.denominator.signum(),
            denominator: current.denominator.abs(),
        }
    }
}

pub struct Fraction {
    pub numerator: i64,
    pub denominator: i64,
}
