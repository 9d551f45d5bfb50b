//! How a network moves: the gradient, generalised and observer systems, their states and their runs.
//!
//! `proofs/derivations.md` derives the form in which the systems are computed.

mod chart;
mod conversion;
mod field;
mod lift;
mod optimizer;
mod position;
mod precision;
mod problem;
mod recording;
mod scales;
mod schedule;
mod state;
mod subspace;
mod trajectory;

pub use chart::{Chart, Flow};
pub use field::VectorField;
pub use optimizer::{Algorithm, Optimizer, OptimizerSettings};
pub use position::Position;
pub use precision::{Digits, FloatType, Precision};
pub use problem::Problem;
pub(crate) use recording::{Preparation, StoredLayer};
pub use recording::{Recording, RecordingNote};
pub use schedule::{Batches, Schedule};
pub use state::{Form, State};
pub use subspace::{Departure, Subspace};
pub use trajectory::Trajectory;
