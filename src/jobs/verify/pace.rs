//! How the measured runs are stepped, and when they are looked at.

use crate::base::progress::Progress;
use crate::math::ode::{
    Adaptive, Breakdown, Controlled, Fixed, Method, Stepper, System, drive, even_steps,
};
use std::ops::ControlFlow;

/// The error allowed in one step, and in a whole run, which has room for a thousand steps' worth.
const TOLERANCE: f64 = 1e-11;
pub const LIMIT: f64 = 1e-8;
/// A run over the whole horizon is looked at so many times after its start.
const STOPS: usize = 16;
pub const STEP_BUDGET: u64 = 20_000;
/// Euler's steps from one stop to the next, which makes each a third of a safe step at most. With
/// a power of two the steps land on the stops exactly.
const STEPS_PER_STOP: usize = 16;
/// A training run lasts so many safe steps, over which the rounding of the field adds up to 1e-8.
const TRAINING_LENGTH: f64 = 1e8;
/// Its error in one step, and in the whole run.
const TRAINING_TOLERANCE: f64 = 1e-8;
pub const TRAINING_LIMIT: f64 = 1e-5;

/// At rest the steps grow until they are barely stable, and then err by up to so many tolerances.
const UNREST: f64 = 10.0;

pub struct Pace {
    /// The stops, from 0.
    pub times: Vec<f64>,
    /// The length of Euler's steps; `None` under step control.
    pub step: Option<f64>,
    /// The work of a training run, in explicit steps. It ends at the last stop that this reaches.
    training_budget: Option<u64>,
}

impl Pace {
    /// For a run of this share of the whole horizon. A stop ends a step, so a shorter run has fewer.
    pub fn new(until: f64, share: f64, is_controlled: bool) -> Self {
        let stops = ((share * STOPS as f64).ceil() as usize).next_power_of_two();
        Self {
            times: (0..=stops).map(|stop| until * stop as f64 / stops as f64).collect(),
            step: (!is_controlled).then_some(until / (stops * STEPS_PER_STOP) as f64),
            training_budget: None,
        }
    }

    /// Implicit steps, with stops in geometric progression, since training slows as it goes.
    pub fn of_training(safe_step: f64, budget: u64) -> Self {
        let time = |stop: usize| safe_step * TRAINING_LENGTH.powf(stop as f64 / STOPS as f64);
        let times = [0.0].into_iter().chain((1..=STOPS).map(time)).collect();
        Self { times, step: None, training_budget: Some(budget) }
    }

    /// The same steps as far as the first stop.
    pub fn first_stop(&self) -> Self {
        Self { times: self.times[..2].into(), ..*self }
    }

    /// How far step control lets an entry stray from a state at rest.
    pub fn unrest(&self) -> f64 {
        UNREST * if self.training_budget.is_some() { TRAINING_TOLERANCE } else { TOLERANCE }
    }

    /// The share that is left, after this time, of a linear quantity with y' = -rate y.
    pub fn remaining(&self, rate: f64, time: f64) -> f64 {
        match self.step {
            None => (-rate * time).exp(),
            Some(step) => (1.0 - rate * step).powf((time / step).round()),
        }
    }

    /// The rate with which that share is e^(-shown t).
    pub fn rate_that_shows(&self, shown: f64) -> f64 {
        self.step.map_or(shown, |step| -(-shown * step).exp_m1() / step)
    }

    /// The variables at each stop. `watch` sees the time and the variables after every step.
    pub fn visit<S: System<f64>>(
        &self,
        system: &mut S,
        mut variables: Vec<f64>,
        progress: &Progress,
        mut watch: impl FnMut(f64, &[f64]),
    ) -> Result<Vec<Vec<f64>>, Breakdown> {
        let times = &self.times;
        let mut visited = vec![variables.clone()];
        let observe = |_: &mut S, &now: &f64, state: &[f64]| {
            watch(now, state);
            visited.resize_with(times.partition_point(|&stop| stop <= now), || state.to_vec());
            if progress.interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let end = if let Some(step) = self.step {
            let stepper = &mut Stepper::new(Method::Euler, variables.len(), &());
            let steps = even_steps(step, ((times.len() - 1) * STEPS_PER_STOP) as u64, &());
            drive(Fixed { stepper, steps }, system, &mut variables, observe)
        } else {
            let next_stop = |_: &mut S, now: f64, _: &[f64]| {
                Ok(times.iter().copied().find(|&stop| stop > now).unwrap_or(now))
            };
            let size = variables.len();
            let mut adaptive = match self.training_budget {
                Some(budget) => Adaptive::of(Method::Stiff, size, TRAINING_TOLERANCE, budget),
                None => Adaptive::of(Method::Auto, size, TOLERANCE, STEP_BUDGET),
            };
            drive(Controlled::new(&mut adaptive, next_stop), system, &mut variables, observe)
        };
        match end {
            Ok(ControlFlow::Continue(())) if visited.len() == times.len() => Ok(visited),
            Err(Breakdown::Stalled) if self.training_budget.is_some() && visited.len() > 1 => {
                Ok(visited)
            }
            Ok(_) => Err(Breakdown::Stalled),
            Err(breakdown) => Err(breakdown),
        }
    }
}
