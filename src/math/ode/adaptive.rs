//! Step control for the Dormand-Prince pair.

use super::tableau::ERROR_WEIGHTS;
use super::{Breakdown, Method, Stepper, System};
use crate::math::linalg::slices;

/// A run that keeps striking the edge of its domain has reached it, whatever the step.
const BREAKDOWNS: u32 = 100;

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
    last_stage: Vec<f64>,
    error: Vec<f64>,
}

impl Adaptive {
    /// An integrator for `dimension` numbers that gives a run `budget` attempts at a step.
    pub fn new(dimension: usize, tolerance: f64, budget: u64) -> Self {
        let [trial, last_stage, error] = [(); 3].map(|()| vec![0.0; dimension]);
        let stepper = Stepper::new(Method::Adaptive, dimension, &());
        Self {
            stepper,
            tolerance,
            budget,
            next: None,
            attempts: 0,
            breakdowns: 0,
            trial,
            last_stage,
            error,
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
                0.1 / relative(system, state, self.stepper.stages.row(0))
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
                Err(breakdown) if self.breakdowns == BREAKDOWNS => return Err(breakdown),
                Err(_) => {
                    self.breakdowns += 1;
                    f64::INFINITY
                }
            };
            let factor =
                if excess.is_nan() { 0.2 } else { (0.9 * excess.powf(-0.2)).clamp(0.2, 5.0) };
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
        for (stage, &(above, below)) in stages.zip(ERROR_WEIGHTS) {
            slices::add_scaled(&mut self.error, &(step * above as f64 / below as f64), stage);
        }
        Ok(relative(system, &self.trial, &self.error))
    }
}

fn relative(system: &impl System<f64>, state: &[f64], change: &[f64]) -> f64 {
    slices::largest(
        state
            .iter()
            .zip(change)
            .enumerate()
            .map(|(index, (&value, change))| change.abs() / system.scale(index, value)),
    )
}
