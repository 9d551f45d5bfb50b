//! The methods from the same starts, at the same number of gradient evaluations.

mod run;
mod summary;

pub use run::{Compared, Comparison, Sweep, compare};
pub use summary::{ConfidenceInterval, Summary};
