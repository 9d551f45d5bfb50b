//! The paper's figures, and the proofs that are committed for them.

use crate::common::*;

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
    assert_eq!(check(&Folder::new().json("paper --strict", 1), "errata")["verdict"], "failed");
}
