//! Proofs that can be checked without the code that found them.

pub mod certificate;
pub mod check;
pub mod coq;
pub mod emit;
mod model;
mod packed;
pub mod recheck;
