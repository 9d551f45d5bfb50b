//! Chooses the methods and the goal of a comparison, and runs it.

use super::summary::Summary;
use crate::base::error::{Result, require};
use crate::base::limits;
use crate::base::words::rounded;
use crate::dynamics::Problem;
use crate::jobs::plateau::require_clusters;
use crate::jobs::train::{
    Goal, HeldOut, Method, Settings, Setup, has_classes, require_flight, require_memory,
    require_valid, run, usual_rate,
};
use crate::jobs::verdict::Verdict;
use nalgebra::DMatrix;
use rayon::prelude::*;
use strum::VariantArray;

/// Each start has an entry in the result, so there is a limit to them.
const MOST_STARTS: u64 = 1_000_000;
/// The goal for classes: every output on the right side of 1/2, with a margin of 0.1.
const CLASS_DISTANCE: f64 = 0.4;
/// The goal on a PROBEN1 file: a squared error percentage of 2, which is this mean squared error.
const PROBEN_GOAL: f64 = 0.02;
/// Runs that find the cost to aim for, when the targets are not classes.
const PILOTS: u64 = 8;
/// Their numbers count down from here, away from the starts' and below the split's.
const FIRST_PILOT: u64 = u64::MAX - 1;
/// A run has matched the pilots if it comes this close: as a share, and for a cost near zero, outright.
const PILOT_SHARE: f64 = 1e-4;
const PILOT_MARGIN: f64 = 1e-9;
/// The sweep's multiples of the usual k, and its perturbations.
const SWEPT_RATES: [f64; 5] = [0.25, 0.5, 1.0, 3.0, 10.0];
const SWEPT_PERTURBATIONS: [f64; 5] = [0.1, 1.0, 3.0, 10.0, 30.0];
/// The swept rates are rounded to so many digits, so that the printed ones repeat the runs.
const RATE_DIGITS: usize = 2;

/// What to compare.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// What the runs share; none of them stops early. Left out, the goal is PROBEN1's for its split,
    /// every output within 0.4 for classes without weight decay, and otherwise
    /// the least cost that a few pilot runs find.
    pub shared: Settings,
    /// The methods; none means all that suit the network, and backpropagation with the aid.
    pub methods: Vec<Method>,
    /// The number of starts.
    pub starts: u64,
    /// Also map overfly's success over k and the perturbation.
    pub sweep: bool,
    /// Measure the seconds that each method takes.
    pub timings: bool,
}

impl Default for Comparison {
    fn default() -> Self {
        Self {
            shared: Settings { epochs: 1000, ..Settings::default() },
            methods: Vec::new(),
            starts: 200,
            sweep: false,
            timings: false,
        }
    }
}

impl Comparison {
    /// Whether any run draws its start or its escapes, as those of the sweep and the pilots do.
    pub(crate) fn is_random(&self, problem: &Problem) -> bool {
        self.sweep
            || known_goal(problem, &self.shared).is_none()
            || entrants(problem, &self.methods, &self.shared).iter().any(Settings::is_random)
    }
}

/// Overfly's success over k and the perturbation.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    /// The values of k.
    pub rates: Vec<f64>,
    /// The values of the perturbation.
    pub perturbations: Vec<f64>,
    /// A row for each k, and a column for each perturbation.
    pub success_rates: DMatrix<f64>,
}

/// The result of a comparison.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Compared {
    /// What counted as success.
    pub goal: Goal,
    /// The most epochs of each run.
    pub epochs: u64,
    /// The number of starts.
    pub starts: u64,
    /// The methods that were left out because ReLU units have a kink.
    pub left_out: Vec<Method>,
    /// How each method did.
    pub summaries: Vec<Summary>,
    /// The sweep, if it was asked for.
    pub sweep: Option<Sweep>,
}

impl Compared {
    /// The method that succeeded most often, and among equals soonest. `None` if none ever did.
    pub fn best(&self) -> Option<&Summary> {
        let epochs = |summary: &Summary| summary.median_epochs.unwrap_or(0.0);
        let successful = self.summaries.iter().filter(|summary| summary.success_rate > 0.0);
        successful.max_by(|a, b| {
            a.success_rate.total_cmp(&b.success_rate).then(epochs(b).total_cmp(&epochs(a)))
        })
    }

    /// The best method, and those that tie with it, in the order of the summaries.
    pub fn leaders(&self) -> Vec<&Summary> {
        let Some(best) = self.best() else { return Vec::new() };
        let leads = |summary: &&Summary| summary.success_rate > 0.0 && summary.ties_with(best);
        self.summaries.iter().filter(leads).collect()
    }

    /// Passed if some method reached the goal, and else inconclusive.
    pub fn verdict(&self) -> Verdict {
        if self.best().is_some() { Verdict::Passed } else { Verdict::Inconclusive }
    }
}

/// Runs each method from the same starts.
pub fn compare(problem: &Problem, comparison: &Comparison) -> Result<Compared> {
    let Comparison { methods, starts, timings, .. } = comparison;
    let known_goal = known_goal(problem, &comparison.shared);
    let shared = Settings { held_out: HeldOut::default(), ..comparison.shared.clone() };
    let entrants = entrants(problem, methods, &shared);
    shared.require_effect(&entrants.iter().map(|entrant| entrant.method).collect::<Vec<_>>())?;
    let flies = entrants.iter().any(|entrant| entrant.method == Method::Overfly)
        || comparison.sweep
        || (known_goal.is_none() && require_flight(problem).is_ok());
    if comparison.sweep {
        require_flight(problem)?;
    }
    require_memory(problem, rayon::current_num_threads(), flies)?;
    let setup = Setup::new(problem, &shared)?;
    let runs = count_runs(comparison, entrants.len())?;
    entrants.iter().try_for_each(|entrant| require_valid(problem, entrant))?;

    shared.progress.begin("compare", runs);
    let goal = known_goal.map_or_else(|| pilot_goal(&setup, &shared), Ok)?;
    let aimed = |settings: Settings| Settings { goal: Some(goal), ..settings };
    let summarise = |entrant| Summary::of(&setup, &aimed(entrant), *starts, *timings);
    Ok(Compared {
        goal,
        epochs: shared.epochs,
        starts: *starts,
        left_out: if methods.is_empty() { barred_by_kinks(problem) } else { Vec::new() },
        summaries: entrants.into_iter().map(summarise).collect::<Result<_>>()?,
        sweep: comparison.sweep.then(|| sweep(&setup, &aimed(shared), *starts)).transpose()?,
    })
}

/// The settings of each method that takes part.
fn entrants(problem: &Problem, methods: &[Method], shared: &Settings) -> Vec<Settings> {
    let entrant = |method, aid| Settings { method, aid, ..shared.clone() };
    if !methods.is_empty() {
        return methods.iter().map(|&method| entrant(method, shared.aid)).collect();
    }
    let has_clusters = require_clusters(problem).is_ok();
    let can_fly = require_flight(problem).is_ok();
    let suits = |method: &&Method| match method {
        Method::Overfly => can_fly,
        method => has_clusters || !method.is_dcbp(),
    };
    let suited = Method::VARIANTS.iter().filter(suits);
    let aided = has_clusters.then(|| entrant(Method::Backprop, true));
    suited.map(|&method| entrant(method, false)).chain(aided).collect()
}

/// The methods that would take part if the activations were smooth.
fn barred_by_kinks(problem: &Problem) -> Vec<Method> {
    let overfly = require_flight(problem).is_err().then_some(Method::Overfly);
    let dcbp = matches!(problem.model().hidden_activations(), [only] if !only.is_smooth());
    overfly.into_iter().chain(dcbp.then_some(Method::Dcbp)).collect()
}

/// The number of runs, unless they are too many.
fn count_runs(comparison: &Comparison, entrants: usize) -> Result<u64> {
    require!(
        (1..=MOST_STARTS).contains(&comparison.starts),
        Setting,
        "{Starts} must be from 1 to {MOST_STARTS}";
        Starts
    );
    let cells = if comparison.sweep { SWEPT_RATES.len() * SWEPT_PERTURBATIONS.len() } else { 0 };
    let runs = comparison.starts.saturating_mul((entrants + cells) as u64);
    require!(
        runs.saturating_mul(comparison.shared.epochs) <= limits::STEPS,
        Limit,
        "the comparison passes the limit of {} epochs in all; give fewer {Starts} or {Epochs}",
        limits::STEPS;
        Starts, Epochs
    );
    Ok(runs)
}

/// The goal, unless it takes pilot runs to find one.
fn known_goal(problem: &Problem, shared: &Settings) -> Option<Goal> {
    let held_out = &shared.held_out;
    if shared.goal.is_some() {
        shared.goal
    } else if held_out.is_proben && held_out.samples() > 0 {
        // The paper's E is half the sum of those squares, and costs nothing more to look at.
        let outputs = problem.set().samples() * problem.shape().outputs();
        let as_cost = Goal::Cost(0.5 * PROBEN_GOAL * outputs as f64);
        Some(if problem.model().is_papers() { as_cost } else { Goal::SquaredError(PROBEN_GOAL) })
    } else {
        // Weight decay holds the outputs off their targets, so a run can succeed and miss that margin.
        let seeks_targets = problem.model().decay() == 0.0 && has_classes(problem.set());
        seeks_targets.then_some(Goal::Within(CLASS_DISTANCE))
    }
}

/// The least cost that restarts and overfly, or kicks where it cannot fly, find in a few runs.
fn pilot_goal(setup: &Setup, shared: &Settings) -> Result<Goal> {
    let other = if require_flight(setup.problem).is_ok() { Method::Overfly } else { Method::Kick };
    let pilot = |number: u64| {
        let method = if number.is_multiple_of(2) { Method::Restart } else { other };
        let settings = Settings { method, aid: false, ..shared.clone() };
        run(setup, &settings, FIRST_PILOT - number).map(|outcome| outcome.cost)
    };
    let costs: Vec<f64> = (0..PILOTS).into_par_iter().map(pilot).collect::<Result<_>>()?;
    let least = costs.into_iter().fold(f64::INFINITY, f64::min);
    Ok(Goal::Cost(least * (1.0 + PILOT_SHARE) + PILOT_MARGIN * setup.output_size.powi(2)))
}

fn sweep(setup: &Setup, shared: &Settings, starts: u64) -> Result<Sweep> {
    let usual = shared.k.unwrap_or(usual_rate(setup.safe_step));
    let rates = SWEPT_RATES.map(|factor| rounded(factor * usual, RATE_DIGITS));
    let mut success_rates = DMatrix::zeros(rates.len(), SWEPT_PERTURBATIONS.len());
    for (row, k) in rates.into_iter().enumerate() {
        for (column, rms) in SWEPT_PERTURBATIONS.into_iter().enumerate() {
            let settings = Settings {
                method: Method::Overfly,
                k: Some(k),
                perturbation: Some(rms),
                ..shared.clone()
            };
            success_rates[(row, column)] =
                Summary::of(setup, &settings, starts, false)?.success_rate;
        }
    }
    Ok(Sweep { rates: rates.into(), perturbations: SWEPT_PERTURBATIONS.into(), success_rates })
}
