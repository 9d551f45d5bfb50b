//! Our integrators side by side: drift, error, order and cost against a precise reference.

mod long;
mod order;
mod runs;
mod study;

pub use long::{LongPoint, LongRun, LongRuns};
pub use order::{Order, Orders, Shown};
pub use runs::Trial;
pub(crate) use runs::by_scheme;
pub use study::{Comparison, Settings, Study, run};
