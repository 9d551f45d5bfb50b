//! The whole report: the file in words, and then each check.

use super::context::Context;
use super::descent::may_rise;
use crate::base::error::Result;
use crate::base::setting::Spelling;
use crate::base::words::{counted, name, significant};
use crate::dynamics::{Digits, Precision, Problem, State, Trajectory};
use crate::jobs::audit::{Audit, CheckId, Settings, run};
use crate::report::of::replay;
use crate::report::{Check, Report, Verdict};

/// The report of [`run`](crate::audit::run): `finite`, `drift`, `laws`, `dynamics` and `descent`.
pub fn audit(problem: &Problem, trajectory: &Trajectory, settings: &Settings) -> Result<Report> {
    Ok(run(problem, trajectory, settings)?.report(
        problem,
        trajectory,
        settings,
        Spelling::default(),
    ))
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
        settings.progress.proceed()?;
        states.push(states[done].clone());
        advance(&mut states[done + 1], step);
    }
    let times: Vec<f64> = (0..=steps).map(|index| index as f64 * step).collect();
    audit(problem, &Trajectory::of_states(problem.shape(), &times, &states)?, settings)
}

impl Audit {
    /// The report of `audit`, for the arguments that it was examined with.
    pub fn report(
        &self,
        problem: &Problem,
        trajectory: &Trajectory,
        settings: &Settings,
        spelling: Spelling,
    ) -> Report {
        let mut context = Context {
            problem,
            trajectory,
            settings,
            spelling,
            report: problem.report("audit", spelling),
        };
        context.describe_file();
        if settings.wants(CheckId::Finite) || self.unsound.is_some() {
            context.finite(self.unsound);
        }
        if self.sound_rows < 2 {
            return context.undecided(
                &[CheckId::Drift, CheckId::Laws, CheckId::Dynamics, CheckId::Descent],
                "fewer than two rows are sound",
            );
        }
        if self.unsound.is_some() {
            context.note(format!(
                "The other checks cover the {} rows before the first that is not sound.",
                self.sound_rows
            ));
        }
        if let Some(drift) = &self.drift {
            context.drift(drift);
        }
        if let Some(laws) = &self.laws {
            laws.add_to(&mut context.report);
        }
        if self.is_incomplete {
            let advice = "the file has no upper layers, so only the integrals can be checked; save W2, b2, … too";
            return context.undecided(&[CheckId::Dynamics, CheckId::Descent], advice);
        }
        if let Some(dynamics) = &self.dynamics {
            context.dynamics(dynamics);
        }
        if let Some(replay) = &self.replay {
            replay::Context { replay, problem, trajectory, spelling }.add_to(&mut context.report);
        }
        if let Some(descent) = &self.descent {
            context.descent(descent);
        }
        context.report.checks.extend(
            self.may_rise.map(|reason| Check::new("descent", Verdict::Vacuous, may_rise(reason))),
        );
        context.report
    }
}

impl Context<'_> {
    fn undecided(mut self, ids: &[CheckId], reason: &str) -> Report {
        let wanted = ids.iter().filter(|&&id| self.settings.wants(id));
        self.report
            .checks
            .extend(wanted.map(|&id| Check::new(id.into(), Verdict::Inconclusive, reason)));
        self.report
    }

    /// From where to where the run goes.
    fn span(&self) -> String {
        let times = self.trajectory.times();
        let schedule = self.trajectory.schedule();
        if self.trajectory.has_times() && !self.settings.optimizer.is_declared() {
            let [first, last] = [times[0], times[times.len() - 1]].map(|time| significant(time, 6));
            return format!("from t = {first} to {last}; k = {}", self.settings.k);
        }
        let largest =
            schedule.batches.as_ref().and_then(|batches| batches.iter().map(<[usize]>::len).max());
        let batches =
            largest.map_or("full batches".into(), |size| format!("batches of up to {size}"));
        format!(
            "from step {} to {}, in {batches}",
            schedule.steps_at(0),
            schedule.steps_at(times.len() - 1)
        )
    }

    fn describe_file(&mut self) {
        let stored = match self.trajectory.precision() {
            Precision { digits: Some(Digits { significant: digits, decimals }), .. } => {
                format!(
                    "up to {} and {}",
                    counted(digits, "digit"),
                    counted(decimals.max(0), "decimal")
                )
            }
            precision => name(&precision.floats),
        };
        let times = self.trajectory.times();
        self.note(format!(
            "Trajectory: {} rows of {} in {stored}, {}.",
            times.len(),
            name(&self.form()),
            self.span()
        ));
        if self.trajectory.recording().has_spare_weights() {
            self.note(format!(
                "The first layer is audited by its {}, and not by W1.",
                name(&self.form())
            ));
        }
        self.report.notes.extend(self.trajectory.recording().notes(self.spelling));
        self.report.set("rows", times.len());
    }
}
