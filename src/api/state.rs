//! States, weights and trajectories, and the files that hold them.

pub use crate::dynamics::{Batches, Schedule};
pub use crate::dynamics::{Digits, Form, Precision, Recording, RecordingNote, State, Trajectory};
pub use crate::io::{Layout, StateFile, Times, TrajectoryOptions, state_arrays};
