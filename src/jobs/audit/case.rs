//! The run under audit, with what every check needs to know of it.

use super::Settings;
use crate::base::error::Result;
use crate::dynamics::{Form, Problem, Trajectory};
use crate::math::matrix::Matrix;
use crate::model::Layout;

/// A row of a trajectory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// Its number, from 0.
    pub row: usize,
    /// Its time.
    pub time: f64,
}

#[derive(Clone)]
pub struct Case<'a> {
    pub problem: &'a Problem,
    pub trajectory: &'a Trajectory,
    pub settings: &'a Settings,
    /// The largest absolute value of each feature.
    pub feature_sizes: Vec<f64>,
    /// |D|; empty for the paper's model, whose bounds do not need it.
    pub magnitudes: Matrix<f64>,
    /// Whether a row between two steps is taken to lie on the line from one to the other.
    pub interpolates: bool,
}

impl<'a> Case<'a> {
    pub fn new(problem: &'a Problem, trajectory: &'a Trajectory, settings: &'a Settings) -> Self {
        let features = &problem.samples().features;
        let rows = if problem.model().is_papers() { 0 } else { features.rows() };
        let values = (0..rows).flat_map(|row| features.row(row)).map(|value| value.abs());
        let magnitudes = Matrix::new(rows, features.samples(), values.collect());
        Self {
            problem,
            trajectory,
            settings,
            feature_sizes: problem.feature_sizes(),
            magnitudes,
            interpolates: false,
        }
    }

    /// Refuses what the first layer does not have: outputs that give its logits, or an observer.
    pub fn require_flow(&self) -> Result<()> {
        if self.form() == Form::Outputs {
            self.problem.require_invertible()?;
        }
        self.problem.require_flow(self.settings.chart, self.settings.k > 0.0)
    }

    /// Whether the model is the paper's, in which no output is above 1.
    pub fn is_papers(&self) -> bool {
        self.problem.model().is_papers()
    }

    /// λ.
    pub fn decay(&self) -> f64 {
        self.problem.model().decay()
    }

    /// For what needs no sizes of features, which take a pass over the data in floats.
    pub fn without_sizes(
        problem: &'a Problem,
        trajectory: &'a Trajectory,
        settings: &'a Settings,
    ) -> Self {
        Self {
            problem,
            trajectory,
            settings,
            feature_sizes: Vec::new(),
            magnitudes: Matrix::new(0, 0, Vec::new()),
            interpolates: false,
        }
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
