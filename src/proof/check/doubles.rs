//! Intervals of doubles, for the work that would take too long in MPFR.

use super::interval::Interval;
use rug::float::Round::{Down, Up};
use std::ops::{Add, Mul, Neg, Sub};

/// Covers underflow. Its square is not subnormal, which would be slow.
const FLOOR: f64 = 1e-152;
/// ln 2 in two parts, of which the first has only 32 bits, so that its multiples are exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
/// With |r| ≤ 0.35, the terms of e^r past this order add up to less than 1e-17.
const ORDER: usize = 13;
/// 1/k! for each order, each rounded once.
const TAYLOR: [f64; ORDER + 1] = {
    let mut terms = [1.0; ORDER + 1];
    let mut factorial = 1.0;
    let mut order = 1;
    while order <= ORDER {
        factorial *= order as f64;
        terms[order] = 1.0 / factorial;
        order += 1;
    }
    terms
};
/// Horner's rule and the coefficients err by 27 roundings of e^|r|, which is under 2.02 e^r, and r by
/// one more. A rounding is ε/2.
const EXP_ERROR: f64 = 32.0 * f64::EPSILON;
/// e^x is a normal double up to this |x|. Below it is under `FLOOR`.
const EXP_RANGE: f64 = 700.0;

/// t errs by `EXP_ERROR`, and 1 / (1 + t) by half of that and ε. σ' has t once and the other twice,
/// and two more roundings: 67ε to first order.
const SIGMOID_ERROR: f64 = 72.0 * f64::EPSILON;

/// Holds the exact result of the operations that made it. After an overflow, or where that is
/// undefined, both ends are NaN and fail every comparison.
#[derive(Clone, Copy, Debug, Default)]
pub struct Doubles {
    pub low: f64,
    pub high: f64,
}

/// e^x to within `EXP_ERROR`, for |x| ≤ `EXP_RANGE`: 2^k e^r with r = x - k ln 2.
fn exp(x: f64) -> f64 {
    let k = (x * std::f64::consts::LOG2_E + 0.5f64.copysign(x)) as i64;
    let r = (x - k as f64 * LN_2[0]) - k as f64 * LN_2[1];
    let power = f64::from_bits(((k + 1023) as u64) << 52);
    TAYLOR.iter().rev().fold(0.0, |sum, term| sum * r + term) * power
}

/// σ(z), σ(-z) and σ'(z) to within `SIGMOID_ERROR` and `FLOOR`, from t = e^-|z|.
#[inline]
fn sigmoids(z: f64) -> [f64; 3] {
    let tail = if z.abs() > EXP_RANGE { 0.0 } else { exp(-z.abs()) };
    let large = 1.0 / (1.0 + tail);
    let small = tail * large;
    if z < 0.0 { [small, large, small * large] } else { [large, small, small * large] }
}

impl Doubles {
    const UNKNOWN: Self = Self { low: f64::NAN, high: f64::NAN };

    #[inline]
    fn new(low: f64, high: f64) -> Self {
        if high - low < f64::INFINITY { Self { low, high } } else { Self::UNKNOWN }
    }

    /// Ends that are each within this share of their size of the exact ones.
    #[inline]
    fn outward(low: f64, high: f64, share: f64) -> Self {
        Self::new(low - (low.abs() * share + FLOOR), high + (high.abs() * share + FLOOR))
    }

    #[inline]
    pub fn point(value: f64) -> Self {
        Self::new(value, value)
    }

    pub fn around(range: &Interval) -> Self {
        Self::new(range.low.to_f64_round(Down), range.high.to_f64_round(Up))
    }

    pub fn to_interval(self) -> Interval {
        let end = |end| Interval::float(end, f64::MANTISSA_DIGITS);
        end(self.low).hull(&end(self.high))
    }

    #[inline]
    pub fn hull(self, other: Self) -> Self {
        match self.low.is_nan() || other.low.is_nan() {
            true => Self::UNKNOWN,
            false => Self::new(self.low.min(other.low), self.high.max(other.high)),
        }
    }

    /// Where two enclosures of one quantity overlap. An unknown one leaves the other.
    #[inline]
    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    #[inline]
    pub fn square(self) -> Self {
        let product = self * self;
        Self::new(product.low.max(0.0), product.high)
    }

    #[inline]
    pub fn reciprocal(self) -> Self {
        if self.low > 0.0 || self.high < 0.0 {
            Self::outward(1.0 / self.high, 1.0 / self.low, f64::EPSILON)
        } else {
            Self::UNKNOWN
        }
    }

    pub fn exp(self) -> Self {
        if self.high <= EXP_RANGE {
            let end = |x: f64| if x < -EXP_RANGE { 0.0 } else { exp(x) };
            Self::outward(end(self.low), end(self.high), EXP_ERROR)
        } else {
            Self::UNKNOWN
        }
    }

    /// σ(z), σ(-z) and σ'(z). Each is monotone, but for the peak of σ' at 0.
    #[inline]
    pub fn sigmoids(self) -> [Self; 3] {
        if self.low.is_nan() {
            return [Self::UNKNOWN; 3];
        }
        let left = sigmoids(self.low);
        let right = sigmoids(self.high);
        let peak = if self.low < 0.0 && self.high > 0.0 { 0.25 } else { left[2].max(right[2]) };
        [
            Self::outward(left[0], right[0], SIGMOID_ERROR),
            Self::outward(right[1], left[1], SIGMOID_ERROR),
            Self::outward(left[2].min(right[2]), peak, SIGMOID_ERROR),
        ]
    }

    /// Σ a b.
    #[inline]
    pub fn dot(a: &[Self], b: &[Self]) -> Self {
        a.iter().zip(b).map(|(&a, &b)| a * b).sum()
    }
}

impl std::iter::Sum for Doubles {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}

impl Neg for Doubles {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl Add for Doubles {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::outward(self.low + other.low, self.high + other.high, f64::EPSILON)
    }
}

impl Sub for Doubles {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::outward(self.low - other.high, self.high - other.low, f64::EPSILON)
    }
}

impl Mul for Doubles {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        // Either all four products are NaN or none is.
        let least = |a: f64, b: f64| if a < b { a } else { b };
        let most = |a: f64, b: f64| if a > b { a } else { b };
        let [a, b] = [self.low * other.low, self.low * other.high];
        let [c, d] = [self.high * other.low, self.high * other.high];
        Self::outward(least(least(a, b), least(c, d)), most(most(a, b), most(c, d)), f64::EPSILON)
    }
}

impl Neg for &Doubles {
    type Output = Doubles;
    #[inline]
    fn neg(self) -> Doubles {
        -*self
    }
}

macro_rules! on_references {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for &Doubles {
            type Output = Doubles;
            #[inline]
            fn $method(self, other: Self) -> Doubles {
                (*self).$method(*other)
            }
        }
    )*};
}
on_references!(Add add, Sub sub, Mul mul);

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(found: Doubles, exact: &Interval) -> bool {
        exact.low >= found.low && exact.high <= found.high
    }

    #[test]
    fn every_operation_holds_the_result_of_mpfr() {
        // The golden ratio's multiples spread evenly over (-1, 1).
        let spread = |index: i32| (f64::from(index) * 0.618_033_988_749_895).fract() * 2.0 - 1.0;
        for index in 1..5_000 {
            let x = spread(index) * [1e-170, 1e-3, 1.0, 40.0, 700.0][index as usize % 5];
            let y = spread(7 * index + 1) * 1e3;
            let [a, b] = [x, y].map(Doubles::point);
            let [exact_a, exact_b] = [x, y].map(|value| Interval::float(value, 200));
            assert!(holds(a.exp(), &exact_a.exp()), "{x}");
            assert!(holds(a + b, &(&exact_a + &exact_b)) && holds(a - b, &(&exact_a - &exact_b)));
            assert!(holds(a * b, &(&exact_a * &exact_b)) && holds(a.square(), &exact_a.square()));
            assert!(holds(b.reciprocal(), &exact_b.reciprocal()));
            for (z, exact) in [(a, &exact_a), (a.hull(b), &exact_a.hull(&exact_b))] {
                let [output, complement, slope] = z.sigmoids();
                assert!(holds(output, &exact.sigmoid()) && holds(slope, &exact.slope()), "{z:?}");
                assert!(holds(complement, &(-exact).sigmoid()), "{z:?}");
            }
        }
        assert!(holds(Doubles::point(-1e4).exp(), &Interval::float(-1e4, 64).exp()));
    }

    #[test]
    fn an_overflow_stays_unknown() {
        let huge = Doubles::point(1e200);
        let zero = Doubles::default();
        for lost in [huge * huge, huge.exp(), zero.reciprocal(), Doubles::point(f64::INFINITY)] {
            for after in [
                lost * zero,
                zero * lost,
                zero.hull(lost),
                lost.square(),
                lost.exp(),
                lost.reciprocal(),
                lost.meet(lost),
                lost.sigmoids()[2],
            ] {
                assert!(after.low.is_nan() && after.high.is_nan());
            }
        }
    }
}
