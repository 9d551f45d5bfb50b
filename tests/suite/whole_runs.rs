//! Stiff flows, solvers at their own tolerances, and drift over a training.

use crate::common::*;
use overfly::Random;
use overfly::audit::{self, audit};
use overfly::flow::{Chart, Problem, VectorField};
use overfly::number::{Sigmoid, ratio};
use overfly::ode::{Breakdown, Method};
use overfly::report::Verdict;
use overfly::simulate::{self, FlowSettings};
use overfly::state::{Form, State, Trajectory};
use overfly::verify::{Subject, verify_subject};

/// Features near 0.1, 10 and 1000.
fn unscaled_folder() -> Folder {
    let mut random = Random::new(0, 0);
    let row = |index: usize| {
        let class = index % 2;
        let [a, b, c] = [0.1, 10.0, 1000.0].map(|size| size * random.uniform(0.7, 1.3));
        format!("{a:.4},{:.2},{c:.0},{class}\n", b + 4.0 * class as f64)
    };
    let folder = Folder::new();
    folder.write("raw.csv", format!("a,b,c,y\n{}", (0..40).map(row).collect::<String>()));
    folder
}

#[test]
fn the_implicit_method_agrees_with_the_explicit_one_for_every_system_chart_and_model() {
    let folder = Folder::new();
    for options in [
        "--system gradient",
        "--k 1 --hidden 2",
        "--k 1 --chart logits --hidden 3 --activation tanh --loss cross-entropy",
        "--chart outputs",
        "--hidden 40,3 --activation softplus --loss bce --weight-decay 0.1",
    ] {
        let cost = |method: &str| {
            let line = format!(
                "simulate examples/iris.csv --bias --until 0.2 --every 1000 {options} --method {method}"
            );
            let report = folder.json(&line, 0);
            assert_eq!(report["method"], method);
            report["cost"].as_f64().unwrap()
        };
        let share = cost("stiff") / cost("adaptive") - 1.0;
        assert!(share.abs() < 1e-7, "{options}: {share}");
    }
}

#[test]
fn a_stiff_run_is_chosen_made_and_audited() {
    let folder = unscaled_folder();
    folder.refuses("simulate raw.csv --bias --until 1000 --method adaptive", &["steps"]);
    for (options, declared) in [("--system gradient", ""), ("--k 0.01", "--k 0.01")] {
        let line =
            format!("simulate raw.csv --bias --until 1000 --every 200 --save run.npz {options}");
        let run = folder.json(&line, 0);
        assert_eq!(run["method"], "stiff");
        assert!(run["evaluations"].as_u64().unwrap() < 20_000, "{run}");
        let report = folder.json(&format!("audit raw.csv run.npz --bias {declared}"), 0);
        assert_eq!(check(&report, "dynamics")["verdict"], "passed");
    }
    folder.json("audit raw.csv run.npz --bias --k 0.011 --checks dynamics", 1);
}

#[test]
fn a_feature_of_zeros_does_not_hinder_implicit_steps() {
    let folder = Folder::new();
    folder.write("zeros.csv", "a,b,y\n0,1,0.2\n0,2,0.9\n0,-1,0.4");
    folder.json("simulate zeros.csv --method stiff", 0);
}

#[test]
fn verify_trains_on_unscaled_data() {
    let report = unscaled_folder().json("verify raw.csv --bias", 0);
    let training = check(&report, "training");
    assert!(
        training["last_cost"].as_f64().unwrap() < 0.5 * training["first_cost"].as_f64().unwrap(),
        "{training}"
    );
}

/// One logit leaks, too slowly to show before the training has gone on for long.
struct Leak;

impl Subject for Leak {
    fn velocity_in_logits<T: Sigmoid>(
        &self,
        field: &mut VectorField<T>,
        state: &[T],
        out: &mut [T],
    ) -> Result<(), Breakdown> {
        field.in_logits(state, out)?;
        out[0] = field.constant(&ratio(1, 1_000_000_000)) + &out[0];
        Ok(())
    }
}

#[test]
fn a_slow_leak_fails_the_training_run() {
    let problem = Problem::new(example("paper.csv"), &[]).unwrap();
    let report = verify_subject(&problem, &Leak, &Default::default());
    assert_eq!(with_verdict(&report, Verdict::Failed), ["training"]);
}

/// A run at this tolerance, with its clock multiplied by `clock`.
fn solved(problem: &Problem, tolerance: f64, clock: f64) -> Trajectory {
    let flow = FlowSettings { until: Some(5.0), perturbation: Some(0.5), ..Default::default() };
    let settings = simulate::Settings {
        flow,
        method: Some(Method::Adaptive),
        chart: Some(Chart::Outputs),
        tolerance,
        keep: Some(1 << 20),
        ..Default::default()
    };
    let run = simulate::run(problem, &settings).unwrap();
    let times: Vec<f64> = run.readings.iter().map(|reading| clock * reading.time).collect();
    let state = |values: &Vec<f64>| {
        let (first, upper) = values.split_at(problem.layer_size());
        State { form: Form::Logits, first: first.into(), upper: upper.into() }
    };
    let states: Vec<State> = run.states.iter().map(state).collect();
    Trajectory::of_states(problem.shape(), &times, &states).unwrap()
}

#[test]
fn a_run_is_held_to_its_own_tolerances() {
    let problem = Problem::new(random_set(&mut Random::new(0, 0), 30, 3, 1), &[2]).unwrap();
    let failed = |run: &Trajectory, rtol: f64| {
        let settings = audit::Settings {
            rtol: Some(rtol),
            atol: Some(1e-3 * rtol),
            chart: Some(Chart::Outputs),
            ..Default::default()
        };
        let report = audit(&problem, run, &settings).unwrap();
        assert_ne!(report.verdict(), Verdict::Inconclusive);
        with_verdict(&report, Verdict::Failed).join(" ")
    };
    let loose = solved(&problem, 1e-4, 1.0);
    assert_eq!(failed(&loose, 1e-4), "");
    assert_eq!(failed(&loose, 1e-10), "drift dynamics");
    assert_eq!(failed(&solved(&problem, 1e-4, 1.1), 1e-4), "dynamics");
}

#[test]
fn tolerances_belong_to_an_adaptive_run() {
    let folder = Folder::new();
    let audit = "audit examples/paper.csv examples/paper-run.csv";
    folder.refuses(&format!("{audit} --rtol 1e-3 --step 1"), &["--rtol", "--step"]);
    folder.refuses(&format!("{audit} --rtol 0 --atol 0"), &["both be 0"]);
}

#[test]
fn a_baseline_stands_in_for_the_default_drift_limit() {
    let folder = Folder::new();
    let simulate =
        "simulate examples/paper.csv --method euler --chart outputs --perturbation 0.5 --until 8";
    folder.json(&format!("{simulate} --step 0.25 --save fine.npz"), 0);
    folder.json(&format!("{simulate} --step 1 --save coarse.npz"), 0);
    let audit = |rest: &str, status| {
        let report =
            folder.json(&format!("audit examples/paper.csv --method euler {rest}"), status);
        check(&report, "drift")["verdict"].clone()
    };
    assert_eq!(audit("fine.npz", 1), "failed");
    audit("fine.npz --max-drift 1 --save-baseline base.json", 0);
    audit("fine.npz --baseline base.json", 0);
    assert_eq!(audit("fine.npz --baseline base.json --max-drift 1e-6", 1), "failed");
    assert_eq!(audit("coarse.npz --baseline base.json", 1), "failed");
}

#[test]
fn long_runs_drift_as_theory_says_and_pairs_of_doubles_agree_with_mpfr() {
    let folder = Folder::new();
    let drift = "drift examples/paper.csv --k 0.001 --hidden 2";
    let report = folder.json(drift, 0);
    assert_eq!(check(&report, "long-run")["verdict"], "passed");
    let runs = report["long_runs"].as_array().unwrap();
    assert_eq!(runs.len(), 9);
    assert!(runs.iter().all(|run| run["steps"] == 1000));
    let of = |method: &str, chart: &str, key: &str| {
        let run = runs.iter().find(|run| run["method"] == method && run["chart"] == chart).unwrap();
        run[key].as_f64().unwrap()
    };
    assert!((of("euler", "logits", "drift") / of("euler", "logits", "limit") - 1.0).abs() < 1e-4);
    assert!(of("euler", "split", "drift") < 1e-12);
    let precise = folder.json(&format!("{drift} --bits 200 --long-steps 0"), 0);
    assert_eq!(check(&precise, "long-run")["verdict"], "vacuous");
    for (ours, theirs) in
        report["runs"].as_array().unwrap().iter().zip(precise["runs"].as_array().unwrap())
    {
        let truncation = |run: &serde_json::Value| run["truncation"].as_f64().unwrap_or(0.0);
        assert!(
            (truncation(ours) - truncation(theirs)).abs() <= 1e-27 + 1e-12 * truncation(theirs)
        );
    }
    folder.refuses(&format!("{drift} --long-steps 7"), &["--long-steps", "even"]);
}

/// The usual work would not take this network to its first stop.
#[test]
fn a_large_network_gets_the_work_that_it_needs_to_train() {
    let set = random_set(&mut Random::new(0, 0), 12, 2, 1);
    let problem = Problem::new(set, &[400, 400]).unwrap();
    let report = overfly::verify::verify(&problem, &Default::default());
    assert_eq!(report.check("training").unwrap().verdict, Verdict::Passed);
    report.assert_passed();
}

/// Its run in the weights gets nowhere.
struct Stalling;

impl Subject for Stalling {
    fn velocity_in_weights<T: Sigmoid>(
        &self,
        _: &mut VectorField<T>,
        _: &[T],
        _: &mut [T],
    ) -> Result<(), Breakdown> {
        Err(Breakdown::Stalled)
    }
}

#[test]
fn a_training_that_cannot_be_followed_leaves_no_verdict_open() {
    let problem = Problem::new(example("paper.csv"), &[]).unwrap();
    let report = verify_subject(&problem, &Stalling, &Default::default());
    assert_eq!(report.check("training").unwrap().verdict, Verdict::Vacuous);
    report.assert_passed();
}
