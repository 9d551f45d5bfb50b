//! `check` rejects a certificate once any kind of field is changed so that a claim is false.

use crate::common::*;
use serde_json::{Value, json};

/// Each edit puts a value at a JSON pointer, or with null removes what is there.
fn rejects_each(folder: &Folder, certificate: &Value, edits: Vec<(String, Value)>) {
    let verdict = |certificate: &Value| {
        folder.write("edited.json", certificate.to_string());
        folder.run("check edited.json").status
    };
    assert!([0, 3].contains(&verdict(certificate)));
    for (pointer, value) in edits {
        let mut edited = certificate.clone();
        if value.is_null() {
            let (list, index) = pointer.rsplit_once('/').unwrap();
            edited
                .pointer_mut(list)
                .unwrap()
                .as_array_mut()
                .unwrap()
                .remove(index.parse().unwrap());
        } else {
            *edited.pointer_mut(&pointer).unwrap_or_else(|| panic!("{pointer}")) = value.clone();
        }
        assert_eq!(verdict(&edited), 1, "{pointer} = {value}");
    }
}

fn made(folder: &Folder, command: &str) -> Value {
    folder.run(&format!("{command} --certificate made.json"));
    serde_json::from_str(&folder.read("made.json")).unwrap()
}

fn under(
    prefix: &str,
    edits: impl IntoIterator<Item = (impl std::fmt::Display, Value)>,
) -> Vec<(String, Value)> {
    edits.into_iter().map(|(pointer, value)| (format!("{prefix}/{pointer}"), value)).collect()
}

#[test]
fn a_false_kernel_is_rejected() {
    let folder = Folder::new();
    let certificate = made(&folder, "verify cases/01_decimal_sum.csv");
    let edits = [
        ("rank", json!(3)),
        ("integrals", json!(1)),
        ("pivots/1", json!(2)),
        ("pivots/1", json!(99)),
        ("features/1", json!(0)),
        ("denominator", json!("0")),
        ("adjugate/0/0", json!("5")),
        ("relations/0", Value::Null),
        ("relations/0/multiple", json!("2")),
        ("relations/0/terms/0/0", json!(2)),
        ("relations/0/terms/1/1", json!("3")),
    ];
    rejects_each(&folder, &certificate, under("/claims/0/kernel", edits));
    rejects_each(
        &folder,
        &certificate,
        under("/data/features", [("2/integers/3", json!("18")), ("0/integers/0", json!("2"))]),
    );
    assert_eq!(
        check(&folder.json("check made.json --data cases/01_decimal_sum.csv --bias", 1), "data")["verdict"],
        "failed"
    );
    folder.write(
        "same.csv",
        "0,10;0,2;0,3;0,2\n0,7;0,1;0,8;9/10\n0,4;1,3;1,7;0,4\n1,1;0,6;1,700;0,6",
    );
    folder.json("check made.json --data same.csv", 0);
}

#[test]
fn a_false_line_is_rejected() {
    let folder = Folder::new();
    let certificate: Value = serde_json::from_str(&folder.read("proofs/paper.json")).unwrap();
    let pieces = certificate["claims"][1]["line"]["pieces"].as_array().unwrap();
    let concave = pieces.iter().position(|piece| piece["shape"] == "concave").unwrap();
    let edits = [
        ("critical_points/0/x/0/0", json!("2.510460167222477349431")),
        ("critical_points/2/x/0/1", json!("6.0679442062348855346225")),
        ("critical_points/0/cost/1", json!("1.967354391137218011556")),
        ("critical_points/1/kind", json!("minimum")),
        ("critical_points/1", Value::Null),
        ("global/point", json!(0)),
        ("global/point", json!(7)),
        ("global/attained", json!(false)),
        ("global/cost/0", json!("1.9663")),
        ("global/cost/1", json!("1.9662")),
        ("pieces/0/shape", json!("rises")),
        ("pieces/0/to", json!("100")),
        ("pieces/0/to", json!("inf")),
        ("bits", json!(4_000_000_000u32)),
    ];
    let dropped = [
        (format!("pieces/{}", pieces.len() - 1), Value::Null),
        (format!("pieces/{concave}/shape"), json!("convex")),
    ];
    let data = under(
        "/data",
        [("targets/0/integers/1", json!("-83")), ("features/0/unit", json!("1/101"))],
    );
    rejects_each(
        &folder,
        &certificate,
        [under("/claims/1/line", edits), under("/claims/1/line", dropped), data].concat(),
    );
    let tail = made(&folder, "minima cases/12_flat_tail.csv");
    rejects_each(
        &folder,
        &tail,
        under(
            "/claims/1/line",
            [("global/attained", json!(true)), ("global/cost/0", json!("0.1"))],
        ),
    );
    let double = made(&folder, "minima cases/10_double_root.csv");
    rejects_each(
        &folder,
        &double,
        under(
            "/claims/1/line/critical_points",
            [("0", Value::Null), ("0/kind", json!("minimum")), ("0/x/0/0", json!("0.7"))],
        ),
    );
}

#[test]
fn a_false_box_or_point_is_rejected() {
    let folder = Folder::new();
    folder.write(
        "two.csv",
        "0.79,0,-0.05\n-0.45,0,-0.84\n0.7,0,-0.11\n-0.18,0,0.61\n-0.76,0,-0.83\n0,1,0.6",
    );
    let certificate = made(&folder, "minima two.csv --all");
    let edits = [
        ("cost/0", json!("1.96627")),
        ("cost/1", json!("1.96626")),
        ("gap", json!("0.000000000001")),
        ("best/0", json!("2.5")),
        ("best/0", json!("11")),
        ("cover/radius", json!("20")),
        ("cover/sides/0", json!(9.0)),
        ("cover/tree/5", Value::Null),
        ("cover/tree/0/cut/1", json!(50.0)),
        ("cover/tree", json!(["open"])),
        ("cover/tree", json!([{"bound": {"flat": "00", "shift": [-1.0, -1.0]}}])),
        ("cover/tree", json!([{"outside": 0}])),
    ];
    rejects_each(&folder, &certificate, under("/claims/1/box_minimum", edits));
    let points = certificate["claims"][2]["box_points"]["points"].as_array().unwrap();
    let saddle = points.iter().position(|point| point["point"]["kind"] == "saddle").unwrap();
    assert_eq!(points.len(), 3);
    let edits = [
        ("points/2", Value::Null),
        ("points/1", points[0].clone()),
        ("points/0/margin", json!(20.0)),
        ("points/0/point/x/0", json!(["1", "1.0001"])),
        ("points/0/point/cost", json!(["1", "1.5"])),
        ("points/0/layers/0/0", json!(2)),
        ("points/0/inverse", json!([[0, 0], [0, 0]])),
        ("points/0/frame", json!([[1, 0], [1, 0]])),
        ("cover/tree", json!([{"slope": [1.0, 0.0]}])),
        ("cover/tree", json!([{"near": 0}])),
        ("cover/tree", json!([{"tail": {"sample": 0, "direction": [1.0, 0.0]}}])),
        ("cover/tree", json!([{"outside": 0}])),
        ("cover/tree", json!(["open"])),
    ];
    let kind =
        under("/claims/2/box_points", [(format!("points/{saddle}/point/kind"), json!("minimum"))]);
    rejects_each(&folder, &certificate, [under("/claims/2/box_points", edits), kind].concat());
}

#[test]
fn raw_iris_closes_with_the_costs_of_an_independent_solver() {
    let folder = Folder::new();
    // From SciPy's L-BFGS-B. Only the first minimum is inside its box.
    for (class, radius, least) in [
        ("versicolor", 10, 12.158785726375),
        ("versicolor", 3, 12.379873935815),
        ("virginica", 3, 2.039875858367),
    ] {
        let search = format!("minima examples/iris.csv --positive {class} --bias --box {radius}");
        let report = folder.json(&format!("{search} --budget 15000 --certificate c.json"), 0);
        let end = |side: usize| report["global"]["cost"][side].as_str().unwrap().parse::<f64>();
        assert!((end(0).unwrap()..=end(1).unwrap()).contains(&least), "{class} in {radius}");
        let checked = folder.json("check c.json --require global", 0);
        assert!(checked["notes"][0].as_str().unwrap().contains("4 features and a bias,"));
    }
}

#[test]
fn a_false_change_of_variables_is_rejected() {
    let folder = Folder::new();
    folder.write("two.csv", "10,9,0\n12,13,1\n14,14,0.5\n16,15,0\n8,9,1");
    let certificate = made(&folder, "minima two.csv --box 1");
    assert_eq!(folder.run("check made.json").status, 0);
    let minimum = &certificate["claims"][1]["box_minimum"];
    let tree = minimum["cover"]["tree"].as_array().unwrap();
    let place = |is: &dyn Fn(&Value) -> bool| tree.iter().position(is).unwrap();
    let inside = place(&|node| node["bound"].is_object() && node["bound"]["walls"].is_null());
    let outside = place(&|node| node["outside"].is_u64());
    let mut without_walls = tree.clone();
    for bound in without_walls.iter_mut().filter_map(|node| node.get_mut("bound")) {
        bound.as_object_mut().unwrap().remove("walls");
    }
    let mut pushed = tree[inside].clone();
    pushed["bound"]["walls"] = json!([1e6, -1e6]);
    let narrowed = minimum["axes"]["sides"][1].as_f64().unwrap() * (1.0 - 1e-12);
    let edits = [
        ("axes/matrix".into(), json!([[1, 2], [2, 4]]), "invertible"),
        ("axes/matrix".into(), json!([[0, 0], [0, 0]]), "invertible"),
        ("axes/matrix".into(), json!([[1, 0], [0]]), "invertible"),
        ("axes/matrix".into(), json!([[1, 0]]), "invertible"),
        ("axes/matrix".into(), json!([[1, 0], [0, 1]]), "not settled"),
        ("axes/matrix/0/0".into(), json!(0.5), "do not fill"),
        ("axes/sides/1".into(), json!(narrowed), "do not fill"),
        ("axes/sides".into(), json!([9]), "do not fill"),
        ("axes".into(), Value::Null, "node"),
        ("cover/radius".into(), json!("1.1"), "do not fill"),
        ("cover/sides/0".into(), json!(1.1), "do not fill"),
        ("cover/tree".into(), json!([{"outside": 0}]), "not settled"),
        ("cover/tree".into(), json!(without_walls), "not settled"),
        (format!("cover/tree/{inside}"), json!({"outside": 0}), "not settled"),
        (format!("cover/tree/{inside}"), json!({"outside": 1}), "not settled"),
        (format!("cover/tree/{inside}"), pushed, "not settled"),
        (format!("cover/tree/{outside}"), json!({"outside": 2}), "not settled"),
        ("cost/0".into(), minimum["cost"][1].clone(), "not settled"),
    ];
    for (pointer, value, words) in edits {
        let mut edited = certificate.clone();
        *edited.pointer_mut(&format!("/claims/1/box_minimum/{pointer}")).unwrap() = value;
        folder.write("edited.json", edited.to_string());
        says(check(&folder.json("check edited.json", 1), "global"), words);
    }
}

#[test]
fn what_is_no_certificate_is_refused() {
    let folder = Folder::new();
    let original = folder.read("proofs/paper.json");
    for (edited, words) in [
        (original.replace("\"version\": 1", "\"version\": 2"), "version 2 with one"),
        (original.replace("\"version\": 1", "\"version\": 3"), "version 3"),
        (original[..500].into(), "line"),
        (original.replace("\"1/100\"", "\"1/0\""), "zero"),
    ] {
        folder.write("edited.json", edited);
        folder.refuses("check edited.json", &["edited.json", words]);
    }
}

#[test]
fn a_true_claim_that_settles_nothing_is_inconclusive() {
    let folder = Folder::new();
    for (options, id) in
        [("", "critical-points"), ("--bias", "global"), ("--bias --all", "critical-points")]
    {
        made(&folder, &format!("minima examples/paper.csv --budget 1 {options}"));
        assert_eq!(check(&folder.json("check made.json", 3), id)["verdict"], "inconclusive");
    }
}

#[test]
fn a_required_claim_must_be_there_and_settled() {
    let folder = Folder::new();
    folder.json("kernel examples/paper.csv --certificate c.json", 0);
    assert_eq!(
        check(&folder.json("check c.json --require kernel", 0), "required")["verdict"],
        "proved"
    );
    says(
        check(&folder.json("check c.json --require kernel,global", 1), "required"),
        "not settle global",
    );
    folder.json("minima examples/paper.csv --bias --budget 3 --certificate c.json", 3);
    folder.json("check c.json", 3);
    folder.json("check c.json --require global", 1);
    folder.refuses("check c.json --require all", &["critical-points"]);
}

#[test]
fn a_large_tree_is_packed_and_still_held_to_its_bound() {
    use overfly::certificate::Claim;
    let folder = Folder::new();
    let search = "minima examples/iris.csv --positive versicolor --standardize --bias";
    folder.json(&format!("{search} --budget 5000 --certificate c.json"), 3);
    assert_eq!(check(&folder.json("check c.json", 3), "global")["verdict"], "inconclusive");
    let text = folder.read("c.json");
    let mut certificate = overfly::certify::read(folder.path("c.json")).unwrap();
    let Claim::BoxMinimum(minimum) = &mut certificate.claims[1] else { panic!("a box minimum") };
    assert!(8 * text.len() < serde_json::to_string_pretty(&minimum.cover.tree).unwrap().len());
    // The search has not come near the least cost, which is 12.16.
    minimum.cost[0] = "12".into();
    folder.write("raised.json", overfly::certify::to_json(&certificate).unwrap());
    says(check(&folder.json("check raised.json", 1), "global"), "not settled");
    folder.write("broken.json", text.replace("\"tree\": \"", "\"tree\": \"!"));
    folder.refuses("check broken.json", &["packed tree"]);
}
