//! The measured runs.

use super::{
    Conservation, Curve, Decay, Descent, Evidence, Experiment, Subject, Unmeasured, dissipation,
};
use crate::base::progress::Progress;
use crate::base::random::Random;
use crate::base::words::rounded;
use crate::dynamics::{Chart, Flow, Position, Problem};
use crate::math::linalg::{regression, slices};
use crate::math::ode::{Adaptive, Breakdown, Controlled, System, drive};
use std::ops::ControlFlow;

/// The error allowed in one step, and in a whole run, which has room for a thousand steps' worth.
const TOLERANCE: f64 = 1e-11;
const LIMIT: f64 = 1e-8;
/// E may rise by rounding alone, relative to its start.
const RISE: f64 = 1e-12;
/// Each run is looked at so many times after its start.
const STOPS: usize = 16;
const STEP_BUDGET: u64 = 20_000;
/// Multiplications in one evaluation, about 2 ms, past which the runs are cut down.
const AFFORDABLE_WORK: f64 = 5e7;
/// A subset has at least half as many samples again as the rank, and these, so that it has many integrals.
const SPARE_SAMPLES: usize = 200;
/// The least share of the horizon that is kept, and the share below which it counts as shortened.
const SHORTEST: f64 = 0.1;
const NEARLY_WHOLE: f64 = 0.9;
/// The rms by which the start lies off Γ₀.
const PERTURBATION: f64 = 0.5;
/// The runs last until a logit has moved this far: enough to test something, and clear of saturation,
/// where M no longer resolves the integrals.
const MOVEMENT: f64 = 2.0;
/// Or for so many safe steps for each unit of that movement.
const SAFE_STEPS: f64 = 40.0;
/// The horizon is found roughly, in steps that each make this share of the movement at most.
const HORIZON_TOLERANCE: f64 = 1e-6;
const HORIZON_STEP: f64 = 0.25;
/// So many e-foldings leave r far above its rounding floor.
const FOLDINGS: f64 = 3.0;

/// The subject's field, in outputs.
struct Tested<'a, S> {
    flow: Flow,
    subject: &'a S,
}

impl<S: Subject> System<f64> for Tested<'_, S> {
    fn velocity(&mut self, _: &f64, state: &[f64], out: &mut [f64]) -> Result<(), Breakdown> {
        self.flow.admit(state)?;
        self.subject.velocity(self.flow.field(), state, out)
    }

    fn scale(&self, index: usize, value: f64) -> f64 {
        self.flow.scale(index, value)
    }
}

struct Runs<'a, S> {
    problem: &'a Problem,
    progress: &'a Progress,
    tested: Tested<'a, S>,
    times: Vec<f64>,
    k: f64,
}

/// The five experiments. An interrupted job ends early, with results that mean nothing.
pub fn measure(
    whole: &Problem,
    subject: &impl Subject,
    k: Option<f64>,
    seed: u64,
    progress: &Progress,
) -> Result<Evidence, Unmeasured> {
    whole.require_floats().map_err(Unmeasured::Unsupported)?;
    progress.begin("measure", 4);
    let mut random = Random::new(seed, 1);
    let rank = whole.reduction().rank();
    let subset =
        whole.subset(affordable_share(whole), rank + rank / 2 + SPARE_SAMPLES, &mut random);
    let problem = subset.as_ref().unwrap_or(whole);
    let samples = problem.set().samples();
    let length = affordable_share(problem).clamp(SHORTEST, 1.0);
    let on_manifold = problem.position_of_weights(&problem.random_weights(&mut random));
    let mut start = on_manifold.clone();
    problem.perturb(&mut start.values, PERTURBATION, &mut random);
    let longest = horizon(problem, &start.values, MOVEMENT * length, progress)
        .map_err(|breakdown| Unmeasured::NoHorizon { breakdown, samples })?;
    let k = k.unwrap_or(rounded(FOLDINGS * length / longest, 2));
    let until = longest.min(FOLDINGS / k);
    let times = (0..=STOPS).map(|stop| until * stop as f64 / STOPS as f64).collect();
    let flow = Flow::new(problem.field_with(|| subject.fit()), Chart::Outputs, &());
    let runs = Runs { problem, progress, tested: Tested { flow, subject }, times, k };
    Ok(runs.carry_out(&start, &on_manifold, length < NEARLY_WHOLE))
}

fn affordable_share(problem: &Problem) -> f64 {
    AFFORDABLE_WORK / problem.work(problem.integrals() > 0) as f64
}

/// How long the true flow takes to move a logit by `movement`.
fn horizon(
    problem: &Problem,
    start: &[f64],
    movement: f64,
    progress: &Progress,
) -> Result<f64, Breakdown> {
    let longest = SAFE_STEPS * movement * problem.safe_step();
    let mut velocity = start.to_vec();
    let next_stop = |flow: &mut Flow, time: f64, state: &[f64]| {
        flow.velocity(&time, state, &mut velocity)?;
        Ok(longest.min(time + HORIZON_STEP * movement / slices::max_norm(&velocity)))
    };
    let observe = |_: &mut Flow, &time: &f64, state: &[f64]| {
        let is_over = slices::max_distance(state, start) >= movement || progress.interrupted();
        if is_over { ControlFlow::Break(time) } else { ControlFlow::Continue(()) }
    };
    let mut adaptive = Adaptive::new(start.len(), HORIZON_TOLERANCE, STEP_BUDGET);
    let mut flow = problem.flow(Chart::Logits, 0.0);
    let end =
        drive(Controlled::new(&mut adaptive, next_stop), &mut flow, &mut start.to_vec(), observe)?;
    Ok(end.break_value().unwrap_or(longest))
}

/// The chart's variables at each of `times`, of which the first is 0.
fn visit<S: System<f64>>(
    system: &mut S,
    mut variables: Vec<f64>,
    times: &[f64],
    progress: &Progress,
) -> Result<Vec<Vec<f64>>, Breakdown> {
    let mut visited = vec![variables.clone()];
    let next_stop = |_: &mut S, now: f64, _: &[f64]| {
        Ok(times.iter().copied().find(|&stop| stop > now).unwrap_or(now))
    };
    let observe = |_: &mut S, &now: &f64, state: &[f64]| {
        visited.resize(times.partition_point(|&stop| stop <= now), state.to_vec());
        if progress.interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut adaptive = Adaptive::new(variables.len(), TOLERANCE, STEP_BUDGET);
    let end = drive(Controlled::new(&mut adaptive, next_stop), system, &mut variables, observe)?;
    if end.is_break() || visited.len() < times.len() {
        Err(Breakdown::Stalled)
    } else {
        Ok(visited)
    }
}

impl<S: Subject> Runs<'_, S> {
    fn carry_out(
        mut self,
        start: &Position,
        on_manifold: &Position,
        is_shortened: bool,
    ) -> Evidence {
        let plain = self.run(start, None);
        let plain = plain.as_deref().map_err(|breakdown| *breakdown);
        let descent = plain.map(|states| self.descent(states)).into();
        let conservation = self.about_integrals(|runs| Ok(runs.conservation(plain?)));
        let decay = self.about_integrals(|runs| runs.decay(start));
        let dissipation = self.about_integrals(|Runs { problem, tested, k, .. }| {
            dissipation::measure(problem, tested.subject, tested.flow.field(), &start.values, *k)
        });
        let equivalence = self.equivalence(on_manifold).into();
        self.progress.advance(1);
        let samples = self.problem.set().samples();
        let Self { k, times, .. } = self;
        Evidence {
            samples,
            is_shortened,
            k,
            times,
            conservation,
            decay,
            dissipation,
            descent,
            equivalence,
        }
    }

    fn about_integrals<T>(
        &mut self,
        experiment: impl FnOnce(&mut Self) -> Result<T, Breakdown>,
    ) -> Experiment<T> {
        let outcome = if self.problem.integrals() > 0 {
            experiment(self).into()
        } else {
            Experiment::Vacuous
        };
        self.progress.advance(1);
        outcome
    }

    /// Logits and upper weights at each time, under the subject's field.
    fn run(&mut self, start: &Position, k: Option<f64>) -> Result<Vec<Vec<f64>>, Breakdown> {
        self.tested.flow.field().set_rate(k);
        let outputs = self.tested.flow.enter(start)?;
        let visited = visit(&mut self.tested, outputs, &self.times, self.progress)?;
        Ok(visited.iter().map(|variables| self.tested.flow.leave(&0.0, variables).values).collect())
    }

    /// r at each state, and the drift over r(0).
    fn departures(&self, states: &[Vec<f64>], k: f64) -> (Vec<f64>, Curve) {
        let departure = |(state, time): (&Vec<f64>, &f64)| {
            self.problem.departure(&states[0], (-k * time).exp(), state)
        };
        let departures: Vec<_> = states.iter().zip(&self.times).map(departure).collect();
        let values =
            departures.iter().map(|departure| departure.drift / departures[0].distance).collect();
        (
            departures.iter().map(|departure| departure.distance).collect(),
            Curve { values, limit: LIMIT },
        )
    }

    fn descent(&mut self, states: &[Vec<f64>]) -> Descent {
        let costs: Vec<f64> =
            states.iter().map(|state| self.tested.flow.field().cost(state)).collect();
        let rise = |stop: usize| {
            (costs[stop] - costs[stop.saturating_sub(1)]) / (costs[0] + f64::MIN_POSITIVE)
        };
        Descent { rise: Curve { values: (0..costs.len()).map(rise).collect(), limit: RISE }, costs }
    }

    fn conservation(&self, states: &[Vec<f64>]) -> Conservation {
        let (_, drift) = self.departures(states, 0.0);
        Conservation { drift, movement: slices::max_distance(&states[0], &states[STOPS]) }
    }

    fn decay(&mut self, start: &Position) -> Result<Decay, Breakdown> {
        let states = self.run(start, Some(self.k))?;
        let (distances, drift) = self.departures(&states, self.k);
        let fitted_rate = regression::decay_rate(&self.times, &distances);
        let floor = f64::EPSILON * slices::norm(&start.values[..self.problem.layer_size()]);
        Ok(Decay { drift, distances, fitted_rate, floor })
    }

    fn equivalence(&mut self, on_manifold: &Position) -> Result<Curve, Breakdown> {
        let mut gradient = self.problem.flow(Chart::Split, 0.0);
        let weights = gradient.enter(on_manifold)?;
        let by_weights = visit(&mut gradient, weights, &self.times, self.progress)?;
        let by_outputs = self.run(on_manifold, None)?;
        let gap = |(weights, state): (&Vec<f64>, &Vec<f64>)| {
            slices::max_distance(&gradient.leave(&0.0, weights).values, state)
        };
        Ok(Curve { values: by_weights.iter().zip(&by_outputs).map(gap).collect(), limit: LIMIT })
    }
}
