//! Is a run that other code produced right, and how far did it drift?

mod budget;
mod case;
mod cause;
mod confirm;
mod cost;
mod descent;
mod diagnose;
mod drift;
mod dynamics;
mod entrywise;
mod examination;
mod fit;
mod models;
mod predict;
mod rounding;
mod row;
mod rule;
mod scan;
mod settings;
mod solver;
mod sweep;
mod trial;
mod window;

pub(crate) use case::Case;
pub use case::Moment;
pub use cause::{Cause, Factor, Speed};
pub use descent::{Descent, Rise};
pub use drift::{Drift, DriftFinding, DriftPoint};
pub use dynamics::{Dynamics, DynamicsFinding, Failure, Mismatch, Term};
pub use examination::{Audit, MayRise, run};
pub use predict::Unweighted;
pub use row::Unsound;
pub use rule::{Rule, Scheme};
pub use settings::{CheckId, Settings, Tolerances};
pub use trial::Obstacle;
