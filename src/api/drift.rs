//! Our integrators side by side: drift, error, order and cost against an MPFR reference.

pub use crate::jobs::drift::{Comparison, Order, Orders, Settings, Shown, Study, Trial, run};
