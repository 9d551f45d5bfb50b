//! A run of our own as a trajectory file.

use super::{Arrays, trajectory_arrays};
use crate::dynamics::Problem;
use crate::jobs::simulate::Run;

impl Run {
    /// The kept states as the arrays of a trajectory file.
    pub fn to_arrays(&self, problem: &Problem) -> Arrays {
        let kept = &self.readings[self.readings.len() - self.states.len()..];
        let times: Vec<f64> = kept.iter().map(|reading| reading.time).collect();
        trajectory_arrays(problem.set(), problem.model(), &times, &self.states, &self.first_weights)
    }
}
