//! Step control: explicit, implicit, or the first until the system turns out to be stiff.

use super::bdf::Bdf;
use super::control::Effort;
use super::explicit::Explicit;
use super::{Breakdown, Method, System};

/// So many steps in a row, or nearly in a row, must be held back by stability.
const STIFF_STEPS: u64 = 15;
/// The implicit method starts at order 1 and needs Jacobians. That is repaid where stability would
/// hold back more explicit steps than these.
const WORTHWHILE_STEPS: u64 = 400;

/// What a run does about stiffness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Policy {
    Ignore,
    Assume,
    Change,
    Stall,
}

/// Takes steps whose estimated error stays within a tolerance in every entry.
#[derive(Clone, Debug)]
pub struct Adaptive {
    policy: Policy,
    tolerance: f64,
    effort: Effort,
    explicit: Explicit,
    implicit: Option<Bdf>,
    stiff_from: Option<f64>,
}

impl Adaptive {
    /// The Dormand-Prince pair for `dimension` numbers, which gives a run `budget` attempts at a step.
    pub fn new(dimension: usize, tolerance: f64, budget: u64) -> Self {
        Self::of(Method::Adaptive, dimension, tolerance, budget)
    }

    /// The same for any method with step control. A run gets the evaluations of `budget` explicit steps.
    pub fn of(method: Method, dimension: usize, tolerance: f64, budget: u64) -> Self {
        let policy = match method {
            Method::Stiff => Policy::Assume,
            Method::Auto => Policy::Change,
            _ => Policy::Ignore,
        };
        Self {
            policy,
            tolerance,
            effort: Effort::new(budget.saturating_mul(Method::Adaptive.stages() as u64)),
            explicit: Explicit::new(dimension, tolerance),
            implicit: None,
            stiff_from: None,
        }
    }

    /// Stalls where [`Method::Auto`] would change, so that the caller can choose other variables.
    pub(crate) fn stalling_if_stiff(self) -> Self {
        Self { policy: Policy::Stall, ..self }
    }

    /// Evaluations of the field in the current run, with those that went into Jacobians.
    pub fn evaluations(&self) -> u64 {
        self.effort.evaluations
    }

    /// The time from which the current run is taken as stiff.
    pub fn stiff_from(&self) -> Option<f64> {
        self.stiff_from
    }

    /// Forgets the last run.
    pub(super) fn restart(&mut self) {
        self.effort = Effort::new(self.effort.most_evaluations);
        self.explicit.restart();
        self.implicit = None;
        self.stiff_from = None;
    }

    /// Takes the run's next step, not past `until`, and returns the new time.
    pub fn step(
        &mut self,
        system: &mut impl System<f64>,
        time: f64,
        until: f64,
        state: &mut [f64],
    ) -> Result<f64, Breakdown> {
        if self.implicit.is_none() && self.is_stiff(until - time) {
            self.stiff_from = Some(time);
            if self.policy == Policy::Stall {
                return Err(Breakdown::Stalled);
            }
            let mut velocity = state.to_vec();
            self.effort.counting(system).velocity(&time, state, &mut velocity)?;
            self.implicit = Some(Bdf::new(system, state, &velocity, self.tolerance, until - time));
        }
        match &mut self.implicit {
            Some(implicit) => implicit.step(system, &mut self.effort, time, until, state),
            None => self.explicit.step(system, &mut self.effort, time, until, state),
        }
    }

    fn is_stiff(&self, time_left: f64) -> bool {
        let held = self.explicit.held_steps();
        let budget = self.effort.most_evaluations / Method::Adaptive.stages() as u64;
        let steps = held as f64 + self.explicit.steps_for(time_left);
        match self.policy {
            Policy::Ignore => false,
            Policy::Assume => true,
            Policy::Change | Policy::Stall => {
                held >= STIFF_STEPS && steps > WORTHWHILE_STEPS.min(budget) as f64
            }
        }
    }
}
