//! A run that someone else made: its times, its states and how precise they are.

use super::{Precision, Recording, Schedule, State};
use crate::base::error::{Result, refuse, require};
use crate::math::array::Array;
use crate::model::Shape;

/// Times and states.
#[derive(Clone, Debug)]
pub struct Trajectory {
    times: Vec<f64>,
    time_precision: Precision,
    recording: Recording,
    precision: Precision,
    schedule: Schedule,
    has_times: bool,
}

impl Trajectory {
    /// States held in memory, each the first layer unit after unit and then the upper weights.
    pub fn of_states(shape: &Shape, times: &[f64], states: &[State]) -> Result<Self> {
        let Some(first) = states.first() else { refuse!(Format, "a trajectory needs two states") };
        let fits = |state: &State| {
            state.form == first.form
                && state.first.len() == first.first.len()
                && state.upper.len() == shape.upper_weights()
        };
        require!(
            states.iter().all(fits)
                && first.first.len().is_multiple_of(shape.first().units)
                && times.len() == states.len(),
            Mismatch,
            "each time needs one state that fits the network {shape}"
        );
        let recording = Recording::of_states(shape, states);
        let precision = Precision::of(recording.arrays(), None);
        let time_precision = Precision::of([&Array::new(&[times.len()], times.into())], None);
        Self::new(times.into(), time_precision, recording, precision)
    }

    /// The recording must have a row for each time.
    pub(crate) fn new(
        times: Vec<f64>,
        time_precision: Precision,
        recording: Recording,
        precision: Precision,
    ) -> Result<Self> {
        require!(
            times.len() >= 2,
            Format,
            "a trajectory needs two states, and this has {}",
            times.len()
        );
        let goes_back = |&row: &usize| times[row] < times[row - 1] && times[row - 1].is_finite();
        if let Some(row) = (1..times.len()).find(goes_back) {
            refuse!(
                Format,
                "row {}: the time {} comes after {}; times must not decrease, and for a table without them give {Dt}",
                row + 1,
                times[row],
                times[row - 1];
                Dt
            );
        }
        Ok(Self {
            times,
            time_precision,
            recording,
            precision,
            schedule: Schedule::default(),
            has_times: true,
        })
    }

    /// The same run with the steps, batches and rates of its optimiser.
    pub fn with_schedule(self, schedule: Schedule) -> Result<Self> {
        schedule.require_rows(self.times.len())?;
        Ok(Self { schedule, ..self })
    }

    /// The same run with no clock but its steps, which then stand for its times.
    pub fn without_times(self) -> Self {
        let times = (0..self.times.len()).map(|row| self.schedule.steps_at(row) as f64).collect();
        Self { times, has_times: false, ..self }
    }

    /// What it says of its optimiser's steps.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// Whether it has times of its own, and not only steps.
    pub fn has_times(&self) -> bool {
        self.has_times
    }

    /// The time of each row.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The states.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    pub(crate) fn into_recording(self) -> Recording {
        self.recording
    }

    /// How finely the states were stored.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// How far the stored time of a row may lie from the true one.
    pub fn time_error(&self, row: usize) -> f64 {
        self.time_precision.error(self.times[row])
    }
}
