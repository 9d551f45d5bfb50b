//! How a network moves: the gradient, generalised and observer systems, their states and their runs.
//!
//! `proofs/derivations.md` derives the form in which the systems are computed.

mod chart;
mod conversion;
mod field;
mod lift;
mod position;
mod problem;
mod recording;
mod scales;
mod state;
mod subspace;
mod trajectory;

pub use chart::{Chart, Flow};
pub use field::VectorField;
pub use position::Position;
pub use problem::Problem;
pub use recording::{Recording, StateFile};
pub(crate) use state::VERSION;
pub use state::{Form, State};
pub use subspace::{Departure, Subspace};
pub use trajectory::{Layout, Precision, Times, Trajectory, TrajectoryOptions};
