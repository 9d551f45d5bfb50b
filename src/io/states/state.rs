//! A file of one state.

use super::names::{CLOCKS, Naming, SCHEDULES};
use super::{folder, layers};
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
    /// Reads a file of named arrays, or the last checkpoint in a folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = if path.is_dir() { folder::read_last } else { Arrays::read };
        in_file(path, || Self::from_arrays(read(path)?))
    }

    /// The state in these named arrays.
    pub fn from_arrays(mut arrays: Arrays) -> Result<Self> {
        let has_times = arrays.get("t").is_some_and(|times| !times.shape().is_empty());
        let untimed_rows = untimed_rows(&arrays);
        let is_unused = |name: &str| CLOCKS.contains(&name) || SCHEDULES.contains(&name);
        arrays.pass_over(|name| is_unused(name) && !(has_times && name == "t"));
        if has_times {
            return Self::of_trajectory(arrays);
        }
        let Some(rows) = untimed_rows else {
            return Self::of_row(layers::recording(arrays, |_, array| Ok(array.with_axis(0)))?, 0);
        };
        let mut recording = layers::recording(arrays, |_, array| Ok(array))?;
        recording.notes.push(RecordingNote::LastState);
        Self::of_row(recording, rows - 1)
    }

    fn of_trajectory(arrays: Arrays) -> Result<Self> {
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

/// The rows of a run without times. It shows in a third axis of its weights, and in a first axis
/// that all its layers share.
fn untimed_rows(arrays: &Arrays) -> Option<usize> {
    let naming = Naming::of(arrays.all_names());
    let shapes =
        || arrays.iter().filter(|(name, _)| naming.includes(name)).map(|(_, array)| array.shape());
    let rows = *shapes().find(|shape| shape.len() == 3)?.first()?;
    (rows > 1 && shapes().all(|shape| shape.len() > 1 && shape[0] == rows)).then_some(rows)
}
