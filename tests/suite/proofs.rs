//! Inputs on which a prover or the checker can go wrong.

use crate::common::*;
use overfly::{ErrorKind, certify};
use rug::Float;
use serde_json::{Value, json};

/// A folder with the cases of `tests/cases/proofs` at its top.
fn cases() -> Folder {
    let folder = Folder::new();
    for entry in std::fs::read_dir(repository("tests/cases/proofs")).unwrap().map(Result::unwrap) {
        folder.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    folder
}

/// The report of `minima`, whose certificate `c.json` must get the same verdicts from `check`.
#[track_caller]
fn proved_and_checked(folder: &Folder, arguments: &str, status: i32) -> Value {
    let report = folder.json(&format!("minima {arguments} --certificate c.json"), status);
    let checked = folder.json("check c.json", status);
    for own in report["checks"].as_array().unwrap() {
        assert_eq!(check(&checked, own["id"].as_str().unwrap())["verdict"], own["verdict"]);
    }
    report
}

fn precise(text: &str) -> Float {
    Float::with_val(400, Float::parse(text).unwrap())
}

fn certificate(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(name)).unwrap()
}

#[test]
fn a_distance_holds_from_the_weights_as_shown() {
    let folder = cases();
    let report = proved_and_checked(&folder, "distance.csv", 0);
    // Both features are (6, 2), so E depends on the sum of the weights. Bisection finds its minimum.
    let slope = |x: &Float| {
        let term = |a: u8, p: &str| {
            let y = ((-x.clone() * a).exp() + 1u8).recip();
            (y.clone() - precise(p)) * &y * (1u8 - y) * a
        };
        term(6, "0.4") + term(2, "0.2")
    };
    let mut ends = [precise("-0.2"), precise("0")];
    for _ in 0..200 {
        let middle = (ends[0].clone() + &ends[1]) / 2u8;
        let side = usize::from(slope(&middle) > 0);
        ends[side] = middle;
    }
    let best: Vec<f64> = serde_json::from_value(report["best"].clone()).unwrap();
    let text = folder.run("minima distance.csv").stdout;
    assert!(best.iter().all(|weight| text.contains(&weight.to_string())));
    let as_doubles = Float::with_val(400, best[0]) + best[1];
    let as_decimals = precise(&best[0].to_string()) + precise(&best[1].to_string());
    let actual = (as_doubles - &ends[0]).abs().max(&(as_decimals - &ends[0]).abs());
    let claimed = check(&report, "point")["distance"].as_f64().unwrap();
    assert!(actual <= claimed && claimed < 1.1 * actual.to_f64(), "{actual} against {claimed}");
    says(check(&report, "point"), &format!("{claimed:e}"));
}

#[test]
fn an_open_attainment_is_open_to_the_checker_too() {
    let report = proved_and_checked(&cases(), "attainment_open.csv --numeric-target", 3);
    assert_eq!(check(&report, "global")["verdict"], "inconclusive");
}

#[test]
fn check_shows_the_gap_and_accepts_no_unchecked_field() {
    let folder = cases();
    says(check(&folder.json("check empty_claim.json", 0), "global"), "gap of 1000");
    folder.refuses("check unchecked_bias.json", &["first layer"]);
    proved_and_checked(&folder, "saturated.csv --bias --all", 0);
    let mut understated = certificate(&folder, "c.json");
    understated["claims"][2]["box_points"]["complete"] = json!(false);
    folder.write("c.json", understated.to_string());
    says(check(&folder.json("check c.json", 1), "critical-points"), "`complete`");
}

#[test]
fn a_certificate_that_asks_too_much_is_refused() {
    let folder = cases();
    folder.refuses("check many_features.json", &["8000 weights"]);
    folder.refuses("check many_bits.json", &["operations"]);
    folder.refuses("check cases/released/box.json --work 1000", &["operations", "1e3"]);
    let refuses = |edit: &dyn Fn(&mut Value), words: &str| {
        let mut edited = certificate(&folder, "unchecked_bias.json");
        edited["claims"][0]["point"]["layers"] = json!([[1, false]]);
        edit(&mut edited);
        folder.write("c.json", edited.to_string());
        folder.refuses("check c.json", &[words]);
    };
    let long = format!("{}/{}", "7".repeat(90_000), "3".repeat(89_999));
    refuses(&|edited| edited["data"]["features"][0]["unit"] = json!(long), "digits");
    refuses(&|edited| edited["claims"][0]["point"]["point"]["cost"][0] = json!(long), "digits");
    let deep = |edited: &mut Value| {
        edited["data"]["features"][0]["integers"] = json!(vec!["1"; 10_000]);
        edited["claims"][0]["point"]["point"]["x"] = json!(vec![["0", "1"]; 256]);
        edited["claims"][0]["point"]["layers"] = json!([[85, false], [1, true]]);
    };
    refuses(&deep, "operations");
}

#[test]
fn exact_targets_and_saturated_samples_are_decided() {
    let folder = cases();
    folder.write("far_beyond.csv", "4e7,0\n4.1e7,1\n4.2e7,0");
    folder.write("separable.csv", "5e20,1\n1e21,1\n0,1");
    for (name, points) in [("label_one", 0), ("far_beyond", 1), ("separable", 0), ("saturated", 1)]
    {
        let arguments = format!("{name}.csv --numeric-target --bias --all --budget 10000");
        let report = proved_and_checked(&folder, &arguments, 0);
        assert_eq!(report["critical_points"].as_array().unwrap().len(), points, "{name}");
    }
    // The box holds a minimum, so no sample and direction can show that E rises in all of it.
    let mut edited = certificate(&folder, "c.json");
    for sample in 0..4 {
        for direction in [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0], [1.0, -41.0]] {
            edited["claims"][2]["box_points"]["cover"]["tree"] =
                json!([{"tail": {"sample": sample, "direction": direction}}]);
            edited["claims"][1] = edited["claims"][0].clone();
            folder.write("c.json", edited.to_string());
            says(check(&folder.json("check c.json", 1), "critical-points"), "not settled");
        }
    }
}

#[test]
fn a_far_root_is_simple() {
    let folder = cases();
    folder.write("mirrored.csv", format!("0.1,0\n0.2{}4,1", "0".repeat(48)));
    for (name, index, gap) in [("far_root", 1, "4e-17"), ("mirrored", 0, "-4e-50")] {
        let report = proved_and_checked(&folder, &format!("{name}.csv --numeric-target"), 0);
        // 0.1 e^(-0.2 |x|) = a e^(-a |x|), where a = 0.2 + |gap|.
        let root = ((precise(gap).abs() + precise("0.2")) * 10u8).ln() / precise(gap);
        let point = &report["critical_points"][index];
        let [low, high] = [0, 1].map(|end| precise(point["x"][0][end].as_str().unwrap()));
        assert!(low < root && root < high && high - low < 1e-20 && point["kind"] == "maximum");
        let mut edited = certificate(&folder, "c.json");
        let line = &mut edited["claims"][1]["line"];
        let pieces = line["pieces"].as_array_mut().unwrap().iter_mut();
        let mut far = pieces.filter(|piece| piece["to"].as_str().unwrap().len() > 16);
        far.find(|piece| piece["shape"] == "concave").unwrap()["shape"] = json!("convex");
        folder.write("c.json", edited.to_string());
        says(check(&folder.json("check c.json", 1), "critical-points"), "E'' does not keep");
    }
}

#[test]
fn wide_data_is_searched_on_its_independent_features() {
    let report = proved_and_checked(&cases(), "wide.csv --all --budget 1000", 0);
    let root: f64 = report["critical_points"][0]["x"][0][0].as_str().unwrap().parse().unwrap();
    assert!((root - (0.3f64 / 0.7).ln()).abs() < 1e-15);
}

#[test]
fn the_coq_script_of_verify_ends_in_the_theorem_for_its_model() {
    let folder = Folder::new();
    for (model, last) in [
        ("", "Flow.every_solution_keeps_the_integrals.\n"),
        ("--weight-decay 0.25", "Flow.every_solution_in_logits_keeps_the_integrals.\n"),
    ] {
        folder.json(&format!("verify examples/xor.csv --bias {model} --coq Xor.v"), 0);
        let script = folder.read("Xor.v");
        assert!(script.ends_with(last));
        assert_eq!(script.contains("solves_in_logits 3 4 D horizon 0.25 k"), !model.is_empty());
    }
}

#[test]
fn the_coq_script_follows_the_scale_of_the_features() {
    let folder = cases();
    folder.json("minima large_features.csv --coq Large.v", 0);
    let script = folder.read("Large.v");
    let far = script.split("Rle_dec x (- ").nth(1).unwrap().split(')').next().unwrap();
    assert!(2500.0 * far.parse::<f64>().unwrap() < 10.0, "{far}");
    folder.write("mixed.csv", "1,0.7\n2500,1");
    folder.json("minima mixed.csv --coq Mixed.v", 0);
    assert!(folder.read("Mixed.v").contains("i_autodiff"));
    folder.json("minima far_root.csv --numeric-target --coq Far.v", 0);
    assert!(folder.read("Far.v").contains("point 2 lies too far out"));
}

#[test]
fn verify_passes_over_primes_that_divide_the_data() {
    let folder = cases();
    let first = rug::Integer::from(2_305_843_009_213_691_579u64);
    let both = first.clone().prev_prime() * &first;
    folder.write("two_primes.csv", format!("{both},0.3\n1,0.6"));
    folder.write("feature.csv", format!("1/{both},0.3\n2/{both},0.6"));
    folder.write("target.csv", format!("1,1/{both}\n2,0.6"));
    for name in ["test_prime", "two_primes", "feature", "target"] {
        let outcome = folder.run(&format!("verify {name}.csv --format json"));
        let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
        for id in ["kernel", "first-integrals", "lyapunov", "decay-law"] {
            assert_eq!(check(&report, id)["verdict"], "proved", "{name}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_certificate_that_is_not_written_leaves_the_report() {
    let report = cases().json("minima distance.csv --certificate /dev/full", 3);
    assert_eq!(check(&report, "global")["verdict"], "proved");
    says(check(&report, "certificate"), "not written");
}

#[test]
fn no_certificate_is_written_that_check_would_refuse() {
    let excessive = certify::read(repository("tests/cases/proofs/many_bits.json")).unwrap();
    assert_eq!(certify::to_json(&excessive).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn following_the_advice_of_a_prover_works() {
    let folder = cases();
    folder.write("vast.csv", "1,2,250000.5\n2,1,310000\n3,5,120000");
    for arguments in ["vast.csv --box 1 --numeric-target", "examples/paper.csv --bias --budget 9"] {
        let report = folder.json(&format!("minima {arguments}"), 3);
        let gap = advised_gap(check(&report, "global")["detail"].as_str().unwrap()).unwrap();
        folder.json(&format!("minima {arguments} --gap {gap}"), 0);
    }
    folder.json("minima examples/paper.csv --budget 9", 3);
    folder.json("minima examples/paper.csv --budget 900", 0);
    folder.write("dependent.csv", "a,b,p\n6,6,0.4\n2,2,0.2");
    folder.json("train dependent.csv --save both.json", 0);
    says(check(&folder.json("minima dependent.csv --init both.json", 3), "point"), "--drop");
    folder.json("train dependent.csv --drop b --save one.json", 0);
    folder.json("minima dependent.csv --drop b --init one.json", 0);
}

/// The gap that the check `global` advises, if it does.
fn advised_gap(detail: &str) -> Option<f64> {
    detail.split("wider --gap ").nth(1)?.split(' ').next()?.parse().ok()
}
