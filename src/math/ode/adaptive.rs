//! Step control for the Dormand-Prince pair: the elementary controller, in the maximum norm.

use super::tableau::ERROR_WEIGHTS;
use super::{Breakdown, Method, Stepper, System};
use crate::math::linalg::slices;

/// A run that keeps striking the edge of its domain has reached it, whatever the step.
const MOST_BREAKDOWNS: u32 = 100;
/// The first step tried changes no entry by more than this share of its scale, to first order.
const FIRST_CHANGE: f64 = 0.1;
/// The error estimate is that of the fourth-order solution, so it goes as the fifth power of the step.
const ERROR_ORDER: f64 = 5.0;
/// Aims below the step that would just meet the tolerance, since a rejection wastes a whole step.
const SAFETY: f64 = 0.9;
/// The power law holds only near the step that was tried, so no step differs from it by more than these.
const LEAST_FACTOR: f64 = 0.2;
const MOST_FACTOR: f64 = 5.0;

/// Takes steps whose estimated error stays within a tolerance in every entry.
#[derive(Clone, Debug)]
pub struct Adaptive {
    stepper: Stepper<f64>,
    tolerance: f64,
    budget: u64,
    /// The step to try next; `None` until the first stage is known.
    next: Option<f64>,
    attempts: u64,
    breakdowns: u32,
    trial: Vec<f64>,
    /// The velocity at `trial`, which is also the first stage of the next step.
    last_stage: Vec<f64>,
    error: Vec<f64>,
}

impl Adaptive {
    /// An integrator for `dimension` numbers that gives a run `budget` attempts at a step.
    pub fn new(dimension: usize, tolerance: f64, budget: u64) -> Self {
        Self {
            stepper: Stepper::new(Method::Adaptive, dimension, &()),
            tolerance,
            budget,
            next: None,
            attempts: 0,
            breakdowns: 0,
            trial: vec![0.0; dimension],
            last_stage: vec![0.0; dimension],
            error: vec![0.0; dimension],
        }
    }

    /// Evaluations of the field in the current run.
    pub fn evaluations(&self) -> u64 {
        1 + self.attempts * Method::Adaptive.stages() as u64
    }

    /// Forgets the last run.
    pub(super) fn restart(&mut self) {
        self.next = None;
        self.attempts = 0;
        self.breakdowns = 0;
    }

    /// Takes the run's next step, not past `until`, and returns the new time.
    pub fn step(
        &mut self,
        system: &mut impl System<f64>,
        time: f64,
        until: f64,
        state: &mut [f64],
    ) -> Result<f64, Breakdown> {
        let mut wanted = match self.next {
            Some(step) => step,
            None => {
                system.velocity(&time, state, self.stepper.stages.row_mut(0))?;
                FIRST_CHANGE / relative(system, state, self.stepper.stages.row(0))
            }
        };
        loop {
            let step = wanted.min(until - time);
            if self.attempts == self.budget || time + step == time {
                return Err(Breakdown::Stalled);
            }
            self.attempts += 1;
            let excess = match self.attempt(system, time, step, state) {
                Ok(error) => error / self.tolerance,
                Err(breakdown) if self.breakdowns == MOST_BREAKDOWNS => return Err(breakdown),
                Err(_) => {
                    self.breakdowns += 1;
                    f64::INFINITY
                }
            };
            let factor = step_factor(excess);
            if excess <= 1.0 {
                // A step that was cut short to land on `until` says nothing against a longer one.
                self.next =
                    Some(if step < wanted && wanted.is_finite() { wanted } else { step * factor });
                state.copy_from_slice(&self.trial);
                self.stepper.stages.row_mut(0).copy_from_slice(&self.last_stage);
                return Ok(if step == until - time { until } else { time + step });
            }
            wanted = step * factor;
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

/// The largest entry of `change`, each over its scale at `state`.
fn relative(system: &impl System<f64>, state: &[f64], change: &[f64]) -> f64 {
    slices::largest(
        state
            .iter()
            .zip(change)
            .enumerate()
            .map(|(index, (&value, change))| change.abs() / system.scale(index, value)),
    )
}
