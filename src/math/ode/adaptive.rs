//! Step control: one explicit pair, the implicit method, or whichever of them turns out cheapest.

use super::bdf::Bdf;
use super::control::Effort;
use super::explicit::Explicit;
use super::pair::{EIGHTH_ORDER, FIFTH_ORDER};
use super::{Breakdown, Method, System};

/// So many evaluations must have gone into steps that stability held back, in a row or nearly so.
const STIFF_EVALUATIONS: u64 = 36;
/// The implicit method takes about so many evaluations over the sixth root of the tolerance, with its
/// start at order 1 and its Jacobians.
const IMPLICIT_EVALUATIONS: f64 = 50.0;
/// The eighth order is cheaper up to this tolerance, with at least so many evaluations to go.
const TIGHT_TOLERANCE: f64 = 2e-6;
const LONG_RUN_EVALUATIONS: f64 = 24.0;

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
    /// The pair that is not in use, where a run may change between them.
    spare: Option<Explicit>,
    implicit: Option<Bdf>,
    stiff_from: Option<f64>,
}

impl Adaptive {
    /// The Dormand-Prince pair for `dimension` numbers, which gives a run `budget` attempts at a step.
    pub fn new(dimension: usize, tolerance: f64, budget: u64) -> Self {
        Self::of(Method::Adaptive, dimension, tolerance, budget)
    }

    /// The same for any method with step control. A run gets the evaluations of `budget` steps of order 5.
    pub fn of(method: Method, dimension: usize, tolerance: f64, budget: u64) -> Self {
        let policy = match method {
            Method::Stiff => Policy::Assume,
            Method::Auto => Policy::Change,
            _ => Policy::Ignore,
        };
        let pair = if method == Method::Dop853 { &EIGHTH_ORDER } else { &FIFTH_ORDER };
        Self {
            policy,
            tolerance,
            effort: Effort::new(budget.saturating_mul(Method::Adaptive.stages() as u64)),
            explicit: Explicit::new(pair, dimension, tolerance),
            spare: None,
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

    /// The method of the current run's last step.
    pub fn method(&self) -> Method {
        if self.stiff_from.is_some() { Method::Stiff } else { self.explicit.pair().method }
    }

    /// Forgets the last run.
    pub(super) fn restart(&mut self) {
        if let Some(fifth) =
            self.spare.as_mut().filter(|spare| spare.pair().method == Method::Adaptive)
        {
            std::mem::swap(fifth, &mut self.explicit);
        }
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
        if self.repays_eighth_order(until - time) {
            let eighth = self
                .spare
                .get_or_insert_with(|| Explicit::new(&EIGHTH_ORDER, state.len(), self.tolerance));
            eighth.take_over(&self.explicit);
            std::mem::swap(eighth, &mut self.explicit);
        }
        match &mut self.implicit {
            Some(implicit) => implicit.step(system, &mut self.effort, time, until, state),
            None => self.explicit.step(system, &mut self.effort, time, until, state),
        }
    }

    fn repays_eighth_order(&self, time_left: f64) -> bool {
        matches!(self.policy, Policy::Change | Policy::Stall)
            && self.method() == Method::Adaptive
            && self.tolerance <= TIGHT_TOLERANCE
            && self.explicit.evaluations_for(time_left) >= LONG_RUN_EVALUATIONS
    }

    fn is_stiff(&self, time_left: f64) -> bool {
        let held = self.explicit.held_evaluations();
        let explicit_cost = held as f64 + self.explicit.evaluations_for(time_left);
        let implicit_cost = IMPLICIT_EVALUATIONS / self.tolerance.cbrt().sqrt();
        match self.policy {
            Policy::Ignore => false,
            Policy::Assume => true,
            Policy::Change | Policy::Stall => {
                held >= STIFF_EVALUATIONS
                    && explicit_cost > implicit_cost.min(self.effort.most_evaluations as f64)
            }
        }
    }
}
