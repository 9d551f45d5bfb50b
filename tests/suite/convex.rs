//! `minima` and `check` on perceptrons under `bce` and `cross-entropy`.

use crate::common::*;
use overfly::Random;
use serde_json::{Value, json};

/// Classes that overlap. The third feature is the sum of the others.
const TABLE: &str = "a,b,sum,class\n1,2,3,0\n0,1,1,1\n-1,1,0,0\n2,0,2,0\n1,-1,0,1\n-2,-1,-3,1\n0,0,0,0\n1,1,2,1\n-1,-2,-3,0\n2,1,3,1\n1,0,1,1";
/// The line a + b = 1 separates these, with both classes on it, at places that are no doubles.
const TIED: &str =
    "a,b,class\n0.1,0.9,0\n0.3,0.7,1\n0.8,0.2,0\n0.9,0.1,1\n1,1,1\n0.7,2,1\n0,0.2,0\n-1,0.4,0";

/// The report of `minima`, once `check` has accepted its certificate.
#[track_caller]
fn certified(folder: &Folder, options: &str) -> Value {
    let report = folder.json(&format!("minima {options} --certificate c.json"), 0);
    assert_eq!(check(&folder.json("check c.json", 0), "global")["verdict"], "proved");
    report
}

fn bounds(report: &Value) -> [f64; 2] {
    [0, 1].map(|end| report["global"]["cost"][end].as_str().unwrap().parse().unwrap())
}

/// The least of a convex function on [-40, 40], by ternary search.
fn least(function: impl Fn(f64) -> f64) -> f64 {
    let mut range = [-40.0, 40.0];
    for _ in 0..60 {
        let third = (range[1] - range[0]) / 3.0;
        if function(range[0] + third) < function(range[1] - third) {
            range[1] -= third;
        } else {
            range[0] += third;
        }
    }
    function(range[0])
}

#[test]
fn one_feature_agrees_with_sorting_and_with_a_ternary_search() {
    let folder = Folder::new();
    let mut random = Random::new(4, 0);
    let mut separable = 0;
    for round in 0..16 {
        let sample = |class: i32| (random.uniform(0.0, 5.0) as i32 + 3 * class, class);
        let samples = [0, 1, 0, 1, 0, 1, 0, 1, 0, 1].map(sample);
        let rows = samples.map(|(x, class)| format!("{x},{class}\n"));
        folder.write("set.csv", format!("x,class\n{}", rows.concat()));
        let side = |class| samples.iter().filter(move |own| own.1 == class).map(|own| own.0);
        let decay = if round % 4 == 3 { 0.05 } else { 0.0 };
        let report =
            certified(&folder, &format!("set.csv --bias --loss bce --weight-decay {decay}"));
        let has_minimum = decay > 0.0 || side(0).max() > side(1).min();
        assert_eq!(report["global"]["attained"], has_minimum, "{samples:?}");
        separable += usize::from(!has_minimum);
        let cost = |weight: f64, bias: f64| {
            let term = |(x, class)| {
                let z = weight * f64::from(x) + bias;
                z.exp().ln_1p() - f64::from(class) * z
            };
            samples.map(term).iter().sum::<f64>() / 10.0
                + decay / 2.0 * (weight * weight + bias * bias)
        };
        let expected = least(|weight| least(|bias| cost(weight, bias)));
        let [low, high] = bounds(&report);
        assert!(!has_minimum || low <= expected && expected <= high && high - low < 1e-9);
    }
    assert!((3..12).contains(&separable), "{separable}");
}

#[test]
fn a_softmax_of_two_classes_on_dependent_features_has_the_logistic_minimum() {
    let folder = Folder::new();
    folder.write("set.csv", TABLE);
    let [low, high] = bounds(&certified(&folder, "set.csv --bias --loss bce --drop sum"));
    let [other_low, other_high] =
        bounds(&certified(&folder, "set.csv --bias --loss cross-entropy"));
    assert!(low <= other_high && other_low <= high);
}

#[test]
fn ties_and_one_separable_class_leave_no_minimum_until_there_is_a_decay() {
    let folder = Folder::new();
    folder.write("tied.csv", TIED);
    for data in ["tied.csv", "examples/iris.csv"] {
        for loss in ["bce", "cross-entropy"] {
            let options = format!("{data} --bias --loss {loss}");
            assert_eq!(certified(&folder, &options)["global"]["attained"], false);
            let decayed = certified(&folder, &format!("{options} --weight-decay 1e-3"));
            assert_eq!(decayed["global"]["attained"], true);
        }
    }
    let unsaved = folder.json("minima tied.csv --bias --loss bce --save w.npz", 3);
    assert!(check(&unsaved, "save")["verdict"] == "inconclusive" && !folder.path("w.npz").exists());
}

#[test]
fn an_overlap_that_doubles_cannot_see_is_not_called_separable() {
    let folder = Folder::new();
    folder.write("set.csv", "x,class\n0,0\n1.00000000000000000001,0\n1,1\n2,1");
    let options = "set.csv --bias --loss bce";
    assert!(folder.json(&format!("minima {options}"), 3)["global"]["attained"].is_null());
    certified(&folder, &format!("{options} --standardize --weight-decay 0.01"));
}

#[test]
fn the_saved_weights_are_the_minimum_and_a_wider_gap_is_within_reach() {
    let folder = Folder::new();
    let options = "examples/iris.csv --standardize --bias --loss cross-entropy --weight-decay 0.01";
    let [low, high] = bounds(&certified(&folder, &format!("{options} --save w.npz")));
    let near = folder.json(&format!("minima {options} --init w.npz"), 0);
    assert!(check(&near, "point")["distance"].as_f64().unwrap() < 1e-9);
    let cost: f64 = near["critical_points"][0]["cost"][0].as_str().unwrap().parse().unwrap();
    assert!(low <= cost && cost <= high);
    let short = folder.json(&format!("minima {options} --gap 1e-30 --certificate c.json"), 3);
    folder.json("check c.json", 3);
    let detail = check(&short, "global")["detail"].as_str().unwrap();
    let gap = detail.split("--gap ").nth(1).unwrap().split(' ').next().unwrap();
    folder.json(&format!("minima {options} --gap {gap}"), 0);
}

#[test]
fn a_point_is_proved_on_the_samples_that_were_trained_on() {
    let folder = Folder::new();
    let options = "examples/iris.csv --bias --loss bce --positive versicolor --weight-decay 0.1";
    folder.json(&format!("minima {options} --save w.npz"), 0);
    let trained =
        folder.json(&format!("train {options} --validation 0.2 --init w.npz --save t.npz"), 0);
    let report = folder.json(&format!("minima {options} --validation 0.2 --init t.npz"), 0);
    assert_eq!(report["data"], trained["data"]);
    assert_eq!(report["data"]["samples"], 120);
}

#[test]
fn forged_certificates_are_rejected() {
    let folder = Folder::new();
    folder.write("set.csv", TABLE);
    folder.write("tied.csv", TIED);
    let made = |options: &str| {
        certified(&folder, &format!("{options} --bias"));
        serde_json::from_str::<Value>(&folder.read("c.json")).unwrap()
    };
    let rejects = |original: &Value, place: &str, value: Value, words: &str| {
        let mut forged = original.clone();
        *forged.pointer_mut(place).unwrap() = value;
        folder.write("forged.json", forged.to_string());
        says(check(&folder.json("check forged.json", 1), "global"), words);
    };
    let plain = made("set.csv --loss cross-entropy");
    let decayed = made("set.csv --loss bce --weight-decay 0.1");
    let separated = made("tied.csv --loss bce");
    let at = |field: &str| format!("/claims/1/convex_minimum/{field}");
    for minimum in [&plain, &decayed] {
        let cost = minimum.pointer(&at("cost")).unwrap();
        rejects(minimum, &at("cost/0"), cost[1].clone(), "not within");
        rejects(minimum, &at("cost/1"), cost[0].clone(), "not within");
        rejects(minimum, &at("gap"), json!("0"), "further apart");
        rejects(minimum, &at("best"), json!([1.0]), "do not fit");
        rejects(minimum, "/model/activation", json!(["tanh"]), "no perceptron");
        rejects(minimum, "/data/targets/0/integers/0", json!("-1"), "in range");
    }
    rejects(&decayed, &at("best/0"), json!(3.0), "not within");
    rejects(&decayed, "/model/weight_decay", json!("0"), "sizes");
    rejects(&plain, &at("best/0"), json!(3.0), "curvature");
    rejects(&plain, &at("reduction"), Value::Null, "curvature");
    for shift in [0.99, 0.0, -1.0] {
        rejects(&plain, &at("shifts/0"), json!(shift), "curvature");
    }
    // Far along the separating direction the gradient is as small as at a minimum.
    let claim = json!({"cost": ["0", "1"], "gap": null, "best": [20.0, 20.0, -20.0], "reduction": null, "shifts": [1e-12]});
    rejects(&separated, "/claims/1", json!({"convex_minimum": claim}), "curvature");
    let direction = "/claims/1/separation/direction";
    rejects(&separated, direction, json!(["0", "0", "0"]), "tied");
    rejects(&separated, direction, json!(["1000", "1001", "-10000"]), "wrong side");
    rejects(&separated, direction, json!(["1"]), "do not fit");
    rejects(&separated, "/model/weight_decay", json!("0.1"), "always a minimum");
    rejects(&separated, "/data/targets/0/integers/4", json!("0"), "wrong side");
}
