//! `audit` and `drift`: right runs pass, and each kind of wrong run fails with its cause.

use crate::common::*;
use overfly::Random;
use overfly::audit::{Settings, audit, audit_stepper};
use overfly::flow::{Chart, Problem};
use overfly::ode::{Method, System};
use overfly::report::{Report, Verdict};
use overfly::state::{Form, State, Trajectory};

#[test]
fn the_hard_trajectories_give_their_answers() {
    let folder = Folder::new();
    let run = |name: &str, status| {
        folder.json(&format!("audit cases/{name}.csv cases/{name}.traj.csv"), status)
    };
    let near = |value: &serde_json::Value, expected: f64| {
        assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 1e-8, "{value}")
    };
    let interpolated = run("06_interp", 1);
    near(&check(&interpolated, "drift")["value"], 0.0779732051526122);
    assert_eq!(check(&interpolated, "drift")["row"], 2);
    near(&check(&run("07_default_tol", 1), "drift")["value"], 4.66725147591892);
    assert!(run("09_inf_padding", 0)["notes"].to_string().contains("3 rows of padding"));
    says(
        check(
            &folder.json("audit cases/09_inf_padding.csv cases/09_nan_inside.traj.csv", 1),
            "finite",
        ),
        "row 2 (t = 10.6525), sample 1",
    );
    for form in ["c", "fortran", "bigendian", "f32", "state_by_time"] {
        folder.json(
            &format!(
                "audit cases/14_layout.csv cases/14_layout_{form}.npy --times cases/14_layout_t.npy"
            ),
            0,
        );
    }
    folder.write(
        "saved.csv",
        folder
            .read("cases/09_inf_padding.traj.csv")
            .replace(',', ";")
            .replace('.', ",")
            .replace('\n', ";\r\n"),
    );
    folder.json("audit cases/09_inf_padding.csv saved.csv", 0);
    folder.write("ones.csv", folder.read("cases/09_inf_padding.traj.csv").replace(",inf", ",1"));
    folder.json("audit cases/09_inf_padding.csv ones.csv", 0);
    folder.write("states.csv", folder.read("ones.csv").replace("inf,1,1", "inf,0.5,0.5"));
    let endless = folder.json("audit cases/09_inf_padding.csv states.csv", 1);
    assert_eq!(check(&endless, "finite")["verdict"], "failed");
    let slow = run("x5_wrong_speed", 1);
    assert!(["drift", "descent"].iter().all(|id| check(&slow, id)["verdict"] == "passed"));
    near(&check(&slow, "dynamics")["speed"], 0.5);
}

#[test]
fn our_own_runs_replay_in_every_scheme_and_no_other() {
    let folder = Folder::new();
    let data = "examples/iris.csv --bias --standardize --k 2";
    for (method, chart) in ["euler", "heun", "rk4"]
        .into_iter()
        .flat_map(|method| ["outputs", "logits", "split"].map(|chart| (method, chart)))
    {
        let scheme = format!("--method {method} --chart {chart} --step 0.01");
        folder.json(
            &format!("simulate {data} --hidden 3 {scheme} --steps 12 --every 5 --save run.npz"),
            0,
        );
        let audit = |declared: &str, status| {
            folder.json(&format!("audit {data} run.npz --max-drift 1 {declared}"), status)
        };
        says(check(&audit(&format!("--method {method} --step 0.01"), 0), "dynamics"), chart);
        says(check(&audit("--step 0.01", 3), "dynamics"), "nothing is wrong to the resolution");
        let other = if method == "euler" { "heun" } else { "euler" };
        says(
            check(&audit(&format!("--method {other} --chart {chart} --step 0.01"), 1), "dynamics"),
            &format!("--method {method} --chart {chart}"),
        );
    }
    folder.json(&format!("simulate {data} --hidden 3,2 --until 0.5 --save run.json"), 0);
    folder.json("audit examples/iris.csv run.json --k 2", 0);
    folder.refuses(
        "audit examples/iris.csv run.npz --k 2 --method rk4 --step 1",
        &["--step is longer"],
    );
    let mut rounded: serde_json::Value = serde_json::from_str(&folder.read("run.json")).unwrap();
    let round = |value: &mut serde_json::Value| {
        *value = ((value.as_f64().unwrap() * 1e5).round() / 1e5).into()
    };
    ["logits", "W2", "b2", "W3", "b3"]
        .iter()
        .for_each(|name| each_number(&mut rounded[name], &round));
    folder.write("rounded.json", rounded.to_string());
    assert!(
        folder.json("audit examples/iris.csv rounded.json --k 2", 0)["notes"]
            .to_string()
            .contains("5 decimals")
    );
}

fn each_number(value: &mut serde_json::Value, change: &impl Fn(&mut serde_json::Value)) {
    match value.as_array_mut() {
        Some(list) => list.iter_mut().for_each(|inner| each_number(inner, change)),
        None => change(value),
    }
}

/// Euler's method in logits on `field`, audited with the scheme declared and k = 0.5.
fn audit_field(k: f64, mut field: impl FnMut(&Problem, &[f64], usize) -> Vec<f64>) -> Report {
    let mut random = Random::new(0, 0);
    let problem = Problem::new(random_set(&mut random, 12, 3, 1), &[]).unwrap();
    let start =
        State { form: Form::Logits, first: random_state(&problem, &mut random), upper: vec![] };
    let mut done = 0;
    let advance = |state: &mut State, step: f64| {
        let velocity = field(&problem, &state.first, done);
        state.first.iter_mut().zip(velocity).for_each(|(z, speed)| *z += step * speed);
        done += 1;
    };
    let settings = Settings {
        k,
        method: Some(Method::Euler),
        chart: Some(Chart::Logits),
        max_drift: 0.1,
        ..Default::default()
    };
    audit_stepper(&problem, start, 0.05, 30, advance, &settings).unwrap()
}

fn right(problem: &Problem, logits: &[f64], k: f64, speed: f64) -> Vec<f64> {
    let mut out = logits.to_vec();
    problem.flow(Chart::Logits, k / speed).velocity(&0.0, logits, &mut out).unwrap();
    out.iter().map(|x| x * speed).collect()
}

#[test]
fn wrong_fields_fail_with_their_cause() {
    audit_field(0.5, |problem, z, _| right(problem, z, 0.5, 1.0)).assert_passed();
    let unweighted = |problem: &Problem, z: &[f64], _| {
        let mut field = problem.field_with(|| Box::new(Unweighted));
        let mut out = z.to_vec();
        field.set_rate(Some(0.5));
        field.in_logits(z, &mut out).map(|()| out).unwrap()
    };
    let cross_entropy = |problem: &Problem, z: &[f64], _| {
        let d = &problem.samples().features;
        let p = problem.set().targets()[0].to_f64();
        let descent =
            |f| (0..12).map(|i| d.at(f, i) * (p[i] - 1.0 / (1.0 + f64::exp(-z[i])))).sum::<f64>();
        (0..12).map(|i| (0..3).map(|f| d.at(f, i) * descent(f)).sum()).collect()
    };
    let corrupted = |problem: &Problem, z: &[f64], step| {
        let mut velocity = right(problem, z, 0.0, 1.0);
        velocity[4] += if step == 9 { 0.02 } else { 0.0 };
        velocity
    };
    for (report, cause, words) in [
        (
            audit_field(0.5, |problem, z, _| right(problem, z, 0.505, 1.0)),
            "k",
            "k = 0.505, not 0.5",
        ),
        (
            audit_field(0.5, |problem, z, _| right(problem, z, 0.5, 1.0 / 12.0)),
            "speed",
            "a mean over the 12 samples",
        ),
        (audit_field(0.0, |problem, z, _| right(problem, z, 0.0, -1.0)), "speed", "sign"),
        (audit_field(0.0, |_, _, _| vec![0.0; 12]), "frozen", "row 2"),
        (audit_field(0.5, unweighted), "unweighted-projection", "unweighted"),
        (audit_field(0.0, cross_entropy), "cross-entropy", "cross-entropy"),
        (audit_field(0.0, corrupted), "corrupted-entry", "sample 5 in row 11"),
    ] {
        let dynamics = report.check("dynamics").unwrap();
        assert_eq!(
            (dynamics.verdict, &dynamics.extra["cause"]),
            (Verdict::Failed, &cause.into()),
            "{}",
            dynamics.detail
        );
        assert!(dynamics.detail.contains(words), "{}", dynamics.detail);
        assert_eq!(report.check("descent").unwrap().verdict == Verdict::Failed, words == "sign");
    }
}

#[test]
fn what_a_file_hides_is_inconclusive() {
    let problem = Problem::new(set("x,y\n1,1\n50,1"), &[]).unwrap();
    let verdict = |text: &str, id: &str| {
        audit(&problem, &Trajectory::parse(text, &Default::default()).unwrap(), &Default::default())
            .unwrap()
            .check(id)
            .unwrap()
            .clone()
    };
    let saturated = verdict("0,0.7310585786300049,1\n0.001,0.7310689747108862,1", "drift");
    assert!(saturated.verdict == Verdict::Inconclusive && saturated.detail.contains("save logits"));
    // Frozen, but for so short a time that the true flow has not moved either.
    assert_eq!(
        verdict("0,0.5000000000000001,0.5\n1e-12,0.5000000000000001,0.5", "dynamics").verdict,
        Verdict::Inconclusive
    );
    assert_eq!(verdict("0,0.5,0.5\n1,0.5,1.5", "finite").verdict, Verdict::Failed);
}

#[test]
fn close_rows_do_not_hide_a_frozen_run() {
    let problem = Problem::new(set("x,y\n1,0.9\n2,0.95"), &[]).unwrap();
    let start = State { form: Form::Logits, first: vec![0.0, 0.0], upper: vec![] };
    let report =
        audit_stepper(&problem, start, 1e-6, 1000, |_, _| (), &Default::default()).unwrap();
    assert_eq!(with_verdict(&report, Verdict::Failed), ["dynamics"]);
}

#[test]
fn unclear_trajectories_are_refused() {
    let folder = Folder::new();
    folder.refuses("audit cases/14_layout.csv cases/14_layout_c.npy", &["--dt", "--times"]);
    folder.refuses(
        "audit cases/01_decimal_sum.csv cases/06_interp.traj.csv",
        &["2 samples", "has 4"],
    );
    let mut square = std::fs::read(folder.path("cases/14_layout_c.npy")).unwrap();
    let place = square.windows(6).position(|bytes| bytes == b"(4, 3)").unwrap();
    square[place + 1] = b'3';
    folder.write("square.npy", square);
    folder.refuses("audit cases/14_layout.csv square.npy --dt 1", &["square", "--layout"]);
    assert_eq!(
        check(
            &folder.json("audit cases/14_layout.csv square.npy --dt 1 --layout time-first", 1),
            "drift"
        )["verdict"],
        "passed"
    );
    folder.write("hidden.json", r#"{"t": [0, 1], "logits": [[[1, 2], [2, 4]], [[2, 3], [4, 6]]]}"#);
    says(
        check(&folder.json("audit cases/06_interp.csv hidden.json", 3), "dynamics"),
        "upper layers",
    );
}

#[test]
fn drift_sees_each_order_and_only_the_outputs_chart_drifts() {
    let report = Folder::new().json("drift examples/paper.csv", 0);
    for run in report["runs"].as_array().unwrap().iter().filter(|run| run["order"].is_number()) {
        let own = [("euler", 1.0), ("heun", 2.0), ("rk4", 4.0)]
            .into_iter()
            .find(|method| run["method"] == method.0)
            .unwrap()
            .1;
        assert!((run["order"].as_f64().unwrap() - own).abs() < 0.3, "{run}");
        assert!(run["chart"] == "outputs" || run["drift"].as_f64().unwrap() < 1e-13, "{run}");
        assert!(
            run["chart"] != "outputs" || own == 4.0 || run["drift"].as_f64().unwrap() > 1e-10,
            "{run}"
        );
    }
}

#[test]
fn a_baseline_fails_on_growth_and_refuses_other_data() {
    let folder = Folder::new();
    let run = |scheme: &str, options: &str, status| {
        folder.json(&format!("simulate examples/paper.csv {scheme} --until 4 --save run.npz"), 0);
        folder.json(
            &format!("audit examples/paper.csv run.npz --max-drift 1 {scheme} {options}"),
            status,
        )
    };
    run("--method euler --chart outputs --step 0.1", "--save-baseline base.json", 0);
    run("--method euler --chart outputs --step 0.125", "--baseline base.json", 0);
    assert_eq!(
        check(
            &run("--method euler --chart outputs --step 0.5", "--baseline base.json", 1),
            "baseline"
        )["verdict"],
        "failed"
    );
    run("--method euler --chart logits --step 1", "--save-baseline rounding.json", 0);
    run("--method euler --chart logits --step 0.1", "--baseline rounding.json", 0);
    folder.refuses(
        "audit cases/06_interp.csv cases/06_interp.traj.csv --baseline base.json",
        &["other data"],
    );
    folder.refuses("drift examples/paper.csv --baseline base.json", &["audit"]);
}
