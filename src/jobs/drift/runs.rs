//! One scheme's runs, in `f64` and in MPFR.

use crate::base::words::name;
use crate::dynamics::{Chart, Flow, Problem};
use crate::jobs::simulate::Plan;
use crate::math::linalg::slices;
use crate::math::number::Real;
use crate::math::ode::{Adaptive, Breakdown, Method, Stepper};
use rug::Float;
use serde::Serialize;

/// Bits that a run may lose to rounding.
const LOST_BITS: i32 = 16;

/// One method in one chart at one step. Errors are the largest over the final logits and upper weights.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub method: Method,
    pub chart: Chart,
    pub step: Option<f64>,
    pub tolerance: Option<f64>,
    pub evaluations: u64,
    pub drift: Option<f64>,
    pub error: Option<f64>,
    pub truncation: Option<f64>,
    pub rounding: Option<f64>,
    pub order: Option<f64>,
}

/// The final state, showing `visit` each on the way.
fn fixed_run<T: Real>(
    flow: &mut Flow<T>,
    method: Method,
    plan: &Plan,
    steps: u64,
    context: &T::Context,
    mut visit: impl FnMut(&mut Flow<T>, &T, &[T]),
) -> Result<Vec<T>, Breakdown> {
    let step = T::from_f64(plan.until, context)
        * &T::from_ratio(&crate::math::number::ratio(1, steps as i64), context);
    let time = |index: u64| T::from_integer(index as i64, context) * &step;
    let mut variables = flow.enter(&plan.position().map(|&value| T::from_f64(value, context)))?;
    let mut stepper = Stepper::new(method, variables.len(), context);
    for index in 0..steps {
        stepper.step(flow, &time(index), &step, &mut variables)?;
        visit(flow, &time(index + 1), &variables);
    }
    Ok(flow.leave(&time(steps), &variables).values)
}

pub fn by_scheme(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| (a.method, a.chart) == (b.method, b.chart))
}

pub fn gap(a: &[Float], b: &[Float]) -> f64 {
    slices::largest(a.iter().zip(b).map(|(a, b)| (a.clone() - b).to_f64().abs()))
}

pub struct Bench<'a> {
    pub problem: &'a Problem,
    pub plan: Plan,
    pub bits: u32,
}

/// An order-5 run in MPFR, at half the finest step.
pub struct Reference {
    pub end: Vec<Float>,
    /// Its distance from the same run at twice its step, which errs about 32 times more.
    pub doubt: f64,
}

impl Bench<'_> {
    pub fn reference(&self, chart: Chart, finest: u64) -> Result<Reference, Breakdown> {
        let (coarser, finer) = rayon::join(
            || self.precise(Method::Adaptive, chart, finest),
            || self.precise(Method::Adaptive, chart, 2 * finest),
        );
        let end = finer?;
        Ok(Reference { doubt: gap(&coarser?, &end), end })
    }

    /// What rounding can amount to in an MPFR run.
    pub fn noise(&self) -> f64 {
        (1.0 + slices::max_norm(&self.plan.start)) * f64::from(LOST_BITS - self.bits as i32).exp2()
    }

    pub fn precise(
        &self,
        method: Method,
        chart: Chart,
        steps: u64,
    ) -> Result<Vec<Float>, Breakdown> {
        let k = (self.plan.k > 0.0).then(|| Float::with_val(self.bits, self.plan.k));
        fixed_run(
            &mut self.problem.flow_over(chart, k, &self.bits),
            method,
            &self.plan,
            steps,
            &self.bits,
            |_, _, _| (),
        )
    }

    /// Runs `integrate` in `f64`, and returns its largest drift with its final state.
    fn watched(
        &self,
        chart: Chart,
        integrate: impl FnOnce(&mut Flow, &mut dyn FnMut(&mut Flow, &f64, &[f64])) -> Option<Vec<f64>>,
    ) -> Option<(f64, Vec<Float>)> {
        let mut drift = 0.0;
        let end =
            integrate(&mut self.problem.flow(chart, self.plan.k), &mut |flow, time, variables| {
                let decay = (-self.plan.k * time).exp();
                let (_, now) = self.problem.departure(
                    &self.plan.start,
                    decay,
                    &flow.leave(time, variables).values,
                );
                drift = slices::largest([drift, now]);
            })?;
        Some((drift, end.iter().map(|&value| Float::with_val(self.bits, value)).collect()))
    }

    pub fn fixed(&self, method: Method, chart: Chart, steps: u64, reference: &[Float]) -> Entry {
        let run = self.watched(chart, |flow, visit| {
            fixed_run(flow, method, &self.plan, steps, &(), visit).ok()
        });
        let precise = self.precise(method, chart, steps).ok();
        Entry {
            step: Some(self.plan.until / steps as f64),
            evaluations: steps * method.stages() as u64,
            truncation: precise.as_ref().map(|precise| gap(precise, reference)),
            rounding: precise.zip(run.as_ref()).map(|(precise, run)| gap(&precise, &run.1)),
            ..Entry::of(method, chart, run, reference)
        }
    }

    pub fn adaptive(&self, chart: Chart, tolerance: f64, reference: &[Float]) -> Entry {
        let mut evaluations = 0;
        let run = self.watched(chart, |flow, visit| {
            let mut variables = flow.enter(&self.plan.position()).ok()?;
            let mut time = 0.0;
            let mut adaptive = Adaptive::new(variables.len(), tolerance, 1_000_000);
            while time < self.plan.until {
                time = adaptive.step(flow, time, self.plan.until, &mut variables).ok()?;
                visit(flow, &time, &variables);
            }
            evaluations = adaptive.evaluations();
            Some(flow.leave(&time, &variables).values)
        });
        Entry {
            tolerance: Some(tolerance),
            evaluations,
            ..Entry::of(Method::Adaptive, chart, run, reference)
        }
    }
}

impl Entry {
    pub fn of(
        method: Method,
        chart: Chart,
        run: Option<(f64, Vec<Float>)>,
        reference: &[Float],
    ) -> Self {
        let (drift, error) = run.map(|(drift, end)| (drift, gap(&end, reference))).unzip();
        Self {
            method,
            chart,
            step: None,
            tolerance: None,
            evaluations: 0,
            drift,
            error,
            truncation: None,
            rounding: None,
            order: None,
        }
    }

    pub fn label(&self) -> String {
        format!("{} in {}", name(&self.method), name(&self.chart))
    }
}
