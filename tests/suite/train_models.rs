//! `train`, `compare` and `plateau` under other models than the paper's.

use crate::common::*;
use overfly::data::TrainingSet;
use overfly::flow::Problem;
use overfly::network::{Shape, Weights};
use overfly::setup::Setup;
use overfly::train::{Goal, Method, Score, Settings, Stop, train};
use serde_json::{Value, json};
use strum::VariantArray;

const IRIS: &str = "examples/iris.csv --standardize --bias";

/// With biases, and with the model's settings as JSON.
fn problem(set: TrainingSet, hidden: &[usize], model: Value) -> Problem {
    let model = serde_json::from_value(model).unwrap();
    let setup = Setup { bias: true, model, ..Setup::default() };
    let (set, _) = setup.prepare(set, None).unwrap();
    let model = setup.model(Shape::new(&set, hidden).unwrap(), None).unwrap();
    Problem::with_model(set, model).unwrap()
}

fn methods(report: &Value) -> Vec<&str> {
    report["methods"].as_array().unwrap().iter().map(|own| own["name"].as_str().unwrap()).collect()
}

#[test]
fn every_method_that_suits_a_model_learns_iris() {
    for model in [
        json!({"activation": ["relu"], "loss": "cross-entropy"}),
        json!({"activation": ["tanh"], "loss": "bce", "weight_decay": 1e-4}),
        json!({"activation": ["softplus"], "loss": "cross-entropy", "reduction": "sum"}),
        json!({"activation": ["tanh"], "loss": "mse", "output": "identity"}),
    ] {
        let problem = problem(example("iris.csv").standardized().unwrap(), &[5], model.clone());
        for &method in Method::VARIANTS {
            let goal = Some(Goal::Accuracy(0.9));
            let trained = train(&problem, &Settings { method, goal, ..Settings::default() });
            let is_barred = matches!(method, Method::Overfly | Method::Dcbp);
            if is_barred && !problem.model().is_smooth() {
                assert!(trained.is_err(), "{method:?}");
            } else {
                assert_eq!(trained.unwrap().stop, Stop::Goal, "{method:?} on {model}");
            }
        }
    }
}

#[test]
fn scores_are_of_probabilities_and_the_cost_has_the_decay() {
    let sigmoid = |z: f64| 1.0 / (1.0 + (-z).exp());
    // The logits favour the class 1 by 0.25 x. As an output, 0.25 would be on the wrong side of 1/2.
    let loss = -(sigmoid(0.25).ln() + sigmoid(0.5).ln() + sigmoid(-0.75).ln()) / 3.0;
    for (name, weights) in [("bce", &[0.25, 0.0][..]), ("cross-entropy", &[1.0, 0.0, 1.25, 0.0])] {
        let samples = set("x,p\n1,1\n-2,0\n3,0");
        let problem = problem(samples.clone(), &[], json!({"loss": name, "weight_decay": 0.5}));
        let penalty = 0.25 * weights.iter().map(|weight| weight * weight).sum::<f64>();
        let weights = Weights::from_flat(problem.shape(), weights).unwrap();
        let score = Score::on(&problem, &samples, &weights).unwrap();
        assert_eq!(score.accuracy, Some(2.0 / 3.0));
        let found = [score.worst, score.loss, score.cost];
        assert!(distance(&found, &[sigmoid(0.75), loss, loss + penalty]) < 1e-14, "{score:?}");
    }
}

#[test]
fn within_is_reached_only_by_the_probabilities() {
    let folder = Folder::new();
    for loss in ["bce", "cross-entropy --reduction sum"] {
        let line = format!(
            "train examples/xor.csv --hidden 4 --bias --activation tanh --loss {loss} --within 0.05"
        );
        let worst = folder.json(&line, 0)["splits"][0]["worst"].as_f64().unwrap();
        assert!((1e-4..0.05).contains(&worst), "{worst}");
        let held_off = folder.json(&format!("{line} --weight-decay 1 --epochs 200"), 1);
        says(check(&held_off, "training"), "less --weight-decay");
    }
}

#[test]
fn held_out_samples_are_coded_like_the_others() {
    let folder = Folder::new();
    let table = |target: fn(i32) -> i32| {
        (0..40).map(|x| format!("{x},{}\n", target(x))).collect::<String>()
    };
    folder.write("two.csv", table(|x| if x < 20 { 3 } else { 7 }));
    folder.write("four.csv", table(|x| x / 10 * 5));
    let validated = |options: &str| {
        let line = format!("train {options} --keep 1 --standardize --bias --validation 0.25");
        folder.json(&line, 0)["splits"][1].clone()
    };
    assert!(validated("two.csv --loss cross-entropy")["accuracy"].as_f64() >= Some(0.9));
    // A line misses each step by about half its height. Left as classes, the targets would be 3 or more away.
    for file in ["two.csv", "four.csv"] {
        let score = validated(&format!("{file} --loss mse --output identity"));
        assert!(score["accuracy"].is_null() && score["cost"].as_f64() < Some(5.0), "{score}");
    }
}

#[test]
fn a_regression_is_fitted_at_any_size_of_its_targets() {
    for size in [1e-9, 1.0, 1e6] {
        let row = |x: f64| format!("{x},{:e}\n", size * (x * x + 0.125));
        let table: String = (-10..=10).map(|x| row(f64::from(x) / 10.0)).collect();
        let model = json!({"activation": ["tanh"], "loss": "mse", "output": "identity"});
        let options = overfly::data::ReadOptions { numeric_target: true, ..Default::default() };
        let problem = problem(TrainingSet::parse(&table, &options).unwrap(), &[4], model);
        let trained = train(&problem, &Settings { epochs: 500, ..Settings::default() }).unwrap();
        assert!(trained.scores.training.worst < 0.02 * size, "{:?}", trained.scores);
    }
}

#[test]
fn under_decay_a_flight_records_no_cost() {
    let model = json!({"activation": ["tanh"], "loss": "cross-entropy", "weight_decay": 0.01});
    let problem = problem(example("iris.csv").standardized().unwrap(), &[3], model);
    let settings = Settings { method: Method::Overfly, epochs: 600, ..Settings::default() };
    let trained = train(&problem, &settings).unwrap();
    assert!(trained.escapes > 0 && (trained.history.training.len() as u64) < trained.epochs);
    assert!(trained.history.training.iter().all(|point| point.cost >= trained.cost));
    assert!((trained.cost - trained.scores.training.cost).abs() < 1e-14);
}

#[test]
fn what_relu_cannot_do_is_refused_or_left_out() {
    let folder = Folder::new();
    let network = format!("{IRIS} --hidden 4 --loss cross-entropy");
    let relu = format!("{network} --activation relu");
    folder.refuses(&format!("train {relu} --method overfly"), &["inverted", "--method kick"]);
    folder.refuses(&format!("compare {relu} --sweep"), &["inverted"]);
    folder.json(&format!("train {relu} --method kick --epochs 50 --save w.npz"), 0);
    for line in
        ["train --method dcbp", "train --aid dcbp", "train --eigenvalues", "plateau --init w.npz"]
    {
        folder.refuses(&format!("{line} {relu}"), &["kink", "--activation softplus"]);
    }
    let compared =
        |model: &str| folder.json(&format!("compare {model} --starts 2 --accuracy 0.9"), 0);
    let report = compared(&relu);
    assert!(methods(&report).iter().all(|name| !name.contains("dcbp") && *name != "overfly"));
    let notes = report["notes"].to_string();
    assert!(notes.contains("Overfly is left out") && notes.contains("DCBP is left out"), "{notes}");
    let report = compared(&format!("{network} --activation softplus"));
    assert_eq!(methods(&report).len(), Method::VARIANTS.len() + 1);
    assert!(!report["notes"].to_string().contains("left out"));
}

#[test]
fn targets_that_are_no_probabilities_are_refused() {
    let folder = Folder::new();
    folder.write("values.csv", "x,y\n1,0.5\n2,1.5\n3,2.5");
    folder.refuses("train values.csv --loss bce", &["1.5", "--loss mse", "--output identity"]);
    let warns = |options: &str| {
        let report = folder.json(&format!("train values.csv --loss mse --bias {options}"), 0);
        report["notes"].to_string().contains("no output can follow")
    };
    assert!(warns("--epochs 1") && !warns("--output identity --cost 1e-12"));
}

#[test]
fn the_default_goal_suits_the_model() {
    let folder = Folder::new();
    let goal = |options: &str| {
        let line = format!("compare {options} --method restart --starts 2 --epochs 300");
        folder.json(&line, 0)["goal"].clone()
    };
    let xor = "examples/xor.csv --bias --hidden 6 --activation relu --loss bce";
    assert_eq!(goal(xor), json!({"within": 0.4}));
    assert!(goal(&format!("{IRIS} --loss cross-entropy --weight-decay 0.1"))["cost"].is_number());
    let heading = "bool_in=0\nreal_in=1\nbool_out=2\nreal_out=0\ntraining_examples=2\nvalidation_examples=1\ntest_examples=1\n";
    folder.write("small.dt", format!("{heading}0.1 1 0\n0.9 0 1\n0.2 1 0\n0.8 0 1\n"));
    assert_eq!(goal("small.dt --bias --loss cross-entropy"), json!({"squared_error": 0.02}));
}
