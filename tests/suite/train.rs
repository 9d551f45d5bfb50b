//! `train`, `compare` and `plateau`.

use crate::common::*;
use overfly::flow::Problem;
use overfly::train::{Comparison, Goal, Method, Settings, Stop, compare, train};
use serde_json::Value;

fn parity(name: &str, hidden: usize) -> Problem {
    Problem::new(example(name).with_bias(), &[hidden]).unwrap()
}

/// Each method's success rate and median epochs.
fn rates<const COUNT: usize>(
    problem: &Problem,
    methods: [Method; COUNT],
    aid: bool,
) -> [(f64, f64); COUNT] {
    let comparison = Comparison {
        methods: methods.into(),
        shared: Settings { aid, epochs: 1000, ..Default::default() },
        ..Default::default()
    };
    let report = compare(problem, &comparison).unwrap();
    std::array::from_fn(|index| {
        ["success_rate", "median_epochs"]
            .map(|key| report.results["methods"][index][key].as_f64().unwrap())
            .into()
    })
}

#[test]
fn dcbp_solves_parity_3_in_half_the_epochs_and_its_control_does_not() {
    let problem = parity("parity3.csv", 3);
    let [dcbp, backprop, control] =
        rates(&problem, [Method::Dcbp, Method::Backprop, Method::DcbpControl], false);
    assert!(dcbp.0 >= 0.95 && dcbp.1 <= 0.5 * backprop.1 && control.1 > backprop.1);
    assert!(rates(&problem, [Method::Backprop], true)[0].1 <= 0.5 * backprop.1);
    assert!(
        rates(&problem, [Method::Rprop, Method::Aleco2, Method::Cg], false)
            .iter()
            .all(|rate| rate.0 > 0.6)
    );
}

#[test]
fn the_default_solves_parity_4() {
    assert!(rates(&parity("parity4.csv", 4), [Method::default()], false)[0].0 >= 0.95);
}

#[test]
fn overfly_escapes_where_descent_is_stuck() {
    let xor = parity("xor.csv", 2);
    let goal = Some(Goal::Within(0.4));
    let run = |problem, method, goal, start, seed| {
        train(problem, &Settings { method, goal, start, seed, ..Default::default() }).unwrap()
    };
    let stuck: Vec<_> = (0..400)
        .map(|seed| run(&xor, Method::Backprop, goal, None, seed))
        .filter(|trained| trained.stop != Stop::Goal)
        .collect();
    let escaped = stuck
        .iter()
        .zip(0..)
        .filter(|(stuck, seed)| {
            run(&xor, Method::Overfly, goal, Some(stuck.weights.clone()), *seed).stop == Stop::Goal
        })
        .count();
    assert!(stuck.len() >= 15 && escaped * 100 >= stuck.len() * 95, "{escaped} of {}", stuck.len());
    let paper = Problem::new(example("paper.csv"), &[]).unwrap();
    let ends_at = |method, seed, x: f64| {
        (run(&paper, method, None, Some(vec![3.0]), seed).weights[0] - x).abs() < 1e-4
    };
    assert!((0..40).filter(|&seed| ends_at(Method::Overfly, seed, 6.06794)).count() >= 38);
    assert!(ends_at(Method::Backprop, 0, 2.51046));
}

#[test]
fn saved_weights_carry_their_standardisation_and_labels() {
    let folder = Folder::new();
    let trained = folder.json(
        "train examples/iris.csv --standardize --bias --hidden 3 --accuracy 0.98 --save iris.npz",
        0,
    );
    let reread = folder.json("train examples/iris.csv --init iris.npz --epochs 1", 0);
    assert!((trained["cost"].as_f64().unwrap() - reread["cost"].as_f64().unwrap()).abs() < 1e-12);
    let saved = overfly::data::Arrays::read(&folder.path("iris.npz")).unwrap();
    assert_eq!(
        saved.get("labels").unwrap().texts().unwrap(),
        ["setosa", "versicolor", "virginica"]
    );
    assert!(
        (saved.get("mean").unwrap().numbers().next().unwrap() - 5.843333333333333).abs() < 1e-14
    );
    folder.write("other.csv", folder.read("examples/iris.csv").replace("setosa", "zinnia"));
    folder.refuses("train other.csv --init iris.npz", &["classes"]);
    folder.write(
        "swapped.csv",
        folder
            .read("examples/iris.csv")
            .replace("sepal_length,sepal_width", "sepal_width,sepal_length"),
    );
    folder.refuses("train swapped.csv --init iris.npz", &["another order"]);
    folder.write("tiny.csv", "a,y\n1e-30,0\n2e-30,0\n-3e-30,1");
    folder.json("train tiny.csv --within 0.01", 0);
    folder.json("train examples/xor.csv --within 0.1", 1);
}

#[test]
fn a_proben_file_is_split_and_stops_early() {
    let folder = Folder::new();
    // The validation samples contradict the training ones, so learning can only raise their cost.
    let rows = |flip: usize| {
        (0..6)
            .map(|i| format!("{} {} {}\n", i as f64 / 5.0, (i / 3) ^ flip, 1 - ((i / 3) ^ flip)))
            .collect::<String>()
    };
    let heading = "bool_in=0\nreal_in=1\nbool_out=2\nreal_out=0\ntraining_examples=6\nvalidation_examples=6\ntest_examples=6\n";
    folder.write("tiny.dt", format!("{heading}{}{}{}", rows(0), rows(1), rows(0)));
    let report = folder.json("train tiny.dt --bias --method backprop", 0);
    assert_eq!(
        (&report["stop"], &report["epochs"], &report["splits"][2]["name"]),
        (&"validation".into(), &10.into(), &"test".into())
    );
    assert_eq!(folder.json("verify tiny.dt", 0)["data"]["samples"], 18);
    folder.write("short.dt", format!("{heading}{}", rows(0)));
    folder.refuses("verify short.dt", &["18 examples", "6 follow"]);
}

#[test]
fn an_interruption_keeps_the_best_weights() {
    let settings = Settings::default();
    settings.progress.interrupt();
    let problem = parity("xor.csv", 2);
    let trained = train(&problem, &settings).unwrap();
    assert_eq!(
        (trained.stop, trained.cost),
        (Stop::Interrupted, problem.network().cost_at(&trained.weights))
    );
}

#[test]
fn a_start_depends_only_on_the_seed_and_its_number() {
    let folder = Folder::new();
    let epochs = |options: &str, index: usize| {
        folder.json(&format!("compare examples/xor.csv --hidden 2 --bias {options}"), 0)["methods"]
            [index]["epochs"]
            .as_array()
            .unwrap()[..10]
            .to_vec()
    };
    assert_eq!(
        epochs("--method cg,overfly --starts 30", 1),
        epochs("--method overfly --starts 10", 0)
    );
    assert_ne!(
        epochs("--method overfly --starts 10 --seed 1", 0),
        epochs("--method overfly --starts 10", 0)
    );
    folder.json("compare examples/xor.csv --starts 3", 3);
}

#[test]
fn plateau_matches_an_independent_spectrum() {
    let folder = Folder::new();
    let twin = "[1.5, -1.0, 0.75]";
    let other = "[-0.5, 1.25, 2.0]";
    folder.write("merged.json", format!(r#"{{"W1": [{twin}, {twin}, {twin}, {other}], "b1": [-0.25, -0.25, -0.25, 0.5], "W2": [[0.75, 0.75, 0.75, -1.25]], "b2": [0.25]}}"#));
    let cluster = &folder.json("plateau examples/parity3.csv --init merged.json", 0)["clusters"][0];
    let found: Vec<f64> =
        cluster["eigenvalues"].as_array().unwrap().iter().filter_map(Value::as_f64).collect();
    let expected = [
        -0.0604351269005398,
        -0.010060131979605619,
        -0.0031355186337602686,
        0.011615585065983154,
        0.06644366683585534,
    ];
    assert!(distance(&found, &expected) < 1e-12);
    assert_eq!(
        (cluster["nodes"].to_string(), &cluster["stable"], &cluster["escape_time"]),
        ("[0,1,2]".into(), &false.into(), &Value::Null)
    );
    assert!(folder.json("plateau examples/parity3.csv --init examples/parity3-plateau.json", 0)["clusters"][0]["escape_time"].is_number());
    let recorded = folder.json(
        "train examples/parity3.csv --hidden 3 --bias --method backprop --epochs 50 --eigenvalues",
        0,
    );
    assert_eq!(recorded["eigenvalues"].as_array().unwrap().len(), 50);
}
