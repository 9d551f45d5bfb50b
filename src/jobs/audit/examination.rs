//! The job: each row by itself, and then each window against its prediction.

use super::scan::Scan;
use super::{Case, Descent, Drift, Dynamics, Settings, Unsound, descent, drift, dynamics};
use crate::base::error::{Result, require};
use crate::dynamics::{Chart, Form, Problem, Trajectory};
use crate::jobs::verdict::Verdict;

/// A thread holds a flow for each chart, and rows and budgets that come to as much again.
const RUNS_PER_THREAD: usize = 6;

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

impl Audit {
    /// Failed if any check failed, else inconclusive if any is or could not be made, else passed.
    pub fn verdict(&self) -> Verdict {
        let finite = if self.unsound.is_some() { Verdict::Failed } else { Verdict::Passed };
        let others = [
            self.drift.as_ref().map(Drift::verdict),
            self.dynamics.as_ref().map(Dynamics::verdict),
            self.descent.as_ref().map(Descent::verdict),
        ];
        Verdict::overall(
            others
                .into_iter()
                .map(|verdict| verdict.unwrap_or(Verdict::Inconclusive))
                .chain([finite]),
        )
    }
}

/// Checks every row of a trajectory.
pub fn run(problem: &Problem, trajectory: &Trajectory, settings: &Settings) -> Result<Audit> {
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
    case.require_flow()?;
    let scan = Scan::of(&case, has_all_layers);
    settings.progress.proceed()?;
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
    settings.progress.proceed()?;
    audit.drift = Some(drift);
    Ok(audit)
}
