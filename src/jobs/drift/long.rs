//! The drift of each fixed-step scheme over a training on all samples, against what theory allows it.
//!
//! | Chart | Allowed beside rounding |
//! |---|---|
//! | split | Nothing: the part off Γ₀ decays exactly |
//! | logits | r₀ times the error of R(-(k + λ)h)ⁿ, as H obeys a linear equation and R is the method's polynomial |
//! | outputs | The drift at twice the step over 2^(p - 1/2), as the drift is C hᵖ |

use super::order::SHORTENINGS;
use super::runs::{Bench, FLOOR_ROUNDINGS};
use crate::dynamics::{Chart, Flow};
use crate::jobs::plan::Plan;
use crate::jobs::verdict::{Measured, Verdict};
use crate::math::linalg::slices;
use crate::math::ode::{Fixed, Method, Stepper};
use serde::Serialize;

/// A run is looked at about so many times.
const STOPS: u64 = 100;
/// How far the order that two runs show may fall short: half way to the order below.
const SHORTFALL: f64 = 0.5;

/// The drift at one time.
#[derive(Clone, Copy, Debug)]
pub struct LongPoint {
    /// The time.
    pub time: f64,
    /// |H(t) - H(0) e^(-(k + λ)t)|.
    pub drift: f64,
    /// What rounding can amount to by then.
    pub floor: f64,
}

/// One scheme over many steps.
#[derive(Clone, Debug, Serialize)]
pub struct LongRun {
    /// The method.
    pub method: Method,
    /// The chart.
    pub chart: Chart,
    /// The step.
    pub step: f64,
    /// Their number.
    pub steps: u64,
    /// The largest drift; `None` if the run broke down at every step that was tried.
    pub drift: Option<f64>,
    /// The most that it may be.
    pub limit: Option<f64>,
    /// E at the start, without the decay of the first layer's weights.
    pub first_cost: f64,
    /// The same at the end.
    pub last_cost: Option<f64>,
    /// The drift along the way.
    #[serde(skip)]
    pub points: Vec<LongPoint>,
}

impl LongRun {
    /// The drift against its limit, unless the run broke down.
    pub fn measured(&self) -> Option<Measured> {
        Some(Measured { value: self.drift?, limit: self.limit? })
    }

    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        self.measured().map_or(Verdict::Inconclusive, Measured::verdict)
    }
}

/// What became of the long runs.
#[derive(Clone, Debug)]
pub enum LongRuns {
    /// Each fixed-step scheme's.
    Done(Vec<LongRun>),
    /// The kernel is {0}, so nothing can drift.
    NoIntegrals,
    /// No steps, or no fixed-step method, were asked for.
    Unwanted,
    /// They would take minutes, and their steps were left to us.
    TooCostly,
}

impl LongRuns {
    /// The runs, if there are any.
    pub fn runs(&self) -> &[LongRun] {
        if let Self::Done(runs) = self { runs } else { &[] }
    }

    /// Failed if a scheme drifts too far, else inconclusive if one broke down.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Done(runs) => Verdict::overall(runs.iter().map(LongRun::verdict)),
            _ => Verdict::Vacuous,
        }
    }
}

/// A run that reached its end.
struct Completed {
    points: Vec<LongPoint>,
    cost: f64,
}

impl Completed {
    fn largest(&self, of: impl Fn(&LongPoint) -> f64) -> f64 {
        slices::largest(self.points.iter().map(of))
    }
}

/// Takes so many steps of the plan's. As in the study of orders, they are shortened while the run
/// breaks down, or while in outputs a higher term of the error may lead.
pub fn run(bench: &Bench, method: Method, chart: Chart, steps: u64) -> LongRun {
    let attempt = |shortening: u32| {
        let step = bench.plan.step / f64::from(shortening);
        let plan = Plan { step, until: step * steps as f64, ..bench.plan.clone() };
        attempt(&Bench { plan, ..*bench }, method, chart, steps)
    };
    let mut run = attempt(SHORTENINGS[0]);
    for &shortening in &SHORTENINGS[1..] {
        if run.verdict() == Verdict::Passed || run.drift.is_some() && chart != Chart::Outputs {
            break;
        }
        run = attempt(shortening);
    }
    run
}

fn attempt(bench: &Bench, method: Method, chart: Chart, steps: u64) -> LongRun {
    let completed = complete(bench, method, chart, steps);
    let limit = completed.as_ref().and_then(|completed| {
        let allowed = match chart {
            Chart::Split => 0.0,
            Chart::Logits => completed.largest(|point| linear_drift(bench, method, point.time)),
            Chart::Outputs => {
                // Across a kink of ReLU every scheme has order 1 at best.
                let order = if bench.problem.model().is_smooth() { method.order() } else { 1 };
                let coarse = complete(bench, method, chart, steps / 2)?;
                coarse.largest(|point| point.drift) * (SHORTFALL - f64::from(order)).exp2()
            }
        };
        Some(allowed + completed.largest(|point| point.floor))
    });
    let completed = completed.filter(|_| limit.is_some_and(f64::is_finite));
    LongRun {
        method,
        chart,
        step: bench.plan.step,
        steps,
        drift: completed.as_ref().map(|run| run.largest(|point| point.drift)),
        limit,
        first_cost: bench.problem.flow(Chart::Logits, 0.0).field().cost(&bench.plan.start.values),
        last_cost: completed.as_ref().map(|run| run.cost),
        points: completed.map(|run| run.points).unwrap_or_default(),
    }
}

/// The drift of H' = -(k + λ)H. With as many stages as its order, R is the series of e^x up to that order.
fn linear_drift(bench: &Bench, method: Method, time: f64) -> f64 {
    let Bench { problem, plan, .. } = bench;
    let x = -(plan.k + problem.model().decay()) * plan.step;
    let series = (2..=method.order()).rev().fold(1.0, |sum, term| 1.0 + sum * x / f64::from(term));
    let kept = ((time / plan.step).round() * (x * series).ln_1p()).exp();
    let start = &plan.start.values;
    problem.departure(start, 1.0, start).distance * (kept - problem.remaining(plan.k, time)).abs()
}

fn complete(bench: &Bench, method: Method, chart: Chart, steps: u64) -> Option<Completed> {
    let Bench { problem, plan, .. } = bench;
    let mut flow = problem.flow(chart, plan.k);
    let variables = flow.enter(&plan.start).ok()?;
    let stepper = &mut Stepper::new(method, variables.len(), &());
    let mut points = Vec::new();
    let mut size = rounded_size(bench, chart, &plan.start.values);
    let mut done = 0;
    let look = |flow: &mut Flow, &time: &f64, variables: &[f64]| {
        done += 1;
        if done == steps || u64::is_multiple_of(done, steps.div_ceil(STOPS)) {
            let state = flow.leave(&time, variables).values;
            let remaining = problem.remaining(plan.k, time);
            size = size.max(rounded_size(bench, chart, &state));
            points.push(LongPoint {
                time,
                drift: problem.departure(&plan.start.values, remaining, &state).drift,
                floor: FLOOR_ROUNDINGS
                    * f64::EPSILON
                    * size
                    * (done as f64 * method.stages() as f64).sqrt(),
            });
        }
    };
    let end = bench.finish(
        Fixed { stepper, steps: bench.steps(steps, &()) },
        &mut flow,
        variables,
        look,
    )?;
    Some(Completed { points, cost: flow.field().cost(&end) })
}

/// What one rounding of the chart's variables does to the logits, over ε.
fn rounded_size(bench: &Bench, chart: Chart, state: &[f64]) -> f64 {
    let logits = &state[..bench.problem.layer_size()];
    let size = 1.0 + slices::norm(logits);
    if chart != Chart::Outputs {
        return size;
    }
    let mut outputs = logits.to_vec();
    let mut slopes = logits.to_vec();
    bench.problem.model().activation(0).apply(logits, &mut outputs, &mut slopes);
    slices::update(&mut outputs, &slopes, |output, slope| *output /= slope);
    size + slices::norm(&outputs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::progress::Progress;
    use crate::dynamics::Problem;
    use crate::jobs::plan::{Defaults, FlowSettings};
    use crate::model::{Column, TrainingSet};

    /// Each run is held to the limit of a scheme that is one order better.
    #[test]
    fn a_scheme_of_lower_order_drifts_past_the_limit() {
        let column = |values: [i64; 4]| vec![Column::of_integers("x", values.into())];
        let set = TrainingSet::new(column([1, 2, -3, 1]), column([1, 0, 0, 1])).unwrap();
        let problem = Problem::new(set, &[]).unwrap();
        let defaults = Defaults { step_share: 0.5, steps: 1000, resolves_rate: true };
        let flow = FlowSettings { k: Some(0.1), ..FlowSettings::default() };
        let plan = flow.plan(&problem, defaults).unwrap();
        let bench = Bench { problem: &problem, plan, bits: 53, progress: &Progress::default() };
        for chart in [Chart::Outputs, Chart::Logits] {
            let euler = run(&bench, Method::Euler, chart, 1000);
            let heun = run(&bench, Method::Heun, chart, 1000);
            assert_eq!(
                LongRuns::Done(vec![euler.clone(), heun.clone()]).verdict(),
                Verdict::Passed
            );
            // The limit is sharp: a drift half as large again would fail.
            assert!(1.6 * euler.drift.unwrap() > euler.limit.unwrap(), "{euler:?}");
            assert_eq!(LongRun { drift: euler.drift, ..heun.clone() }.verdict(), Verdict::Failed);
            assert_eq!(
                LongRun { drift: Some(f64::NAN), ..heun.clone() }.verdict(),
                Verdict::Failed
            );
            assert_eq!(LongRun { drift: None, ..heun }.verdict(), Verdict::Inconclusive);
        }
    }
}
