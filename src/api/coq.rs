//! Coq scripts.

pub use crate::proof::coq::*;
