//! What a user declares of a run.

use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::base::range::{require_not_negative, require_positive};
use crate::base::setting::Setting;
use crate::dynamics::Chart;
use crate::math::ode::Method;

/// What is known of the run, and what it is held to.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The observer's rate; 0 for the generalised or the gradient system.
    pub k: f64,
    /// The run's method. With a fixed one, each step is replayed.
    pub method: Option<Method>,
    /// The variables that the run stepped. Left out, the chart that fits is found.
    pub chart: Option<Chart>,
    /// The run's step. Left out with a fixed method, each row is one step.
    pub step: Option<f64>,
    /// How far H(t) may lie from H(0) e^(-kt), beyond what the file's precision explains.
    pub max_drift: f64,
    /// With neither method nor step, how far a row may lie from the true flow out of the row before.
    pub tolerance: f64,
    /// Where progress is reported.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            k: 0.0,
            method: None,
            chart: None,
            step: None,
            max_drift: 1e-6,
            tolerance: 1e-6,
            progress: Progress::default(),
        }
    }
}

impl Settings {
    pub(super) fn validate(&self) -> Result<()> {
        require_not_negative(Setting::K, self.k)?;
        require!(
            self.max_drift >= 0.0 && self.tolerance > 0.0,
            Setting,
            "{MaxDrift} must not be negative, and {Tolerance} must be positive";
            MaxDrift, Tolerance
        );
        require_positive(Setting::Step, self.step)
    }
}
