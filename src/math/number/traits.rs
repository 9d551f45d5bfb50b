//! What an algorithm may ask of its numbers.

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
pub(super) fn plain_product<T: Ring>(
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

/// Numbers that stand for reals, so that a flow can be integrated over them.
pub trait Real: Field {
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
