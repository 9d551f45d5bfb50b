//! Runs of our own integrators.

pub use crate::jobs::drift::{Study, study};
pub use crate::jobs::simulate::*;
