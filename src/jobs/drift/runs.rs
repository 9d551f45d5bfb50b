//! One scheme's runs, in `f64` and in more bits.

use crate::base::progress::Progress;
use crate::dynamics::{Chart, Flow, Problem};
use crate::jobs::plan::Plan;
use crate::math::linalg::slices;
use crate::math::number::{Pair, Real, Sigmoid, ratio};
use crate::math::ode::{self, Adaptive, Fixed, Integrator, Method, Stepper};
use rug::Float;
use serde::Serialize;
use std::ops::ControlFlow;

/// Bits that a run may lose to rounding.
const LOST_BITS: i32 = 16;
const ADAPTIVE_STEPS: u64 = 1_000_000;
/// Enough to cross a hundred kinks of ReLU. Sliding along one would use up any number.
const KINKED_STEPS: u64 = 10_000;
/// Roundings of the state by which an `f64` run may move, times the root of its evaluations.
pub const FLOOR_ROUNDINGS: f64 = 30.0;
/// Step control may decide otherwise on another processor, and its error is then this many tolerances.
const FLOOR_TOLERANCES: f64 = 10.0;

/// One method in one chart at one step. Errors are the largest over the final logits and upper weights,
/// and are `None` where a run broke down.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    /// The method.
    pub method: Method,
    /// The chart.
    pub chart: Chart,
    /// The step of a fixed-step method.
    pub step: Option<f64>,
    /// The tolerance of the adaptive one.
    pub tolerance: Option<f64>,
    /// Evaluations of the field.
    pub evaluations: u64,
    /// The largest distance of H(t) from H(0) e^(-(k + λ)t).
    pub drift: Option<f64>,
    /// The `f64` run against the reference.
    pub error: Option<f64>,
    /// The same scheme in more bits against the reference.
    pub truncation: Option<f64>,
    /// The `f64` run against that.
    pub rounding: Option<f64>,
    /// log₂ of the ratio of the truncation at twice the step to this one.
    pub order: Option<f64>,
}

impl Trial {
    /// The size up to which its drift and error can differ between processors.
    pub fn floor(&self, plan: &Plan) -> f64 {
        let size = 1.0 + slices::norm(&plan.start.values);
        let rounding = FLOOR_ROUNDINGS * f64::EPSILON * size * (self.evaluations as f64).sqrt();
        rounding + FLOOR_TOLERANCES * self.tolerance.unwrap_or(0.0)
    }
}

/// The trials of each scheme together.
pub fn by_scheme(trials: &[Trial]) -> impl Iterator<Item = &[Trial]> {
    trials.chunk_by(|a, b| a.method == b.method && a.chart == b.chart)
}

pub fn gap(a: &[Float], b: &[Float]) -> f64 {
    slices::largest(a.iter().zip(b).map(|(a, b)| (a.clone() - b).to_f64().abs()))
}

/// An order-5 run in more bits, at half the finest step.
pub struct Reference {
    pub end: Vec<Float>,
    /// Its distance from the same run at twice its step, which errs about 32 times more.
    pub error: f64,
}

/// What the runs share. Each gives `None` if it breaks down or is interrupted.
pub struct Bench<'a> {
    pub problem: &'a Problem,
    pub plan: Plan,
    pub bits: u32,
    pub progress: &'a Progress,
}

/// A completed run in `f64`.
struct Watched {
    drift: f64,
    end: Vec<Float>,
}

impl Bench<'_> {
    pub fn size(&self) -> f64 {
        1.0 + slices::max_norm(&self.plan.start.values)
    }

    /// What rounding can amount to in a precise run.
    pub fn noise(&self) -> f64 {
        self.size() * f64::from(LOST_BITS - self.bits as i32).exp2()
    }

    pub fn reference(&self, chart: Chart, finest: u64) -> Option<Reference> {
        let (coarser, finer) = rayon::join(
            || self.precise(Method::Adaptive, chart, finest),
            || self.precise(Method::Adaptive, chart, 2 * finest),
        );
        let end = finer?;
        Some(Reference { error: gap(&coarser?, &end), end })
    }

    /// The final logits and upper weights in the bench's bits.
    pub fn precise(&self, method: Method, chart: Chart, steps: u64) -> Option<Vec<Float>> {
        if self.bits != Pair::BITS {
            return self.run_over(method, chart, steps, &self.bits);
        }
        Some(self.run_over::<Pair>(method, chart, steps, &())?.iter().map(Pair::widened).collect())
    }

    fn run_over<T: Real + Sigmoid>(
        &self,
        method: Method,
        chart: Chart,
        steps: u64,
        context: &T::Context,
    ) -> Option<Vec<T>> {
        let k = (self.plan.k > 0.0).then(|| T::from_f64(self.plan.k, context));
        let mut flow = self.problem.flow_over(chart, k, context);
        let variables =
            flow.enter(&self.plan.start.map(|&value| T::from_f64(value, context))).ok()?;
        let stepper = &mut Stepper::new(method, variables.len(), context);
        self.finish(
            Fixed { stepper, steps: self.steps(steps, context) },
            &mut flow,
            variables,
            |_, _, _| (),
        )
    }

    pub fn steps<T: Real + Sigmoid>(
        &self,
        count: u64,
        context: &T::Context,
    ) -> impl Iterator<Item = ode::Step<T>> {
        let length = T::from_f64(self.plan.until, context)
            * &T::from_ratio(&ratio(1, count as i64), context);
        ode::even_steps(length, count, context)
    }

    /// The final logits and upper weights, showing `visit` each step on the way.
    pub fn finish<T: Real + Sigmoid>(
        &self,
        integrator: impl Integrator<T, Flow<T>>,
        flow: &mut Flow<T>,
        mut variables: Vec<T>,
        mut visit: impl FnMut(&mut Flow<T>, &T, &[T]),
    ) -> Option<Vec<T>> {
        let mut last_time = None;
        let observe = |flow: &mut Flow<T>, time: &T, variables: &[T]| {
            visit(flow, time, variables);
            last_time = Some(time.clone());
            if self.progress.interrupted() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        ode::drive(integrator, flow, &mut variables, observe).ok()?.continue_value()?;
        Some(flow.leave(&last_time?, &variables).values)
    }

    fn watch(
        &self,
        integrator: impl Integrator<f64, Flow>,
        flow: &mut Flow,
        variables: Vec<f64>,
    ) -> Option<Watched> {
        let mut drift = 0.0;
        let end = self.finish(integrator, flow, variables, |flow, time, variables| {
            let state = flow.leave(time, variables).values;
            let now = self.problem.departure(
                &self.plan.start.values,
                self.problem.remaining(self.plan.k, *time),
                &state,
            );
            drift = slices::largest([drift, now.drift]);
        })?;
        Some(Watched {
            drift,
            end: end.iter().map(|&value| Float::with_val(self.bits, value)).collect(),
        })
    }

    /// Whether a ReLU turns on or off on some sample, in a run of so many steps.
    pub fn meets_kink(&self, steps: u64) -> bool {
        let model = self.problem.model();
        if model.is_smooth() {
            return false;
        }
        let pattern = |flow: &mut Flow, state: &[f64]| {
            flow.field().cost(state);
            let mut pattern = Vec::new();
            for (layer, activation) in model.hidden_activations().iter().enumerate() {
                if !activation.is_smooth() {
                    let outputs = flow.field().network().activations(layer);
                    pattern.extend(outputs.values().iter().map(|&output| output > 0.0));
                }
            }
            pattern
        };
        let mut flow = self.problem.flow(Chart::Logits, self.plan.k);
        let start = self.plan.start.values.clone();
        let first = pattern(&mut flow, &start);
        let stepper = &mut Stepper::new(Method::Rk4, start.len(), &());
        let mut has_changed = false;
        self.finish(
            Fixed { stepper, steps: self.steps(steps, &()) },
            &mut flow,
            start,
            |flow, _, state| {
                has_changed |= pattern(flow, state) != first;
            },
        );
        has_changed
    }

    pub fn fixed(&self, method: Method, chart: Chart, steps: u64, reference: &[Float]) -> Trial {
        let mut flow = self.problem.flow(chart, self.plan.k);
        let run = flow.enter(&self.plan.start).ok().and_then(|variables| {
            let stepper = &mut Stepper::new(method, variables.len(), &());
            self.watch(Fixed { stepper, steps: self.steps(steps, &()) }, &mut flow, variables)
        });
        let precise = self.precise(method, chart, steps);
        Trial {
            step: Some(self.plan.until / steps as f64),
            evaluations: steps * method.stages() as u64,
            truncation: precise.as_ref().map(|precise| gap(precise, reference)),
            rounding: precise.zip(run.as_ref()).map(|(precise, run)| gap(&precise, &run.end)),
            ..trial(method, chart, run, reference)
        }
    }

    pub fn controlled(
        &self,
        method: Method,
        chart: Chart,
        tolerance: f64,
        reference: &[Float],
    ) -> Trial {
        let mut flow = self.problem.flow(chart, self.plan.k);
        let mut evaluations = 0;
        let run = flow.enter(&self.plan.start).ok().and_then(|variables| {
            let steps =
                if self.problem.model().is_smooth() { ADAPTIVE_STEPS } else { KINKED_STEPS };
            let mut adaptive = Adaptive::of(method, variables.len(), tolerance, steps);
            let run =
                self.watch(ode::until(&mut adaptive, self.plan.until), &mut flow, variables)?;
            evaluations = adaptive.evaluations();
            Some(run)
        });
        Trial { tolerance: Some(tolerance), evaluations, ..trial(method, chart, run, reference) }
    }
}

fn trial(method: Method, chart: Chart, run: Option<Watched>, reference: &[Float]) -> Trial {
    Trial {
        method,
        chart,
        step: None,
        tolerance: None,
        evaluations: 0,
        drift: run.as_ref().map(|run| run.drift),
        error: run.map(|run| gap(&run.end, reference)),
        truncation: None,
        rounding: None,
        order: None,
    }
}
