//! States, weights and trajectories, and the files that hold them.

pub use crate::dynamics::{
    Form, Layout, Precision, Recording, State, StateFile, Times, Trajectory, TrajectoryOptions,
};
pub use crate::io::state_arrays;
