//! The gradient, generalised and observer systems, written once for every kind of number.
//!
//! `proofs/derivations.md` derives the form in which they are computed.

mod chart;
mod field;
mod fit;
mod guarded;
mod lift;
mod problem;
mod staircase;

pub use chart::{Chart, Flow};
pub use field::VectorField;
pub use fit::{Fit, NormalEquations, Unit, Unweighted};
pub use guarded::Guarded;
pub use problem::Problem;
pub use staircase::Staircase;
