//! Making certificates and Coq scripts.

pub use crate::proof::emit::*;
