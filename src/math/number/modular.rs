//! The integers modulo a 61-bit prime.
//!
//! A polynomial of degree d that is not zero vanishes at a random point with chance d / 2^61 at most.

use super::elementary::{Elementary, opaque_shares};
use super::operators::ring_operators;
use super::{Field, Ring, Sigmoid};
use crate::base::random::Random;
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
/// Two folds leave less than 2^61 + gap², which must stay below twice the prime.
const WIDEST_GAP: u64 = 1 << 30;

impl Modulus {
    /// Some 25 million primes, downward.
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
    /// A function with no algebraic structure, which stands for a transcendental one.
    fn scrambled(&self, salt: u64) -> Self {
        let round = |x: u64| (x ^ (x >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.modulus.reduce(round(round(round(self.residue ^ salt))).into())
    }
}

ring_operators!(impl for Modular, |a, b|
    add a.modulus.below_twice(a.residue + b.residue),
    sub a.modulus.below_twice(a.residue + a.modulus.0 - b.residue),
    mul a.modulus.reduce(u128::from(a.residue) * u128::from(b.residue)),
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
    use super::*;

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
