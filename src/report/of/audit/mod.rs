//! The report of `audit`, with a file for each check.

mod cause;
mod context;
mod descent;
mod drift;
mod dynamics;
mod finite;
mod whole;

pub use whole::{audit, audit_stepper};
