//! The run under audit, with what every check needs to know of it.

use super::Settings;
use crate::dynamics::Problem;
use crate::dynamics::{Form, Trajectory};
use crate::model::Layout;

/// A row of a trajectory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// Its number, from 0.
    pub row: usize,
    /// Its time.
    pub time: f64,
}

pub struct Case<'a> {
    pub problem: &'a Problem,
    pub trajectory: &'a Trajectory,
    pub settings: &'a Settings,
    /// The largest absolute value of each feature.
    pub feature_sizes: Vec<f64>,
}

impl<'a> Case<'a> {
    pub fn new(problem: &'a Problem, trajectory: &'a Trajectory, settings: &'a Settings) -> Self {
        Self { problem, trajectory, settings, feature_sizes: problem.feature_sizes() }
    }

    /// For what needs no sizes of features, which take a pass over the data in floats.
    pub fn without_sizes(
        problem: &'a Problem,
        trajectory: &'a Trajectory,
        settings: &'a Settings,
    ) -> Self {
        Self { problem, trajectory, settings, feature_sizes: Vec::new() }
    }

    pub fn form(&self) -> Form {
        self.trajectory.recording().form()
    }

    /// The layout of a row as the file holds it.
    pub fn layout(&self) -> Layout<'a> {
        match self.form() {
            Form::Weights => Layout::of_weights(self.problem.shape()),
            Form::Logits | Form::Outputs => self.problem.layout(),
        }
    }

    /// Whether the observer's term can act: weights lie on Γ₀, and so does everything if the kernel is {0}.
    pub fn can_leave_manifold(&self) -> bool {
        self.form() != Form::Weights && self.problem.integrals() > 0
    }

    /// The observer's rate, or 0 where it cannot act.
    pub fn rate(&self) -> f64 {
        if self.can_leave_manifold() { self.settings.k } else { 0.0 }
    }

    pub fn roundoff(&self) -> f64 {
        self.trajectory.precision().roundoff
    }

    pub fn time(&self, row: usize) -> f64 {
        self.trajectory.times()[row]
    }

    pub fn moment(&self, row: usize) -> Moment {
        Moment { row, time: self.time(row) }
    }
}
