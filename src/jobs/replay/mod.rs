//! A training run against its optimiser, weight by weight and to rounding.
//!
//! Each gradient is taken at the run's own saved weights. Momentum and Adam's moments are then stable
//! filters of known gradients, so nothing compounds and the optimiser's state need not be saved.

mod comparison;
mod diagnose;
mod fit;
mod gaps;
mod gradient;
mod hypothesis;
mod job;
mod probe;
mod rounding;
mod steps;
mod training;
mod update;

pub use comparison::{Comparison, TensorUpdate};
pub use hypothesis::{Difference, Explanation, Fault, Hypothesis};
pub use job::{Replay, ReplayFinding};
pub(crate) use job::{check, explain};
pub(crate) use rounding::Rounding;
pub(crate) use training::Training;
