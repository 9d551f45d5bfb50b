//! Step control for the Dormand-Prince pair: the elementary controller, in the maximum norm.

use super::control::{Effort, relative};
use super::tableau::ERROR_WEIGHTS;
use super::{Breakdown, Method, Stepper, System};
use crate::math::linalg::slices;

/// The first step tried changes no entry by more than this share of its scale, to first order.
const FIRST_CHANGE: f64 = 0.1;
/// The error estimate is that of the fourth-order solution, so it goes as the fifth power of the step.
const ERROR_ORDER: f64 = 5.0;
/// Aims below the step that would just meet the tolerance, since a rejection wastes a whole step.
const SAFETY: f64 = 0.9;
/// The power law holds only near the step that was tried, so no step differs from it by more than these.
const LEAST_FACTOR: f64 = 0.2;
const MOST_FACTOR: f64 = 5.0;
/// A mode with |hλ| above this cannot be followed to any tolerance, so it has decayed, and only
/// stability, which ends at 3.3, keeps the step so short.
const HELD_BACK: f64 = 1.0;
/// After so many steps in a row that are not held back, those before no longer count.
const FREE_STEPS: u32 = 6;

/// Runs of the pair.
#[derive(Clone, Debug)]
pub(super) struct Explicit {
    stepper: Stepper<f64>,
    tolerance: f64,
    /// The step to try next; `None` until the first stage is known.
    next: Option<f64>,
    held_steps: u64,
    free_steps: u32,
    trial: Vec<f64>,
    /// The velocity at `trial`, which is also the first stage of the next step.
    last_stage: Vec<f64>,
    error: Vec<f64>,
}

impl Explicit {
    pub fn new(dimension: usize, tolerance: f64) -> Self {
        Self {
            stepper: Stepper::new(Method::Adaptive, dimension, &()),
            tolerance,
            next: None,
            held_steps: 0,
            free_steps: 0,
            trial: vec![0.0; dimension],
            last_stage: vec![0.0; dimension],
            error: vec![0.0; dimension],
        }
    }

    /// Forgets the last run.
    pub fn restart(&mut self) {
        self.next = None;
        self.held_steps = 0;
        self.free_steps = 0;
    }

    /// The steps that stability has lately held back.
    pub fn held_steps(&self) -> u64 {
        self.held_steps
    }

    /// The steps that this time would take at the present pace.
    pub fn steps_for(&self, time: f64) -> f64 {
        self.next.map_or(0.0, |step| time / step)
    }

    /// Takes the run's next step, not past `until`, and returns the new time.
    pub fn step(
        &mut self,
        system: &mut impl System<f64>,
        effort: &mut Effort,
        time: f64,
        until: f64,
        state: &mut [f64],
    ) -> Result<f64, Breakdown> {
        let mut wanted = match self.next {
            Some(step) => step,
            None => {
                effort.counting(system).velocity(&time, state, self.stepper.stages.row_mut(0))?;
                FIRST_CHANGE / relative(system, state, self.stepper.stages.row(0))
            }
        };
        loop {
            let step = wanted.min(until - time);
            effort.require_more(time, step)?;
            effort.evaluations += Method::Adaptive.stages() as u64;
            let error = effort.tolerate(self.attempt(system, time, step, state))?;
            let excess = error.map_or(f64::INFINITY, |error| error / self.tolerance);
            let factor = step_factor(excess);
            if excess <= 1.0 {
                // A step that was cut short to land on `until` says nothing against a longer one.
                self.next =
                    Some(if step < wanted && wanted.is_finite() { wanted } else { step * factor });
                self.watch_stability(step);
                state.copy_from_slice(&self.trial);
                self.stepper.stages.row_mut(0).copy_from_slice(&self.last_stage);
                return Ok(if step == until - time { until } else { time + step });
            }
            wanted = step * factor;
        }
    }

    /// The last two stages are at one time, so their difference over that of their states is about |λ|.
    fn watch_stability(&mut self, step: f64) {
        let mut distance = |a: &[f64], b: &[f64]| {
            slices::assign(&mut self.error, a, b, |a, b| a - b);
            slices::norm(&self.error)
        };
        let stages = &self.stepper.stages;
        let of_velocities = distance(&self.last_stage, stages.row(stages.rows() - 1));
        if step * of_velocities > HELD_BACK * distance(&self.trial, &self.stepper.trial) {
            self.held_steps += 1;
            self.free_steps = 0;
        } else if self.free_steps + 1 < FREE_STEPS {
            self.free_steps += 1;
        } else {
            self.held_steps = 0;
        }
    }

    /// The estimated error of a trial step.
    fn attempt(
        &mut self,
        system: &mut impl System<f64>,
        time: f64,
        step: f64,
        state: &[f64],
    ) -> Result<f64, Breakdown> {
        self.trial.copy_from_slice(state);
        self.stepper.finish(system, &time, &step, &mut self.trial)?;
        system.velocity(&(time + step), &self.trial, &mut self.last_stage)?;
        self.error.fill(0.0);
        let stages = self.stepper.stages.values().chunks(state.len()).chain([&self.last_stage[..]]);
        for (stage, &(numerator, denominator)) in stages.zip(ERROR_WEIGHTS) {
            let weight = step * numerator as f64 / denominator as f64;
            slices::add_scaled(&mut self.error, &weight, stage);
        }
        Ok(relative(system, &self.trial, &self.error))
    }
}

/// What to multiply a step by, if its error was `excess` times the tolerance.
fn step_factor(excess: f64) -> f64 {
    if excess.is_nan() {
        return LEAST_FACTOR;
    }
    (SAFETY * excess.powf(-1.0 / ERROR_ORDER)).clamp(LEAST_FACTOR, MOST_FACTOR)
}
