//! The kinds of number that the one vector field runs over.
//!
//! | Number | Use |
//! |---|---|
//! | `f64` | Runs and training, on SIMD |
//! | [`rug::Float`] | Reference runs |
//! | [`IntervalMp`], [`Interval64`] | Enclosures, with MPFR and `f64` endpoints |
//! | [`Polynomial`], [`Modular`] | Identities, symbolically and at random states |
//! | [`Dual`] | Derivatives of any of the above |

pub mod decimal;
mod dual;
mod float;
mod interval_64;
mod interval_mp;
mod modular;
mod polynomial;

pub use dual::Dual;
pub use interval_64::Interval64;
pub use interval_mp::IntervalMp;
pub use modular::{Modular, Modulus};
pub use polynomial::{Polynomial, Symbols};

use crate::math::matrix::{Part, View, ViewMut, Write};
use num_rational::BigRational;
use std::ops::{Add, Mul, Neg, Sub};

/// Numbers that can be added and multiplied.
pub trait Ring:
    Clone
    + Send
    + Sync
    + 'static
    + Neg<Output = Self>
    + for<'a> Add<&'a Self, Output = Self>
    + for<'a> Sub<&'a Self, Output = Self>
    + for<'a> Mul<&'a Self, Output = Self>
{
    /// What a new number must be told, such as its precision in bits.
    type Context: Clone + Send + Sync;

    /// Roughly the time of one multiplication, where an `f64` in a SIMD product takes 1.
    const COST: usize;

    /// The nearest number to `value`, or for intervals the tightest around it.
    fn from_ratio(value: &BigRational, context: &Self::Context) -> Self;

    /// The same for a whole number.
    fn from_integer(value: i64, context: &Self::Context) -> Self {
        Self::from_ratio(&BigRational::from_integer(value.into()), context)
    }

    /// Becomes zero.
    fn clear(&mut self);

    /// Grows by `left * right`.
    #[inline(always)]
    fn add_product(&mut self, left: &Self, right: &Self) {
        *self = left.clone() * right + self;
    }

    /// `out` = `left` · `right`.
    fn combine(out: ViewMut<Self>, left: View<Self>, right: View<Self>, write: Write) {
        plain_product(out, left, right, write, Part::Whole);
    }

    /// `out` = `left` · `right`ᵀ.
    fn inner(out: ViewMut<Self>, left: View<Self>, right: View<Self>, write: Write, part: Part) {
        plain_product(out, left, right.transposed(), write, part);
    }

    /// Runs a loop over `length` numbers, compiled for the widest SIMD if that helps.
    ///
    /// Only what is inlined into `work` is compiled so; `for` loops are, more surely than adapters.
    #[inline(always)]
    fn vectorized<R>(_length: usize, work: impl FnOnce() -> R) -> R {
        work()
    }
}

#[inline(always)]
fn plain_product<T: Ring>(
    mut out: ViewMut<T>,
    left: View<T>,
    right: View<T>,
    write: Write,
    part: Part,
) {
    for i in 0..out.rows {
        for (j, sum) in
            out.row(i).iter_mut().enumerate().skip(if part == Part::Upper { i } else { 0 })
        {
            if write == Write::Set {
                sum.clear();
            }
            for k in 0..left.cols {
                sum.add_product(left.at(i, k), right.at(k, j));
            }
        }
    }
}

/// Numbers that can also be divided.
pub trait Field: Ring {
    /// The reciprocal, unless this is or may be zero.
    fn inverse(&self) -> Option<Self>;

    /// How good a pivot this makes: zero if it has no inverse, and larger is better.
    fn pivot_merit(&self) -> f64;
}

/// Numbers with a sigmoid.
///
/// Over exact numbers σ and logit are opaque functions. The theorems use nothing of them but their
/// derivatives, which [`Dual`] supplies.
pub trait Sigmoid: Ring {
    /// σ(z) and its slope σ(z)(1 - σ(z)), equations (2.1) and (2.2).
    fn sigmoid(&self) -> (Self, Self);

    /// The slope M(1 - M) that belongs to the output M.
    fn slope(&self) -> Self;

    /// ln(M / (1 - M)), equation (2.13).
    fn logit(&self) -> Self;

    /// [`Self::sigmoid`] over a slice.
    fn activate(logits: &[Self], outputs: &mut [Self], slopes: &mut [Self]) {
        for ((logit, output), slope) in logits.iter().zip(outputs).zip(slopes) {
            (*output, *slope) = logit.sigmoid();
        }
    }

    /// [`Self::logit`] over a slice.
    fn logits(outputs: &[Self], logits: &mut [Self]) {
        for (output, logit) in outputs.iter().zip(logits) {
            *logit = output.logit();
        }
    }
}

/// Numbers that stand for reals, so that a flow can be integrated over them.
pub trait Real: Field + Sigmoid {
    /// The number that an `f64` denotes.
    fn from_f64(value: f64, context: &Self::Context) -> Self;

    /// The nearest `f64`; for an interval, to its middle.
    fn to_f64(&self) -> f64;

    /// e^x.
    fn exp(&self) -> Self;

    /// Whether this is certainly finite.
    fn is_finite(&self) -> bool;

    /// Whether this is certainly above zero.
    fn is_positive(&self) -> bool;
}

/// Intervals: every operation returns a set that holds the exact result for all its arguments.
pub trait Enclosure: Real {
    /// The lower end, as a point.
    fn lower(&self) -> Self;

    /// The upper end, as a point.
    fn upper(&self) -> Self;

    /// A point near the middle.
    fn middle(&self) -> Self;

    /// The least interval that holds both.
    fn hull(&self, other: &Self) -> Self;

    /// The common part of two enclosures of the same quantity.
    fn meet(&self, other: &Self) -> Self;

    /// The set of absolute values.
    fn abs(&self) -> Self;

    /// The set of squares, which is tighter than the product with itself.
    fn square(&self) -> Self {
        let size = self.abs();
        size.clone() * &size
    }

    /// Whether every member is below every member of `other`.
    fn is_below(&self, other: &Self) -> bool {
        (other.clone() - self).is_positive()
    }

    /// The sign shared by every member, if there is one: `true` for positive.
    fn sign(&self) -> Option<bool> {
        let positive = self.is_positive();
        (positive || (-self.clone()).is_positive()).then_some(positive)
    }
}

/// The fraction `numerator / denominator`.
pub fn ratio(numerator: i64, denominator: i64) -> BigRational {
    BigRational::new(numerator.into(), denominator.into())
}

/// Implements the operators that [`Ring`] asks for, from one expression each.
macro_rules! ring_operators {
    (impl$(<$generic:ident>)? for $type:ty, |$a:ident, $b:ident|
        add $add:expr, sub $sub:expr, mul $mul:expr, neg $neg:expr $(,)?) => {
        $crate::math::number::ring_operators!(@binary [$($generic)?] $type, Add, add, $a, $b, $add);
        $crate::math::number::ring_operators!(@binary [$($generic)?] $type, Sub, sub, $a, $b, $sub);
        $crate::math::number::ring_operators!(@binary [$($generic)?] $type, Mul, mul, $a, $b, $mul);
        impl$(<$generic: $crate::math::number::Ring>)? std::ops::Neg for $type {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                let $a = self;
                $neg
            }
        }
    };
    (@binary [$($generic:ident)?] $type:ty, $trait:ident, $method:ident, $a:ident, $b:ident, $body:expr) => {
        impl$(<$generic: $crate::math::number::Ring>)? std::ops::$trait<&Self> for $type {
            type Output = Self;
            #[inline(always)]
            fn $method(self, $b: &Self) -> Self {
                let $a = self;
                $body
            }
        }
    };
}
use ring_operators;
