//! Runs of our own integrators.

mod run;

pub use run::{Run, Simulation, simulate};

use crate::base::error::{Result, require};
use crate::base::random::Random;
use crate::dynamics::{Chart, Problem};
use crate::dynamics::{Form, State};
use crate::math::linalg::slices;
use crate::math::ode::System as _;

/// Weights give a start if they miss its logits by less than this share, which `f32` storage meets.
const ON_MANIFOLD: f64 = 1e-6;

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
pub enum System {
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
pub struct Course {
    /// The equations: by default the observer if `k` is given, and else the generalised system.
    pub system: Option<System>,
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

/// A course with every choice made.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub system: System,
    pub k: f64,
    /// Logits, then upper weights.
    pub start: Vec<f64>,
    /// The first layer's weights at the start, or zeros if only its logits are known and needed.
    pub first_weights: Vec<f64>,
    pub step: f64,
    pub until: f64,
}

impl Plan {
    pub fn position(&self) -> crate::dynamics::Position {
        crate::dynamics::Position {
            values: self.start.clone(),
            first_weights: self.first_weights.clone(),
        }
    }

    /// The fixed steps that reach the end; rounding in the quotient does not add one.
    pub fn steps(&self) -> f64 {
        (self.until / self.step * (1.0 - 1e-12)).ceil().max(1.0)
    }
}

impl Course {
    pub(crate) fn system(&self) -> System {
        self.system.unwrap_or(if self.k.is_some_and(|k| k != 0.0) {
            System::Observer
        } else {
            System::Generalised
        })
    }

    /// Left open, the step is `share` of a safe one, and the run takes `usual_steps`.
    pub(crate) fn plan(&self, problem: &Problem, share: f64, usual_steps: u64) -> Result<Plan> {
        problem.require_floats()?;
        let system = self.system();
        for (name, value) in [
            ("--step", self.step),
            ("--until", self.until),
            ("--steps", self.steps.map(|steps| steps as f64)),
        ] {
            require!(
                value.is_none_or(|value| value > 0.0 && value.is_finite()),
                Unsupported,
                "{name} must be a positive number"
            );
        }
        for (name, value) in [("--k", self.k), ("--perturbation", self.perturbation)] {
            require!(
                value.is_none_or(|value| value >= 0.0 && value.is_finite()),
                Unsupported,
                "{name} must be zero or a positive number"
            );
        }
        require!(
            self.step.is_none() || self.steps.is_none() || self.until.is_none(),
            Setting,
            "give at most two of {Step}, {Steps} and {Until}";
            Step, Steps, Until
        );
        require!(
            system == System::Observer || self.k.is_none_or(|k| k == 0.0),
            Setting,
            "{K} belongs to {System} observer";
            K, System
        );
        let mut random = Random::new(self.seed, 0);
        let given = self.start.clone().unwrap_or_else(|| {
            State::of_weights(problem.shape(), &problem.random_weights(&mut random))
        });
        let start = self.perturbed(problem, &given, &mut random)?;
        let first_weights = self.first_weights(problem, &given, &start)?;
        let mut velocity = start.clone();
        let moving = problem.flow(Chart::Logits, self.k.unwrap_or(0.0)).velocity(
            &0.0,
            &start,
            &mut velocity,
        );
        let speed = moving.map_or(0.0, |()| slices::max_norm(&velocity)).max(self.k.unwrap_or(0.0));
        let steps = self.steps.unwrap_or(usual_steps) as f64;
        let step = match (self.step, self.until, self.steps) {
            (Some(step), ..) => step,
            (None, Some(until), Some(_)) => until / steps,
            // No logit moves by more than 1/2 in the first step, so none can leave the cube in it.
            _ => round_down(share * problem.safe_step().min(0.5 / speed)),
        };
        let until = self.until.unwrap_or(steps * step);
        let k = if system == System::Observer {
            self.k.unwrap_or((10.0 / until).min(0.25 * share / step))
        } else {
            0.0
        };
        Ok(Plan { system, k, start, first_weights, step, until })
    }

    fn perturbed(&self, problem: &Problem, given: &State, random: &mut Random) -> Result<Vec<f64>> {
        let mut state = problem.logits(given)?;
        let usual =
            if self.system() == System::Observer && self.start.is_none() { 0.5 } else { 0.0 };
        problem.perturb(&mut state, self.perturbation.unwrap_or(usual), random);
        Ok(state)
    }

    fn first_weights(&self, problem: &Problem, given: &State, start: &[f64]) -> Result<Vec<f64>> {
        let count = problem.shape().first().weights.end;
        if self.system() != System::Gradient {
            let known = given.form == Form::Weights;
            return Ok(if known { given.first.clone() } else { vec![0.0; count] });
        }
        let mut weights = problem.weights(given)?;
        let misfit = problem.misfit(&weights, start);
        require!(
            misfit <= ON_MANIFOLD * (1.0 + slices::norm(&start[..problem.layer_size()])),
            Mismatch,
            "no weights give this start: the nearest miss a logit by {misfit:.1e}; use {System} generalised";
            System
        );
        weights.truncate(count);
        Ok(weights)
    }
}

/// The power of two below, so that a chosen step is exact and the same on every processor.
fn round_down(step: f64) -> f64 {
    step.log2().floor().exp2()
}
