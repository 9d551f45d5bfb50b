//! What the explicit and the implicit step control share: the size of an error, and the count of work.

use super::{Breakdown, System};
use crate::math::linalg::slices;

/// A run that keeps striking the edge of its domain has reached it, whatever the step.
const MOST_BREAKDOWNS: u32 = 100;

/// The work of one run, and its limit.
#[derive(Clone, Debug)]
pub(super) struct Effort {
    pub evaluations: u64,
    pub most_evaluations: u64,
    breakdowns: u32,
}

impl Effort {
    pub fn new(most_evaluations: u64) -> Self {
        Self { evaluations: 0, most_evaluations, breakdowns: 0 }
    }

    /// Stalls if the work is used up, or if this step would not move the time.
    pub fn require_more(&self, time: f64, step: f64) -> Result<(), Breakdown> {
        let moves = time + step > time;
        if moves && self.evaluations < self.most_evaluations {
            Ok(())
        } else {
            Err(Breakdown::Stalled)
        }
    }

    /// `None` for an attempt that broke down, while a shorter step may still mend that.
    pub fn tolerate<T>(&mut self, attempt: Result<T, Breakdown>) -> Result<Option<T>, Breakdown> {
        match attempt {
            Err(_) if self.breakdowns < MOST_BREAKDOWNS => {
                self.breakdowns += 1;
                Ok(None)
            }
            _ => attempt.map(Some),
        }
    }

    /// The system, with its evaluations counted here.
    pub fn counting<'a, S: System<f64>>(&'a mut self, system: &'a mut S) -> Counted<'a> {
        Counted { system, evaluations: &mut self.evaluations }
    }
}

/// A system of any type, so that the implicit solver is compiled once.
pub(super) struct Counted<'a> {
    system: &'a mut dyn System<f64>,
    evaluations: &'a mut u64,
}

impl System<f64> for Counted<'_> {
    fn velocity(&mut self, time: &f64, state: &[f64], out: &mut [f64]) -> Result<(), Breakdown> {
        *self.evaluations += 1;
        self.system.velocity(time, state, out)
    }

    fn stiff_part(&mut self, time: &f64, state: &[f64], out: &mut [f64]) -> Result<(), Breakdown> {
        *self.evaluations += 1;
        self.system.stiff_part(time, state, out)
    }

    fn admit(&self, state: &[f64]) -> Result<(), Breakdown> {
        self.system.admit(state)
    }

    fn scale(&self, index: usize, value: f64) -> f64 {
        self.system.scale(index, value)
    }
}

/// The largest entry of `change`, each over its scale at `state`.
pub(super) fn relative(system: &impl System<f64>, state: &[f64], change: &[f64]) -> f64 {
    slices::largest(
        state
            .iter()
            .zip(change)
            .enumerate()
            .map(|(index, (&value, change))| change.abs() / system.scale(index, value)),
    )
}
