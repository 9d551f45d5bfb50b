//! Certificates: data, claims and witnesses as plain values.
//!
//! [`Kind`] is what a search found a point to be. A file claims a [`PointKind`], so that the checker
//! shares no type with the provers.

pub use crate::jobs::minima::Kind;
pub use crate::proof::certificate::{
    Activation, Axes, BoxMinimum, BoxPoints, Certificate, Claim, ConvexMinimum, Cover,
    CriticalPoint, Data, Ends, FORMAT, Global, Kernel, Line, Loss, Model, Node, PAPER_VERSION,
    Piece, PieceShape, Point, PointKind, Reduction, Relation, Separation, VERSION, Values,
};
