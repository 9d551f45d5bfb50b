//! The job: what can be afforded, the reference, and every scheme at every step.

use super::long::{self, LongRuns};
use super::order::{self, Orders};
use super::runs::{Bench, Reference, Trial};
use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::base::random::Random;
use crate::base::{limits, memory};
use crate::dynamics::{Chart, Problem};
use crate::jobs::plan::{Defaults, Equations, FlowSettings, Plan};
use crate::jobs::verdict::{Measured, Verdict};
use crate::math::linalg::slices;
use crate::math::number::Pair;
use crate::math::ode::Method;
use rayon::prelude::*;
use std::ops::RangeInclusive;

/// The bits of MPFR where pairs of doubles do not settle the study, and those that work is counted in.
const USUAL_BITS: u32 = 128;
/// Fewer bits would not tell the reference from a run in doubles.
const FEWEST_BITS: u32 = 64;
const HALVINGS: RangeInclusive<u32> = 1..=20;
const USUAL_METHODS: [Method; 4] = [Method::Euler, Method::Heun, Method::Rk4, Method::Adaptive];
const ADAPTIVE_TOLERANCES: [f64; 3] = [1e-6, 1e-9, 1e-12];
/// MPFR multiplications at the usual precision: about two seconds' worth, and about ten minutes'.
const USUAL_WORK: f64 = 1e8;
const MOST_WORK: f64 = 3e10;
/// Samples are left out once a single step would take this many times the usual work.
const ONE_STEP_WORK: f64 = 3.0;
/// A subset has so many samples more than the rank, so that it has integrals.
const SPARE_SAMPLES: usize = 20;
/// The most steps of a horizon that we choose, and their share of a safe step.
const LONGEST_HORIZON: f64 = 16.0;
const STEP_SHARE: f64 = 0.25;
/// The time of an MPFR multiplication grows with this power of its bits.
const PRECISION_POWER: f64 = 1.5;
/// Bytes of an MPFR number beside its digits, with those of the allocator.
const MPFR_OVERHEAD: usize = 48;
/// How far the `f64` run may lie from the same scheme in MPFR, relative to the state.
const ROUNDING: f64 = 1e-9;
const USUAL_LONG_STEPS: u64 = 1000;
/// The step of a long run, as a share of a safe one, so that its twin at twice the step is safe too.
const LONG_STEP_SHARE: f64 = 0.5;
/// Multiplications in doubles, about a minute's worth, past which long runs must be asked for.
const LONG_WORK: f64 = 1e12;

/// Which integrators to compare, and on what.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The flow and its start; its step is the coarsest one.
    pub flow: FlowSettings,
    /// The methods; none means Euler's, Heun's, RK4 and, without ReLU, the adaptive one.
    pub methods: Vec<Method>,
    /// The charts; none means all that the model has.
    pub charts: Vec<Chart>,
    /// How often the step is halved: by default 3, and 2 on large data.
    pub halvings: Option<u32>,
    /// The precision of the reference runs, in MPFR. The default, 106, takes pairs of doubles, and 128
    /// bits only if the study does not pass with those.
    pub bits: u32,
    /// The steps of each long run, or 0 for none: by default 1000, unless that would take minutes.
    pub long_steps: Option<u64>,
    /// Where progress is reported.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            flow: FlowSettings::default(),
            methods: Vec::new(),
            charts: Vec::new(),
            halvings: None,
            bits: Pair::BITS,
            long_steps: None,
            progress: Progress::default(),
        }
    }
}

/// What `drift` chose and found.
#[derive(Clone, Debug)]
pub struct Study {
    /// The samples that the runs use: all, unless the reference would take too long.
    pub samples: usize,
    /// The flow, its start and its length.
    pub plan: Plan,
    /// The seed of that start.
    pub seed: u64,
    /// The precision of the reference runs.
    pub bits: u32,
    /// `None` if the reference broke down.
    pub comparison: Option<Comparison>,
    /// The fixed-step schemes over a training on all samples.
    pub long_runs: LongRuns,
}

/// Every scheme against the reference.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// A bound on the reference's own error.
    pub reference_error: f64,
    /// Whether the runs cross a kink of ReLU, past which every scheme has order 1 at best.
    pub meets_kink: bool,
    /// Each scheme at each step, the coarsest first.
    pub trials: Vec<Trial>,
    /// The order that each fixed-step scheme shows.
    pub orders: Orders,
    /// The largest distance of an `f64` run from its MPFR twin, if any pair was completed.
    pub rounding: Option<Measured>,
}

impl Comparison {
    /// The verdict of the orders and the rounding together.
    pub fn verdict(&self) -> Verdict {
        Verdict::overall(
            self.rounding.map(Measured::verdict).into_iter().chain([self.orders.verdict()]),
        )
    }
}

impl Study {
    /// The verdict of the comparison and the long runs together.
    pub fn verdict(&self) -> Verdict {
        let compared = self.comparison.as_ref().map_or(Verdict::Inconclusive, Comparison::verdict);
        Verdict::overall([compared, self.long_runs.verdict()])
    }
}

/// One run to make: a scheme, and how often its step is halved or its tolerance is tightened.
#[derive(Clone, Copy)]
struct Task {
    method: Method,
    chart: Chart,
    level: usize,
}

impl Settings {
    fn validate(&self) -> Result<()> {
        require!(
            (FEWEST_BITS..=limits::BITS).contains(&self.bits),
            Setting,
            "{Bits} must be from {FEWEST_BITS} to {}",
            limits::BITS;
            Bits
        );
        require!(
            self.halvings.is_none_or(|halvings| HALVINGS.contains(&halvings)),
            Setting,
            "{Halvings} must be from 1 to 20";
            Halvings
        );
        require!(
            self.long_steps.is_none_or(|steps| steps.is_multiple_of(2) && steps <= limits::STEPS),
            Setting,
            "{LongSteps} must be even, and at most {}",
            limits::STEPS;
            LongSteps
        );
        Ok(())
    }

    fn tasks(&self, problem: &Problem, halvings: u32) -> Vec<Task> {
        let mut methods = self.methods.clone();
        if methods.is_empty() {
            let suits =
                |method: &Method| *method != Method::Adaptive || problem.model().is_smooth();
            methods.extend(USUAL_METHODS.into_iter().filter(suits));
        }
        let is_wanted = |chart: &Chart| match &self.charts[..] {
            [] if self.flow.system() == Equations::Gradient => *chart == Chart::Split,
            [] => *chart != Chart::Outputs || problem.is_invertible(),
            charts => charts.contains(chart),
        };
        let mut tasks = Vec::new();
        for method in Method::FIXED
            .into_iter()
            .chain([Method::Adaptive, Method::Dop853, Method::Stiff, Method::Auto])
            .filter(|method| methods.contains(method))
        {
            let levels =
                if method.is_fixed() { halvings as usize + 1 } else { ADAPTIVE_TOLERANCES.len() };
            for chart in Chart::ALL.into_iter().filter(is_wanted) {
                tasks.extend((0..levels).map(|level| Task { method, chart, level }));
            }
        }
        tasks
    }

    /// MPFR multiplications for each coarse step.
    fn work(&self, problem: &Problem, dissipates: bool, halvings: u32) -> f64 {
        let fixed = self.tasks(problem, 0).into_iter().filter(|task| task.method.is_fixed());
        let stages: usize = fixed.map(|task| task.method.stages()).sum();
        // All levels together take twice the finest, and the reference's two runs three times.
        let evaluations = (2 * stages + 3 * Method::Adaptive.stages()) << halvings;
        let precision =
            (f64::from(self.bits) / f64::from(USUAL_BITS)).max(1.0).powf(PRECISION_POWER);
        evaluations as f64 * problem.work(dissipates) as f64 * precision
    }

    /// An MPFR number takes several times the room of a double, and each thread has its own copies.
    fn require_memory(&self, problem: &Problem) -> Result<()> {
        let growth = (MPFR_OVERHEAD + self.bits as usize / 8) / size_of::<f64>();
        let copies = (growth * rayon::current_num_threads()) as u64;
        let one_run = 2 * problem.set().float_bytes() + problem.shape().run_bytes(problem.set());
        memory::claim(copies * one_run, "the MPFR runs").map(drop)
    }
}

/// Runs each scheme at each step, in doubles and in more bits, and then over a training.
pub fn run(whole: &Problem, settings: &Settings) -> Result<Study> {
    settings.validate()?;
    settings.charts.iter().try_for_each(|&chart| whole.require_flow(Some(chart), false))?;
    let flow = &settings.flow;
    let dissipates = flow.system() == Equations::Observer && whole.integrals() > 0;
    let work = |problem, halvings| settings.work(problem, dissipates, halvings);
    let halvings = settings.halvings.unwrap_or(if work(whole, 3) <= USUAL_WORK { 3 } else { 2 });
    // A given start is for all samples.
    let share =
        if flow.start.is_none() { ONE_STEP_WORK * USUAL_WORK / work(whole, halvings) } else { 1.0 };
    let subset = whole.subset(
        share,
        whole.reduction().rank() + SPARE_SAMPLES,
        &mut Random::new(flow.seed, 1),
    );
    let problem = subset.as_ref().unwrap_or(whole);
    settings.require_memory(problem)?;
    let step_work = work(problem, halvings);
    let steps = (USUAL_WORK / step_work).clamp(1.0, LONGEST_HORIZON).log2().floor().exp2() as u64;
    let plan =
        flow.plan(problem, Defaults { step_share: STEP_SHARE, steps, resolves_rate: true })?;
    require!(
        plan.steps() * step_work <= MOST_WORK,
        Limit,
        "the MPFR runs would pass the limit of {MOST_WORK:e} multiplications; ask for fewer steps, halvings, methods or bits"
    );
    let mut bench = Bench { problem, plan, bits: settings.bits, progress: &settings.progress };
    let tasks = settings.tasks(problem, halvings);
    let mut comparison = compare(&bench, &tasks, halvings);
    // Pairs have no more range than doubles, which saturation can exhaust.
    let passes = comparison.as_ref().is_some_and(|found| found.verdict() == Verdict::Passed);
    if bench.bits == Pair::BITS && !passes {
        bench.bits = USUAL_BITS;
        comparison = compare(&bench, &tasks, halvings);
    }
    let long_runs = long_runs(whole, settings, &bench.plan)?;
    settings.progress.proceed()?;
    Ok(Study {
        samples: problem.set().samples(),
        plan: bench.plan,
        seed: flow.seed,
        bits: bench.bits,
        comparison,
        long_runs,
    })
}

/// They keep the system, the start and any given rate, and choose their own step.
fn long_runs(whole: &Problem, settings: &Settings, studied: &Plan) -> Result<LongRuns> {
    let steps = settings.long_steps.unwrap_or(USUAL_LONG_STEPS);
    let mut tasks = settings.tasks(whole, 0);
    tasks.retain(|task| task.method.is_fixed());
    let stages: usize = tasks.iter().map(|task| task.method.stages()).sum();
    let work = steps as f64 * stages as f64 * whole.work(studied.k > 0.0) as f64;
    if steps == 0 || tasks.is_empty() {
        return Ok(LongRuns::Unwanted);
    } else if whole.integrals() == 0 {
        return Ok(LongRuns::NoIntegrals);
    } else if settings.long_steps.is_none() && work > LONG_WORK {
        return Ok(LongRuns::TooCostly);
    }
    whole.require_memory(rayon::current_num_threads(), "the long runs")?;
    let flow = FlowSettings { step: None, steps: None, until: None, ..settings.flow.clone() };
    let plan =
        flow.plan(whole, Defaults { step_share: LONG_STEP_SHARE, steps, resolves_rate: true })?;
    let bench =
        Bench { problem: whole, plan, bits: f64::MANTISSA_DIGITS, progress: &settings.progress };
    settings.progress.begin("long runs", tasks.len() as u64);
    let run = |task: &Task| {
        let run = long::run(&bench, task.method, task.chart, steps);
        settings.progress.advance(1);
        run
    };
    Ok(LongRuns::Done(tasks.par_iter().with_max_len(1).map(run).collect()))
}

fn compare(bench: &Bench, tasks: &[Task], halvings: u32) -> Option<Comparison> {
    let coarsest = bench.plan.steps() as u64;
    bench.progress.begin("reference", 0);
    let Reference { end, error } = bench.reference(Chart::Logits, coarsest << halvings)?;
    bench.progress.begin("runs", tasks.len() as u64);
    let run = |&Task { method, chart, level }: &Task| {
        let trial = if method.is_fixed() {
            bench.fixed(method, chart, coarsest << level, &end)
        } else {
            bench.controlled(method, chart, ADAPTIVE_TOLERANCES[level], &end)
        };
        bench.progress.advance(1);
        trial
    };
    let mut trials: Vec<Trial> = tasks.par_iter().with_max_len(1).map(run).collect();
    for index in (0..tasks.len()).filter(|&index| tasks[index].level > 0) {
        let fine = trials[index].truncation.filter(|fine| *fine > error + bench.noise());
        trials[index].order =
            trials[index - 1].truncation.zip(fine).map(|(coarse, fine)| (coarse / fine).log2());
    }
    let roundings: Vec<f64> = trials.iter().filter_map(|trial| trial.rounding).collect();
    let rounding = Measured { value: slices::max_norm(&roundings), limit: ROUNDING * bench.size() };
    Some(Comparison {
        reference_error: error,
        meets_kink: bench.meets_kink(2 * (coarsest << halvings)),
        orders: order::establish(bench, &trials, coarsest << halvings),
        rounding: (!roundings.is_empty()).then_some(rounding),
        trials,
    })
}
