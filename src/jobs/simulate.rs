//! One run of one integrator.

use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::base::words::brief;
use crate::base::{limits, memory};
use crate::dynamics::{Chart, Flow, Position, Problem};
use crate::jobs::plan::{Defaults, Equations, FlowSettings, Plan};
use crate::jobs::verdict::Verdict;
use crate::math::linalg::slices;
use crate::math::ode::{
    Adaptive, Breakdown, Controlled, Fixed, Integrator, Method, Step, Stepper, drive, even_steps,
};
use std::ops::{ControlFlow, Range};

const USUAL_STEPS: u64 = 1000;
/// Below these tolerances the error estimate is rounding, and above them it controls nothing.
const TOLERANCES: Range<f64> = 1e-14..1.0;
/// In safe steps. Over a longer run the rounding of the field adds up to the size of the state.
const LONGEST_STIFF_RUN: f64 = 1.0 / f64::EPSILON;
/// Without a trajectory to keep, about this many states of a long run are measured.
const MEASURED: u64 = 2000;
/// How often a step of our own choice is halved when the run breaks down.
const HALVINGS: u32 = 6;
/// Attempts that step control gets with ReLU, beside the steps asked for. Sliding along a kink takes billions.
const KINKED_ATTEMPTS: u64 = 100_000;
/// With ReLU a step that is too long kills units and stays finite. E then rises by more than this share of its start.
const UNSTABLE_RISE: f64 = 0.01;
/// Kept states between two checks that a copy of the trajectory would fit in memory.
const COPY_CHECKS: u64 = 16;
/// The numbers of a [`Reading`].
const READING_NUMBERS: usize = 4;
const PROGRESS_STEPS: u64 = 1000;

/// How to integrate a flow.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The flow, its start and its length.
    pub flow: FlowSettings,
    /// The method: by default RK4 with ReLU or if a step or a number of steps is given, and else
    /// [`Method::Auto`].
    pub method: Option<Method>,
    /// The chart: by default logits, and the weights for the gradient system, under weight decay and
    /// on a stiff flow.
    pub chart: Option<Chart>,
    /// The error in one step, under step control.
    pub tolerance: f64,
    /// Record every so many states, and always the first and the last.
    pub every: Option<u64>,
    /// Keep the recorded states, if they come to no more numbers than this. Else only their readings.
    pub keep: Option<usize>,
    /// Where progress is reported.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            flow: FlowSettings::default(),
            method: None,
            chart: None,
            tolerance: 1e-9,
            every: None,
            keep: None,
            progress: Progress::default(),
        }
    }
}

impl Settings {
    /// The method that a run starts with.
    pub(super) fn method_for(&self, problem: &Problem) -> Method {
        let is_smooth = problem.model().is_smooth();
        let is_stepped = self.flow.step.is_some() || self.flow.steps.is_some() || !is_smooth;
        let method = self.method.unwrap_or(if is_stepped { Method::Rk4 } else { Method::Auto });
        // A kink of ReLU looks like stiffness, and no implicit step gets past it.
        if method == Method::Auto && !is_smooth { Method::Adaptive } else { method }
    }
}

/// What is measured of a recorded state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// Its time.
    pub time: f64,
    /// E. Its decay is that of the weights that give the logits.
    pub cost: f64,
    /// r, the distance from Γ₀.
    pub distance: f64,
    /// |H(t) - H(0) e^(-(k + λ)t)|.
    pub drift: f64,
}

/// What a simulation chose and recorded.
#[derive(Clone, Debug)]
pub struct Run {
    /// The flow, its start and its length.
    pub plan: Plan,
    /// The method. [`Method::Auto`] has become the one that it ended with.
    pub method: Method,
    /// The time from which the steps were implicit.
    pub stiff_from: Option<f64>,
    /// Evaluations of the field, under step control.
    pub evaluations: Option<u64>,
    /// The chart.
    pub chart: Chart,
    /// One for each recorded state.
    pub readings: Vec<Reading>,
    /// The recorded states as logits and upper weights; only the last unless they were to be kept.
    pub states: Vec<Vec<f64>>,
    /// The first layer's weights in those states, for the gradient system in the split chart.
    pub first_weights: Vec<Vec<f64>>,
    /// The steps that were completed.
    pub steps: u64,
    /// Why the next step could not be taken, if the run ended early.
    pub breakdown: Option<Breakdown>,
}

impl Run {
    /// The reading of the last state.
    pub fn last(&self) -> Reading {
        self.readings[self.readings.len() - 1]
    }

    /// The largest drift.
    pub fn drift(&self) -> f64 {
        slices::largest(self.readings.iter().map(|reading| reading.drift))
    }

    /// Passed if the run reached its end and stayed finite.
    pub fn verdict(&self) -> Verdict {
        if self.breakdown.is_none() && self.drift().is_finite() {
            Verdict::Passed
        } else {
            Verdict::Failed
        }
    }

    /// Whether E rises as no gradient flow lets it.
    fn is_unstable(&self) -> bool {
        let limit = UNSTABLE_RISE * self.readings[0].cost.abs();
        self.plan.k == 0.0
            && self.readings.windows(2).any(|pair| pair[1].cost - pair[0].cost > limit)
    }

    fn is_fixed(&self) -> bool {
        self.method.is_fixed()
    }

    fn steps_weights(&self) -> bool {
        self.plan.system == Equations::Gradient && self.chart == Chart::Split
    }

    /// The numbers that are kept of one state.
    fn state_size(&self) -> usize {
        let start = &self.plan.start;
        start.values.len() + if self.steps_weights() { start.first_weights.len() } else { 0 }
    }
}

/// Integrates a flow.
pub fn run(problem: &Problem, settings: &Settings) -> Result<Run> {
    // From outside the thread pool, each shared evaluation would wait for a thread to wake.
    rayon::scope(|_| run_in_pool(problem, settings))
}

fn run_in_pool(problem: &Problem, settings: &Settings) -> Result<Run> {
    require!(settings.every != Some(0), Setting, "{Every} must be at least 1"; Every);
    require!(TOLERANCES.contains(&settings.tolerance), Setting, "{Tolerance} must be at least 1e-14, and below 1"; Tolerance);
    problem.require_memory(1, "the run")?;
    let flow = &settings.flow;
    problem.require_flow(settings.chart, false)?;
    let is_smooth = problem.model().is_smooth();
    let method = settings.method_for(problem);
    let needs_weights = flow.system() == Equations::Gradient
        || problem.model().decay() > 0.0
        || method == Method::Stiff;
    let mut chart =
        settings.chart.unwrap_or(if needs_weights { Chart::Split } else { Chart::Logits });
    let defaults =
        Defaults { step_share: 1.0, steps: USUAL_STEPS, resolves_rate: problem.integrals() > 0 };
    let mut plan = flow.plan(problem, defaults)?;
    let is_step_ours = flow.step.is_none() && (flow.steps.is_none() || flow.until.is_none());
    // A horizon of our own choice may also reach saturation, where outputs round to 1 at any step.
    let may_shorten = flow.until.is_none() && (flow.steps.is_some() || chart == Chart::Outputs);
    let mut halvings = 0;
    loop {
        let run = Recorder::new(problem, settings, plan.clone(), method, chart)?.integrate()?;
        if run.stiff_from.is_some() && may_change_chart(settings, chart) {
            chart = Chart::Split;
            continue;
        }
        let may_mend = may_shorten || run.steps > 0 && run.is_fixed();
        let is_sound = run.breakdown.is_none() && (is_smooth || !run.is_unstable());
        let is_stalled_at_kink = !is_smooth && run.breakdown == Some(Breakdown::Stalled);
        if is_sound || is_stalled_at_kink || !is_step_ours || !may_mend || halvings == HALVINGS {
            return Ok(run);
        }
        halvings += 1;
        plan.step /= 2.0;
        if may_shorten {
            plan.until /= 2.0;
        }
    }
}

/// Implicit steps are cheapest in the weights, whose number does not grow with the samples. So a run
/// in a chart of our choice starts again there, once it is found to be stiff.
fn may_change_chart(settings: &Settings, chart: Chart) -> bool {
    settings.chart.is_none() && chart != Chart::Split
}

/// A run under way.
struct Recorder<'a> {
    problem: &'a Problem,
    settings: &'a Settings,
    run: Run,
    every: u64,
    /// The most states that may be recorded.
    room: u64,
}

impl<'a> Recorder<'a> {
    fn new(
        problem: &'a Problem,
        settings: &'a Settings,
        plan: Plan,
        method: Method,
        chart: Chart,
    ) -> Result<Self> {
        let planned = plan.steps();
        let can_stride = matches!(method, Method::Stiff | Method::Auto)
            && settings.flow.step.is_none()
            && planned <= LONGEST_STIFF_RUN;
        require!(
            can_stride || planned <= limits::STEPS as f64,
            Limit,
            "the run would take {} steps, past the limit of {}; shorten it, or give {Standardize}",
            brief(planned),
            limits::STEPS;
            Standardize
        );
        let run = Run {
            plan,
            method,
            stiff_from: None,
            evaluations: None,
            chart,
            readings: Vec::new(),
            states: Vec::new(),
            first_weights: Vec::new(),
            steps: 0,
            breakdown: None,
        };
        let thins = settings.keep.is_none() && run.is_fixed();
        let every =
            settings.every.unwrap_or(if thins { (planned as u64).div_ceil(MEASURED) } else { 1 });
        let each = READING_NUMBERS + settings.keep.map_or(0, |_| run.state_size());
        let room = (settings.keep.unwrap_or(limits::CELLS) / each) as u64;
        let recorder = Self { problem, settings, run, every, room };
        if recorder.run.is_fixed() {
            recorder.require_room(planned as u64 / every)?;
        }
        Ok(recorder)
    }

    fn require_room(&self, recorded: u64) -> Result<()> {
        require!(
            recorded < self.room,
            Limit,
            "the trajectory would pass the limit of {} numbers; give a larger {Every}",
            self.settings.keep.unwrap_or(limits::CELLS);
            Every
        );
        Ok(())
    }

    fn integrate(mut self) -> Result<Run> {
        self.settings.progress.begin("simulate", PROGRESS_STEPS);
        let Plan { k, step, until, .. } = self.run.plan;
        let start = self.run.plan.start.clone();
        let mut flow = self.problem.flow(self.run.chart, k);
        let entered = flow.enter(&start);
        self.record(&mut flow, 0.0, start)?;
        let variables = match entered {
            Ok(variables) => variables,
            Err(breakdown) => return Ok(Run { breakdown: Some(breakdown), ..self.run }),
        };
        if self.run.is_fixed() {
            let whole_steps = self.run.plan.steps() as u64 - 1;
            let from = whole_steps as f64 * step;
            let last = Step { from, length: until - from, to: until };
            let stepper = &mut Stepper::new(self.run.method, variables.len(), &());
            let steps = even_steps(step, whole_steps, &()).chain([last]);
            self.follow(Fixed { stepper, steps }, &mut flow, variables)?;
        } else {
            let longest = self.settings.flow.step.unwrap_or(f64::INFINITY);
            let next_stop = |_: &mut Flow, time: f64, _: &[f64]| Ok(until.min(time + longest));
            let attempts = if self.problem.model().is_smooth() {
                limits::STEPS
            } else {
                KINKED_ATTEMPTS + (self.run.plan.steps() as u64).min(limits::STEPS)
            };
            let method = self.run.method;
            let mut adaptive =
                Adaptive::of(method, variables.len(), self.settings.tolerance, attempts);
            if method == Method::Auto && may_change_chart(self.settings, self.run.chart) {
                adaptive = adaptive.stalling_if_stiff();
            }
            self.follow(Controlled::new(&mut adaptive, next_stop), &mut flow, variables)?;
            self.run.stiff_from = adaptive.stiff_from();
            self.run.evaluations = Some(adaptive.evaluations());
            self.run.method = adaptive.method();
        }
        Ok(self.run)
    }

    /// Records every so many states, and the last that was reached.
    fn follow(
        &mut self,
        integrator: impl Integrator<f64, Flow>,
        flow: &mut Flow,
        mut variables: Vec<f64>,
    ) -> Result<()> {
        let mut last_time = 0.0;
        let mut last_variables = variables.clone();
        let observe = |flow: &mut Flow, &time: &f64, variables: &[f64]| {
            last_time = time;
            last_variables.copy_from_slice(variables);
            self.count_step(flow, time, variables)
                .map_or_else(ControlFlow::Break, ControlFlow::Continue)
        };
        match drive(integrator, flow, &mut variables, observe) {
            Ok(ControlFlow::Break(error)) => return Err(error),
            Ok(ControlFlow::Continue(())) => {}
            Err(breakdown) => self.run.breakdown = Some(breakdown),
        }
        self.record_variables(flow, last_time, &last_variables)
    }

    fn count_step(&mut self, flow: &mut Flow, time: f64, variables: &[f64]) -> Result<()> {
        self.run.steps += 1;
        if self.run.steps.is_multiple_of(self.every) {
            self.record_variables(flow, time, variables)?;
        }
        self.settings.progress.reach((PROGRESS_STEPS as f64 * time / self.run.plan.until) as u64);
        self.settings.progress.proceed()
    }

    fn record_variables(&mut self, flow: &mut Flow, time: f64, variables: &[f64]) -> Result<()> {
        if self.run.last().time == time {
            return Ok(());
        }
        self.require_room(self.run.readings.len() as u64)?;
        let position = flow.leave(&time, variables);
        self.record(flow, time, position)
    }

    fn record(&mut self, flow: &mut Flow, time: f64, position: Position) -> Result<()> {
        if self.settings.keep.is_some() {
            self.require_memory()?;
        } else {
            self.run.states.clear();
            self.run.first_weights.clear();
        }
        let plan = &self.run.plan;
        let remaining = self.problem.remaining(plan.k, time);
        let departure = self.problem.departure(&plan.start.values, remaining, &position.values);
        let cost = flow.field().cost(&position.values) + self.first_decay(time, &position);
        self.run.readings.push(Reading {
            time,
            cost,
            distance: departure.distance,
            drift: departure.drift,
        });
        if self.run.steps_weights() {
            self.run.first_weights.push(position.first_weights);
        }
        self.run.states.push(position.values);
        Ok(())
    }

    /// (λ/2)|W₁|², for the weights that give the position's logits.
    fn first_decay(&self, time: f64, position: &Position) -> f64 {
        let decay = self.problem.model().decay();
        if decay == 0.0 {
            return 0.0;
        }
        let mut position = position.clone();
        if self.run.chart != Chart::Split {
            // These are still the start's, of which what the data does not see has decayed since.
            slices::scale(&mut position.first_weights, self.problem.remaining(0.0, time));
        }
        if !self.run.steps_weights() {
            position = self.problem.refitted(position);
        }
        0.5 * decay * slices::dot(&position.first_weights, &position.first_weights)
    }

    /// Room for one more kept state, and for the copy of them all that is written.
    fn require_memory(&self) -> Result<()> {
        let state = (size_of::<f64>() * self.run.state_size()) as u64;
        let kept = self.run.states.len() as u64;
        // A claim looks at the system only every few megabytes, or if it is that large itself.
        let copy = if kept.is_multiple_of(COPY_CHECKS) { (kept + COPY_CHECKS) * state } else { 0 };
        memory::claim(state + copy, "the trajectory").map(drop)
    }
}
