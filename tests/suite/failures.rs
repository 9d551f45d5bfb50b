//! Runs on which `rounding`, and the `laws` of a flow, fail.

use crate::common::*;
use serde_json::{Value, json};

#[test]
fn rounding_fails_where_saturated_outputs_lose_their_digits() {
    let folder = Folder::new();
    // At a logit z near 25, an output in doubles gives it only to ε e^z, which is 1e-5.
    let drift =
        "drift examples/paper.csv --method euler --halvings 1 --long-steps 0 --perturbation 15";
    let outputs = folder.json(&format!("{drift} --chart outputs"), 1);
    assert_eq!(check(&outputs, "rounding")["verdict"], "failed");
    assert_eq!(check(&outputs, "order")["verdict"], "passed");
    let logits = folder.json(&format!("{drift} --chart logits"), 0);
    assert_eq!(check(&logits, "rounding")["verdict"], "passed");
}

/// Heun's steps for the output b·a·x on the sample x = 1, y = 0.5. The flow keeps a² - b², and no weight passes 1.
fn heun(step: f64, steps: usize) -> Vec<[f64; 2]> {
    let field = |[a, b]: [f64; 2]| [(0.5 - a * b) * b, (0.5 - a * b) * a];
    let next = |&[a, b]: &[f64; 2]| {
        let first = field([a, b]);
        let second = field([a + step * first[0], b + step * first[1]]);
        Some([a + step / 2.0 * (first[0] + second[0]), b + step / 2.0 * (first[1] + second[1])])
    };
    std::iter::successors(Some([0.6, 0.1]), next).take(steps + 1).collect()
}

#[test]
fn the_laws_of_a_flow_are_held_to_max_drift() {
    let folder = Folder::new();
    folder.write("one.csv", "x,y\n1,0.5\n");
    let write = |step: f64, steps: usize| {
        let rows = heun(step, steps);
        let times: Vec<f64> = (0..=steps).map(|row| row as f64 * step).collect();
        let layer = |at: usize| rows.iter().map(|row| json!([[row[at]]])).collect::<Value>();
        folder.write("run.json", json!({"t": times, "W1": layer(0), "W2": layer(1)}).to_string());
        let balance = |[a, b]: [f64; 2]| a * a - b * b;
        rows.iter().map(|&row| (balance(row) - balance(rows[0])).abs()).fold(0.0, f64::max)
    };
    let laws = |options: &str, status: i32| {
        let audit = "audit one.csv run.json --activation identity --output identity --checks laws";
        check(&folder.json(&format!("{audit} {options}"), status), "laws").clone()
    };
    let moved = write(0.5, 10);
    assert!(moved > 1e-4);
    let coarse = laws("", 1);
    assert_eq!(coarse["verdict"], "failed");
    assert_eq!(coarse["parts"][0]["law"], "balance");
    assert_eq!(laws(&format!("--max-drift {}", 0.99 * moved), 1)["verdict"], "failed");
    assert_eq!(laws(&format!("--max-drift {}", 1.01 * moved), 0)["verdict"], "passed");
    assert!(write(0.002, 2500) < 1e-6);
    assert_eq!(laws("", 0)["verdict"], "passed");
}
