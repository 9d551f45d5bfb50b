//! The job: each row by itself, and then against the flow or the optimiser.

use super::row::first_unsound;
use super::scan::Scan;
use super::{
    Case, Cause, CheckId, Descent, Drift, DriftFinding, Dynamics, DynamicsFinding, Settings,
    Unsound, descent, drift, dynamics,
};
use crate::base::error::{Result, require};
use crate::dynamics::{Algorithm, Chart, Form, Optimizer, Problem, Trajectory};
use crate::jobs::laws::{self, Exemption, Laws, Motion};
use crate::jobs::replay::{self, Replay, Training};
use crate::jobs::verdict::Verdict;

/// A thread holds a flow for each chart, and rows and budgets that come to as much again.
const RUNS_PER_THREAD: usize = 6;

/// Why E may rise in a right training run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MayRise {
    /// A step descends only its own batch.
    Batches,
    /// Momentum or Adam's moments carry it on.
    Memory,
    /// A step may cross a kink of ReLU.
    Kinks,
    /// No optimiser was declared.
    Undeclared,
}

/// What an audit found. The checks cover the rows before the first that is not sound.
///
/// A check is `None` if it was not asked for, if fewer than two rows are sound, or if it needs upper
/// layers that the file lacks.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// The rows that were checked.
    pub sound_rows: usize,
    /// What is wrong with the next row, if there is one.
    pub unsound: Option<Unsound>,
    /// The paper's integrals.
    pub drift: Option<Drift>,
    /// The laws of the weights.
    pub laws: Option<Laws>,
    /// `dynamics`, of a flow.
    pub dynamics: Option<Dynamics>,
    /// `dynamics`, of a training run.
    pub replay: Option<Replay>,
    /// The change of E.
    pub descent: Option<Descent>,
    /// Why `descent` says nothing of a training run.
    pub may_rise: Option<MayRise>,
    /// Whether a check that was asked for could not be made.
    pub is_incomplete: bool,
}

impl Audit {
    /// Failed if any check failed, else inconclusive if any is or could not be made, else passed.
    pub fn verdict(&self) -> Verdict {
        let verdicts = [
            self.unsound.map(|_| Verdict::Failed),
            self.is_incomplete.then_some(Verdict::Inconclusive),
            self.drift.as_ref().map(Drift::verdict),
            self.laws.as_ref().map(Laws::verdict),
            self.dynamics.as_ref().map(Dynamics::verdict),
            self.replay.as_ref().map(Replay::verdict),
            self.descent.as_ref().map(Descent::verdict),
        ];
        Verdict::overall(verdicts.into_iter().flatten())
    }

    fn of_rows(sound_rows: usize, unsound: Option<Unsound>) -> Self {
        Self { sound_rows, unsound, is_incomplete: sound_rows < 2, ..Self::default() }
    }
}

/// Checks every row of a trajectory: against its optimiser if it has one or has no times, and else against the flow.
pub fn run(problem: &Problem, trajectory: &Trajectory, settings: &Settings) -> Result<Audit> {
    problem.require_floats()?;
    settings.validate()?;
    let layers = trajectory.recording().layers(problem.set())?;
    let has_all_layers = layers == *problem.shape();
    require!(
        has_all_layers || layers.layers() == [problem.shape().first().clone()],
        Mismatch,
        "the trajectory holds the network {layers}, and not {}",
        problem.shape()
    );
    let is_weights = trajectory.recording().form() == Form::Weights;
    let mut audit = if settings.is_of_training(trajectory) {
        require!(!settings.declares_flow(), Ambiguous, "the run holds no times; give {Dt} or {Times}, or for a training run {Lr} alone"; Dt, Times, Lr);
        require!(
            is_weights,
            Unsupported,
            "an optimiser moves weights, and the file has the first layer's logits or outputs; save W1 in their place"
        );
        require!(
            has_all_layers,
            Mismatch,
            "the run holds only the network {layers}, which does not end in the data's outputs; save every layer"
        );
        of_training(problem, trajectory, settings)?
    } else {
        problem.require_memory(RUNS_PER_THREAD * rayon::current_num_threads(), "the audit")?;
        of_flow(&Case::new(problem, trajectory, settings), has_all_layers)?
    };
    settings.progress.proceed()?;
    let dynamics = audit
        .replay
        .as_ref()
        .map(Replay::verdict)
        .or(audit.dynamics.as_ref().map(Dynamics::verdict));
    if let (Some(Verdict::Passed), Some(laws)) = (dynamics, &mut audit.laws) {
        laws.defer_to_replay();
    }
    Ok(audit)
}

fn of_flow(case: &Case, has_all_layers: bool) -> Result<Audit> {
    let settings = case.settings;
    let is_weights = case.form() == Form::Weights;
    require!(
        !is_weights || settings.chart != Some(Chart::Outputs),
        Unsupported,
        "the file holds weights, and a step in the outputs chart has none; leave out {Chart}";
        Chart
    );
    case.require_flow()?;
    let scan = Scan::of(case, has_all_layers && settings.wants(CheckId::Descent));
    settings.progress.proceed()?;
    let mut audit = Audit::of_rows(scan.readings.len(), scan.unsound);
    if audit.is_incomplete {
        return Ok(audit);
    }
    audit.drift = settings.wants(CheckId::Drift).then(|| drift::check(case, &scan.readings));
    let training = (is_weights && has_all_layers)
        .then(|| Training::new(case.problem, case.trajectory, audit.sound_rows, &settings.progress))
        .transpose()?;
    let check_laws = |training| laws::check(training, motion(case, training));
    audit.laws = settings
        .wants(CheckId::Laws)
        .then(|| training.as_ref().map_or(Laws::exempt(Exemption::NoWeights), check_laws));
    if !has_all_layers {
        audit.is_incomplete = settings.wants(CheckId::Dynamics) || settings.wants(CheckId::Descent);
        return Ok(audit);
    }
    if settings.wants(CheckId::Dynamics) {
        let shows_rate = audit.drift.as_ref().is_some_and(|drift| drift.shows_rate);
        let mut dynamics = dynamics::check(case, audit.sound_rows, shows_rate)?;
        if let (DynamicsFinding::Failed(failure), Some(training)) =
            (&mut dynamics.finding, &training)
            && failure.cause.is_none()
        {
            // Any flow is nearly some schedule of small steps, so only constant settings count.
            failure.cause = replay::explain(training)?
                .filter(|found| found.found.speeds.is_none())
                .map(Cause::Training);
        }
        audit.dynamics = Some(dynamics);
    }
    audit.descent = settings.wants(CheckId::Descent).then(|| descent::check(case, &scan.readings));
    Ok(audit)
}

/// The steps of plain gradient descent move the laws as is known.
fn motion(case: &Case, training: &Training) -> Motion {
    let Settings { step, max_drift, .. } = *case.settings;
    if let Some(lr) = case.settings.plain_rate(case.trajectory, training.rows) {
        Motion::Optimizer(Optimizer { lr, ..Optimizer::usual(Algorithm::Sgd) })
    } else {
        let of_solver = case.settings.solver().map_or(0.0, |solver| solver.share(case));
        Motion::Flow { max_drift: max_drift + of_solver, step }
    }
}

fn of_training(problem: &Problem, trajectory: &Trajectory, settings: &Settings) -> Result<Audit> {
    let unsound = first_unsound(&Case::without_sizes(problem, trajectory, settings));
    let mut audit = Audit::of_rows(
        unsound.map_or(trajectory.times().len(), |unsound| unsound.moment.row),
        unsound,
    );
    if audit.is_incomplete {
        return Ok(audit);
    }
    let training = Training::new(problem, trajectory, audit.sound_rows, &settings.progress)?;
    let optimizer = settings.optimizer.resolve(training.has_rates())?;
    let is_declared = settings.optimizer.is_declared();
    require!(
        is_declared || settings.wants(CheckId::Dynamics) || !settings.wants(CheckId::Laws),
        Setting,
        "the laws of a training run depend on its optimiser; give {Lr}, or {Optimizer}";
        Lr, Optimizer
    );
    audit.drift = settings.wants(CheckId::Drift).then(|| Drift {
        finding: DriftFinding::Weights,
        points: Vec::new(),
        shows_rate: false,
    });
    if settings.wants(CheckId::Dynamics) {
        training.examples();
    }
    let check_laws = || {
        if is_declared {
            laws::check(&training, Motion::Optimizer(optimizer))
        } else {
            Laws::exempt(Exemption::Undeclared)
        }
    };
    let (replay, laws) = rayon::join(
        || settings.wants(CheckId::Dynamics).then(|| replay::check(&training, &settings.optimizer)),
        || settings.wants(CheckId::Laws).then(check_laws),
    );
    audit.replay = replay.transpose()?;
    audit.laws = laws;
    if settings.wants(CheckId::Descent) {
        let reasons = [
            (MayRise::Batches, trajectory.schedule().batches.is_some()),
            (MayRise::Undeclared, !is_declared),
            (MayRise::Memory, optimizer.has_memory()),
            (MayRise::Kinks, !problem.model().is_smooth()),
        ];
        audit.may_rise =
            reasons.into_iter().find_map(|(reason, applies)| applies.then_some(reason));
        if audit.may_rise.is_none() {
            let case = Case::new(problem, trajectory, settings);
            let scan = Scan::of(&case, true);
            settings.progress.proceed()?;
            audit.descent = Some(descent::check(&case, &scan.readings));
        }
    }
    Ok(audit)
}
