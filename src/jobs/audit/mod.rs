//! Is a run that other code produced right, and how far did it drift?

mod budget;
mod case;
mod descent;
mod diagnose;
mod drift;
mod dynamics;
mod predict;
mod rounding;
mod row;
mod scan;
mod sweep;
mod window;

pub use case::Moment;
pub use descent::{Descent, Rise};
pub use diagnose::{Cause, Factor, Speed};
pub use drift::{Drift, DriftFinding, DriftPoint};
pub use dynamics::{Dynamics, DynamicsFinding, Failure, Mismatch, Term};
pub use predict::Scheme;
pub use row::Unsound;
pub use window::{Obstacle, Rule};

use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::dynamics::{Chart, Problem};
use crate::dynamics::{Form, State, Trajectory};
use crate::math::ode::Method;
use crate::report::Report;
use case::Case;
use scan::Scan;

/// A thread holds a flow for each chart, and rows and budgets that come to as much again.
const RUNS_PER_THREAD: usize = 6;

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
    fn validate(&self) -> Result<()> {
        require!(self.k >= 0.0 && self.k.is_finite(), Setting, "{K} must be zero or a positive number"; K);
        require!(
            self.max_drift >= 0.0 && self.tolerance > 0.0,
            Setting,
            "{MaxDrift} must not be negative, and {Tolerance} must be positive";
            MaxDrift, Tolerance
        );
        require!(
            self.step.is_none_or(|step| step > 0.0 && step.is_finite()),
            Setting,
            "{Step} must be a positive number";
            Step
        );
        Ok(())
    }
}

/// What an audit found. The checks cover the rows before the first that is not sound.
#[derive(Clone, Debug)]
pub struct Audit {
    /// The rows that were checked.
    pub sound_rows: usize,
    /// What is wrong with the next row, if there is one.
    pub unsound: Option<Unsound>,
    /// `None` if fewer than two rows are sound.
    pub drift: Option<Drift>,
    /// `None` then too, and if the file lacks the upper layers.
    pub dynamics: Option<Dynamics>,
    /// `None` when `dynamics` is.
    pub descent: Option<Descent>,
}

/// Checks every row of a trajectory.
pub fn examine(problem: &Problem, trajectory: &Trajectory, settings: &Settings) -> Result<Audit> {
    problem.require_floats()?;
    settings.validate()?;
    problem.require_memory(RUNS_PER_THREAD * rayon::current_num_threads(), "the audit")?;
    let layers = trajectory.recording().layers(problem.set())?;
    let has_all_layers = layers == *problem.shape();
    require!(
        has_all_layers || layers.layers() == [problem.shape().first().clone()],
        Mismatch,
        "the trajectory holds the network {layers}, and not {}",
        problem.shape()
    );
    let case = Case::new(problem, trajectory, settings);
    require!(
        case.form() != Form::Weights || settings.chart != Some(Chart::Outputs),
        Unsupported,
        "the file holds weights, and a step in the outputs chart has none; leave out {Chart}";
        Chart
    );
    let scan = Scan::of(&case, has_all_layers);
    let sound_rows = scan.readings.len();
    let mut audit =
        Audit { sound_rows, unsound: scan.unsound, drift: None, dynamics: None, descent: None };
    if sound_rows < 2 {
        return Ok(audit);
    }
    let drift = drift::check(&case, &scan.readings);
    if has_all_layers {
        audit.dynamics = Some(dynamics::check(&case, sound_rows, drift.shows_rate)?);
        audit.descent = Some(descent::check(&case, &scan.readings));
    }
    audit.drift = Some(drift);
    Ok(audit)
}

/// The report of [`examine`]: `finite`, `drift`, `dynamics` and `descent`.
pub fn audit(problem: &Problem, trajectory: &Trajectory, settings: &Settings) -> Result<Report> {
    Ok(examine(problem, trajectory, settings)?.report(problem, trajectory, settings))
}

/// Calls `advance(state, step)` so many times from `start`, and audits the run.
pub fn audit_stepper(
    problem: &Problem,
    start: State,
    step: f64,
    steps: usize,
    mut advance: impl FnMut(&mut State, f64),
    settings: &Settings,
) -> Result<Report> {
    let mut states = vec![start];
    for done in 0..steps {
        states.push(states[done].clone());
        advance(&mut states[done + 1], step);
    }
    let times: Vec<f64> = (0..=steps).map(|index| index as f64 * step).collect();
    audit(problem, &Trajectory::of_states(problem.shape(), &times, &states)?, settings)
}
