//! Step control for an explicit pair, in the maximum norm.

use super::control::{Effort, relative};
use super::pair::EmbeddedPair;
use super::tableau::Row;
use super::{Breakdown, Stepper, System};
use crate::math::linalg::slices;

/// The first step tried changes no entry by more than this share of its scale, to first order.
const FIRST_CHANGE: f64 = 0.1;
/// Aims below the step that would just meet the tolerance, since a rejection wastes a whole step.
const SAFETY: f64 = 0.9;
/// The power law holds only near the step that was tried, so no step differs from it by more than these.
const LEAST_FACTOR: f64 = 0.2;
const MOST_FACTOR: f64 = 5.0;
/// The weight of the coarse estimate, as Dormand and Prince chose it.
const COARSE_SHARE: f64 = 0.1;
/// After so many steps in a row that are not held back, those before no longer count.
const FREE_STEPS: u32 = 6;

/// Runs of a pair.
#[derive(Clone, Debug)]
pub(super) struct Explicit {
    pair: &'static EmbeddedPair,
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
    pub fn new(pair: &'static EmbeddedPair, dimension: usize, tolerance: f64) -> Self {
        Self {
            pair,
            stepper: Stepper::new(pair.method, dimension, &()),
            tolerance,
            next: None,
            held_steps: 0,
            free_steps: 0,
            trial: vec![0.0; dimension],
            last_stage: vec![0.0; dimension],
            error: vec![0.0; dimension],
        }
    }

    pub fn pair(&self) -> &'static EmbeddedPair {
        self.pair
    }

    /// Forgets the last run.
    pub fn restart(&mut self) {
        self.next = None;
        self.held_steps = 0;
        self.free_steps = 0;
    }

    /// Carries on the run of another pair, with as long a step for each stage.
    pub fn take_over(&mut self, other: &Self) {
        let ratio = self.pair.method.stages() as f64 / other.pair.method.stages() as f64;
        self.restart();
        self.next = other.next.map(|step| step * ratio);
        self.stepper.stages.row_mut(0).copy_from_slice(other.stepper.stages.row(0));
    }

    /// The evaluations of the steps that stability has lately held back.
    pub fn held_evaluations(&self) -> u64 {
        self.held_steps * self.pair.method.stages() as u64
    }

    /// The evaluations that this time would take at the present pace.
    pub fn evaluations_for(&self, time: f64) -> f64 {
        self.next.map_or(0.0, |step| self.pair.method.stages() as f64 * time / step)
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
            effort.evaluations += self.pair.method.stages() as u64;
            let error = effort.tolerate(self.attempt(system, time, step, state))?;
            let excess = error.map_or(f64::INFINITY, |error| error / self.tolerance);
            let factor = self.step_factor(excess);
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
        if step * of_velocities > self.pair.held_back * distance(&self.trial, &self.stepper.trial) {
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
        let error = self.estimate(system, step, self.pair.error_weights);
        Ok(match self.pair.coarse_weights {
            Some(weights) if error > 0.0 => {
                let coarse = self.estimate(system, step, weights);
                error * (error / error.hypot(COARSE_SHARE * coarse))
            }
            _ => error,
        })
    }

    /// The size of h Σ eⱼ kⱼ.
    fn estimate(&mut self, system: &impl System<f64>, step: f64, weights: Row) -> f64 {
        self.error.fill(0.0);
        let stages = self.stepper.stages.values().chunks(self.error.len());
        for (stage, &(numerator, denominator)) in stages.chain([&self.last_stage[..]]).zip(weights)
        {
            if numerator != 0 {
                let weight = step * numerator as f64 / denominator as f64;
                slices::add_scaled(&mut self.error, &weight, stage);
            }
        }
        relative(system, &self.trial, &self.error)
    }

    /// What to multiply a step by, if its error was `excess` times the tolerance.
    fn step_factor(&self, excess: f64) -> f64 {
        if excess.is_nan() {
            return LEAST_FACTOR;
        }
        (SAFETY * excess.powf(-1.0 / self.pair.error_order)).clamp(LEAST_FACTOR, MOST_FACTOR)
    }
}
