//! A report can be understood, and made again, by someone who has nothing else.

use crate::common::*;
use overfly::flow::Problem;
use overfly::report::{Figure, Style};
use overfly::{Spelling, audit, minima};
use serde_json::json;

#[test]
fn every_format_has_the_version_the_command_the_model_and_the_digest() {
    let folder = Folder::new();
    let line = "train examples/xor.csv --bias --epochs 3 --loss bce";
    let digest = example("xor.csv").with_bias().digest();
    for format in ["text", "json", "junit", "markdown", "html"] {
        let report = folder.run(&format!("{line} --format {format}")).stdout;
        let command = format!("overfly {line}");
        for part in [env!("CARGO_PKG_VERSION"), &command, "bce", &digest] {
            assert!(report.contains(part), "{part} in {report}");
        }
        assert!(!report.contains("--format"), "{report}");
        assert_eq!(report.contains("2 features and a bias"), format != "json");
        assert_eq!(
            report.contains("the distance of the logits from Γ₀"),
            ["markdown", "html"].contains(&format)
        );
    }
    folder.write("it's.csv", folder.read("examples/xor.csv"));
    assert_eq!(
        folder.json("kernel it's.csv --plot=a.svg", 0)["invocation"],
        r"overfly kernel 'it'\''s.csv'"
    );
}

#[test]
fn the_kernel_says_that_it_holds_for_every_model() {
    let folder = Folder::new();
    let line = "kernel examples/xor.csv --bias";
    assert!(folder.run(line).stdout.contains("any network and loss"));
    let plain = folder.json(line, 0);
    assert_eq!(plain["data"].get("model"), Some(&json!(null)));
    let model = "--hidden 3 --activation relu --loss cross-entropy --certificate c.json";
    let other = folder.json(&format!("{line} {model}"), 0);
    for key in ["checks", "examples"] {
        assert_eq!(plain[key], other[key]);
    }
}

#[test]
fn a_line_that_cannot_fail_is_a_summary() {
    let folder = Folder::new();
    let train = "train examples/xor.csv --bias --epochs 3";
    assert_eq!(check(&folder.json(train, 0), "training")["verdict"], "summary");
    assert!(!folder.run(train).stdout.contains("passed"));
    assert_eq!(
        check(&folder.json(&format!("{train} --cost 9"), 0), "training")["verdict"],
        "passed"
    );
    assert_eq!(
        check(&folder.json(&format!("{train} --cost 0"), 1), "training")["verdict"],
        "failed"
    );
}

#[test]
fn a_comparison_calls_a_tie_a_tie() {
    let folder = Folder::new();
    let compare = "compare examples/xor.csv --hidden 4 --bias --starts 12 --epochs 60 --method";
    let tie = folder.json(&format!("{compare} restart,kick,dcbp-control"), 0);
    assert_eq!(tie["leaders"], json!(["restart", "kick"]));
    assert_eq!(check(&tie, "comparison")["verdict"], "summary");
    says(check(&tie, "comparison"), "a tie");
    let clear = folder.json(&format!("{compare} restart,dcbp-control"), 0);
    says(check(&clear, "comparison"), "restart does best");
}

#[test]
fn a_junit_failure_has_its_reason_as_text_and_the_root_only_jenkins_attributes() {
    let xml =
        Folder::new().run("check proofs/paper.json --data examples/xor.csv --format junit").stdout;
    assert!(
        xml.contains(r#"<testsuites name="overfly" tests="4" failures="1" errors="0">"#),
        "{xml}"
    );
    assert!(xml.contains(r#"type="failed">xor.csv is other data"#), "{xml}");
}

fn titled<'a>(figures: &'a [Figure], title: &str) -> &'a Figure {
    figures.iter().find(|figure| figure.title.contains(title)).unwrap()
}

#[test]
fn a_rate_that_is_off_by_a_tenth_is_plain_to_see() {
    let problem = Problem::new(example("paper.csv"), &[]).unwrap();
    let path = repository("examples/paper-run.csv");
    let run = overfly::state::Trajectory::read(path, &Default::default()).unwrap();
    let report =
        audit::audit(&problem, &run, &audit::Settings { k: 0.11, ..Default::default() }).unwrap();
    let series = &titled(&report.figures, "Distance").series;
    let heights = || series.iter().flat_map(|series| &series.points).map(|(_, r)| r.ln());
    let range = heights().fold(f64::MIN, f64::max) - heights().fold(f64::MAX, f64::min);
    let end = |index: usize| series[index].points.last().unwrap().1.ln();
    assert!((end(0) - end(1)) / range > 0.08);
}

#[test]
fn contours_have_their_features_and_the_cost_at_their_labels() {
    let problem = Problem::new(example("paper.csv").with_bias(), &[]).unwrap();
    let settings = minima::Settings { radius: overfly::number::ratio(3, 1), ..Default::default() };
    let report = minima::minima(&problem, &settings).unwrap().report(&problem, Spelling::default());
    let figure = titled(&report.figures, "Contours");
    assert_eq!([&figure.x.label, &figure.y.label], ["weight of x", "bias"]);
    let Style::Labels(texts) = &figure.series[1].style else { panic!("{figure:?}") };
    assert!(texts.len() >= 8, "{texts:?}");
    let samples = || {
        problem.set().features()[0].to_f64().into_iter().zip(problem.set().targets()[0].to_f64())
    };
    for (text, &(weight, bias)) in texts.iter().zip(&figure.series[1].points) {
        let error = |(x, target): (f64, f64)| 1.0 / (1.0 + (-weight * x - bias).exp()) - target;
        let cost: f64 = samples().map(|sample| 0.5 * error(sample).powi(2)).sum();
        assert!((text.parse::<f64>().unwrap() / cost - 1.0).abs() < 0.01, "{text} at {cost}");
    }
}

#[test]
fn the_drift_of_the_laws_is_drawn_for_each_layer() {
    let folder = Folder::new();
    let model = "examples/xor.csv --hidden 3,3 --activation identity --output identity --bias";
    folder.json(
        &format!(
            "simulate {model} --system gradient --method euler --step 0.05 --steps 9 --save a.json"
        ),
        0,
    );
    let mut run: serde_json::Value = serde_json::from_str(&folder.read("a.json")).unwrap();
    run.as_object_mut()
        .unwrap()
        .retain(|name, _| !["logits", "t", "bias"].contains(&name.as_str()));
    folder.write("a.json", run.to_string());
    let page = folder.run("audit examples/xor.csv a.json --lr 0.05 --format html");
    for label in ["balance in layer 1", "balance in layer 2"] {
        assert!(page.stdout.contains(label), "{}{}", page.stdout, page.stderr);
    }
}
