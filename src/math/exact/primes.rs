//! Word-sized primes and arithmetic modulo them.

use super::integers::Integers;
use num_bigint::Sign;
use num_integer::Integer;

/// The primes below `bound`, downward.
pub fn below(bound: u64) -> impl Iterator<Item = Prime> + Send {
    (3..bound).rev().map(Prime).filter(Prime::is_prime)
}

/// `first`, and then the largest primes: enough to find one that does not divide a given minor.
pub fn from(first: Prime) -> impl Iterator<Item = Prime> {
    std::iter::once(first).chain(below(1 << 62))
}

/// An odd prime below 2^62.
#[derive(Clone, Copy, Debug)]
pub struct Prime(pub u64);

impl Prime {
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
            *entry = lowered(
                *entry
                    + lowered(
                        factor.wrapping_mul(value).wrapping_sub(quotient.wrapping_mul(self.0)),
                    ),
            );
        }
    }

    /// Σ a b, reduced only as often as 128 bits require.
    pub fn dot(self, a: &[u64], b: &[u64]) -> u64 {
        a.chunks(15).zip(b.chunks(15)).fold(0, |carried, (a, b)| {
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
        match values {
            Integers::Small(values) if (values[index] as u64) < self.0 => values[index] as u64,
            Integers::Small(values) => values[index].rem_euclid(self.0 as i64) as u64,
            Integers::Big(values) => {
                let shifted_in = |rest: u64, digit: u64| {
                    ((u128::from(rest) << 64 | u128::from(digit)) % u128::from(self.0)) as u64
                };
                let size = values[index].iter_u64_digits().rev().fold(0, shifted_in);
                if values[index].sign() == Sign::Minus && size != 0 { self.0 - size } else { size }
            }
        }
    }

    /// The fraction with the smallest terms that is congruent to `residue`, by Euclid's algorithm.
    pub fn fraction(self, residue: u64) -> (i64, i64) {
        let bound = (self.0 / 2).isqrt() as i64;
        let mut previous = (self.0 as i64, 0);
        let mut current = (residue as i64, 1);
        while current.0 > bound {
            let quotient = previous.0 / current.0;
            (previous, current) =
                (current, (previous.0 - quotient * current.0, previous.1 - quotient * current.1));
        }
        (current.0 * current.1.signum(), current.1.abs())
    }
}
