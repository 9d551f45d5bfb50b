//! Descend, and when stuck, escape: by overfly, or by one of its two fair baselines.

use super::aid::{aided_step, follow};
use super::flight::fly;
use super::search::Lbfgs;
use super::setup::Setup;
use super::tracker::{Point, Tracker};
use super::trained::Stop;
use crate::base::random::Random;
use crate::math::linalg::slices;
use std::convert::Infallible;

/// The share of the budget that is kept for polishing the best weights.
const POLISH: f64 = 0.1;
/// The rms by which the logits are moved, in turn until one leads lower.
const PERTURBATIONS: [f64; 4] = [3.0, 10.0, 30.0, 1.0];
/// A descent is stuck when E falls by less than this share in so many steps.
const STUCK_FALL: f64 = 0.002;
const STUCK_STEPS: usize = 20;
/// An escape has led lower if E fell by this share.
const GAIN: f64 = 0.02;
/// A restart draws from this range, wider than the first start so as to end elsewhere.
const RESTART_RANGE: f64 = 2.0;

/// A way out of a point where the descent is stuck.
#[derive(Clone, Copy, PartialEq)]
pub enum Escape {
    Fly,
    Kick,
    Restart,
}

impl Escape {
    /// Descends and escapes in turn, and last polishes the best weights.
    pub fn train(
        self,
        tracker: &mut Tracker,
        point: Point,
        random: &mut Random,
    ) -> Result<Infallible, Stop> {
        // With an empty kernel there is nowhere to fly.
        if self != Self::Fly || tracker.setup.problem.integrals() > 0 {
            self.explore(tracker, point, random)?;
        }
        let best = tracker.visit(tracker.best_weights.clone())?;
        follow(tracker, Lbfgs::default(), best)
    }

    fn explore(
        self,
        tracker: &mut Tracker,
        mut point: Point,
        random: &mut Random,
    ) -> Result<(), Stop> {
        let until = ((1.0 - POLISH) * tracker.settings.epochs as f64) as u64;
        let mut failures = 0;
        let mut lowest = f64::INFINITY;
        loop {
            descend(tracker, &mut point, until)?;
            if tracker.epochs >= until {
                return Ok(());
            }
            let has_gained = tracker.best_cost < (1.0 - GAIN) * lowest;
            failures = if has_gained { 0 } else { failures + 1 };
            lowest = tracker.best_cost;
            let escalated = PERTURBATIONS[failures % PERTURBATIONS.len()];
            let rms = tracker.settings.perturbation.unwrap_or(escalated);
            tracker.escapes += 1;
            let from = tracker.best_weights.clone();
            let weights = match self {
                Self::Fly => fly(tracker, &from, rms, until, random)?.unwrap_or(from),
                Self::Kick => kick(tracker.setup, from, rms, random),
                Self::Restart => tracker.setup.random_weights(random, RESTART_RANGE),
            };
            point = tracker.visit(weights)?;
        }
    }
}

/// L-BFGS until it is stuck, or until that epoch.
fn descend(tracker: &mut Tracker, point: &mut Point, until: u64) -> Result<(), Stop> {
    let mut rule = Lbfgs::default();
    let mut costs = vec![point.cost];
    while tracker.epochs < until && aided_step(tracker, &mut rule, point)? {
        costs.push(point.cost);
        let before = costs.iter().nth_back(STUCK_STEPS);
        if before.is_some_and(|before| point.cost > (1.0 - STUCK_FALL) * before) {
            break;
        }
    }
    Ok(())
}

/// Moves the first layer's weights at random, so that its logits move by this rms.
fn kick(setup: &Setup, mut weights: Vec<f64>, rms: f64, random: &mut Random) -> Vec<f64> {
    let problem = setup.problem;
    let scales = &setup.scales[problem.shape().first().weights.clone()];
    let kick: Vec<f64> = scales.iter().map(|scale| scale * random.normal()).collect();
    let moved = slices::norm(&problem.first_logits(&kick)) / (problem.layer_size() as f64).sqrt();
    let factor = if moved > 0.0 { rms / moved } else { 0.0 };
    slices::add_scaled(&mut weights, &factor, &kick);
    weights
}
