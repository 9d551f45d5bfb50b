//! Files that 0.1.0 wrote open whole. They are never made again.

use crate::common::*;

const IRIS: &str = "examples/iris.csv --standardize --bias";

#[test]
fn certificates_pass() {
    let folder = Folder::new();
    for name in ["line", "box", "kernel"] {
        folder.json(&format!("check cases/released/{name}.json"), 0);
    }
}

#[test]
fn weights_give_their_cost() {
    let folder = Folder::new();
    for name in ["weights.npz", "weights.json"] {
        let report = folder
            .json(&format!("train examples/iris.csv --init cases/released/{name} --epochs 1"), 0);
        let cost = report["cost"].as_f64().unwrap();
        assert!((cost - 1.5066634921459707).abs() < 1e-12, "{name}: {cost}");
    }
}

#[test]
fn a_run_passes_against_its_baseline() {
    let declared = "--k 0.5 --method rk4 --chart logits --step 0.001";
    let files = "cases/released/run.npz --baseline cases/released/audit-baseline.json";
    let report = Folder::new().json(&format!("audit {IRIS} {files} {declared}"), 0);
    assert_eq!(check(&report, "baseline")["verdict"], "passed");
}

#[test]
fn drift_passes_against_its_baseline() {
    let report = Folder::new()
        .json(&format!("drift {IRIS} --k 1 --baseline cases/released/drift-baseline.json"), 0);
    assert_eq!(check(&report, "baseline")["verdict"], "passed");
}

#[test]
fn a_basis_is_written_as_it_was() {
    let folder = Folder::new();
    folder.json("kernel examples/parity3.csv --bias --basis basis.json", 0);
    assert_eq!(folder.read("basis.json"), folder.read("cases/released/basis.json"));
}
