//! Certificates: data, claims and witnesses as plain values.
//!
//! [`Kind`] is what a search found a point to be. A file claims a [`PointKind`], so that the checker
//! shares no type with the provers.

pub use crate::jobs::minima::Kind;
pub use crate::proof::certificate::{
    BoxMinimum, BoxPoints, Certificate, Claim, Cover, CriticalPoint, Data, Ends, FORMAT, Global,
    Kernel, Line, Node, Piece, PieceShape, Point, PointKind, Relation, VERSION, Values,
};
