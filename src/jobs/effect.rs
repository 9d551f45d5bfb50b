//! Settings that a job would pass over.
//!
//! A job's `Settings` cannot tell a value that was asked for from a default, so a front end lists
//! the former. The rules go by the other settings and by the kind of model and of file. What the
//! values in a file make idle, such as k where the kernel is {0}, is left to the report.

use super::audit::{self, CheckId, Rule};
use super::compare::Comparison;
use super::plan::FlowSettings;
use super::{drift, minima, simulate, train};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::phrase::{Phrase, phrase};
use crate::base::setting::Setting;
use crate::dynamics::{Form, Problem, Trajectory};

/// The settings that a user gave. Each method refuses those that have no effect on one job, all at once.
#[derive(Clone, Debug, Default)]
pub struct Given(Vec<Setting>);

/// Settings that have no effect, and the clause that says where and why.
struct Idle {
    settings: &'static [Setting],
    circumstance: Phrase,
}

fn idle(settings: &'static [Setting], circumstance: impl Into<Phrase>) -> Option<Idle> {
    Some(Idle { settings, circumstance: circumstance.into() })
}

fn idle_if(
    applies: bool,
    settings: &'static [Setting],
    circumstance: impl Into<Phrase>,
) -> Option<Idle> {
    idle(settings, circumstance).filter(|_| applies)
}

fn nothing_random() -> Option<Idle> {
    idle(&[Setting::Seed], "here, since nothing is chosen at random")
}

fn unperturbed_start(flow: &FlowSettings) -> Option<Idle> {
    idle_if(
        flow.start.is_some() && flow.perturbation.is_none_or(|rms| rms == 0.0),
        &[Setting::Seed],
        phrase!("with {Init} and no {Perturbation}"; Init, Perturbation),
    )
}

impl FromIterator<Setting> for Given {
    fn from_iter<I: IntoIterator<Item = Setting>>(settings: I) -> Self {
        Self(settings.into_iter().collect())
    }
}

impl Given {
    fn has(&self, setting: Setting) -> bool {
        self.0.contains(&setting)
    }

    fn refuse(&self, all: impl IntoIterator<Item = Option<Idle>>) -> Result<()> {
        let mut lines = all.into_iter().flatten().filter_map(|idle| self.complaint(idle));
        let Some(first) = lines.next() else { return Ok(()) };
        Err(Error::new(ErrorKind::Setting, first).with_lines(lines))
    }

    fn complaint(&self, Idle { settings, circumstance }: Idle) -> Option<Phrase> {
        let given: Vec<Setting> = settings.iter().copied().filter(|&own| self.has(own)).collect();
        let (&last, others) = given.split_last()?;
        Some(match others {
            [] => {
                phrase!("{last} has no effect {why}; leave it out"; last = last, why = circumstance)
            }
            _ => phrase!(
                "{others} and {last} have no effect {why}; leave them out";
                others = Phrase::joined(others.iter().map(|&own| own.into()), ", "),
                last = last, why = circumstance
            ),
        })
    }

    /// For `kernel`. The loss and the last layer still say how the targets are read, and a certificate names the model.
    pub fn require_effect_on_kernel(&self) -> Result<()> {
        let of_network = idle_if(
            !self.has(Setting::Certificate),
            &[Setting::Hidden, Setting::Activation, Setting::Reduction, Setting::WeightDecay],
            "on the kernel, which depends only on the features and the bias",
        );
        self.refuse([of_network, nothing_random()])
    }

    /// For `plateau`.
    pub fn require_effect_on_plateau(&self) -> Result<()> {
        self.refuse([nothing_random()])
    }

    /// For `simulate`.
    pub fn require_effect_on_simulation(
        &self,
        problem: &Problem,
        settings: &simulate::Settings,
    ) -> Result<()> {
        let is_fixed = settings.method_for(problem).is_fixed();
        let tolerance = idle_if(
            is_fixed,
            &[Setting::Tolerance],
            phrase!("on fixed steps, only on a method such as {adaptive}"; adaptive = Setting::Method.to("adaptive")),
        );
        self.refuse([tolerance, unperturbed_start(&settings.flow)])
    }

    /// For `drift`, whose seed also names the measures of a baseline.
    pub fn require_effect_on_drift(&self, settings: &drift::Settings) -> Result<()> {
        let methods = &settings.methods;
        let has_fixed = methods.is_empty() || methods.iter().any(|method| method.is_fixed());
        let long_steps = idle_if(
            !has_fixed && settings.long_steps != Some(0),
            &[Setting::LongSteps],
            phrase!("without a fixed-step {Method}"; Method),
        );
        self.refuse([long_steps])
    }

    /// For `audit`. What describes the run may be given whichever checks are made.
    pub fn require_effect_on_audit(
        &self,
        trajectory: &Trajectory,
        settings: &audit::Settings,
    ) -> Result<()> {
        settings.validate()?;
        if settings.is_of_training(trajectory) {
            let limits = idle(
                &[Setting::Tolerance, Setting::MaxDrift],
                "on a training run, whose steps are replayed to rounding",
            );
            return self.refuse([limits, nothing_random()]);
        }
        let rule = Rule::true_flow(settings);
        let chart = idle_if(
            rule.is_some() && settings.solver().is_none(),
            &[Setting::Chart],
            phrase!("without a fixed-step {Method}, or {Rtol}"; Method, Rtol),
        );
        let step = idle_if(
            rule == Some(Rule::Tolerance),
            &[Setting::Step],
            phrase!("on a {Method} with step control"; Method),
        );
        let limits = [audit_tolerance(settings), audit_max_drift(trajectory, settings)];
        self.refuse(limits.into_iter().chain([chart, step, nothing_random()]))
    }

    /// For `minima`, which with `Init` proves a point near given weights.
    pub fn require_effect_on_minima(&self, problem: &Problem) -> Result<()> {
        use Setting::{All, BoxRadius, Budget, Digits, Gap, Seed};
        let model = problem.model();
        if self.has(Setting::Init) {
            let search = idle(
                &[BoxRadius, Gap, Budget],
                phrase!("with {Init}, which proves one point and searches no box"; Init),
            );
            self.refuse([search, nothing_random().filter(|_| !self.has(Setting::Validation))])
        } else if minima::is_convex(problem) {
            self.refuse([idle(
                &[BoxRadius, All, Budget, Digits, Seed],
                phrase!("on a convex model, whose least cost is bounded over all weights, to {Gap}"; Gap),
            )])
        } else {
            self.refuse([idle_if(
                model.is_papers() && problem.shape().weights() == 1,
                &[BoxRadius, Gap, Seed],
                phrase!("with one weight, where every critical point is enclosed to {Digits}"; Digits),
            )])
        }
    }

    /// For `train`.
    pub fn require_effect_on_training(&self, settings: &train::Settings) -> Result<()> {
        let is_random = settings.is_random() || self.has(Setting::Validation);
        self.refuse([given_start().filter(|_| !is_random)])
    }

    /// For `compare`.
    pub fn require_effect_on_comparison(
        &self,
        problem: &Problem,
        comparison: &Comparison,
    ) -> Result<()> {
        let aid = idle_if(
            comparison.methods.is_empty() && !comparison.sweep,
            &[Setting::Aid],
            phrase!("unless {Method} names the methods to aid"; Method),
        );
        self.refuse([aid, given_start().filter(|_| !comparison.is_random(problem))])
    }
}

fn given_start() -> Option<Idle> {
    idle(&[Setting::Seed], phrase!("with {Init} and a {Method} that never escapes"; Init, Method))
}

fn audit_tolerance(settings: &audit::Settings) -> Option<Idle> {
    let is_read = settings.wants(CheckId::Dynamics) || settings.wants(CheckId::Descent);
    let circumstance = match Rule::true_flow(settings) {
        None => phrase!("with a fixed-step {Method}, which is replayed to rounding"; Method),
        Some(Rule::StepBudget) => phrase!("with {Step}, whose own error is allowed"; Step),
        Some(_) if is_read => return None,
        Some(_) => phrase!("unless {Checks} has dynamics or descent"; Checks),
    };
    idle(&[Setting::Tolerance], circumstance)
}

fn audit_max_drift(trajectory: &Trajectory, settings: &audit::Settings) -> Option<Idle> {
    let is_weights = trajectory.recording().form() == Form::Weights;
    let check = if is_weights { CheckId::Laws } else { CheckId::Drift };
    let rows = trajectory.times().len();
    let circumstance = if !settings.wants(check) {
        phrase!("on this file unless {Checks} has {}", <&str>::from(check); Checks)
    } else if is_weights && settings.plain_rate(trajectory, rows).is_some() {
        "on the weights of every Euler step, whose laws are held to rounding".into()
    } else {
        return None;
    };
    idle(&[Setting::MaxDrift], circumstance)
}
