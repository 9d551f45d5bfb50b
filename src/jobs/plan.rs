//! An initial value problem, and the choices that its settings leave open.

use crate::base::error::{Result, require};
use crate::base::random::Random;
use crate::base::range::{require_not_negative, require_positive};
use crate::base::setting::Setting;
use crate::dynamics::{Chart, Position, Problem, State};
use crate::math::linalg::slices;
use crate::math::ode::System;

/// Weights give a start if they miss its logits by less than this share, which `f32` storage meets.
const ON_MANIFOLD: f64 = 1e-6;
/// The rms by which the observer's random start lies off Γ₀.
const USUAL_PERTURBATION: f64 = 0.5;
/// No logit moves further in a first step that we choose, so no output can leave its range in it.
const FIRST_MOVE: f64 = 0.5;
/// A rate that we choose gives so many e-foldings in the run, and at most this share of one in a safe step.
const FOLDINGS: f64 = 10.0;
const FOLDING_SHARE: f64 = 0.25;
/// A quotient this near a whole number of steps is that number.
const WHOLE_STEPS: f64 = 1e-12;

/// The equations to integrate.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "lowercase")]
pub enum Equations {
    /// Gradient descent on the weights, (2.7)
    Gradient,
    /// The same flow on the first layer's outputs, (2.11), (3.6), (4.12)
    #[strum(to_string = "generalised", serialize = "generalized")]
    Generalised,
    /// With dissipation at the rate k, (2.19), (3.8), (4.17)
    Observer,
}

/// A flow, its start and its length. Whatever is `None` is chosen from the data.
#[derive(Clone, Debug, Default)]
pub struct FlowSettings {
    /// The equations: by default the observer if `k` is given, and else the generalised system.
    pub system: Option<Equations>,
    /// The observer's rate.
    pub k: Option<f64>,
    /// The first state: by default random weights.
    pub start: Option<State>,
    /// The rms by which the first logits are moved off Γ₀: by default 0.5 for the observer from a
    /// random start, and else 0.
    pub perturbation: Option<f64>,
    /// The step.
    pub step: Option<f64>,
    /// The number of steps.
    pub steps: Option<u64>,
    /// The final time.
    pub until: Option<f64>,
    /// For the random start and the perturbation.
    pub seed: u64,
}

/// How a job chooses a step and a length that are left open.
#[derive(Clone, Copy)]
pub struct Defaults {
    /// The step, as a share of a safe one.
    pub step_share: f64,
    pub steps: u64,
    /// Whether the step must also be short beside 1/k.
    pub resolves_rate: bool,
}

/// An initial value problem with every choice made.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The equations.
    pub system: Equations,
    /// The observer's rate, or 0.
    pub k: f64,
    /// The first position.
    pub start: Position,
    /// The step of a fixed-step method.
    pub step: f64,
    /// The final time.
    pub until: f64,
}

impl Plan {
    /// The fixed steps that reach the end.
    pub(crate) fn steps(&self) -> f64 {
        (self.until / self.step * (1.0 - WHOLE_STEPS)).ceil().max(1.0)
    }
}

impl FlowSettings {
    pub(crate) fn system(&self) -> Equations {
        let has_rate = self.k.is_some_and(|k| k != 0.0);
        self.system.unwrap_or(if has_rate { Equations::Observer } else { Equations::Generalised })
    }

    fn validate(&self) -> Result<()> {
        require_positive(Setting::Step, self.step)?;
        require_positive(Setting::Until, self.until)?;
        require_positive(Setting::Steps, self.steps.map(|steps| steps as f64))?;
        require_not_negative(Setting::K, self.k)?;
        require_not_negative(Setting::Perturbation, self.perturbation)?;
        require!(
            self.step.is_none() || self.steps.is_none() || self.until.is_none(),
            Setting,
            "give at most two of {Step}, {Steps} and {Until}";
            Step, Steps, Until
        );
        require!(
            self.system() == Equations::Observer || self.k.is_none_or(|k| k == 0.0),
            Setting,
            "{K} belongs to {observer}";
            K, observer = Setting::System.to("observer")
        );
        Ok(())
    }

    pub(crate) fn plan(&self, problem: &Problem, defaults: Defaults) -> Result<Plan> {
        problem.require_floats()?;
        // The flow could reach infinity in a finite time.
        problem.require_bounded_cost()?;
        self.validate()?;
        let system = self.system();
        problem.require_flow(None, system == Equations::Observer)?;
        let start = self.first_position(problem)?;
        let steps = self.steps.unwrap_or(defaults.steps) as f64;
        let step = match (self.step, self.until, self.steps) {
            (Some(step), ..) => step,
            (None, Some(until), Some(_)) => until / steps,
            _ => self.usual_step(problem, &start, defaults),
        };
        let until = self.until.unwrap_or(steps * step);
        let usual_rate = (FOLDINGS / until).min(FOLDING_SHARE * defaults.step_share / step);
        let k = if system == Equations::Observer { self.k.unwrap_or(usual_rate) } else { 0.0 };
        Ok(Plan { system, k, start, step, until })
    }

    /// A power of two, so that it is exact and the same on every processor.
    fn usual_step(&self, problem: &Problem, start: &Position, defaults: Defaults) -> f64 {
        let k = self.k.unwrap_or(0.0);
        let mut velocity = start.values.clone();
        let moving = problem.flow(Chart::Logits, k).velocity(&0.0, &start.values, &mut velocity);
        let mut speed = moving.map_or(0.0, |()| slices::max_norm(&velocity));
        if defaults.resolves_rate {
            speed = speed.max(k);
        }
        let step = defaults.step_share * problem.safe_step().min(FIRST_MOVE / speed);
        step.log2().floor().exp2()
    }

    fn first_position(&self, problem: &Problem) -> Result<Position> {
        let mut random = Random::new(self.seed, 0);
        let given = (self.start.clone()).unwrap_or_else(|| {
            State::of_weights(problem.shape(), &problem.random_weights(&mut random))
        });
        let mut position = problem.position(&given)?;
        let is_random_observer = self.system() == Equations::Observer && self.start.is_none();
        let usual = if is_random_observer { USUAL_PERTURBATION } else { 0.0 };
        problem.perturb(&mut position.values, self.perturbation.unwrap_or(usual), &mut random);
        if self.system() == Equations::Gradient {
            let weights = problem.weights(&given)?;
            let misfit = problem.misfit(&weights, &position.values);
            require!(
                misfit <= ON_MANIFOLD * (1.0 + slices::norm(&position.values[..problem.layer_size()])),
                Mismatch,
                "no weights give this start: the nearest miss a logit by {misfit:.1e}; use {generalised}";
                generalised = Setting::System.to("generalised")
            );
            position.first_weights = weights[problem.shape().first().weights.clone()].into();
        }
        Ok(position)
    }
}
