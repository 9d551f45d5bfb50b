//! `train`, `compare` and `plateau`.

use crate::common::*;
use overfly::flow::Problem;
use overfly::network::Weights;
use overfly::report::Verdict;
use overfly::train::{
    Comparison, Goal, HeldOut, Method, Score, Settings, Split, Stop, Summary, compare, split, train,
};
use overfly::{ErrorKind, plateau};
use serde_json::Value;

fn parity(name: &str, hidden: usize) -> Problem {
    Problem::new(example(name).with_bias(), &[hidden]).unwrap()
}

fn summary(problem: &Problem, method: Method, aid: bool) -> Summary {
    let mut comparison = Comparison { methods: vec![method], ..Default::default() };
    comparison.shared.aid = aid;
    compare(problem, &comparison).unwrap().summaries.remove(0)
}

#[test]
fn dcbp_solves_parity_3_in_half_the_epochs_and_its_control_does_not() {
    let problem = parity("parity3.csv", 3);
    let epochs = |method, aid| summary(&problem, method, aid).median_epochs.unwrap();
    let backprop = epochs(Method::Backprop, false);
    let dcbp = summary(&problem, Method::Dcbp, false);
    assert!(dcbp.success_rate >= 0.95, "{dcbp:?}");
    assert!(dcbp.median_epochs.unwrap() <= 0.5 * backprop, "{dcbp:?} against {backprop}");
    assert!(epochs(Method::DcbpControl, false) > backprop);
    assert!(epochs(Method::Backprop, true) <= 0.5 * backprop);
    for method in [Method::Rprop, Method::Aleco2, Method::Cg] {
        assert!(summary(&problem, method, false).success_rate > 0.6, "{method:?}");
    }
}

#[test]
fn the_default_solves_parity_4() {
    assert!(summary(&parity("parity4.csv", 4), Method::default(), false).success_rate >= 0.95);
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
    assert!(stuck.len() >= 15, "only {} are stuck", stuck.len());
    assert!(escaped * 100 >= stuck.len() * 95, "{escaped} of {}", stuck.len());
    let paper = Problem::new(example("paper.csv"), &[]).unwrap();
    let ends_at = |method, seed, x: f64| {
        let start = Weights::from_flat(paper.shape(), &[3.0]).unwrap();
        let end = run(&paper, method, None, Some(start), seed).weights;
        (end.layers[0].matrix[(0, 0)] - x).abs() < 1e-4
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
    assert_eq!(report["stop"], "validation");
    assert_eq!(report["epochs"], 55);
    assert_eq!(report["splits"][2]["name"], "test");

    // The library has the same rules: a goal replaces the early stop, and a comparison has PROBEN1's.
    let whole = overfly::data::TrainingSet::read(folder.path("tiny.dt"), &Default::default());
    let Split { training, held_out } = split(whole.unwrap(), None, 0).unwrap();
    let problem = Problem::new(training.with_bias(), &[]).unwrap();
    let shared = Settings { method: Method::Backprop, epochs: 100, held_out, ..Default::default() };
    assert_eq!(train(&problem, &shared).unwrap().stop, Stop::Validation);
    let mut aimed = Settings { goal: Some(Goal::Cost(0.0)), ..shared.clone() };
    let missed = train(&problem, &aimed).unwrap();
    assert_eq!(missed.stop, Stop::Budget);
    assert_eq!(missed.verdict(), Verdict::Failed);
    aimed.held_out.is_proben = false;
    assert_eq!(train(&problem, &aimed).unwrap().stop, Stop::Validation);
    let compared = compare(&problem, &Comparison { shared, starts: 1, ..Default::default() });
    assert_eq!(compared.unwrap().goal, Goal::Cost(0.12));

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
    assert_eq!(trained.stop, Stop::Interrupted);
    assert_eq!(trained.verdict(), Verdict::Inconclusive);
    assert_eq!(trained.cost, problem.network().cost_at(&trained.weights.to_flat()));
}

#[test]
fn a_comparison_and_a_plateau_can_be_cancelled() {
    let xor = parity("xor.csv", 2);
    let comparison = Comparison::default();
    comparison.shared.progress.interrupt();
    // The paper's targets are not classes, so there it is the pilot runs that end.
    for problem in [&xor, &Problem::new(example("paper.csv"), &[]).unwrap()] {
        assert_eq!(compare(problem, &comparison).unwrap_err().kind(), ErrorKind::Cancelled);
    }
    let weights = Weights::from_flat(xor.shape(), &[0.5; 9]).unwrap();
    let settings = plateau::Settings::default();
    let found = plateau::analyse(&xor, &weights, &settings).unwrap();
    assert_eq!(found.verdict(), Verdict::Passed);
    assert_eq!(found.clusters, plateau::clusters(&xor, &weights, plateau::RADIUS).unwrap());
    assert_eq!(found.clusters[0].nodes, [0, 1]);
    settings.progress.interrupt();
    let cancelled = plateau::analyse(&xor, &weights, &settings).unwrap_err();
    assert_eq!(cancelled.kind(), ErrorKind::Cancelled);
}

#[test]
fn held_out_samples_are_prepared_as_the_training_samples_are() {
    let iris = example("iris.csv");
    let problem = Problem::new(iris.clone().standardized().unwrap().with_bias(), &[]).unwrap();
    let tested_on = |set| {
        let held_out = HeldOut { test: Some(set), ..Default::default() };
        train(&problem, &Settings { epochs: 20, held_out, ..Default::default() })
    };
    for same in [iris.clone(), problem.set().clone()] {
        let trained = tested_on(same.clone()).unwrap();
        assert_eq!(trained.scores.test, Some(trained.scores.training));
        assert_eq!(Score::on(&problem, &same, &trained.weights), Ok(trained.scores.training));
    }
    for other in [example("xor.csv"), iris.select(&[0, 60, 120]).standardized().unwrap()] {
        assert_eq!(tested_on(other).unwrap_err().kind(), ErrorKind::Mismatch);
    }
}

#[test]
fn weights_of_another_network_are_refused() {
    let problem = parity("xor.csv", 2);
    let other = Weights::from_flat(parity("xor.csv", 3).shape(), &[0.5; 13]).unwrap();
    assert_eq!(plateau::clusters(&problem, &other, 0.1).unwrap_err().kind(), ErrorKind::Mismatch);
    let settings = Settings { start: Some(other), ..Default::default() };
    assert_eq!(train(&problem, &settings).unwrap_err().kind(), ErrorKind::Mismatch);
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
    assert_eq!(cluster["nodes"], serde_json::json!([0, 1, 2]));
    assert_eq!(cluster["stable"], false);
    assert_eq!(cluster["escape_time"], Value::Null);
    let near = folder.json("plateau examples/parity3.csv --init examples/parity3-plateau.json", 0);
    assert!(near["clusters"][0]["escape_time"].is_number());
    let recorded = folder.json(
        "train examples/parity3.csv --hidden 3 --bias --method backprop --epochs 50 --eigenvalues",
        0,
    );
    assert_eq!(recorded["eigenvalues"].as_array().unwrap().len(), 50);
}
