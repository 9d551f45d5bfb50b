//! A file of one state.

use super::layers;
use crate::base::error::{Result, in_file, require};
use crate::dynamics::{Recording, RecordingNote, State, Trajectory};
use crate::io::Arrays;
use std::path::Path;

/// A file of one state, which a job starts from. Of a trajectory it is the last state.
#[derive(Clone, Debug)]
pub struct StateFile {
    /// The file's layers.
    pub recording: Recording,
    /// The state.
    pub state: State,
    /// The first layer's weights, if the file has them beside its logits or outputs.
    pub first_weights: Option<Vec<f64>>,
}

impl StateFile {
    /// Reads an `.npz` or `.json` file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || Self::from_arrays(Arrays::read(path)?))
    }

    /// The state in these named arrays.
    pub fn from_arrays(arrays: Arrays) -> Result<Self> {
        let has_rows =
            |name| arrays.get(name).is_some_and(|array| array.numbers().nth(1).is_some());
        if arrays.get("t").is_none() && !has_rows("step") && !has_rows("batches") {
            return Self::of_row(layers::recording(arrays, |_, array| Ok(array.with_axis(0)))?, 0);
        }
        let trajectory = Trajectory::from_arrays(arrays, &Default::default())?;
        let last = trajectory.times().len() - 1;
        let mut recording = trajectory.into_recording();
        recording.notes.push(RecordingNote::LastState);
        Self::of_row(recording, last)
    }

    fn of_row(recording: Recording, row: usize) -> Result<Self> {
        let state = recording.state(row);
        require!(
            state.first.iter().chain(&state.upper).all(|value| value.is_finite()),
            Format,
            "the state holds NaN or an infinity"
        );
        let first_weights = recording.spare_weights_at(row);
        Ok(Self { recording, state, first_weights })
    }
}
