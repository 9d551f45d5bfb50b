//! Files as data sets are published give the right set, or one refusal whose advice then does.

use crate::common::*;
use overfly::data::{Array, Arrays, Column, ReadOptions, TrainingSet};
use overfly::train::{self, Split};
use overfly::{ErrorKind, Random};
use serde_json::{Value, json};
use std::io::Write;
use std::process::Stdio;

fn values(columns: &[Column]) -> Vec<Vec<f64>> {
    columns.iter().map(Column::to_f64).collect()
}

fn parsed(text: &str, options: &ReadOptions) -> TrainingSet {
    TrainingSet::parse(text, options).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| row(index) + "\n").collect()
}

/// Samples, features and outputs.
#[track_caller]
fn sizes(folder: &Folder, line: &str) -> Value {
    let data = &folder.json(line, 0)["data"];
    json!([data["samples"], data["features"], data["outputs"]])
}

/// Each piece of advice is in the refusal, and gives a set of these sizes.
#[track_caller]
fn follow(folder: &Folder, line: &str, advice: &[(&str, [usize; 3])]) {
    folder.refuses(line, &advice.iter().map(|(options, _)| *options).collect::<Vec<_>>());
    for (options, expected) in advice {
        assert_eq!(sizes(folder, &format!("{line} {options}")), json!(expected), "{options}");
    }
}

fn write_npz(folder: &Folder, name: &str, entries: Vec<(&str, Array)>) {
    let mut arrays = Arrays::default();
    entries.into_iter().for_each(|(name, array)| arrays.insert(name, array));
    arrays.write_npz(std::fs::File::create(folder.path(name)).unwrap()).unwrap();
}

#[test]
fn an_id_is_left_out_and_its_look_alikes_are_not() {
    let table = |name: &str, cells: [&str; 3]| {
        format!("{name},a,y\n{},1,0\n{},3,1\n{},5,1\n", cells[0], cells[1], cells[2])
    };
    for name in ["PassengerId", "PASSENGERID", "ID", "customer_id", "Sample ID", "rownames", "No."]
    {
        for cells in [["7", "3", "12"], ["k7", "m3", "k12"], ["1.0", "2.0", "3.0"]] {
            assert_eq!(set(&table(name, cells)).feature_names(), ["a"], "{name}");
        }
    }
    for (name, cells) in
        [("acid", ["7", "3", "12"]), ("id", ["7", "3", "7"]), ("NO", ["0.7", "0.3", "1.2"])]
    {
        assert_eq!(set(&table(name, cells)).feature_names(), [name, "a"]);
    }
    assert_eq!(set("a,y,id\n1,0.5,1\n3,0.25,2\n").targets()[0].name(), "y");
    let folder = Folder::new();
    folder.write("a.csv", table("PassengerId", ["1", "2", "3"]));
    assert!(folder.run("kernel a.csv").stdout.contains("--keep PassengerId"));
    assert_eq!(sizes(&folder, "kernel a.csv --keep PassengerId"), json!([3, 2, 1]));
    assert_eq!(sizes(&folder, "kernel a.csv --drop PassengerId"), json!([3, 1, 1]));
    folder.write("only.csv", "id,y\n1,0\n2,1\n");
    follow(&folder, "kernel only.csv", &[("--keep 1", [2, 1, 1])]);
}

#[test]
fn an_ambiguous_table_asks_and_each_answer_works() {
    let folder = Folder::new();
    let ask = |text: String, advice: &[(&str, [usize; 3])]| {
        folder.write("a.csv", text);
        follow(&folder, "kernel a.csv", advice);
    };
    let counted = |count| rows(count, |i| format!("{},{}.5,{}", i + 1, i * 7 % 5, i / 10));
    ask(counted(30), &[("--drop 1", [30, 1, 3]), ("--keep 1", [30, 2, 3])]);
    assert_eq!(set(&counted(12)).features().len(), 2);
    let first = "Class,a,b\n1,0.5,0.2\n2,0.7,0.9\n3,0.1,0.4\n";
    ask(first.into(), &[("--target Class", [3, 2, 3]), ("--target b", [3, 2, 1])]);
    let years = rows(12, |i| format!("{i}.5,{}.25,{}", i % 5, ["a", "b"][i % 2]));
    ask(
        format!("2019,2020,kind\n{years}"),
        &[("--header yes", [12, 2, 1]), ("--header no", [13, 2, 3])],
    );
    ask("2019,2020,2021\n0.5,0.1,0.2\n0.7,0.3,0.9\n".into(), &[("--header yes", [2, 2, 1])]);
    let whole = "x,y\n0.1,2\n0.2,3\n0.3,5\n0.4,7\n0.5,11\n";
    ask(whole.into(), &[("--numeric-target", [5, 1, 1]), ("--target y", [5, 1, 5])]);
    assert_eq!(sizes(&folder, "kernel a.csv --loss mse --output identity"), json!([5, 1, 1]));
    assert_eq!(sizes(&folder, "kernel a.csv --loss cross-entropy"), json!([5, 1, 5]));
}

#[test]
fn targets_out_of_reach_stop_a_search_and_not_a_proof() {
    let folder = Folder::new();
    folder.write("a.csv", "x,price\n1,2.5\n2,4.5\n3,6.5\n");
    let one = [3, 1, 1];
    follow(
        &folder,
        "train a.csv --epochs 9",
        &[("--output identity", one), ("--numeric-target", one)],
    );
    folder.refuses("minima a.csv", &["[0, 1]", "--target"]);
    folder.refuses("compare a.csv", &["[0, 1]"]);
    assert_eq!(sizes(&folder, "train a.csv --epochs 9 --target price"), json!(one));
    assert_eq!(sizes(&folder, "kernel a.csv"), json!(one));
}

#[test]
fn ordinary_spellings_give_the_plain_table() {
    let plain = set("a,b,y\n1.5,0,-1\n0,1,1\n2,1,1\n0,0,-1\n").digest();
    let arff = "% made up\n@RELATION 'a b'\n\n@attribute 'a, b' REAL\n@attribute b numeric\n\
        @attribute class{no, 'quite, so', unused}\n@DATA\n1.5,0,no\n0, 1,'quite, so' % why\n\
        2\t1\t\"quite, so\"\n0,0,no\n%\n";
    for text in [
        "a,b,y\n1.5,False,cat\n0,True,dog\n2,TRUE,dog\n0,false,cat\n",
        "a,b,y\n1.5,0,False\n0,1,True\n2,1,True\n0,0,False\n",
        "a,b,y\n1.5,0,'-1'\n0,1,'1'\n2,1,'1'\n0,0,'-1'\n",
        "a,b,y\n1.5,0,EU\n0,1,\"NA\"\n2,1,\"NA\"\n0,0,EU\n",
        "a,b,y\n1.5,0,a\n0,1,\"b \"\"\n1,2,3,4\"\n2,1,\"b \"\"\n1,2,3,4\"\n0,0,a\n",
        arff,
        &arff.replace('\n', "\r\n"),
        "-1 1:1.5\n+1 2:1 # a note\n\n+1 qid:3 1:2 2:1\n-1\n",
        "-1 0:1.5\n1 1:1\n1 0:2 1:1\n-1\n",
    ] {
        assert_eq!(parsed(text, &Default::default()).digest(), plain, "{text}");
    }
    let noted = "a,b,note,y\n1.5,0,\"one,\ntwo, three, four, five\",0\n0,1,x,1\n2,1,x,1\n0,0,x,0\n";
    let options = ReadOptions { drop: vec!["note".into()], ..Default::default() };
    assert_eq!(parsed(noted, &options).digest(), plain);
    let dummies =
        set("a,b,u,v,y\n1,0,True,False,p\n2,1,False,True,q\n3,1,True,False,p\n4,0,False,True,q");
    assert_eq!(overfly::flow::Problem::new(dummies, &[]).unwrap().reduction().rank(), 4);
}

#[test]
fn damage_in_those_spellings_is_refused_at_its_line() {
    let arff = "@relation r\n@attribute a real\n@attribute y {p,q}\n@data\n1,p\n";
    for (text, line, words) in [
        ("a,y\n1,0\nTrue,1\n3,0\n".into(), 3, "True"),
        ("a,y\n\"1\",\"EU\"\n\"2\",\"NA\"\n\"3\",\"EU\"\n".into(), 3, "missing"),
        ("a,y\n1,\"p\n2,q\n3,\"p\n4,q\n".into(), 2, "quote"),
        (format!("{arff}?,q\n3,q\n"), 6, "drop_incomplete"),
        (format!("{arff}{{0 1, 1 q}}\n"), 6, "sparse"),
        (format!("{arff}1,2,q\n"), 6, "3 values"),
        (format!("{arff}1,'q\n"), 6, "quote"),
        ("1 1:2\n0 2:1 1:1\n".into(), 2, "rise"),
        ("1 1:2\n1,2 1:1\n".into(), 2, "label"),
        ("1 1:2\n0 1:x\n".into(), 2, "INDEX:VALUE"),
        ("1 1:2\n0 99999999999:1\n".into(), 2, "limit"),
    ] {
        let text: String = text;
        let error = TrainingSet::parse(&text, &Default::default()).unwrap_err();
        assert_eq!(error.location().line, Some(line), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn categories_become_one_feature_each() {
    let one_hot = ReadOptions { one_hot: true, ..Default::default() };
    let found = parsed("a,colour,y\n1,red,0\n2,Blue,1\n3,RED.,1\n", &one_hot);
    assert_eq!(found.feature_names(), ["a", "colour=Blue", "colour=red"]);
    assert_eq!(values(found.features()), [[1.0, 2.0, 3.0], [0.0, 1.0, 0.0], [1.0, 0.0, 1.0]]);
    let words = rows(8, |i| {
        format!("{};{};{}", ["x", "s"][i % 2], ["f", "g"][i / 4], ["e", "p"][i / 3 % 2])
    });
    for text in [words.clone(), format!("cap;gill;kind\n{words}")] {
        let found = parsed(&text, &one_hot);
        assert_eq!([found.samples(), found.features().len()], [8, 4], "{text}");
    }
    let doors = rows(8, |i| format!("{},{}", ["2", "3", "4", "5more"][i % 4], i % 2));
    assert_eq!(parsed(&doors, &one_hot).features().len(), 4);
    let damaged = rows(30, |i| format!("{i}.5{},{}", if i == 9 { "x" } else { "" }, i % 2));
    assert_eq!(TrainingSet::parse(&damaged, &one_hot).unwrap_err().location().line, Some(10));
    for negative in ["(2.5)", "2.5-"] {
        let error = TrainingSet::parse(&format!("a,y\n{negative},0\n{negative},1\n1,1"), &one_hot)
            .unwrap_err();
        assert!(error.to_string().contains("is not a number"), "{error}");
    }
    let arff = "@relation r\n@attribute a {1,2,3}\n@attribute y integer\n@data\n1,4\n3,7\n3,4\n";
    assert_eq!(parsed(arff, &one_hot).feature_names(), ["a=1", "a=3"]);
    assert_eq!(values(set(arff).targets()), [[4.0, 7.0, 4.0]]);
}

#[test]
fn one_refusal_names_every_obstacle_and_its_last_line_settles_them() {
    let row = |i: usize| {
        let age = if i % 6 == 5 { String::new() } else { (20 + i % 7).to_string() };
        let cabin = if i == 3 { "C85" } else { "" };
        format!("{i},{},\"Doe, J{i}\",{},{age},{cabin},{}.25", i % 2, ["m", "f"][i / 12], i % 5)
    };
    let folder = Folder::new();
    folder.write(
        "a.csv",
        format!("PassengerId,label,Full name,Sex,Age,Cabin,Fare\n{}", rows(24, row)),
    );
    let refusal = folder.run("kernel a.csv").stderr;
    for column in ["label", "Full name", "Sex", "Age", "Cabin"] {
        assert!(refusal.contains(&format!("column {column}")), "{refusal}");
    }
    let (_, together) = refusal.split_once("Together: ").unwrap();
    let line = format!("kernel a.csv {together}");
    assert_eq!(sizes(&folder, &line), json!([20, 4, 1]));
    let notes = folder.json(&line, 0)["notes"].to_string();
    assert!(notes.contains("Target: column label") && notes.contains("4 of 24 rows"), "{notes}");
}

#[test]
fn a_missing_label_in_arrays_is_no_class() {
    let folder = Folder::new();
    let labels = Array::of_texts(["a", "nan", "b", "a"].map(String::from).into());
    let features = Array::new(&[4, 1], vec![1.0, 2.0, 3.0, f64::NAN]);
    write_npz(&folder, "a.npz", vec![("X", Array::new(&[4], vec![1.0; 4])), ("y", labels.clone())]);
    write_npz(&folder, "b.npz", vec![("X", features), ("y", labels)]);
    folder.refuses("kernel a.npz", &["row 2", "nan"]);
    follow(&folder, "kernel a.npz", &[("--drop-incomplete", [3, 1, 1])]);
    follow(&folder, "kernel b.npz", &[("--drop-incomplete", [2, 1, 1])]);
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let folder = Folder::new();
    for (name, content, words) in [
        ("a.xlsx", &b"PK\x03\x04"[..], "spreadsheet"),
        ("a.data", b"PAR1\x15\x04", "Parquet"),
        ("a.mat", b"MATLAB 5.0 MAT-file", "MATLAB"),
        ("a.bz2", b"BZh91AY", "bzip2"),
        ("a.zip", b"PK\x03\x04", "archive"),
        ("a.csv", b"<!DOCTYPE html>\n<p>1,2</p>", "web page"),
        ("a.json", b"[{\"a\": 1, \"y\": 2}]", "JSON"),
    ] {
        folder.write(name, content);
        folder.refuses(&format!("kernel {name}"), &[name, words]);
    }
}

#[test]
fn an_option_without_effect_is_refused() {
    let folder = Folder::new();
    let column = || Array::new(&[2], vec![0.25, 0.5]);
    write_npz(&folder, "a.npz", vec![("X", column()), ("y", column())]);
    folder.write("a.svm", "1 1:2\n0 1:3\n");
    for (line, option) in [
        ("kernel a.npz", "--separator tab"),
        ("kernel a.npz", "--one-hot"),
        ("kernel a.svm", "--header yes"),
        ("kernel examples/iris.csv", "--numeric-target"),
        ("kernel examples/iris.csv", "--keep petal_width"),
        ("train examples/xor.csv --epochs 5", "--k 1"),
        ("train examples/xor.csv --epochs 5 --method rprop", "--perturbation 1"),
        ("compare examples/xor.csv --starts 2 --cost 1 --method rprop", "--k 1"),
        ("check proofs/paper.json", "--bias"),
        ("audit examples/paper.csv examples/paper-run.csv --k 0.1", "--layout time-last"),
    ] {
        folder.refuses(&format!("{line} {option}"), &["no effect"]);
        folder.json(line, 0);
    }
}

#[test]
fn control_characters_never_reach_a_terminal() {
    let folder = Folder::new();
    folder.write("a\x1b[2J.csv", "x\x1b[31m\u{9b}2J\x07,z,y\n1,2,a\x1b[0m\n2,1,b\n");
    let formats =
        ["text", "json", "junit", "markdown", "html"].map(|name| format!("--format {name}"));
    for options in
        formats.iter().map(String::as_str).chain(["--target nope", "--positive c", "--out a\x1b/"])
    {
        let outcome = folder.run(&format!("kernel a\x1b[2J.csv {options}"));
        let said = outcome.stdout + &outcome.stderr;
        assert!(
            said.len() > 20 && !said.contains(|c: char| c.is_control() && c != '\n'),
            "{said:?}"
        );
    }
    assert!(folder.run("kernel a\x1b[2J.csv --target nope").stderr.contains(r"x\u{1b}[31m"));
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let folder = Folder::new();
    let piped = |line: &str, input: &[u8]| {
        let mut command = folder.command(line);
        let streams = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = streams.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        output
    };
    let paper = folder.read("examples/paper.csv");
    let run =
        piped("simulate - --k 0.1 --method rk4 --steps 20 --step 0.1 --save -", paper.as_bytes());
    assert!(String::from_utf8(run.stderr).unwrap().contains("standard input: 5 samples"));
    let audit =
        piped("audit examples/paper.csv - --k 0.1 --method rk4 --format json --out -", &run.stdout);
    assert_eq!(serde_json::from_slice::<Value>(&audit.stdout).unwrap()["rows"], 21);
    assert!(!folder.path("-").exists());
    folder.refuses("kernel -", &["standard input is empty"]);
    folder.refuses("kernel examples/xor.csv --out - --basis -", &["two outputs"]);
}

#[test]
fn a_trajectorys_table_has_pandas_header_and_its_own_options() {
    let folder = Folder::new();
    let run = folder.read("examples/paper-run.csv");
    let (_, body) = run.split_once('\n').unwrap();
    let audit = |data: &str, options: &str| {
        let report = folder.json(&format!("audit {data} run.csv --k 0.1 {options}"), 0);
        assert_eq!(report["rows"], body.lines().count(), "{options}");
    };
    for header in ["t,0,1,2,3,4", "time,1,2,3,4,5"] {
        folder.write("run.csv", format!("{header}\n{body}"));
        audit("examples/paper.csv", "");
    }
    folder.write("run.csv", format!("0,1,2,3,4,5\n{body}"));
    folder.refuses("audit examples/paper.csv run.csv", &["--run-header yes"]);
    audit("examples/paper.csv", "--run-header yes");
    audit("examples/paper.csv", "--header yes");
    // What the data needs must not cost the trajectory a row.
    folder.write("run.csv", body);
    folder.write("data.csv", format!("7,7\n{}", folder.read("examples/paper.csv")));
    audit("data.csv", "--skip 1 --header yes");
    let paper = example("paper.csv");
    let array = |column: &Column| Array::new(&[5], column.to_f64());
    write_npz(
        &folder,
        "data.npz",
        vec![("X", array(&paper.features()[0])), ("y", array(&paper.targets()[0]))],
    );
    folder.write("run.csv", format!("-1,0.5,0.5,0.5,0.5,0.5\n{body}"));
    audit("data.npz", "--skip 1");
}

#[test]
fn a_run_may_hold_nan_other_entries_or_a_square_array() {
    let folder = Folder::new();
    let steps = "examples/paper.csv --method euler --step 0.5";
    folder.json(&format!("simulate {steps} --steps 4 --save own.json"), 0);
    let audit = |name: &str| format!("audit {steps} {name}");
    folder.json(&audit("own.json"), 0);
    let own: Value = serde_json::from_str(&folder.read("own.json")).unwrap();
    let logits = Arrays::read(&folder.path("own.json")).unwrap().remove("logits").unwrap();
    let logits: Vec<f64> = logits.numbers().collect();
    let by_sample: Vec<Vec<f64>> =
        (0..5).map(|sample| logits[sample..].iter().step_by(5).copied().collect()).collect();
    let square =
        json!({"t": own["t"], "logits": by_sample, "note": "NaN \" Infinity", "log": [[1], {}]});
    folder.write("square.json", square.to_string());
    folder.refuses(&audit("square.json"), &["square", "--layout time-last"]);
    folder.json(&audit("square.json --layout time-last"), 0);
    for word in ["NaN", "-Infinity", "null"] {
        let diverged = square.to_string().replace(&json!(by_sample[1][3]).to_string(), word);
        folder.write("diverged.json", diverged);
        let report = folder.json(&audit("diverged.json --layout time-last"), 1);
        assert_eq!(check(&report, "finite")["row"], 4, "{word}");
    }
}

#[test]
fn a_validation_split_takes_its_share_of_each_class() {
    let sizes = [("common", 30), ("fault", 3), ("lone", 1), ("other", 6)];
    let text: String =
        sizes.iter().map(|&(label, size)| rows(size, |i| format!("{i}.5,{label}"))).collect();
    let whole = set(&format!("x,y\n{text}"));
    let counts = |set: &TrainingSet| {
        values(set.targets()).iter().map(|ones| ones.iter().sum()).collect::<Vec<f64>>()
    };
    let mut digests = std::collections::HashSet::new();
    for seed in 0..50 {
        let Split { training, held_out } = train::split(whole.clone(), Some(0.3), seed).unwrap();
        assert_eq!(counts(&training), [21.0, 2.0, 1.0, 4.0]);
        assert_eq!(counts(&held_out.validation.unwrap()), [9.0, 1.0, 0.0, 2.0]);
        digests.insert(training.digest());
    }
    assert_eq!(digests.len(), 50);
    assert_eq!(counts(&train::split(whole.clone(), Some(0.9), 0).unwrap().training), [1.0; 4]);
    assert_eq!(train::split(whole, Some(1.0), 0).unwrap_err().kind(), ErrorKind::Setting);
}

/// Trains on two concentric circles, as scikit-learn's `make_circles` draws them, from several seeds.
fn learns_circles(inner_radius: f64, options: &str, seeds: u64) {
    let mut random = Random::new(1, 0);
    let point = |i: usize| {
        let (sin, cos) = random.uniform(0.0, std::f64::consts::TAU).sin_cos();
        let radius = [1.0, inner_radius][i % 2] + 0.05 * random.normal();
        format!("{:.3},{:.3},{}\n", radius * cos, radius * sin, i % 2)
    };
    let folder = Folder::new();
    folder.write("circles.csv", (0..200).map(point).collect::<String>());
    for seed in 0..seeds {
        let line = "train circles.csv --bias --hidden 8 --validation 0.25 --epochs 500";
        let report = folder.json(&format!("{line} {options} --seed {seed}"), 0);
        assert!(
            report["splits"][1]["accuracy"].as_f64().unwrap() >= 0.9,
            "{seed}: {}",
            report["splits"]
        );
    }
}

#[test]
fn early_stopping_waits_until_learning_has_begun() {
    learns_circles(0.5, "", 16);
}

#[test]
fn early_stopping_outlasts_a_passing_rise_of_the_validation_cost() {
    learns_circles(0.75, "--method cg --standardize", 8);
}
