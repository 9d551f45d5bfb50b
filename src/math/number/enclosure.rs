//! What the provers ask of an interval, whatever its ends are made of.

use super::{Real, Sigmoid};

/// Intervals: every operation returns a set that holds the exact result for all its arguments.
pub trait Enclosure: Real + Sigmoid {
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
