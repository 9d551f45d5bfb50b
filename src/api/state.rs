//! States, weights and trajectories, and the files that hold them.

pub use crate::dynamics::{
    Batches, Schedule, Digits, FloatType, Form, Precision, Recording, RecordingNote, State, Trajectory,
};
pub use crate::io::{Layout, StateFile, Times, TrajectoryOptions, checkpoint_files, state_arrays};
