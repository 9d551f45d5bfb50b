//! Overfly's flight: lift the first layer off Γ₀, follow the observer, and land on the nearest weights.

use super::tracker::Tracker;
use super::trained::Stop;
use crate::base::random::Random;
use crate::dynamics::{Chart, Flow, State};
use crate::math::linalg::slices;
use crate::math::ode::{Breakdown, Integrator, System, drive};
use std::ops::ControlFlow;

/// A step is at most this many safe steps: a flight need not descend, only stay bounded.
const FULL_STEP: f64 = 4.0;
/// It moves no logit by more than this, about the width of the sigmoid's bend.
const MOST_CHANGE: f64 = 2.0;
/// It takes at most this share off the lift, so that Euler's method does not overshoot Γ₀.
const MOST_DECAY: f64 = 0.5;
/// Unless k is given, the lift shrinks by e in so many full steps.
const FOLDING_STEPS: f64 = 6.0;
/// The flight ends when the lift has shrunk by e so many times, to a quarter of a percent.
const FOLDINGS: f64 = 6.0;

/// The rate of a flight, unless the settings name one.
pub fn usual_rate(safe_step: f64) -> f64 {
    (FOLDING_STEPS * FULL_STEP * safe_step).recip()
}

/// Euler's method with steps that are cut to the velocity, until the lift has decayed.
struct LimitedEuler {
    k: f64,
    longest_step: f64,
    time: f64,
    velocity: Vec<f64>,
}

impl Integrator<f64, Flow> for LimitedEuler {
    fn advance(&mut self, flow: &mut Flow, state: &mut [f64]) -> Result<Option<f64>, Breakdown> {
        let is_aloft = self.k * self.time < FOLDINGS;
        if !is_aloft {
            return Ok(None);
        }
        flow.velocity(&self.time, state, &mut self.velocity)?;
        let step = self.longest_step.min(MOST_CHANGE / slices::max_norm(&self.velocity));
        slices::add_scaled(state, &step, &self.velocity);
        self.time += step;
        Ok(Some(self.time))
    }
}

/// Flies from `weights` with a lift of this rms, and lands by the epoch `until`. Each step is an
/// epoch. `None` if the flight broke down.
pub fn fly(
    tracker: &mut Tracker,
    weights: &[f64],
    rms: f64,
    until: u64,
    random: &mut Random,
) -> Result<Option<Vec<f64>>, Stop> {
    let problem = tracker.setup.problem;
    let safe_step = tracker.setup.safe_step;
    let Ok(mut state) = problem.logits(&State::of_weights(problem.shape(), weights)) else {
        return Ok(None);
    };
    problem.perturb(&mut state, rms, random);

    let k = tracker.settings.k.unwrap_or(usual_rate(safe_step));
    let mut flow = problem.flow(Chart::Logits, k);
    let longest_step = (FULL_STEP * safe_step).min(MOST_DECAY / k);
    let euler = LimitedEuler { k, longest_step, time: 0.0, velocity: state.clone() };
    // Aloft the first layer has no weights, so under weight decay there is no E to record.
    let has_cost = problem.model().decay() == 0.0;
    let cost = |flow: &mut Flow| has_cost.then(|| *flow.field().last_cost());
    let flown = drive(euler, &mut flow, &mut state, |flow, _, _| match tracker.count(cost(flow)) {
        Ok(()) if tracker.epochs < until => ControlFlow::Continue(()),
        counted => ControlFlow::Break(counted),
    });
    match flown {
        Ok(ControlFlow::Continue(())) => {}
        Ok(ControlFlow::Break(counted)) => counted?,
        // The evaluation that broke down is an epoch too.
        Err(_) => return tracker.count(cost(&mut flow)).map(|()| None),
    }

    let landed = problem.fit_weights(&weights[problem.shape().first().weights.clone()], &state);
    Ok(Some(landed).filter(|landed| landed.iter().all(|weight| weight.is_finite())))
}
