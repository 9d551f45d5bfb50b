//! The paper's figures, and the proofs that are committed for them.

use crate::common::*;
use overfly::ErrorKind;
use overfly::flow::Problem;
use overfly::paper::{self, Erratum, Printing, Quantity};
use overfly::report::Verdict;

#[test]
fn the_figures_errata_and_committed_proofs_are_current() {
    let folder = Folder::new();
    let report = folder.json("paper --certificate paper.json --coq Paper.v", 0);
    let checks = report["checks"].as_array().unwrap();
    let figure = |check: &serde_json::Value| {
        format!(
            "{} = {:.10}, printed {} ({})\n",
            check["id"].as_str().unwrap(),
            check["value"].as_f64().unwrap(),
            check["printed"],
            check["print"]
        )
    };
    let verdict = |check: &serde_json::Value| {
        format!("{}: {}\n", check["id"].as_str().unwrap(), check["verdict"].as_str().unwrap())
    };
    let listed = |key: &str| serde_json::to_string_pretty(&report[key]).unwrap();
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("paper-figures", checks.iter().filter(|check| check["enclosure"].is_array()).map(figure).collect::<String>());
        insta::assert_snapshot!("paper-verdicts", checks.iter().map(verdict).collect::<String>());
        insta::assert_snapshot!("paper-critical-points", listed("critical_points"));
        insta::assert_snapshot!("paper-errata", listed("errata"));
    });
    for name in ["paper.json", "Paper.v"] {
        let remake = "overfly paper --certificate proofs/paper.json --coq proofs/Paper.v";
        assert!(
            folder.read(name) == folder.read(&format!("proofs/{name}")),
            "proofs/{name} is stale; run: {remake}"
        );
    }
    folder.json("check proofs/paper.json --data examples/paper.csv", 0);
}

#[test]
fn strict_counts_the_errata() {
    let report = Folder::new().json("paper --strict", 1);
    assert_eq!(check(&report, "errata")["verdict"], "failed");
    says(check(&report, "errata"), "--strict");
}

#[test]
fn the_review_is_a_value_and_its_report_follows_it() {
    let problem = paper::problem().unwrap();
    let mut review = paper::run(&problem, &Default::default()).unwrap();
    assert_eq!(review.verdict(), Verdict::Passed);
    let example = review.example.as_mut().unwrap();
    let x_b = example.figures.get(Quantity::GlobalMinimum);
    assert!((x_b.value - 6.0679442062).abs() < 1e-10);
    assert_eq!(x_b.printing(), Some(Printing::Truncated));
    assert_eq!(
        example.errata.iter().filter_map(Erratum::confirmed).collect::<Vec<_>>(),
        [true; 14]
    );
    example.errata.push(Erratum::IntegralCount { actual: 4, printed: 4 });
    assert_eq!(review.verdict(), Verdict::Failed);
    assert_eq!(
        with_verdict(&review.report(&problem, Default::default()), Verdict::Failed),
        ["errata"]
    );
}

#[test]
fn another_set_fails_or_is_refused() {
    let one_minimum = Problem::new(set("1,0.6\n2,0.7\n3,0.8\n-1,0.4\n-2,0.3"), &[]).unwrap();
    let audit = paper::audit(&one_minimum, &Default::default()).unwrap();
    assert!(audit.review.example.is_none());
    assert_eq!([audit.review.verdict(), audit.report.verdict()], [Verdict::Failed; 2]);
    let two_weights = Problem::new(example("paper.csv").with_bias(), &[]).unwrap();
    assert_eq!(
        paper::run(&two_weights, &Default::default()).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
}

#[test]
fn the_review_can_be_cancelled() {
    let settings = paper::Settings::default();
    settings.verify.progress.interrupt();
    assert_eq!(
        paper::run(&paper::problem().unwrap(), &settings).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}
