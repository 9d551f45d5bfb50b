//! Our integrators side by side: drift, error, order and cost against a precise reference.

pub use crate::jobs::drift::{
    Comparison, LongPoint, LongRun, LongRuns, Order, Orders, Settings, Shown, Study, Trial, run,
};
