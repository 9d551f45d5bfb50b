//! Critical points, and the least cost.

use super::ends::{End, Ends};
use num_rational::BigRational;

/// What a critical point is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A strict local minimum.
    Minimum,
    /// A strict local maximum.
    Maximum,
    /// Neither, with an invertible Hessian.
    Saddle,
    /// A region that may hold any number of critical points.
    Undecided,
}

/// A box that holds exactly one critical point, unless it is undecided.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CriticalPoint {
    /// The bounds of each weight, in the order of [`Weights::to_flat`](crate::network::Weights::to_flat).
    pub x: Vec<Ends>,
    /// The bounds of E in the box.
    pub cost: Ends,
    /// What the point is.
    pub kind: Kind,
}

impl CriticalPoint {
    /// About the middle of the box.
    pub fn middle(&self) -> Vec<f64> {
        self.x.iter().map(Ends::middle).collect()
    }

    /// Whether the point lies in the box with these half-widths, unless its enclosure straddles the edge.
    pub(super) fn lies_within(&self, sides: &[BigRational]) -> Option<bool> {
        let mut is_inside = true;
        for (Ends { low, high }, side) in self.x.iter().zip(sides) {
            let left = End::Finite(-side);
            let right = End::Finite(side.clone());
            if *low > right || *high < left {
                return Some(false);
            }
            is_inside &= left <= *low && *high <= right;
        }
        is_inside.then_some(true)
    }
}

/// The infimum of E.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// Its bounds.
    pub cost: Ends,
    /// Whether some weights reach it, if that is known.
    pub attained: Option<bool>,
    /// Which critical point is the only one to reach it, if that is known.
    pub point: Option<usize>,
}
