//! An option that has no effect is refused, and is taken where it has one.

use crate::common::*;
use serde_json::Value;

const SIMULATE: &str = "simulate examples/paper.csv";
const DRIFT: &str = "drift examples/paper.csv --halvings 1 --steps 2 --chart logits";
const AUDIT: &str = "audit examples/paper.csv examples/paper-run.csv --k 0.1";
const EULER: &str = "audit examples/paper.csv euler.npz";
const REPLAY: &str = "audit examples/paper.csv descent.json";
const MINIMA: &str = "minima examples/paper.csv";
const CONVEX: &str = "minima examples/xor.csv --bias --weight-decay 0.1";
const TRAIN: &str = "train examples/paper.csv --epochs 60";
const COMPARE: &str = "compare examples/xor.csv --starts 2 --epochs 60";
const PLATEAU: &str = "plateau examples/parity3.csv --init examples/parity3-plateau.json";

/// With the files that these commands read.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.json("train examples/paper.csv --save w.json", 0);
    folder.json("train examples/xor.csv --hidden 2 --bias --epochs 1 --save xor.json", 0);
    folder.write("stuck.json", r#"{"W1": [[0, 0]], "b1": [0], "W2": [[0]], "b2": [0]}"#);
    let euler = format!("{SIMULATE} --system gradient --method euler --step 0.01 --steps 20");
    folder.json(&format!("{euler} --save euler.npz"), 0);
    folder.json(&format!("{euler} --save euler.json"), 0);
    let run: Value = serde_json::from_str(&folder.read("euler.json")).unwrap();
    folder.write("descent.json", serde_json::json!({"t": run["t"], "W1": run["W1"]}).to_string());
    folder
}

/// The report of a command that is not refused, without the command line.
#[track_caller]
fn results(folder: &Folder, line: &str) -> Value {
    let outcome = folder.run(&format!("{line} --format json"));
    assert_ne!(outcome.status, 2, "{line}: {}", outcome.stderr);
    let mut report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    report["invocation"].take();
    report
}

#[test]
fn idle_options_are_refused_all_at_once_and_leaving_them_out_works() {
    let folder = folder();
    let cases = [
        ("kernel examples/xor.csv", "", "--seed 0"),
        ("kernel examples/xor.csv", "", "--hidden 2 --activation tanh --reduction sum"),
        ("kernel examples/xor.csv", "--coq K.v", "--weight-decay 0.1 --seed 1"),
        (SIMULATE, "--method euler", "--tolerance 1e-9"),
        (SIMULATE, "--steps 5 --init w.json", "--tolerance 1e-3 --seed 1"),
        (SIMULATE, "--step 0.1 --init w.json --perturbation 0", "--tolerance 1e-3 --seed 1"),
        (SIMULATE, "--hidden 2 --activation relu", "--tolerance 1e-3"),
        (DRIFT, "--method adaptive --init w.json", "--long-steps 10"),
        (AUDIT, "", "--seed 1 --chart logits"),
        (AUDIT, "--method adaptive", "--step 0.1"),
        (AUDIT, "--checks finite", "--tolerance 1e-6 --max-drift 1"),
        (EULER, "--method euler", "--tolerance 1e-3"),
        (EULER, "--step 0.01", "--tolerance 1e-3 --chart logits"),
        (EULER, "--method euler", "--state logits"),
        (EULER, "--method euler", "--bias"),
        (REPLAY, "--method euler", "--max-drift 1"),
        (REPLAY, "--step 0.01 --checks drift,dynamics", "--max-drift 1"),
        (REPLAY, "--lr 0.01", "--tolerance 1e-3 --max-drift 1 --seed 1"),
        (MINIMA, "", "--box 10 --gap 1e-3 --seed 1"),
        (MINIMA, "--init w.json", "--box 3 --gap 1e-3 --budget 10 --seed 1"),
        (CONVEX, "--loss bce", "--box 3 --all --budget 10 --digits 20 --seed 1"),
        (CONVEX, "--loss cross-entropy", "--all"),
        (TRAIN, "--init w.json --method cg", "--seed 1"),
        (TRAIN, "--init w.json", "--bias"),
        (COMPARE, "--init xor.json --method cg,lbfgs", "--seed 1"),
        (COMPARE, "--hidden 2 --bias", "--aid dcbp"),
        (PLATEAU, "", "--seed 1"),
    ];
    for (command, context, idle) in cases {
        let mut words: Vec<&str> = idle.split(' ').filter(|word| word.starts_with("--")).collect();
        words.extend(["no effect", "; leave"]);
        folder.refuses(&format!("{command} {context} {idle}"), &words);
        assert_ne!(results(&folder, &format!("{command} {context}"))["verdict"], "failed");
    }
}

#[test]
fn the_same_options_change_the_result_where_their_refusals_say() {
    let folder = folder();
    let cases = [
        ("kernel examples/xor.csv", "--certificate c.json", "--hidden 2"),
        ("kernel examples/xor.csv", "", "--loss cross-entropy"),
        (SIMULATE, "", "--tolerance 1e-3"),
        (SIMULATE, "--steps 50 --method adaptive", "--tolerance 1e-3"),
        (SIMULATE, "--method adaptive", "--steps 5"),
        (SIMULATE, "--system observer --method adaptive --until 1", "--steps 1"),
        (SIMULATE, "--init w.json --perturbation 0.5", "--seed 1"),
        (DRIFT, "--method adaptive,euler", "--long-steps 10"),
        (AUDIT, "--checks dynamics", "--tolerance 1e-3"),
        (AUDIT, "--checks drift", "--max-drift 1"),
        (AUDIT, "--rtol 1e-6", "--chart logits"),
        (AUDIT, "", "--state logits"),
        (EULER, "--method euler", "--chart outputs"),
        (MINIMA, "--bias --box 1", "--gap 1e-3"),
        (MINIMA, "--init w.json", "--digits 30"),
        (MINIMA, "--init w.json --validation 0.4", "--seed 1"),
        (CONVEX, "--loss bce", "--gap 1e-3"),
        (TRAIN, "--init w.json --method cg --validation 0.4", "--seed 1"),
        ("train examples/xor.csv --epochs 20", "--init stuck.json --method restart", "--seed 1"),
        (COMPARE, "--hidden 2 --bias --method backprop --cost 0.499", "--aid dcbp"),
    ];
    for (command, context, option) in cases {
        let line = format!("{command} {context}");
        let changed = results(&folder, &format!("{line} {option}"));
        assert_ne!(changed, results(&folder, &line), "{line} {option}");
    }
}
