//! The gradient, generalised and observer systems.

pub use crate::dynamics::{Chart, Departure, Flow, Position, Problem, Subspace, VectorField};
pub use crate::math::least_squares::{Fit, Guarded, Staircase, Tail, Unit};
