//! Small inputs on which a verdict, a cause or a result is easy to get wrong.

use crate::common::*;
use nalgebra::DMatrix;
use overfly::Random;
use overfly::audit::{Cause, DynamicsFinding, Settings};
use overfly::data::{Column, TrainingSet};
use overfly::drift;
use overfly::flow::Problem;
use overfly::network::Tensor;
use overfly::ode::Method;
use overfly::report::Verdict;
use overfly::simulate::FlowSettings;
use overfly::state::{Form, State, Trajectory};
use serde_json::Value;

#[track_caller]
fn assert_near(value: &Value, expected: f64, limit: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= limit, "{value} against {expected}");
}

#[test]
fn the_theorems_hold_on_nearly_dependent_features_and_outliers() {
    let folder = Folder::new();
    for name in ["scaled_one_hot", "derived_column", "outlier"] {
        folder.json(&format!("verify cases/flows/{name}.csv --bias"), 0);
    }
    for name in ["near_twins", "outlier_order"] {
        folder.json(&format!("drift cases/flows/{name}.csv --k 0.5"), 0);
    }
}

#[test]
fn drift_passes_on_iris_with_a_sum_column() {
    let iris = example("iris.csv").select(&(0..150).step_by(5).collect::<Vec<_>>());
    let columns: Vec<Vec<f64>> = iris.features().iter().map(Column::to_f64).collect();
    let entry = |row: usize, col: usize| {
        columns.get(col).map_or(columns[0][row] + columns[1][row], |own| own[row])
    };
    let targets = DMatrix::from_vec(30, 1, iris.targets()[1].to_f64());
    let set = TrainingSet::from_matrices(&DMatrix::from_fn(30, 5, entry), &targets).unwrap();
    let problem = Problem::new(set, &[]).unwrap();
    assert_eq!(problem.reduction().rank(), 5);
    let flow = FlowSettings { k: Some(0.5), steps: Some(2), ..Default::default() };
    let study = drift::run(&problem, &drift::Settings { flow, ..Default::default() }).unwrap();
    study.report(&problem, Default::default()).assert_passed();
}

#[test]
fn the_theorems_hold_on_wide_uncentred_data() {
    let mut random = Random::new(0, 0);
    let mut column =
        |bound| Column::of_integers("x", (0..20).map(|_| (random.bits() % bound) as i64).collect());
    let set =
        TrainingSet::new((0..10_000).map(|_| column(256)).collect(), vec![column(2)]).unwrap();
    overfly::verify::verify(&Problem::new(set, &[]).unwrap(), &Default::default()).assert_passed();
}

#[test]
fn nearly_dependent_features_give_every_system_and_its_saved_state_one_cost() {
    let folder = Folder::new();
    let data = "cases/flows/scaled_one_hot_100.npz --bias";
    for system in ["gradient", "generalised"] {
        let run = folder
            .json(&format!("simulate {data} --system {system} --steps 200 --save run.npz"), 0);
        assert_near(&run["cost"], 12.11287283, 1e-8);
        assert_near(
            &folder.json(&format!("train {data} --init run.npz --epochs 1"), 0)["cost"],
            12.11287283,
            1e-8,
        );
    }
}

#[test]
fn a_gradient_run_keeps_the_weights_that_the_data_cannot_see() {
    let folder = Folder::new();
    folder.write("twins.csv", "a,b,y\n1,1,0.2\n2,2,0.9\n-1,-1,0.4");
    folder.write("start.json", r#"{"W1": [[5.5, -5]]}"#);
    folder.json("simulate twins.csv --init start.json --system gradient --save run.json", 0);
    folder.json("train twins.csv --init run.json --epochs 1 --save end.json", 0);
    let end: Value = serde_json::from_str(&folder.read("end.json")).unwrap();
    assert_near(&end["W1"][0][0], end["W1"][0][1].as_f64().unwrap() + 10.5, 1e-12);
}

#[test]
fn our_own_runs_pass_when_they_converge_or_are_stiff() {
    let folder = Folder::new();
    for flow in ["cases/flows/converges.csv", "cases/flows/unscaled.csv --k 0.5"] {
        folder.json(&format!("simulate {flow} --save run.npz"), 0);
        folder.json(&format!("audit {flow} run.npz"), 0);
    }
}

/// The check `dynamics` of a run in `cases/audits`.
#[track_caller]
fn dynamics(data: &str, run: &str, options: &str, status: i32) -> Value {
    let line = format!("audit cases/audits/{data}.npz cases/audits/{run}.npz {options}");
    check(&Folder::new().json(&line, status), "dynamics").clone()
}

#[test]
fn weights_that_wander_where_the_data_cannot_see_them_fail() {
    for declared in ["--method euler --step 0.1", "--step 0.1"] {
        let found = dynamics("wide", "wide_noisy_weights", declared, 1);
        assert_eq!(found["row"], 2, "{declared}");
        says(&found, "of W1");
    }
}

#[test]
fn a_forgotten_zero_grad_fails_at_its_own_step_with_no_false_cause() {
    let found = dynamics("data", "no_zero_grad", "--method euler --step 0.05", 1);
    assert_eq!(found["row"], 3);
    assert_eq!(found["cause"], "accumulated-gradient");
    Folder::new().refuses(
        "audit cases/audits/data.npz cases/audits/no_zero_grad.npz --method euler --chart outputs",
        &["holds weights", "--chart"],
    );
}

#[test]
fn a_frozen_layer_is_named() {
    let found = dynamics("iris_f32", "frozen_layer", "--method euler --step 1", 1);
    assert_eq!(found["cause"], "frozen-tensor");
    says(&found, "W1, b1 never move");
    assert_eq!(found["speed"], 2.0 / 150.0);
}

#[test]
fn a_loose_adaptive_run_gets_no_cause_and_the_tolerance_that_passes_it() {
    let found = dynamics("paper", "dopri5_f32", "--k 0.1", 1);
    assert_eq!(found["cause"], Value::Null);
    let detail = found["detail"].as_str().unwrap();
    let advised = detail.split("amounts to ").nth(1).unwrap().split(';').next().unwrap();
    assert_eq!(
        dynamics("paper", "dopri5_f32", &format!("--k 0.1 --max-drift 1 {advised}"), 0)["verdict"],
        "passed"
    );
}

#[test]
fn a_known_scheme_is_named_and_then_passes() {
    for (run, declared, step) in
        [("midpoint", "", ""), ("three_eighths", "--method rk4", "--step 0.25")]
    {
        let found = dynamics("data", run, &format!("{declared} {step}"), 1);
        assert_eq!(found["cause"], "scheme", "{found}");
        let advised = found["detail"].as_str().unwrap().split("declare it with ").nth(1).unwrap();
        dynamics("data", run, &format!("{advised} {step}"), 0);
    }
}

#[test]
fn rows_between_steps_are_said_to_be() {
    says(
        &dynamics("data", "between_steps", "--method euler --step 0.05", 1),
        "rows lie between steps",
    );
}

#[test]
fn a_clock_in_single_precision_is_read() {
    dynamics("iris_scaled", "single_precision_clock", "--method euler --step 0.01", 0);
}

/// Features from 0.1 to 1000, like measurements that nobody scaled, under three hidden units.
fn unscaled() -> Problem {
    let mut random = Random::new(0, 0);
    let features =
        DMatrix::from_fn(60, 5, |_, col| 10f64.powi(col as i32 - 1) * random.uniform(0.7, 1.3));
    let targets = DMatrix::from_fn(60, 1, |row, _| (row % 2) as f64);
    Problem::new(TrainingSet::from_matrices(&features, &targets).unwrap().with_bias(), &[3])
        .unwrap()
}

#[test]
fn weights_under_saturated_units_are_held_too() {
    let problem = unscaled();
    let mut random = Random::new(1, 0);
    let mut start: Vec<f64> =
        (0..problem.shape().weights()).map(|_| 0.01 * random.normal()).collect();
    // Logits near 25, 500 and -500.
    for (unit, weight) in [0.025, 0.5, -0.5].into_iter().enumerate() {
        start[6 * unit + 4] = weight;
    }
    start[18..].copy_from_slice(&[0.5, -0.4, 0.3, 0.2]);
    let step = 0.01;
    let settings = Settings { method: Some(Method::Euler), step: Some(step), ..Default::default() };
    let finding = |alter: &dyn Fn(&[f64], &mut [f64])| {
        let run =
            plain::trajectory(&problem, step, &plain::euler(&problem, &start, step, 20, alter));
        overfly::audit::run(&problem, &run, &settings).unwrap().dynamics.unwrap().finding
    };
    assert!(matches!(finding(&|_, _| ()), DynamicsFinding::Within { could_fail: true, .. }));
    let DynamicsFinding::Failed(frozen) =
        finding(&|_, descent| [5, 11, 17].into_iter().for_each(|bias| descent[bias] = 0.0))
    else {
        panic!("frozen biases pass");
    };
    assert_eq!(frozen.cause, Some(Cause::FrozenTensors(vec![Tensor::Biases(0)], None)));
    let DynamicsFinding::Failed(decaying) =
        finding(&|weights, descent| (6..18).for_each(|j| descent[j] -= 1e-4 * weights[j]))
    else {
        panic!("decaying weights pass");
    };
    assert_eq!(decaying.moment.row, 1);
    assert_eq!(decaying.cause, None);
}

#[test]
fn a_saturated_logit_is_held_too() {
    let problem = Problem::new(set("a,b,y\n1,0,0.9\n0,1,0.5"), &[]).unwrap();
    let verdict = |saturated: f64| {
        let mut first = 0.0;
        let mut row = |logit| {
            let state = State { form: Form::Logits, first: vec![first, logit], upper: vec![] };
            first += 0.1 * plain::descent(&problem, &[first, 60.0])[0];
            state
        };
        let states = [row(60.0), row(60.0), row(saturated)];
        let run = Trajectory::of_states(problem.shape(), &[0.0, 0.1, 0.2], &states).unwrap();
        let settings = Settings { method: Some(Method::Euler), ..Default::default() };
        overfly::audit::run(&problem, &run, &settings).unwrap().dynamics.unwrap().verdict()
    };
    assert_eq!(verdict(60.0), Verdict::Passed);
    assert_eq!(verdict(60.001), Verdict::Failed);
}

/// A speed that changes along the run fits any one window, and is still not the cause.
#[test]
fn a_cause_that_fits_only_part_of_the_run_is_not_given() {
    let problem = Problem::new(example("paper.csv"), &[]).unwrap();
    let cause = |speed: fn(f64) -> f64| {
        let rows = plain::euler::<f64>(&problem, &[0.5], 0.1, 40, |weights, descent| {
            descent[0] *= speed(weights[0])
        });
        let settings = Settings { method: Some(Method::Euler), ..Default::default() };
        match overfly::audit::run(&problem, &plain::trajectory(&problem, 0.1, &rows), &settings)
            .unwrap()
            .dynamics
            .unwrap()
            .finding
        {
            DynamicsFinding::Failed(failure) => failure.cause,
            other => panic!("{other:?}"),
        }
    };
    assert!(
        matches!(cause(|_| 0.7), Some(Cause::Speed(speed)) if (speed.value - 0.7).abs() < 1e-9)
    );
    assert_eq!(cause(|weight| 0.7 + 1e-3 * weight), None);
}
