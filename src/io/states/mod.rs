//! States and trajectories in files.

mod axes;
mod layers;
mod options;
mod padding;
mod save;
mod schedule;
mod state;
mod table;
mod times;
mod trajectory;

pub use options::{Layout, Times, TrajectoryOptions};
pub use save::{state_arrays, trajectory_arrays};
pub use state::StateFile;
