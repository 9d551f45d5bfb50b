//! Whether a run's weights keep the model's conservation laws. It needs no batches and no gradients.

mod check;
mod constraints;
mod null_space;

pub use check::{Exemption, LawDrift, LawFinding, Laws};
pub(crate) use check::{Motion, check};
