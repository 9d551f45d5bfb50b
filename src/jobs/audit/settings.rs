//! What a user declares of a run.

use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::base::range::{require_not_negative, require_positive};
use crate::base::setting::Setting;
use crate::dynamics::{Chart, Form, OptimizerSettings, Trajectory};
use crate::math::ode::Method;

/// Rows this near one declared step apart are one step apart; `dynamics` tests the times more closely.
const ONE_STEP: f64 = 1e-3;

/// One of an audit's checks.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum CheckId {
    /// No NaN or infinity; a failure of it always counts
    Finite,
    /// The paper's first integrals
    Drift,
    /// The conservation laws of the weights
    Laws,
    /// Every row against the flow or the optimiser
    Dynamics,
    /// E does not rise
    Descent,
}

/// The tolerances of an adaptive solver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerances {
    /// The relative one.
    pub rtol: f64,
    /// The absolute one.
    pub atol: f64,
}

impl Tolerances {
    /// The defaults of SciPy's `solve_ivp`.
    pub const USUAL: Self = Self { rtol: 1e-3, atol: 1e-6 };
}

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
    /// The relative tolerance of an adaptive solver. With either of the two, the run is held to the
    /// accuracy that they give, in place of `tolerance`; the other is then [`Tolerances::USUAL`].
    pub rtol: Option<f64>,
    /// Its absolute tolerance.
    pub atol: Option<f64>,
    /// The optimiser of a training run, which is then replayed in place of a flow.
    pub optimizer: OptimizerSettings,
    /// The checks to run; none means all.
    pub checks: Vec<CheckId>,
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
            rtol: None,
            atol: None,
            optimizer: OptimizerSettings::default(),
            checks: Vec::new(),
            progress: Progress::default(),
        }
    }
}

impl Settings {
    /// Whether this check is to be run.
    pub fn wants(&self, check: CheckId) -> bool {
        self.checks.is_empty() || self.checks.contains(&check)
    }

    /// The solver's tolerances, if either is declared.
    pub fn solver(&self) -> Option<Tolerances> {
        self.rtol.or(self.atol).map(|_| Tolerances {
            rtol: self.rtol.unwrap_or(Tolerances::USUAL.rtol),
            atol: self.atol.unwrap_or(Tolerances::USUAL.atol),
        })
    }

    /// Whether the run is held to an optimiser, and not to the flow.
    pub(crate) fn is_of_training(&self, trajectory: &Trajectory) -> bool {
        let has_batches = trajectory.recording().form() == Form::Weights
            && trajectory.schedule().batches.is_some()
            && !self.declares_flow();
        self.optimizer.is_declared() || !trajectory.has_times() || has_batches
    }

    /// The step, if so many rows are every step of Euler's method, which is plain gradient descent.
    pub(crate) fn plain_rate(&self, trajectory: &Trajectory, rows: usize) -> Option<f64> {
        let mut lengths = trajectory.times()[..rows].windows(2).map(|pair| pair[1] - pair[0]);
        let lr = self.step.or(lengths.clone().next())?;
        let is_plain = self.method == Some(Method::Euler)
            && *trajectory.schedule() == Default::default()
            && lengths.all(|length| (length - lr).abs() <= ONE_STEP * lr);
        is_plain.then_some(lr)
    }

    pub(super) fn declares_flow(&self) -> bool {
        self.k != 0.0
            || self.solver().is_some()
            || self.method.is_some()
            || self.chart.is_some()
            || self.step.is_some()
    }

    fn validate_solver(&self) -> Result<()> {
        let Some(Tolerances { rtol, atol }) = self.solver() else { return Ok(()) };
        require_not_negative(Setting::Rtol, rtol)?;
        require_not_negative(Setting::Atol, atol)?;
        require!(rtol + atol > 0.0, Setting, "{Rtol} and {Atol} cannot both be 0"; Rtol, Atol);
        require!(
            self.step.is_none() && !self.method.is_some_and(Method::is_fixed) && !self.optimizer.is_declared(),
            Setting,
            "{Rtol} and {Atol} describe an adaptive solver, which has no fixed {Method}, no {Step} and no {Optimizer}; give one kind";
            Rtol, Atol, Method, Step, Optimizer
        );
        Ok(())
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.validate_solver()?;
        require!(
            !(self.declares_flow() && self.optimizer.is_declared()),
            Setting,
            "{K}, {Method}, {Chart} and {Step} describe a flow, and {Optimizer} and {Lr} a training run; give one kind";
            K, Method, Chart, Step, Optimizer, Lr
        );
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
