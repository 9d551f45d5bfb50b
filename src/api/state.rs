//! States, weights and trajectories, and the files that hold them.

pub use crate::dynamics::{
    Batches, Digits, FloatType, Form, Precision, Recording, RecordingNote, Schedule, State,
    Trajectory,
};
pub use crate::io::{Layout, StateFile, Times, TrajectoryOptions, checkpoint_files, state_arrays};
