//! From a training set as it was read, and perhaps a saved network, to a problem.

pub use crate::jobs::effect::Given;
pub use crate::jobs::setup::{Remark, Setup, nearest_weights};
