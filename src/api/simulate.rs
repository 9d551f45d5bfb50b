//! Runs of our own integrators.

pub use crate::jobs::plan::{Equations, FlowSettings, Plan};
pub use crate::jobs::simulate::{Reading, Run, Settings, run};
