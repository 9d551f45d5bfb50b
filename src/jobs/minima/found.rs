//! What a search or a local proof found.

use super::point::{CriticalPoint, Global, Kind};
use super::witness::Witness;
use crate::jobs::verdict::{Measured, Verdict};
use crate::model::Weights;
use num_rational::BigRational;

/// What was found and proved.
#[derive(Clone, Debug)]
pub struct Minima {
    /// The critical points, and the regions that stayed undecided.
    pub points: Vec<CriticalPoint>,
    /// The least cost on the line, in the box, or of a convex model.
    pub global: Option<Global>,
    /// Where it was looked for, and how far that got.
    pub finding: Finding,
    /// The proofs, for a certificate.
    pub witnesses: Vec<Witness>,
}

/// The outcome of one of the provers.
#[derive(Clone, Debug)]
pub enum Finding {
    /// One weight, on the whole real line.
    Line(LineSearch),
    /// Several weights, in a box.
    Box(Box<BoxSearch>),
    /// One critical point near given weights.
    Near(Result<NearPoint, Unproved>),
    /// A convex model, over all weights.
    Convex(Convex),
}

/// What was proved of a perceptron under `bce` or `cross-entropy`.
#[derive(Clone, Debug)]
pub enum Convex {
    /// It has a minimum.
    Minimum {
        /// Weights whose cost is within the bounds.
        best: Weights,
        /// How far apart those are, against the gap that was asked for. Both are rounded.
        gap: Measured,
        /// Whether they are within it.
        is_closed: bool,
    },
    /// It has none, since the classes can be separated, perhaps with ties.
    Separable,
    /// Doubles show neither.
    Undecided,
}

impl Convex {
    /// Proved if there is no minimum, or it is bounded as closely as was asked.
    pub fn verdict(&self) -> Verdict {
        proved_if(matches!(self, Self::Separable | Self::Minimum { is_closed: true, .. }))
    }
}

/// The search of the whole real line.
#[derive(Clone, Debug)]
pub struct LineSearch {
    /// Why some regions are undecided, if any are.
    pub undecided: Option<Undecided>,
    /// The lesser of the limits of E at ±∞.
    pub least_limit: BigRational,
}

/// Why a region may hold any number of critical points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecided {
    /// The feature is zero, so E is constant.
    Constant,
    /// E' and E'' both come too near zero.
    Degenerate,
    /// Doubles can neither isolate a point nor rule one out.
    Precision,
    /// The budget is used up.
    Budget,
}

/// The search of a box.
#[derive(Clone, Debug)]
pub struct BoxSearch {
    /// Each weight was searched in [-radius, radius].
    pub radius: BigRational,
    /// The best weights found.
    pub best: Weights,
    /// Whether they lie on the edge of the box.
    pub on_edge: bool,
    /// Whether the features are dependent, so that each point listed stands for a flat family.
    pub families: bool,
    /// The boxes examined for the least cost.
    pub examined: u64,
    /// How far apart its bounds are, against the gap that was asked for. Both are rounded.
    pub gap: Measured,
    /// Why they are further apart than that, if they are.
    pub shortfall: Option<Shortfall>,
    /// The critical point at the best weights, unless those are on the edge or all points are listed.
    pub isolation: Option<Isolation>,
    /// The search for every critical point, if it was asked for.
    pub enumeration: Option<Enumeration>,
}

/// The bounds of the least cost are further apart than was asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortfall {
    /// Whether the budget is used up. Otherwise doubles cannot bound E more closely.
    pub out_of_budget: bool,
    /// A gap that the same search reaches.
    pub reachable_gap: f64,
}

/// What was proved at the best weights of a box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Isolation {
    /// There is one critical point.
    Proved(NearPoint),
    /// There is one, which may lie outside the box.
    MaybeOutside,
    /// None was proved.
    Unproved(Unproved),
}

/// A critical point that is proved near some weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NearPoint {
    /// What it is.
    pub kind: Kind,
    /// A bound on its distance in each weight, rounded up to three digits.
    pub distance: f64,
}

/// Why no critical point was proved near some weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unproved {
    /// The Hessian is singular everywhere, since the features are dependent.
    Dependent,
    /// It is singular everywhere, since the softmax is blind to a shift of all logits.
    SoftmaxShift,
    /// The one unit of an identity layer can be scaled against the layer above.
    Rescaling {
        /// The layer, from 0.
        layer: usize,
    },
    /// The units of an identity layer can be rotated, with or without weight decay.
    Rotation {
        /// The layer, from 0.
        layer: usize,
    },
    /// The Hessian is singular here, as far as doubles can tell.
    Singular,
    /// Newton's method finds none nearby.
    Far {
        /// The length of the gradient at the weights.
        gradient: f64,
        /// How far it may move each weight.
        reach: f64,
    },
    /// Krawczyk's test failed.
    Contraction,
}

/// The search for every critical point in a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Enumeration {
    /// The critical points that are proved and listed.
    pub points: usize,
    /// The boxes examined.
    pub examined: u64,
    /// What the list says of the box.
    pub extent: Extent,
}

/// How a list of critical points relates to those in the box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The box holds exactly these.
    Exact,
    /// It holds no others, but an enclosure straddles its edge.
    AtMost,
    /// Each point in the box lies in the flat family of one of these.
    Families,
    /// It may hold others.
    Incomplete {
        /// The boxes that are left.
        boxes: usize,
        /// Why they are.
        reason: Undecided,
    },
}

fn proved_if(is_settled: bool) -> Verdict {
    if is_settled { Verdict::Proved } else { Verdict::Inconclusive }
}

impl Minima {
    /// Why some regions are undecided, if any are.
    pub fn undecided(&self) -> Option<Undecided> {
        match &self.finding {
            Finding::Line(line) => line.undecided,
            Finding::Box(search) => match search.enumeration?.extent {
                Extent::Incomplete { reason, .. } => Some(reason),
                Extent::Exact | Extent::AtMost | Extent::Families => None,
            },
            Finding::Near(_) | Finding::Convex(_) => None,
        }
    }

    /// The weights of the least cost or of the point near given weights, flat and as doubles, if there are any.
    pub fn weights(&self) -> Option<Vec<f64>> {
        match &self.finding {
            Finding::Line(_) => Some(self.points[self.global.as_ref()?.point?].middle()),
            Finding::Box(search) => Some(search.best.to_flat()),
            Finding::Near(_) => self.points.first().map(CriticalPoint::middle),
            Finding::Convex(Convex::Minimum { best, .. }) => Some(best.to_flat()),
            Finding::Convex(_) => None,
        }
    }

    /// Whether the critical points are proved: all of them if all were sought, and else the one.
    pub fn points_verdict(&self) -> Option<Verdict> {
        match &self.finding {
            Finding::Convex(_) => None,
            Finding::Near(point) => Some(proved_if(point.is_ok())),
            Finding::Box(search) if search.enumeration.is_none() => {
                matches!(search.isolation, Some(Isolation::Proved(_))).then_some(Verdict::Proved)
            }
            Finding::Line(_) | Finding::Box(_) => Some(proved_if(self.undecided().is_none())),
        }
    }

    /// Whether the least cost is settled, if it was sought.
    pub fn global_verdict(&self) -> Option<Verdict> {
        match &self.finding {
            Finding::Line(_) => Some(proved_if(self.global.as_ref()?.attained.is_some())),
            Finding::Box(search) => Some(proved_if(search.shortfall.is_none())),
            Finding::Convex(convex) => Some(convex.verdict()),
            Finding::Near(_) => None,
        }
    }

    /// Passed if all that was asked is proved, and else inconclusive.
    pub fn verdict(&self) -> Verdict {
        Verdict::overall(self.points_verdict().into_iter().chain(self.global_verdict()))
    }
}
