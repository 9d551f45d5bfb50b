//! Coq scripts.

pub use crate::proof::coq::{require_small, script, theorems};
