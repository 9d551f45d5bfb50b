//! What was proved with all that shows it, as numbers. A certificate is written from these.

use super::ends::{End, Ends};
use super::point::{CriticalPoint, Global};
use crate::math::matrix::Matrix;
use crate::model::Shape;
use num_bigint::BigInt;
use num_rational::BigRational;

/// One proof, for [`certify::claims`](crate::certify::claims) and [`coq::script`](crate::coq::script).
#[derive(Clone, Debug)]
pub struct Witness(pub(crate) Proof);

#[derive(Clone, Debug)]
pub enum Proof {
    Line(LineProof),
    BoxMinimum(MinimumProof),
    BoxPoints(EnumerationProof),
    Point(PointProof),
    Convex(ConvexProof),
    /// E falls for ever along these weights, which multiply the features' integers.
    Separation(Vec<BigInt>),
}

/// A convex model has a minimum, within `cost`.
#[derive(Clone, Debug)]
pub struct ConvexProof {
    pub cost: Ends,
    /// The gap that was asked for, if the bounds are within it.
    pub gap: Option<BigRational>,
    pub best: Vec<f64>,
    /// Whether the proof is on the independent features alone.
    pub is_reduced: bool,
    /// Without decay, for each softmax a number below the eigenvalues of its scaled Hessian.
    pub shifts: Vec<f64>,
}

/// These are all the critical points on the real line.
#[derive(Clone, Debug)]
pub struct LineProof {
    pub points: Vec<CriticalPoint>,
    pub global: Global,
    /// The precision at which the points' own enclosures can be checked.
    pub bits: u32,
    /// The line from -∞ on.
    pub pieces: Vec<Piece>,
}

/// A segment of the line, from the end of the one before.
#[derive(Clone, Debug)]
pub struct Piece {
    pub to: End,
    pub shape: PieceShape,
    /// The precision that shows it.
    pub bits: u32,
}

/// Which of E' and E'' keeps which sign on a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceShape {
    Rises,
    Falls,
    Convex,
    Concave,
    Undecided,
}

/// A box of weights, cut into leaves that are each settled.
#[derive(Clone, Debug)]
pub struct Cover {
    pub radius: BigRational,
    /// Whether the leaves lie in the space of the independent features alone.
    pub is_reduced: bool,
    /// The half-widths of the box that the leaves fill.
    pub sides: Vec<f64>,
    /// Each node before its lower and then its upper part.
    pub tree: Vec<Node>,
}

/// A cut or a leaf.
#[derive(Clone, Debug)]
pub enum Node {
    Cut {
        axis: usize,
        at: f64,
    },
    /// A quadratic below E is high enough, with these multipliers of the leaf's sides and the box's walls.
    Bound {
        flat: SampleSet,
        multipliers: Vec<f64>,
        walls: Box<[f64]>,
    },
    /// This weight is outside the box in all of the leaf.
    Outside(usize),
    /// The derivative of E in this direction has one sign.
    Slope(Vec<f64>),
    /// The same, once the exponential with which `sample` decays is divided out.
    Tail {
        sample: usize,
        direction: Vec<f64>,
    },
    /// The leaf lies in the region of this point.
    Near(usize),
    Open,
}

/// Some of the samples, in one bit each.
#[derive(Clone, Debug)]
pub struct SampleSet(Box<[u8]>);

impl SampleSet {
    pub fn of(members: &[bool]) -> Self {
        let byte =
            |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        Self(members.chunks(8).map(byte).collect())
    }

    /// The samples in fours, with the first of each in the lowest bit.
    pub fn nibbles(&self) -> impl Iterator<Item = u8> {
        self.0.iter().flat_map(|byte| [byte & 0xf, byte >> 4])
    }
}

/// The least cost in the box lies within `cost`.
#[derive(Clone, Debug)]
pub struct MinimumProof {
    pub cost: Ends,
    /// The gap that was asked for, if the bounds are within it.
    pub gap: Option<BigRational>,
    /// Weights in the box whose cost is within the upper bound.
    pub best: Vec<BigRational>,
    /// The axes of the cover's tree, unless they are the weights' own.
    pub axes: Option<Axes>,
    pub cover: Cover,
}

/// The exact change of variables w = `matrix` y.
#[derive(Clone, Debug)]
pub struct Axes {
    /// A row for each weight, and a column for each axis.
    pub matrix: Matrix<f64>,
    /// About its inverse, which only guides the search.
    pub inverse: Matrix<f64>,
    /// The half-widths of a box in y that holds the box of weights.
    pub sides: Vec<f64>,
}

/// Outside the open leaves, the box holds no critical point but these.
#[derive(Clone, Debug)]
pub struct EnumerationProof {
    pub points: Vec<PointProof>,
    /// Whether no leaf is open.
    pub complete: bool,
    pub cover: Cover,
}

/// A network has exactly one critical point in a box.
#[derive(Clone, Debug)]
pub struct PointProof {
    /// The features that the network sees.
    pub features: Vec<usize>,
    pub shape: Shape,
    pub point: CriticalPoint,
    /// There is no other critical point this near to the box, in any weight.
    pub margin: f64,
    /// Unless it is empty, a factor of the margin for each weight.
    pub scales: Vec<f64>,
    /// Nearly the inverse of the Hessian.
    pub inverse: Matrix<f64>,
    /// Directions, one in each row, in which the Hessian is nearly diagonal.
    pub frame: Matrix<f64>,
    pub bits: u32,
}
