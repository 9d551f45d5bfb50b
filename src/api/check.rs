//! The independent checker.

pub use crate::proof::check::*;
