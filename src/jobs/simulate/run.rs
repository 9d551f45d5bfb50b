//! One run of one integrator.

use super::{Course, Plan, System};
use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::base::words::{brief, counted, name, significant};
use crate::base::{limits, memory};
use crate::dynamics::{Chart, Flow, Problem};
use crate::io::Arrays;
use crate::io::trajectory_arrays;
use crate::math::linalg::slices;
use crate::math::ode::{Adaptive, Breakdown, Method, Stepper};
use crate::report::of::figures::{decay_figure, drift_figure};
use crate::report::{Check, Figure, Report, Style, Verdict};

const USUAL_STEPS: u64 = 1000;
/// Without a trajectory to keep, about this many states of a long run are measured.
const MEASURED: u64 = 2000;
/// How often a step of our own choice is halved when the run breaks down.
const HALVINGS: u32 = 6;
/// Kept states between two checks that a copy of the trajectory would fit in memory.
const COPY_CHECKS: u64 = 16;

/// How to integrate a course.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The flow, its start and its length.
    pub course: Course,
    /// The method: by default RK4 if a step or a number of steps is given, and else adaptive.
    pub method: Option<Method>,
    /// The chart: by default logits, and for the gradient system its weights.
    pub chart: Option<Chart>,
    /// The adaptive method's error in one step.
    pub tolerance: f64,
    /// Record every so many states, and always the first and the last.
    pub every: Option<u64>,
    /// Keep the recorded states, if they come to no more numbers than this. Else only their measures.
    pub keep: Option<usize>,
    /// Where progress is reported.
    pub progress: Progress,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            course: Course::default(),
            method: None,
            chart: None,
            tolerance: 1e-9,
            every: None,
            keep: None,
            progress: Progress::default(),
        }
    }
}

/// What a simulation recorded.
#[derive(Clone, Debug)]
pub struct Run {
    /// The time of each recorded state.
    pub times: Vec<f64>,
    /// The recorded states as logits and upper weights; only the last unless they were to be kept.
    pub states: Vec<Vec<f64>>,
    /// The first layer's weights in those states, for the gradient system in the split chart.
    pub first_weights: Vec<Vec<f64>>,
    /// E at each time.
    pub costs: Vec<f64>,
    /// r at each time.
    pub distances: Vec<f64>,
    /// |H(t) - H(0) e^(-kt)| at each time.
    pub drifts: Vec<f64>,
    /// The steps that were completed.
    pub steps: u64,
    /// Why the next step could not be taken, if the run ended early.
    pub breakdown: Option<Breakdown>,
    plan: Plan,
    method: Method,
    chart: Chart,
}

/// Integrates a flow.
pub fn simulate(problem: &Problem, settings: &Simulation) -> Result<Run> {
    let course = &settings.course;
    let stepped = course.step.is_some() || course.steps.is_some();
    let method = settings.method.unwrap_or(if stepped { Method::Rk4 } else { Method::Adaptive });
    let chart = settings.chart.unwrap_or(if course.system() == System::Gradient {
        Chart::Split
    } else {
        Chart::Logits
    });
    require!(settings.every != Some(0), Setting, "{Every} must be at least 1"; Every);
    require!(
        (1e-14..1.0).contains(&settings.tolerance),
        Setting,
        "{Tolerance} must be at least 1e-14, and below 1";
        Tolerance
    );
    problem.require_memory(1, "the run")?;
    let mut plan = course.plan(problem, 1.0, USUAL_STEPS)?;
    let free_step = course.step.is_none() && (course.steps.is_none() || course.until.is_none());
    let mut halvings = 0;
    loop {
        let run = integrate(problem, settings, Run::new(plan.clone(), method, chart))?;
        let mendable = run.breakdown.is_some() && run.steps > 0 && method != Method::Adaptive;
        // A default horizon may also reach saturation, where outputs round to 1 at any step.
        let shorten = course.until.is_none() && (course.steps.is_some() || chart == Chart::Outputs);
        if run.breakdown.is_none() || !free_step || !(mendable || shorten) || halvings == HALVINGS {
            return Ok(run);
        }
        halvings += 1;
        plan.step /= 2.0;
        plan.until /= if shorten { 2.0 } else { 1.0 };
    }
}

fn integrate(problem: &Problem, settings: &Simulation, mut run: Run) -> Result<Run> {
    let Plan { step, until, k, .. } = run.plan;
    let fixed = run.method != Method::Adaptive;
    let keep = settings.keep.is_some();
    let planned = run.plan.steps();
    require!(
        planned <= limits::STEPS as f64,
        Limit,
        "the run would take {} steps, past the limit of {}; shorten it, or give {Standardize}",
        brief(planned),
        limits::STEPS;
        Standardize
    );
    let planned = planned as u64;
    let every =
        settings.every.unwrap_or(if keep || !fixed { 1 } else { planned.div_ceil(MEASURED) });
    let numbers = settings.keep.unwrap_or(limits::CELLS);
    let saved_weights = if run.steps_weights() { run.plan.first_weights.len() } else { 0 };
    let room = (numbers / if keep { run.plan.start.len() + saved_weights + 4 } else { 4 }) as u64;
    let too_long = || {
        format!("the trajectory would pass the limit of {numbers} numbers; give a larger --every")
    };
    require!(!fixed || planned / every < room, Unsupported, "{}", too_long());
    settings.progress.begin("simulate", 1000);
    let mut flow = problem.flow(run.chart, k);
    let first_weights = run.plan.first_weights.clone();
    run.record(problem, &mut flow, 0.0, run.plan.start.clone(), &first_weights, keep);
    let mut variables = match flow.enter(&run.plan.position()) {
        Ok(variables) => variables,
        Err(breakdown) => return Ok(Run { breakdown: Some(breakdown), ..run }),
    };
    let mut stepper = fixed.then(|| Stepper::new(run.method, variables.len(), &()));
    let mut adaptive =
        Adaptive::new(if fixed { 0 } else { variables.len() }, settings.tolerance, limits::STEPS);
    let mut time = 0.0;
    let mut before = variables.clone();
    while time < until && run.breakdown.is_none() {
        before.copy_from_slice(&variables);
        let outcome = match &mut stepper {
            Some(stepper) if run.steps + 1 == planned => {
                stepper.step(&mut flow, &time, &(until - time), &mut variables).map(|()| until)
            }
            Some(stepper) => stepper
                .step(&mut flow, &time, &step, &mut variables)
                .map(|()| (run.steps + 1) as f64 * step),
            None => adaptive.step(
                &mut flow,
                time,
                settings.course.step.map_or(until, |longest| until.min(time + longest)),
                &mut variables,
            ),
        };
        match outcome {
            Ok(next) => (time, run.steps) = (next, run.steps + 1),
            Err(breakdown) => (run.breakdown, variables) = (Some(breakdown), before.clone()),
        }
        if (run.steps.is_multiple_of(every) || time == until || run.breakdown.is_some())
            && run.times.last() != Some(&time)
        {
            require!((run.times.len() as u64) < room, Unsupported, "{}", too_long());
            if keep {
                run.require_memory(saved_weights)?;
            }
            let state = flow.leave(&time, &variables).values;
            run.record(problem, &mut flow, time, state, &variables, keep);
        }
        settings.progress.reach((1000.0 * time / until) as u64);
    }
    Ok(run)
}

impl Run {
    fn new(plan: Plan, method: Method, chart: Chart) -> Self {
        let [times, costs, distances, drifts] = Default::default();
        Self {
            times,
            states: Vec::new(),
            first_weights: Vec::new(),
            costs,
            distances,
            drifts,
            steps: 0,
            breakdown: None,
            plan,
            method,
            chart,
        }
    }

    /// Room for one more kept state, and for the copy of them all that is written.
    fn require_memory(&self, saved_weights: usize) -> Result<()> {
        let state = (size_of::<f64>() * (self.plan.start.len() + saved_weights)) as u64;
        let kept = self.states.len() as u64;
        // A claim looks at the system only every few megabytes, or if it is that large itself.
        let copy = if kept.is_multiple_of(COPY_CHECKS) { (kept + COPY_CHECKS) * state } else { 0 };
        memory::claim(state + copy, "the trajectory").map(drop)
    }

    fn steps_weights(&self) -> bool {
        self.plan.system == System::Gradient && self.chart == Chart::Split
    }

    fn record(
        &mut self,
        problem: &Problem,
        flow: &mut Flow,
        time: f64,
        state: Vec<f64>,
        variables: &[f64],
        keep: bool,
    ) {
        let decay = (-self.plan.k * time).exp();
        let (distance, drift) = problem.departure(&self.plan.start, decay, &state);
        self.times.push(time);
        self.costs.push(flow.field().cost(&state));
        self.distances.push(distance);
        self.drifts.push(drift);
        if !keep {
            self.states.clear();
            self.first_weights.clear();
        }
        if self.steps_weights() {
            self.first_weights.push(variables[..self.plan.first_weights.len()].to_vec());
        }
        self.states.push(state);
    }

    /// The kept states as the arrays of a trajectory file.
    pub fn to_arrays(&self, problem: &Problem) -> Arrays {
        trajectory_arrays(
            problem.set(),
            problem.shape(),
            &self.times[self.times.len() - self.states.len()..],
            &self.states,
            &self.first_weights,
        )
    }

    /// The report of `simulate`.
    pub fn report(&self, problem: &Problem) -> Report {
        let mut report = problem.report("simulate");
        let plan = &self.plan;
        let last = self.times.len() - 1;
        let step = (self.method != Method::Adaptive).then_some(plan.step);
        let rate = if plan.k > 0.0 {
            format!(" with k = {}", significant(plan.k, 16))
        } else {
            String::new()
        };
        let pace = step.map(|step| format!(", step {}", significant(step, 17))).unwrap_or_default();
        report.notes.push(format!(
            "The {} system{rate}, by {} in the {} chart{pace}.",
            name(&plan.system),
            name(&self.method),
            name(&self.chart)
        ));
        let drift = slices::largest(self.drifts.iter().copied());
        if drift > 1.0 + 2.0 * self.distances[0] {
            report.notes.push("The integrals drift by more than their own size, so the step is far too large for this flow.".into());
        }
        report.checks.push(match self.breakdown {
            None if !drift.is_finite() => Check::new(
                "finite",
                Verdict::Failed,
                "the state grew until its distance from Γ₀ overflowed; try a smaller --step",
            ),
            None => Check::new(
                "finite",
                Verdict::Passed,
                format!("{} to t = {}", counted(self.steps, "step"), significant(plan.until, 6)),
            ),
            Some(breakdown) => {
                let advice = if self.chart == Chart::Outputs {
                    "a smaller --step or --chart logits"
                } else {
                    "a smaller --step"
                };
                let cause = problem.explain(breakdown, self.chart);
                let time = significant(self.times[last], 6);
                let check = Check::new(
                    "finite",
                    Verdict::Failed,
                    format!("in step {}, from t = {time}, {cause}; try {advice}", self.steps + 1),
                );
                let sample = if let Breakdown::Outside(index) = breakdown {
                    Some(index % problem.set().samples() + 1)
                } else {
                    None
                };
                check.with("step", self.steps + 1).with("sample", sample)
            }
        });
        let row = |label: &str, i: usize| {
            [
                label.into(),
                significant(self.times[i], 6),
                significant(self.costs[i], 10),
                brief(self.distances[i]),
                brief(self.drifts[i]),
            ]
        };
        report.add_table(
            "The run",
            ["", "t", "E", "r", "drift"],
            [row("start", 0), row("end", last)],
        );
        report.set("system", plan.system);
        report.set("method", self.method);
        report.set("chart", self.chart);
        report.set("step", step);
        report.set("steps", self.steps);
        for (key, value) in [
            ("k", plan.k),
            ("until", self.times[last]),
            ("cost", self.costs[last]),
            ("distance", self.distances[last]),
            ("drift", drift),
        ] {
            report.set(key, value);
        }
        report.figures.push(Figure::new("Cost", "t", "E").with(
            "",
            Style::Line,
            self.times.iter().copied().zip(self.costs.iter().copied()),
        ));
        if problem.integrals() > 0 && plan.system != System::Gradient {
            let floors = vec![f64::EPSILON * slices::norm(&plan.start); self.times.len()];
            report.figures.extend([
                decay_figure(&self.times, &self.distances, plan.k, &floors),
                drift_figure("Drift of the integrals", &self.times, &self.drifts, &[]),
            ]);
        }
        report
    }
}
