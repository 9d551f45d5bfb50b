//! What a run is held to, and what earns it a pass.

use super::{Case, Settings};
use crate::dynamics::{Chart, Form};
use crate::math::ode::Method;

/// A pass needs that an error of this share in the speed, and in k, would have been `MARGIN` budgets.
pub const SHARE: f64 = 0.1;
pub const MARGIN: f64 = 2.0;
/// What two right implementations of one scheme may differ by in doubles, in an output.
pub const REPLAY: f64 = 1e-12;
/// Roundings of a state on its way into and out of a window, beside one for each step.
pub const STATE_ROUNDINGS: f64 = 4.0;

/// A fixed-step method in a chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scheme {
    /// The method.
    pub method: Method,
    /// The variables that it steps.
    pub chart: Chart,
}

impl Scheme {
    /// Every scheme that could have made the run, and differs from the others on it.
    pub(super) fn all(case: &Case) -> impl Iterator<Item = Self> + use<> {
        let charts = Self::charts(case);
        Method::FIXED
            .into_iter()
            .flat_map(move |method| charts.iter().map(move |&chart| Self { method, chart }))
    }

    /// Unless something decays off Γ₀, the weights and the logits are related linearly, and step alike.
    pub(super) fn charts(case: &Case) -> &'static [Chart] {
        let decays = case.can_leave_manifold() && case.rate() + case.decay() > 0.0;
        match (case.problem.is_invertible(), decays) {
            _ if case.form() == Form::Weights => &[Chart::Split],
            (true, false) => &[Chart::Logits, Chart::Outputs],
            (true, true) => &[Chart::Logits, Chart::Outputs, Chart::Split],
            (false, false) => &[Chart::Logits],
            (false, true) => &[Chart::Logits, Chart::Split],
        }
    }
}

/// What a run is held to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Each step of this scheme, to rounding.
    Replay(Scheme),
    /// The true flow, within twice the error of Euler's method at the declared step.
    StepBudget,
    /// The true flow, within the tolerance.
    Tolerance,
}

impl Rule {
    /// The rule of a run whose settings name no fixed-step method.
    pub(crate) fn true_flow(settings: &Settings) -> Option<Self> {
        match (settings.method, settings.step) {
            (Some(method), _) if method.is_fixed() => None,
            (None, Some(_)) => Some(Self::StepBudget),
            _ => Some(Self::Tolerance),
        }
    }

    /// The scheme that is replayed.
    pub fn scheme(self) -> Option<Scheme> {
        if let Self::Replay(scheme) = self { Some(scheme) } else { None }
    }
}
