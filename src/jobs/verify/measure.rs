//! The measured runs.

use super::pace::{LIMIT, Pace, STEP_BUDGET, TRAINING_LIMIT};
use super::weights::WeightRun;
use super::{
    Conservation, Curve, Decay, Descent, Evidence, Experiment, Subject, Training, Unmeasured,
    dissipation,
};
use crate::base::progress::Progress;
use crate::base::random::Random;
use crate::base::words::rounded;
use crate::dynamics::{Chart, Flow, Position, Problem};
use crate::math::linalg::{regression, slices};
use crate::math::ode::{Adaptive, Breakdown, Controlled, Method, System, drive};
use crate::model::{Activation, Law};
use std::ops::ControlFlow;

/// E may rise by rounding alone, relative to its start.
const RISE: f64 = 1e-12;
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
/// Multiplications for each training run: about a tenth of a second's worth, and more if that does not
/// bring E down to this share of its start.
const TRAINING_WORK: [f64; 2] = [1e9, 1e10];
const TRAINED_SHARE: f64 = 0.5;
/// The fewest and the most explicit steps that the work may stand for.
const TRAINING_STEPS: [f64; 2] = [30.0, 3000.0];

/// The subject's field in one chart, which must be the flow's.
struct Tested<'a, S> {
    flow: Flow,
    chart: Chart,
    subject: &'a S,
}

impl<S: Subject> System<f64> for Tested<'_, S> {
    fn velocity(&mut self, _: &f64, state: &[f64], out: &mut [f64]) -> Result<(), Breakdown> {
        self.flow.admit(state)?;
        match self.chart {
            Chart::Outputs => self.subject.velocity(self.flow.field(), state, out),
            Chart::Logits => self.subject.velocity_in_logits(self.flow.field(), state, out),
            Chart::Split => self.subject.velocity_in_weights(self.flow.field(), state, out),
        }
    }

    fn scale(&self, index: usize, value: f64) -> f64 {
        self.flow.scale(index, value)
    }
}

struct Runs<'a, S> {
    problem: &'a Problem,
    progress: &'a Progress,
    tested: Tested<'a, S>,
    pace: Pace,
    k: f64,
    /// Those of the whole set, which a subset has too.
    laws: Vec<Law>,
}

/// The experiments. An interrupted job ends early, with results that mean nothing.
pub fn measure(
    whole: &Problem,
    subject: &impl Subject,
    k: Option<f64>,
    seed: u64,
    progress: &Progress,
) -> Result<Evidence, Unmeasured> {
    whole.require_floats().map_err(Unmeasured::Unsupported)?;
    progress.begin("measure", 5);
    let mut random = Random::new(seed, 1);
    let rank = whole.reduction().rank();
    let subset =
        whole.subset(affordable_share(whole), rank + rank / 2 + SPARE_SAMPLES, &mut random);
    let problem = subset.as_ref().unwrap_or(whole);
    let samples = problem.set().samples();
    let length = affordable_share(problem).clamp(SHORTEST, 1.0);
    // tanh saturates at half the sigmoid's logits, so all that is stated in logits is halved for it.
    let reach =
        problem.model().activation(0).saturated_logit() / Activation::Sigmoid.saturated_logit();
    let mut weights = problem.random_weights(&mut random);
    slices::scale(&mut weights[problem.shape().first().weights.clone()], reach);
    let on_manifold = problem.position_of_weights(&weights);
    let mut start = on_manifold.clone();
    problem.perturb(&mut start.values, reach * PERTURBATION, &mut random);
    let longest = horizon(problem, &start.values, reach * MOVEMENT * length, progress)
        .map_err(|breakdown| Unmeasured::NoHorizon { breakdown, samples })?;
    let k = k.unwrap_or(rounded(FOLDINGS * length / longest, 2));
    let until = longest.min(FOLDINGS / k);
    let is_smooth = problem.model().is_smooth();
    let pace = Pace::new(until, length, is_smooth);
    let chart = if is_smooth { Chart::Outputs } else { Chart::Logits };
    let flow = Flow::new(problem.field_with(|| subject.fit()), chart, &());
    let tested = Tested { flow, chart, subject };
    let runs = Runs { problem, progress, tested, pace, k, laws: whole.laws() };
    Ok(runs.carry_out(&start, &on_manifold, length < NEARLY_WHOLE, &mut random))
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
    let safe_step = problem.safe_step();
    let longest = (SAFE_STEPS * movement * safe_step).min(FOLDINGS / problem.model().decay().abs());
    let mut flow = problem.flow(Chart::Logits, 0.0);
    let mut velocity = start.to_vec();
    if !problem.model().is_smooth() {
        // Step control could stall at a kink, and Euler's steps are good enough.
        let mut state = start.to_vec();
        let mut time = 0.0;
        while time < longest && slices::max_distance(&state, start) < movement {
            flow.admit(&state)?;
            flow.velocity(&time, &state, &mut velocity)?;
            let step = safe_step.min(HORIZON_STEP * movement / slices::max_norm(&velocity));
            slices::add_scaled(&mut state, &step, &velocity);
            time += step;
        }
        return Ok(time.min(longest));
    }
    let next_stop = |flow: &mut Flow, time: f64, state: &[f64]| {
        flow.velocity(&time, state, &mut velocity)?;
        Ok(longest.min(time + HORIZON_STEP * movement / slices::max_norm(&velocity)))
    };
    let observe = |_: &mut Flow, &time: &f64, state: &[f64]| {
        let is_over = slices::max_distance(state, start) >= movement || progress.interrupted();
        if is_over { ControlFlow::Break(time) } else { ControlFlow::Continue(()) }
    };
    let mut adaptive = Adaptive::new(start.len(), HORIZON_TOLERANCE, STEP_BUDGET);
    let end =
        drive(Controlled::new(&mut adaptive, next_stop), &mut flow, &mut start.to_vec(), observe)?;
    Ok(end.break_value().unwrap_or(longest))
}

/// E at each stop, and what it may rise by on the way there.
fn descent(problem: &Problem, pace: &Pace, costs: Vec<f64>, allowances: &[f64]) -> Descent {
    // A start can fit the targets exactly. E is then the square of the run's own error.
    let at_rest =
        (problem.set().samples() * problem.shape().outputs()) as f64 * pace.unrest().powi(2);
    let rise = |stop: usize| {
        let rise = costs[stop] - costs[stop.saturating_sub(1)] - allowances[stop] - at_rest;
        rise / (costs[0].abs() + f64::MIN_POSITIVE)
    };
    Descent { rise: Curve { values: (0..costs.len()).map(rise).collect(), limit: RISE }, costs }
}

impl<S: Subject> Runs<'_, S> {
    fn carry_out(
        mut self,
        start: &Position,
        on_manifold: &Position,
        is_shortened: bool,
        random: &mut Random,
    ) -> Evidence {
        let model = self.problem.model();
        let chart = self.tested.chart;
        let plain = self.run(start, None);
        let plain = plain.as_deref().map_err(|breakdown| *breakdown);
        // E has the first layer's weights under decay, and the bound at a kink is in weights too.
        let descends_in_weights = model.decay() > 0.0 || !model.is_smooth();
        let by_weights = (descends_in_weights || !self.laws.is_empty())
            .then(|| self.weight_run(&self.pace, on_manifold, random));
        let descent = match by_weights.clone().filter(|_| descends_in_weights) {
            Some(run) => Experiment::in_chart(
                Chart::Split,
                run.map(|run| descent(self.problem, &self.pace, run.costs, &run.allowances)),
            ),
            None => Experiment::in_chart(chart, plain.map(|states| self.descent(states))),
        };
        let weight_conservation = match by_weights.filter(|_| !self.laws.is_empty()) {
            Some(run) => {
                Experiment::in_chart(Chart::Split, run.map(|run| run.conservation(&self.laws)))
            }
            None => Experiment::Vacuous,
        };
        let conservation = self.about_integrals(|runs| Ok(runs.conservation(plain?)));
        let decay = self.about_observer(|runs| runs.decay(start));
        let dissipation = self.about_observer(|Runs { problem, tested, k, .. }| {
            dissipation::measure(problem, tested.subject, tested.flow.field(), &start.values, *k)
        });
        let equivalence = Experiment::in_chart(chart, self.equivalence(on_manifold));
        self.progress.advance(1);
        let training = self.training(start, on_manifold, random);
        self.progress.advance(1);
        Evidence {
            training,
            samples: self.problem.set().samples(),
            is_shortened,
            k: self.k,
            times: self.pace.times,
            step: self.pace.step,
            conservation,
            decay,
            dissipation,
            descent,
            equivalence,
            weight_conservation,
        }
    }

    fn about_integrals<T>(
        &mut self,
        experiment: impl FnOnce(&mut Self) -> Result<T, Breakdown>,
    ) -> Experiment<T> {
        let outcome = if self.problem.integrals() > 0 {
            Experiment::in_chart(self.tested.chart, experiment(self))
        } else {
            Experiment::Vacuous
        };
        self.progress.advance(1);
        outcome
    }

    fn about_observer<T>(
        &mut self,
        experiment: impl FnOnce(&mut Self) -> Result<T, Breakdown>,
    ) -> Experiment<T> {
        if self.problem.is_invertible() {
            return self.about_integrals(experiment);
        }
        self.progress.advance(1);
        Experiment::NoObserver
    }

    fn weight_run(
        &self,
        pace: &Pace,
        on_manifold: &Position,
        random: &mut Random,
    ) -> Result<WeightRun, Breakdown> {
        let mut flow = self.problem.flow(Chart::Split, 0.0);
        let weights = flow.enter(on_manifold)?;
        let mut tested = Tested { flow, chart: Chart::Split, subject: self.tested.subject };
        WeightRun::of(self.problem, &self.laws, &mut tested, weights, pace, self.progress, random)
    }

    /// The gradient system in weights, and the generalised system in logits, where saturation hides nothing.
    fn training(
        &self,
        start: &Position,
        on_manifold: &Position,
        random: &mut Random,
    ) -> Experiment<Training> {
        if !self.problem.model().is_smooth() {
            return Experiment::Vacuous;
        }
        let (pace, run) = match self.train(on_manifold, random) {
            Ok(trained) => trained,
            Err(Breakdown::Stalled) => return Experiment::Unaffordable,
            Err(breakdown) => return Experiment::BrokeDown(breakdown, Chart::Split),
        };
        let integrals = (self.problem.integrals() > 0).then(|| self.training_drift(&pace, start));
        let found = integrals.transpose().map(|integrals| Training {
            times: pace.times[..run.costs.len()].into(),
            rise: descent(self.problem, &pace, run.costs.clone(), &run.allowances)
                .rise
                .largest()
                .value,
            laws: (!self.laws.is_empty())
                .then(|| run.conservation(&self.laws).drift.largest().value),
            costs: run.costs,
            integrals,
            limit: TRAINING_LIMIT,
        });
        match found {
            Err(Breakdown::Stalled) => Experiment::Unaffordable,
            found => Experiment::in_chart(Chart::Logits, found),
        }
    }

    /// The gradient system, with as much work as it needs to train.
    fn train(
        &self,
        on_manifold: &Position,
        random: &mut Random,
    ) -> Result<(Pace, WeightRun), Breakdown> {
        let [fewest, most] = TRAINING_STEPS;
        let step_work = (Method::Adaptive.stages() * self.problem.work(false)) as f64;
        let mut outcome = Err(Breakdown::Stalled);
        for steps in TRAINING_WORK.map(|work| work / step_work) {
            if steps < fewest {
                continue;
            }
            let pace = Pace::of_training(self.problem.safe_step(), steps.min(most) as u64);
            outcome = self.weight_run(&pace, on_manifold, random).map(|run| (pace, run));
            let needs_more = match &outcome {
                Ok((pace, WeightRun { costs, .. })) => {
                    let is_cut_short = costs.len() < pace.times.len();
                    is_cut_short && costs[costs.len() - 1] > TRAINED_SHARE * costs[0]
                }
                Err(breakdown) => *breakdown == Breakdown::Stalled,
            };
            if !needs_more || steps >= most {
                break;
            }
        }
        outcome
    }

    fn training_drift(&self, pace: &Pace, start: &Position) -> Result<f64, Breakdown> {
        let flow = self.problem.flow(Chart::Logits, 0.0);
        let mut tested = Tested { flow, chart: Chart::Logits, subject: self.tested.subject };
        let states = pace.visit(&mut tested, start.values.clone(), self.progress, |_, _| ())?;
        let mut size = 0.0;
        let drift = |(state, &time): (&Vec<f64>, &f64)| {
            size = slices::norm(&state[..self.problem.layer_size()]).max(size);
            self.problem.departure(&start.values, self.problem.remaining(0.0, time), state).drift
                / size
        };
        Ok(slices::largest(states.iter().zip(&pace.times).map(drift)))
    }

    /// Logits and upper weights at each time, under the subject's field.
    fn run(&mut self, start: &Position, k: Option<f64>) -> Result<Vec<Vec<f64>>, Breakdown> {
        self.tested.flow.field().set_rate(k);
        let outputs = self.tested.flow.enter(start)?;
        let visited = self.pace.visit(&mut self.tested, outputs, self.progress, |_, _| ())?;
        Ok(visited.iter().map(|variables| self.tested.flow.leave(&0.0, variables).values).collect())
    }

    /// r at each state, and the drift over r(0).
    fn departures(&self, states: &[Vec<f64>], k: f64) -> (Vec<f64>, Curve) {
        let departure = |(state, time): (&Vec<f64>, &f64)| {
            let remaining = self.pace.remaining(k + self.problem.model().decay(), *time);
            self.problem.departure(&states[0], remaining, state)
        };
        let departures: Vec<_> = states.iter().zip(&self.pace.times).map(departure).collect();
        let values =
            departures.iter().map(|departure| departure.drift / departures[0].distance).collect();
        (
            departures.iter().map(|departure| departure.distance).collect(),
            Curve { values, limit: LIMIT },
        )
    }

    fn descent(&mut self, states: &[Vec<f64>]) -> Descent {
        let costs = states.iter().map(|state| self.tested.flow.field().cost(state)).collect();
        descent(self.problem, &self.pace, costs, &vec![0.0; states.len()])
    }

    fn conservation(&self, states: &[Vec<f64>]) -> Conservation {
        let (_, drift) = self.departures(states, 0.0);
        Conservation {
            drift,
            movement: slices::max_distance(&states[0], &states[states.len() - 1]),
        }
    }

    fn decay(&mut self, start: &Position) -> Result<Decay, Breakdown> {
        let states = self.run(start, Some(self.k))?;
        let (distances, drift) = self.departures(&states, self.k);
        let shown = regression::decay_rate(&self.pace.times, &distances);
        let fitted_rate = self.pace.rate_that_shows(shown) - self.problem.model().decay();
        let floor = f64::EPSILON * slices::norm(&start.values[..self.problem.layer_size()]);
        Ok(Decay { drift, distances, fitted_rate, floor })
    }

    fn equivalence(&mut self, on_manifold: &Position) -> Result<Curve, Breakdown> {
        let mut gradient = self.problem.flow(Chart::Split, 0.0);
        let weights = gradient.enter(on_manifold)?;
        let by_weights = self.pace.visit(&mut gradient, weights, self.progress, |_, _| ())?;
        let positions: Vec<Position> =
            by_weights.iter().map(|weights| gradient.leave(&0.0, weights)).collect();
        let by_outputs = match self.pace.step {
            None => self.run(on_manifold, None)?,
            Some(_) => self.stop_by_stop(&positions)?,
        };
        let gap = |(position, state): (&Position, &Vec<f64>)| {
            slices::max_distance(&position.values, state)
        };
        Ok(Curve { values: positions.iter().zip(&by_outputs).map(gap).collect(), limit: LIMIT })
    }

    /// Each stop from the position at the one before. Fixed steps may be unstable, and over a whole run
    /// would then magnify rounding past any limit.
    fn stop_by_stop(&mut self, positions: &[Position]) -> Result<Vec<Vec<f64>>, Breakdown> {
        let pace = self.pace.first_stop();
        self.tested.flow.field().set_rate(None);
        let mut states = vec![positions[0].values.clone()];
        for position in &positions[..positions.len() - 1] {
            let variables = self.tested.flow.enter(position)?;
            let visited = pace.visit(&mut self.tested, variables, self.progress, |_, _| ())?;
            states.push(self.tested.flow.leave(&0.0, &visited[1]).values);
        }
        Ok(states)
    }
}
