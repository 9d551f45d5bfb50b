//! States and trajectories in files.

mod axes;
mod chain;
mod folder;
mod framework;
mod layers;
mod names;
mod options;
mod padding;
mod preparation;
mod save;
mod schedule;
mod series;
mod state;
mod table;
mod times;
mod trajectory;

pub use options::{Layout, Times, TrajectoryOptions};
pub use save::{state_arrays, trajectory_arrays};
pub use series::checkpoint_files;
pub use state::StateFile;
