//! How the measured runs are stepped, and when they are looked at.

use crate::base::progress::Progress;
use crate::math::ode::{
    Adaptive, Breakdown, Controlled, Fixed, Method, Stepper, System, drive, even_steps,
};
use std::ops::ControlFlow;

/// The error allowed in one step, and in a whole run, which has room for a thousand steps' worth.
const TOLERANCE: f64 = 1e-11;
pub const LIMIT: f64 = 1e-8;
/// Each run is looked at so many times after its start.
pub const STOPS: usize = 16;
pub const STEP_BUDGET: u64 = 20_000;
/// Euler's steps from one stop to the next, which makes each a third of a safe step at most. With
/// a power of two the steps land on the stops exactly.
const STEPS_PER_STOP: usize = 16;

pub struct Pace {
    /// The stops, from 0.
    pub times: Vec<f64>,
    /// The length of Euler's steps; `None` under step control.
    pub step: Option<f64>,
}

impl Pace {
    pub fn new(until: f64, is_controlled: bool) -> Self {
        Self {
            times: (0..=STOPS).map(|stop| until * stop as f64 / STOPS as f64).collect(),
            step: (!is_controlled).then_some(until / (STOPS * STEPS_PER_STOP) as f64),
        }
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
            let steps = even_steps(step, (STOPS * STEPS_PER_STOP) as u64, &());
            drive(Fixed { stepper, steps }, system, &mut variables, observe)?
        } else {
            let next_stop = |_: &mut S, now: f64, _: &[f64]| {
                Ok(times.iter().copied().find(|&stop| stop > now).unwrap_or(now))
            };
            let mut adaptive = Adaptive::new(variables.len(), TOLERANCE, STEP_BUDGET);
            drive(Controlled::new(&mut adaptive, next_stop), system, &mut variables, observe)?
        };
        if end.is_break() || visited.len() < times.len() {
            Err(Breakdown::Stalled)
        } else {
            Ok(visited)
        }
    }
}
