//! Why the rank is what it is, and what floating point would make of it.

pub use crate::jobs::rank::{FloatRank, Rank, run};
