//! No false verdict on awkward valid data.
//!
//! `OVERFLY_SETS=5000 cargo test --release --test suite awkward -- --nocapture` runs that many sets, and
//! `OVERFLY_FIRST_SET` says where to begin.

use crate::common::awkward::{below, generate, generate_small};
use crate::common::*;
use overfly::Random;
use overfly::audit::{Settings, audit};
use overfly::flow::{Chart, Problem};
use overfly::ode::Method;
use overfly::report::{Format, Report, Verdict};
use overfly::simulate::{self, Equations, FlowSettings, Run};
use overfly::state::{Form, State, StateFile, Trajectory};
use overfly::verify::verify;
use overfly::{certify, drift, minima};
use rayon::prelude::*;
use std::collections::BTreeMap;

const QUICK_SAMPLE: u64 = 60;
/// One set in so many goes through `drift`.
const DRIFT_SHARE: u64 = 10;
/// One set in so many takes a random model. `OVERFLY_MODEL_SHARE` says otherwise.
const MODEL_SHARE: u64 = 3;
/// Fewer than one set in so many may have an inconclusive verdict: without ReLU, and with it.
const OPEN_SHARE: usize = 100;
const KINKED_OPEN_SHARE: usize = 5;

enum Outcome {
    Right,
    Inconclusive(String),
    Wrong(String),
}

/// The outcome of each property, by its name.
type Outcomes = Vec<(&'static str, Outcome)>;

fn expect(report: &Report, verdict: Verdict, found: Verdict) -> Outcome {
    match found {
        _ if found == verdict => Outcome::Right,
        Verdict::Inconclusive => Outcome::Inconclusive(report.render(Format::Text)),
        _ => Outcome::Wrong(report.render(Format::Text)),
    }
}

fn passes(report: &Report) -> Outcome {
    expect(report, Verdict::Passed, report.verdict())
}

fn is_small(what: &str, size: f64, limit: f64) -> Outcome {
    if size <= limit { Outcome::Right } else { Outcome::Wrong(format!("{what} by {size:e}")) }
}

fn run(problem: &Problem, flow: FlowSettings) -> Run {
    // With ReLU the steps are fixed, and only this chart then has no drift under k.
    let chart = (flow.k.is_some() && !problem.model().is_smooth()).then_some(Chart::Split);
    simulate::run(
        problem,
        &simulate::Settings { flow, chart, keep: Some(1 << 30), ..Default::default() },
    )
    .unwrap()
}

/// From one start on Γ₀ the three systems reach one state, and its saved logits give weights of that cost.
fn systems_agree(problem: &Problem, seed: u64) -> Outcomes {
    let flow = |system, k| FlowSettings {
        system: Some(system),
        k,
        perturbation: Some(0.0),
        steps: Some(30),
        seed,
        ..Default::default()
    };
    let gradient = run(problem, flow(Equations::Gradient, None));
    let step = gradient.plan.step;
    let generalised =
        run(problem, FlowSettings { step: Some(step), ..flow(Equations::Generalised, None) });
    let observer = FlowSettings { step: Some(step), ..flow(Equations::Observer, Some(0.1 / step)) };
    let observer =
        if problem.is_invertible() { run(problem, observer) } else { generalised.clone() };
    let end = |run: &Run| run.states.last().unwrap().clone();
    let gap = distance(&end(&gradient), &end(&generalised))
        .max(distance(&end(&gradient), &end(&observer)));
    let saved = StateFile::from_arrays(generalised.to_arrays(problem)).unwrap();
    let weights =
        problem.weights(&problem.start(saved.state, saved.first_weights).unwrap()).unwrap();
    // Logits do not show the weights that the data does not see, so the first layer's decay is left out.
    let first_decay = |weights: &[f64]| {
        let first = &weights[problem.shape().first().weights.clone()];
        0.5 * problem.model().decay() * first.iter().map(|weight| weight * weight).sum::<f64>()
    };
    let cost = gradient.last().cost;
    let loss = cost - first_decay(gradient.first_weights.last().unwrap());
    let fitted = problem.network().cost_at(&weights);
    let cost_gap =
        (fitted - first_decay(&weights) - loss).abs() / (1.0 + cost.abs().max(fitted.abs()));
    vec![
        ("the systems agree", is_small("they differ", gap, 1e-9)),
        ("saved logits give weights", is_small("their cost differs", cost_gap, 1e-7)),
    ]
}

/// The run passes, and fails once one entry of one row is moved beyond the resolution that it printed.
fn is_held(
    problem: &Problem,
    times: &[f64],
    mut states: Vec<State>,
    settings: &Settings,
    random: &mut Random,
) -> [Outcome; 2] {
    let judge = |states: &[State]| {
        audit(problem, &Trajectory::of_states(problem.shape(), times, states).unwrap(), settings)
            .unwrap()
    };
    let right = judge(&states);
    let resolution = right.check("dynamics").unwrap().extra["resolution"].as_f64().unwrap();
    let numbers = || states.iter().flat_map(|state| &state.first);
    let is_single = numbers().all(|&value| f64::from(value as f32) == value)
        && numbers().any(|value| *value != 0.0);
    let State { first, upper, .. } = &mut states[1 + below(random, times.len() - 1)];
    let place = below(random, first.len() + upper.len());
    let entry = first.iter_mut().chain(upper).nth(place).unwrap();
    *entry += (1.5 * resolution).copysign(random.normal());
    if is_single {
        *entry = f64::from(*entry as f32);
    }
    let wrong = judge(&states);
    [passes(&right), expect(&wrong, Verdict::Failed, wrong.verdict())]
}

fn own_runs_pass(problem: &Problem, seed: u64, random: &mut Random) -> Outcomes {
    let mut outcomes = Vec::new();
    for (k, name) in [(None, "simulate passes audit"), (Some(0.5), "simulate passes audit, with k")]
    {
        if k.is_some() && !problem.is_invertible() {
            continue;
        }
        let steps = (!problem.model().is_smooth()).then_some(100);
        let run = run(problem, FlowSettings { k, steps, seed, ..Default::default() });
        let state = |values: &Vec<f64>| {
            let (first, upper) = values.split_at(problem.layer_size());
            State { form: Form::Logits, first: first.into(), upper: upper.into() }
        };
        let settings = Settings {
            k: k.unwrap_or(0.0),
            method: steps.map(|_| run.method),
            chart: steps.map(|_| run.chart),
            ..Default::default()
        };
        let times: Vec<f64> = run.readings.iter().map(|reading| reading.time).collect();
        let [right, wrong] =
            is_held(problem, &times, run.states.iter().map(state).collect(), &settings, random);
        outcomes.extend([
            ("simulate passes", passes(&run.report(problem, Default::default()))),
            (name, right),
            ("a disturbed logit fails", wrong),
        ]);
    }
    outcomes
}

/// Gradient descent by other code than ours, in doubles, and in singles where they hold the data.
fn weights_are_held(problem: &Problem, random: &mut Random) -> Outcomes {
    const STEPS: usize = 20;
    let start = problem.random_weights(random);
    let mut step = 0.25 * problem.safe_step();
    // With unbounded hidden layers that step can be too long, and then E really does rise.
    let rises = |step| {
        let rows = plain::euler::<f64>(problem, &start, step, STEPS, |_, _| ());
        let costs: Vec<f64> =
            rows.iter().map(|row| plain::cost_and_descent(problem, row).0).collect();
        costs.windows(2).any(|pair| pair[1] > pair[0] + 1e-9 * (1.0 + pair[0].abs()))
    };
    while problem.model().is_smooth() && rises(step) {
        step /= 2.0;
    }
    let mut runs = vec![plain::euler::<f64>(problem, &start, step, STEPS, |_, _| ())];
    if (1e-12..1e12).contains(&step) && start.iter().all(|weight| weight.abs() < 1e12) {
        runs.push(plain::euler::<f32>(problem, &start, step, STEPS, |_, _| ()));
    }
    let times: Vec<f64> = (0..=STEPS).map(|row| row as f64 * step).collect();
    let settings = Settings { method: Some(Method::Euler), step: Some(step), ..Default::default() };
    let judge = |rows: Vec<Vec<f64>>| {
        let states =
            rows.iter().map(|weights| State::of_weights(problem.shape(), weights)).collect();
        let [right, wrong] = is_held(problem, &times, states, &settings, random);
        [("gradient descent passes audit", right), ("a disturbed weight fails", wrong)]
    };
    runs.into_iter().flat_map(judge).collect()
}

/// A search may well stay undecided on so small a budget. The checker must then say the same.
fn check_agrees(seed: u64) -> Outcome {
    let small = generate_small(seed);
    let problem = &small.problem;
    let settings = minima::Settings {
        all: true,
        witnesses: true,
        budget: Some(100),
        seed,
        ..Default::default()
    };
    let found = minima::minima(problem, &settings).unwrap();
    let own = found.report(problem, Default::default());
    let claims = certify::claims(problem, &found.witnesses);
    let written = certify::to_json(&certify::certificate(problem, claims)).unwrap();
    let checked =
        certify::recheck(&serde_json::from_str(&written).unwrap(), None, &Default::default());
    let checked = checked.unwrap().report(Default::default());
    let verdicts = |report: &Report| -> Vec<_> {
        report.checks.iter().map(|check| (check.id.clone(), check.verdict)).collect()
    };
    if verdicts(&own) != verdicts(&checked) {
        return Outcome::Wrong(format!(
            "{}\n{}{}",
            small.recipe,
            own.render(Format::Text),
            checked.render(Format::Text)
        ));
    }
    let minima::Finding::Box(search) = found.finding else { return Outcome::Right };
    let Some(shortfall) = search.shortfall else { return Outcome::Right };
    let gap = shortfall.reachable_gap;
    let advised =
        minima::minima(problem, &minima::Settings { gap, all: false, ..settings }).unwrap();
    match advised.verdict() {
        Verdict::Passed => Outcome::Right,
        _ => Outcome::Wrong(format!("{}: the advised gap {gap} does not help", small.recipe)),
    }
}

fn properties(problem: &Problem, seed: u64) -> Outcomes {
    let random = &mut Random::new(seed, 2);
    let settings = overfly::verify::Settings { seed, ..Default::default() };
    let mut outcomes = vec![("verify passes", passes(&verify(problem, &settings)))];
    outcomes.extend(systems_agree(problem, seed));
    outcomes.extend(own_runs_pass(problem, seed, random));
    outcomes.extend(weights_are_held(problem, random));
    outcomes.push(("check gives its prover's verdict", check_agrees(seed)));
    if seed.is_multiple_of(DRIFT_SHARE) {
        let k = (seed.is_multiple_of(2 * DRIFT_SHARE) && problem.is_invertible()).then_some(0.5);
        // The default horizon fills seconds of MPFR by design, so most sets take that of large data.
        let steps = (!seed.is_multiple_of(5 * DRIFT_SHARE)).then_some(1);
        let flow = FlowSettings { k, steps, seed, ..Default::default() };
        outcomes.push((
            "drift passes",
            passes(
                &drift::run(problem, &drift::Settings { flow, ..Default::default() })
                    .unwrap()
                    .report(problem, Default::default()),
            ),
        ));
    }
    outcomes
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

struct Set {
    outcomes: Outcomes,
    /// The limit that it counts toward.
    open_share: usize,
}

#[derive(Default)]
struct Tally {
    right: usize,
    inconclusive: usize,
    wrong: usize,
}

#[test]
fn no_verdict_is_false_on_awkward_data() {
    let first = setting("OVERFLY_FIRST_SET", 0);
    let count = setting("OVERFLY_SETS", QUICK_SAMPLE);
    let share = setting("OVERFLY_MODEL_SHARE", MODEL_SHARE);
    let examine = |seed: u64| {
        let mut awkward = generate(seed);
        if (seed + 1).is_multiple_of(share) {
            awkward = awkward.with_random_model(seed);
        }
        let attempt = std::panic::AssertUnwindSafe(|| properties(&awkward.problem, seed));
        let outcomes = std::panic::catch_unwind(attempt)
            .unwrap_or_else(|_| vec![("no panic", Outcome::Wrong("see above".into()))]);
        for (property, outcome) in &outcomes {
            match outcome {
                Outcome::Right => {}
                Outcome::Inconclusive(report) => {
                    println!("INCONCLUSIVE {property}, on {}\n{report}", awkward.recipe)
                }
                Outcome::Wrong(report) => {
                    println!("WRONG {property}, on {}\n{report}", awkward.recipe)
                }
            }
        }
        // A narrow network whose ReLUs are all off hardly moves, and its audit is rightly inconclusive.
        if !awkward.problem.model().is_smooth() {
            return Set { outcomes, open_share: KINKED_OPEN_SHARE };
        }
        Set { outcomes, open_share: OPEN_SHARE }
    };
    let sets: Vec<Set> = (first..first + count).into_par_iter().map(examine).collect();
    let mut tallies = BTreeMap::<&str, Tally>::new();
    for (property, outcome) in sets.iter().flat_map(|set| &set.outcomes) {
        let tally = tallies.entry(property).or_default();
        match outcome {
            Outcome::Right => tally.right += 1,
            Outcome::Inconclusive(_) => tally.inconclusive += 1,
            Outcome::Wrong(_) => tally.wrong += 1,
        }
    }
    for (property, Tally { right, inconclusive, wrong }) in &tallies {
        println!("{property}: {right} right, {inconclusive} inconclusive, {wrong} wrong");
    }
    assert_eq!(tallies.values().map(|tally| tally.wrong).sum::<usize>(), 0);
    let is_open = |(_, outcome): &(&str, Outcome)| matches!(outcome, Outcome::Inconclusive(_));
    for share in [OPEN_SHARE, KINKED_OPEN_SHARE] {
        let own = || sets.iter().filter(|set| set.open_share == share);
        let open = own().filter(|set| set.outcomes.iter().any(is_open)).count();
        let count = own().count();
        println!("{open} of {count} sets have an inconclusive verdict");
        assert!(open == 0 || share * open < count);
    }
}

/// Sets on which `verify` starts at an exact fit, and one on which its fixed steps are unstable.
#[test]
fn verify_passes_at_rest_and_under_unstable_steps() {
    for seed in [1628, 4214, 4574] {
        let problem = generate(seed).with_random_model(seed).problem;
        verify(&problem, &overfly::verify::Settings { seed, ..Default::default() }).assert_passed();
    }
}
