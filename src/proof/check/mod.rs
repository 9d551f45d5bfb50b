//! The independent checker.
//!
//! It re-establishes a certificate's claims without searching, and shares no kernel, field or
//! interval code with the provers: it uses only [`crate::proof::certificate`], `num`, MPFR and threads.
//! `proofs/enclosures.md` derives each inequality that it relies on.

mod axes;
mod boxes;
mod claims;
mod convex;
mod curve;
mod derivatives;
mod doubles;
mod enclosure;
mod finding;
mod interval;
mod jet;
mod kernel;
mod line;
mod model;
mod parabola;
mod point;
mod read;
mod refusal;
mod regression;
mod rejection;
mod tail;
#[cfg(test)]
mod tests;
mod work;

pub use claims::{check, check_within};
pub use finding::{Finding, NetworkPoint, Question, Statement};
pub(crate) use read::{Column, Set};
pub use refusal::{Refusal, WORK};
pub use rejection::{BadNumber, Rejection};
pub(crate) use work::admit;
