//! Descend, and when stuck, escape: by overfly, or by one of its two fair baselines.

use super::Stop;
use super::search::Lbfgs;
use super::tracker::{Point, Tracker};
use crate::base::random::Random;
use crate::dynamics::Chart;
use crate::dynamics::State;
use crate::math::linalg::slices;
use crate::math::ode::System;
use std::convert::Infallible;

/// The share of the budget that is kept for polishing the best weights.
const POLISH: f64 = 0.1;
/// The rms by which the logits are moved, in turn until one leads lower.
const PERTURBATIONS: [f64; 4] = [3.0, 10.0, 30.0, 1.0];
/// A descent is stuck when E falls by less than this share in so many steps.
const STUCK: (f64, usize) = (0.002, 20);
/// An escape has led lower if E fell by this share.
const GAIN: f64 = 0.02;
/// A flight's step is at most this many safe steps, and moves no logit by more than `MOST_CHANGE`.
const FLIGHT_STEP: f64 = 4.0;
const MOST_CHANGE: f64 = 2.0;
/// Unless k is given, the lift shrinks by e in so many full steps. The flight lasts `FOLDINGS` of those.
const FOLDING_STEPS: f64 = 6.0;
const FOLDINGS: f64 = 6.0;
/// A restart draws from this range, wider than the first start so as to end elsewhere.
const RESTART: f64 = 2.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Escape {
    Fly,
    Kick,
    Restart,
}

/// The rate of a flight, unless the settings name one.
pub fn usual_rate(safe_step: f64) -> f64 {
    (FOLDING_STEPS * FLIGHT_STEP * safe_step).recip()
}

impl Escape {
    pub fn train(
        self,
        tracker: &mut Tracker,
        mut point: Point,
        random: &mut Random,
    ) -> Result<Infallible, Stop> {
        let until = ((1.0 - POLISH) * tracker.settings.epochs as f64) as u64;
        let mut failures = 0;
        let mut lowest = f64::INFINITY;
        // With an empty kernel there is nowhere to fly.
        while self != Self::Fly || tracker.ground.problem.integrals() > 0 {
            descend(tracker, &mut point, until)?;
            if tracker.result.epochs >= until {
                break;
            }
            (failures, lowest) = (
                if tracker.result.cost < (1.0 - GAIN) * lowest { 0 } else { failures + 1 },
                tracker.result.cost,
            );
            let rms = tracker
                .settings
                .perturbation
                .unwrap_or(PERTURBATIONS[failures % PERTURBATIONS.len()]);
            tracker.result.escapes += 1;
            let from = tracker.result.weights.clone();
            let weights = match self {
                Self::Fly => fly(tracker, &from, rms, until, random)?.unwrap_or(from),
                Self::Kick => kick(tracker, from, rms, random),
                Self::Restart => tracker.ground.random_weights(random, RESTART),
            };
            point = tracker.visit(weights)?;
        }
        let best = tracker.visit(tracker.result.weights.clone())?;
        tracker.follow(Lbfgs::default(), best)
    }
}

/// L-BFGS until it is stuck, or until that epoch.
fn descend(tracker: &mut Tracker, point: &mut Point, until: u64) -> Result<(), Stop> {
    let mut rule = Lbfgs::default();
    let mut costs = vec![point.cost];
    while tracker.result.epochs < until && tracker.step(&mut rule, point)? {
        costs.push(point.cost);
        if costs
            .len()
            .checked_sub(STUCK.1 + 1)
            .is_some_and(|before| point.cost > (1.0 - STUCK.0) * costs[before])
        {
            break;
        }
    }
    Ok(())
}

/// Lifts the first layer off Γ₀, follows the observer by Euler's method, and lands on the nearest weights.
fn fly(
    tracker: &mut Tracker,
    weights: &[f64],
    rms: f64,
    until: u64,
    random: &mut Random,
) -> Result<Option<Vec<f64>>, Stop> {
    let problem = tracker.ground.problem;
    let longest = FLIGHT_STEP * tracker.ground.step;
    let Ok(mut state) = problem.logits(&State::of_weights(problem.shape(), weights)) else {
        return Ok(None);
    };
    problem.perturb(&mut state, rms, random);
    let k = tracker.settings.k.unwrap_or(usual_rate(tracker.ground.step));
    let mut flow = problem.flow(Chart::Logits, k);
    let mut velocity = state.clone();
    let mut time = 0.0;
    while k * time < FOLDINGS && tracker.result.epochs < until {
        let moving = flow.velocity(&time, &state, &mut velocity);
        tracker.count(*flow.field().last_cost())?;
        if moving.is_err() {
            return Ok(None);
        }
        let step = longest.min(0.5 / k).min(MOST_CHANGE / slices::max_norm(&velocity));
        slices::add_scaled(&mut state, &step, &velocity);
        time += step;
    }
    let landed = problem.fit_weights(&weights[problem.shape().first().weights.clone()], &state);
    Ok(Some(landed).filter(|landed| landed.iter().all(|weight| weight.is_finite())))
}

/// Moves the first layer's weights at random, so that its logits move by this rms.
fn kick(tracker: &Tracker, mut weights: Vec<f64>, rms: f64, random: &mut Random) -> Vec<f64> {
    let problem = tracker.ground.problem;
    let kick: Vec<f64> = tracker.ground.scales[problem.shape().first().weights.clone()]
        .iter()
        .map(|scale| scale * random.normal())
        .collect();
    let moved = slices::norm(&problem.first_logits(&kick)) / (problem.layer_size() as f64).sqrt();
    slices::add_scaled(&mut weights, &if moved > 0.0 { rms / moved } else { 0.0 }, &kick);
    weights
}
