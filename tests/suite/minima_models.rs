//! `minima` and `check` under other models than the paper's.

use crate::common::*;
use overfly::flow::Problem;
use overfly::network::{Loss, Model, ModelSettings};
use overfly::{coq, minima};
use serde_json::{Value, json};

/// Classes that overlap, so that the weights stay bounded. The third feature is the sum of the others.
const TABLE: &str = "a,b,sum,class\n1,2,3,3\n0,1,1,7\n-1,1,0,3\n2,0,2,3\n1,-1,0,7\n-2,-1,-3,7\n0,0,0,3\n1,1,2,7\n-1,-2,-3,3\n2,1,3,7\n1,0,1,7";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("set.csv", TABLE);
    folder
}

/// Trains, and returns the check `point` of `minima` at the result.
#[track_caller]
fn point(folder: &Folder, options: &str, status: i32) -> Value {
    folder.json(&format!("train set.csv --bias {options} --method lbfgs --save w.npz"), 0);
    let line = format!("minima set.csv --bias {options} --init w.npz --certificate c.json");
    check(&folder.json(&line, status), "point").clone()
}

fn certificate(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("c.json")).unwrap()
}

#[test]
fn every_smooth_model_has_a_minimum_proved_and_checked() {
    let folder = folder();
    for model in [
        "--loss bce",
        "--loss mse --output identity",
        "--hidden 2 --weight-decay 0.01",
        "--hidden 2 --activation tanh --loss cross-entropy --weight-decay 0.003",
        "--hidden 2 --activation softplus --loss bce --reduction sum --weight-decay 0.1",
        "--hidden 2,1 --activation tanh,identity --loss mse --weight-decay 0.001",
        "--hidden 2 --activation softplus --output identity --weight-decay 0.3",
    ] {
        says(&point(&folder, &format!("--drop sum {model}"), 0), "a strict local minimum");
        assert_eq!(certificate(&folder)["version"], 2);
        let checked = folder.json("check c.json --data set.csv --drop sum --bias", 0);
        assert_eq!(checked["model"], certificate(&folder)["model"]);
        assert_eq!(check(&checked, "data")["verdict"], "proved", "{model}");
    }
}

#[test]
fn ridge_regression_is_enclosed_at_its_exact_decay() {
    let folder = Folder::new();
    folder.write("line.csv", "x,y\n1,0.5\n2,1.5");
    let options = "line.csv --output identity --weight-decay 0.6";
    folder.json(&format!("train {options} --save w.npz"), 0);
    // 3.5 / (5 + 0.6) is 0.625. The double nearest to 0.6 would move it by 2e-18.
    let report = folder.json(&format!("minima {options} --init w.npz --digits 30"), 0);
    let ends = &report["critical_points"][0]["x"][0];
    assert!(ends[0].as_str().unwrap().starts_with(&format!("0.624{}", "9".repeat(26))), "{ends}");
    assert!(ends[1].as_str().unwrap().starts_with(&format!("0.625{}", "0".repeat(26))), "{ends}");
}

#[test]
fn a_symmetry_is_named_and_its_advice_works() {
    let folder = folder();
    for (options, cause) in [
        ("--drop sum --loss cross-entropy", "softmax"),
        ("--loss bce", "dependent"),
        ("--drop sum --loss bce --hidden 1 --activation identity", "scaled"),
    ] {
        let unproved = point(&folder, options, 3);
        says(&unproved, cause);
        says(&unproved, "train again with --weight-decay");
        point(&folder, &format!("{options} --weight-decay 0.001"), 0);
    }
    let wide = "--drop sum --loss cross-entropy --hidden 2 --weight-decay 0.001 --activation";
    let unproved = point(&folder, &format!("{wide} identity"), 3);
    says(&unproved, "rotated");
    says(&unproved, "another --activation");
    point(&folder, &format!("{wide} tanh"), 0);
}

#[test]
fn an_edited_model_is_rejected() {
    let folder = folder();
    point(&folder, "--drop sum --hidden 2 --activation tanh --loss mse --weight-decay 0.001", 0);
    let status = |edit: &dyn Fn(&mut Value)| {
        let mut edited = certificate(&folder);
        edit(&mut edited);
        folder.write("edited.json", edited.to_string());
        folder.run("check edited.json").status
    };
    assert_eq!(status(&|_| {}), 0);
    for (field, value, expected) in [
        ("activation", json!(["sigmoid"]), 1),
        ("activation", json!(["relu"]), 1),
        ("activation", json!(["tanh", "tanh"]), 1),
        ("activation", json!([]), 1),
        ("reduction", json!("sum"), 1),
        ("output", json!("identity"), 1),
        ("weight_decay", json!("0.001000000000001"), 1),
        ("weight_decay", json!("-0.001"), 2),
        ("output", json!("tanh"), 2),
        ("loss", json!("bce"), 2),
        ("loss", json!("half-sse"), 2),
    ] {
        assert_eq!(
            status(&|all| all["model"][field] = value.clone()),
            expected,
            "{field}: {value}"
        );
    }
    assert_eq!(status(&|all| all["version"] = json!(1)), 2);
    assert_eq!(status(&|all| all["model"] = Value::Null), 2);
    let as_papers = |all: &mut Value| {
        all["version"] = json!(1);
        all["model"] = Value::Null;
    };
    assert_eq!(status(&as_papers), 1);
}

#[test]
fn claims_on_the_line_and_in_a_box_hold_only_for_the_papers_model() {
    let folder = Folder::new();
    for options in ["", "--bias --box 1 --all"] {
        folder.json(&format!("minima examples/paper.csv {options} --certificate c.json"), 0);
        let mut edited = certificate(&folder);
        assert!(edited["version"] == 1 && edited.get("model").is_none());
        edited["version"] = json!(2);
        edited["model"] =
            json!({"activation": [], "loss": "bce", "reduction": "mean", "weight_decay": "0"});
        folder.write("edited.json", edited.to_string());
        let report = folder.json("check edited.json", 1);
        for found in &report["checks"].as_array().unwrap()[1..] {
            says(found, "the paper's model only");
        }
    }
}

#[test]
fn other_models_are_refused_with_advice_that_works() {
    let folder = folder();
    folder.write("one.csv", "x,p\n1,0.7\n2,0.4");
    for model in ["--loss mse", "--output identity", "--weight-decay 0.1"] {
        for options in ["", "--bias", "--coq Minima.v"] {
            let line = format!("minima one.csv {model} {options}");
            folder.refuses(&line, &["half-sse", "--save", "--init"]);
        }
        folder.json(&format!("train one.csv {model} --save w.npz"), 0);
        folder.json(&format!("minima one.csv {model} --init w.npz"), 0);
    }
    let relu = "set.csv --hidden 2 --activation relu";
    folder.json(&format!("train {relu} --epochs 5 --save w.npz"), 0);
    for options in ["", "--init w.npz"] {
        folder.refuses(&format!("minima {relu} {options}"), &["kink", "--activation softplus"]);
    }
}

#[test]
fn coq_takes_no_line_for_another_model() {
    let papers = Problem::new(example("paper.csv"), &[]).unwrap();
    let witnesses = minima::minima(&papers, &Default::default()).unwrap().witnesses;
    let settings = ModelSettings { loss: Some(Loss::Bce), ..Default::default() };
    let model = Model::new(papers.shape().clone(), &settings).unwrap();
    let other = Problem::with_model(papers.set().clone(), model).unwrap();
    assert!(coq::script(&other, &witnesses).unwrap_err().to_string().contains("`init`"));
}
