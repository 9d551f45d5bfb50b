//! Files as people save them give the clean file's result, or a message with the place and the cause.

use crate::common::*;
use overfly::data::{Arrays, ReadOptions, TrainingSet};
use overfly::state::{StateFile, Trajectory};
use proptest::prelude::*;

const CLEAN: &str = "width,height,kind\n1.5,-2,cat\n0.25,3.75,dog\n4,0.5,cat\n";

fn read(bytes: &[u8], options: &ReadOptions) -> overfly::Result<TrainingSet> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.csv"), bytes).unwrap();
    TrainingSet::read(folder.path().join("a.csv"), options)
}

#[test]
fn other_ways_of_saving_give_the_same_set() {
    let body = CLEAN.split_once('\n').unwrap().1;
    let continental = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        (CLEAN.replace(',', "\t"), ""),
        (CLEAN.replace(',', "   "), ""),
        (CLEAN.replace(',', " , "), ""),
        (CLEAN.replace('\n', "\r\n"), ""),
        (CLEAN.replace('\n', "\r"), ""),
        (CLEAN.replace('\n', ",,\n,,,,\n\n"), ""),
        (CLEAN.replace('-', "\u{2212}"), ""),
        (CLEAN.replace("0.25", "\"0.25\"").replace("dog", "\"dog\""), ""),
        (CLEAN.replacen("cat", " CAT ", 1), "case or spaces"),
        (CLEAN.replacen("cat", "ｃａｔ", 1), "one class"), (continental.clone(), "decimal marks"),
        (format!("sep=;\nTiere 2026;;\n\n{continental}"), "Line 2 is a title"),
        (format!("Pets, 2026\n{CLEAN}"), "Line 1 is a title"),
        (format!("My pets\n{body}"), "Line 1 is a title"),
        (format!("# made today\n{CLEAN}# the end\n"), "2 comment lines"),
        (format!("# width height kind\n{}", body.replace(',', " ").replace("1.5", "1.500000000000000000e+00")), "column kind"),
        ("\"\",\"width\",\"height\",\"kind\"\n\"1\",1.5,-2,\"cat\"\n\"2\",0.25,3.75,\"dog\"\n\"3\",4,0.5,\"cat\"".into(), "row index"),
        ("\"width\" \"height\" \"kind\"\n\"1\" 1.5 -2 \"cat\"\n\"2\" 0.25 3.75 \"dog\"\n\"3\" 4 0.5 \"cat\"".into(), "row index"),
        (",0,1,2\n0,1.5,-2,cat\n1,0.25,3.75,dog\n2,4,0.5,cat".into(), "row index"),
        (",width,0,kind\n0,1.5,-2,cat\n1,0.25,3.75,dog\n2,4,0.5,cat".into(), "row index"),
(CLEAN.lines().map(|line| format!(",{line}\n")).collect(), "is empty"),
    ];
    let utf16 = [0xfeff]
        .into_iter()
        .chain(CLEAN.replace(',', "\t").encode_utf16().collect::<Vec<_>>())
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin = [b"Gr\xf6\xdfe,H\xf6he,Tier\n", body.as_bytes()].concat();
    for (bytes, note) in texts
        .map(|(text, note)| (text.into_bytes(), note))
        .into_iter()
        .chain([(utf16, ""), (latin, "")])
    {
        let text = String::from_utf8_lossy(&bytes);
        let found =
            read(&bytes, &Default::default()).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(found.digest(), set(CLEAN).digest(), "{text}");
        assert!(found.notes().concat().contains(note), "{text}: {:?}", found.notes());
    }
}

#[test]
fn bad_and_ambiguous_tables_name_their_place_and_cause() {
    let folder = Folder::new();
    for (text, words) in [
        ("", &["line 1", "no rows"][..]),
        ("a,b,y\n", &["line 1", "no row holds a number"]),
        ("a,b,y\n1,2,0\n\n3,,1\n", &["line 4, column 2", "missing"]),
        ("a,b,y\r1,2,0\r3,1\r4,4,1", &["line 3, column 3", "2 cells"]),
        ("a,b,y\n1,2,0\n3,4,5,1\n4,4,1", &["line 3, column 4", "4 cells"]),
        ("a,b,y\n1,2,0\n3,NaN,1\n", &["line 3, column 2", "NaN"]),
        ("a,y\n1,cat\n3,NA\n2,dog", &["line 3, column 2", "NA"]),
        ("a,y\n1,0.5\n3,0.7x\n2,0.1", &["line 3, column 2", "0.7x"]),
        ("1.5x,2,0\n3,4,1\n5,6,0\n", &["line 1, column 1", "--header yes"]),
        ("O.5,cat\n3,dog\n5,cat\n", &["line 1, column 1"]),
        ("1.5x,2.5y\n3,4\n5,6\n", &["line 1, column 1"]),
        ("NaN,NaN\n3,4\n5,6\n", &["line 1, column 1"]),
        ("1,2\n3,4,1\n5,6,0\n7,8,1", &["line 1"]),
        ("a,y\n#N/A,1\n2,0\n3,1", &["line 2, column 1"]),
        ("0,1,2\n0.5,0.1,1\n0.7,0.2,0", &["line 1", "--header"]),
        ("a;y\n1,250;0\n2,500;1", &["line 2, column 1", "--decimal"]),
        ("a;b;y\n1.5;2,5;0\n3;4;1", &["line 2, column 2", "--decimal"]),
        ("a,y\n1,\"cat\n2,dog\n3,cat", &["line 2, column 2", "quote"]),
        ("a,y\n1e999999999,1\n2,0", &["line 2, column 1", "exponent"]),
        ("a;b;y\n#NV;3;1\n3;4;0\n4;1;1", &["line 2, column 1", "#NV"]),
        ("a;y\n1.200;0\n950;1\n2.350;1", &["line 2, column 1", "--decimal"]),
        ("a,b,y\nn.d.,n.d.,pending\n3,4,no\n4,1,yes", &["line 2", "--skip 1"]),
        ("a,y\n1/0,1\n2,0", &["line 2, column 1", "zero"]),
    ] {
        folder.write("bad.csv", text);
        folder.refuses("verify bad.csv", &[&["bad.csv"], words].concat());
    }
    folder.refuses("verify examples/iris.csv --target colour", &["colour", "sepal_length"]);
    folder.refuses("verify examples/iris.csv --positive rose", &["rose", "setosa"]);
    folder.write("grouped.csv", "a;y\n1,250;0\n2,500;1");
    folder.json("kernel grouped.csv --decimal comma", 0);
}

#[test]
fn targets_follow_the_rules_for_labels() {
    let targets = |cells: &str, options: &ReadOptions| {
        let text: String = cells.split(' ').map(|cell| format!("1.5,{cell}\n")).collect();
        TrainingSet::parse(&format!("x,y\n{text}"), options)
            .unwrap()
            .targets()
            .iter()
            .map(|column| column.to_f64())
            .collect::<Vec<_>>()
    };
    let plain = ReadOptions::default();
    assert_eq!(targets("yes no yes", &plain), [[1.0, 0.0, 1.0]]);
    assert_eq!(targets("10 9 -1", &plain), [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]);
    assert_eq!(targets("-0.5 2 1", &plain), [[-0.5, 2.0, 1.0]]);
    assert_eq!(
        targets("3 2 1", &ReadOptions { positive: Some("2".into()), ..plain.clone() }),
        [[0.0, 1.0, 0.0]]
    );
    assert_eq!(
        targets("3 2 1", &ReadOptions { numeric_target: true, ..plain.clone() }),
        [[3.0, 2.0, 1.0]]
    );
    assert_eq!(
        targets(&(0..101).map(|value| value.to_string()).collect::<Vec<_>>().join(" "), &plain)
            .len(),
        1
    );
    let chosen = TrainingSet::parse(
        CLEAN,
        &ReadOptions { targets: vec!["WIDTH".into()], drop: vec!["3".into()], ..plain },
    )
    .unwrap();
    assert_eq!((chosen.features().len(), chosen.targets()[0].to_f64()), (1, vec![1.5, 0.25, 4.0]));
}

#[test]
fn standardising_centres_exactly_and_binary_floats_stay_exact() {
    let column = set("0.1,0\n0.2,1\n0.7,0").standardized().unwrap().features()[0].clone();
    assert_eq!(
        (0..3).map(|sample| column.value(sample)).sum::<num_rational::BigRational>(),
        overfly::number::ratio(0, 1)
    );
    assert!((column.to_f64().iter().map(|x| x * x).sum::<f64>() - 3.0).abs() < 1e-14);
    let folder = Folder::new();
    let mut arrays = Arrays::default();
    arrays.insert(
        "X",
        overfly::data::Array::new(&[3, 3], vec![0.1, 0.2, 0.3, 0.7, 0.1, 0.8, 0.4, 1.3, 1.7]),
    );
    arrays.insert("y", overfly::data::Array::of_texts(["a", "b", "a"].map(String::from).into()));
    arrays.write_npz(std::fs::File::create(folder.path("set.npz")).unwrap()).unwrap();
    assert_eq!(folder.json("kernel set.npz", 0)["data"]["rank"], 3);
}

#[test]
fn input_past_a_limit_is_refused() {
    let folder = Folder::new();
    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (4000000000, 4000000000), }\n";
    folder.write(
        "huge.npy",
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()]
            .concat(),
    );
    folder.refuses("audit examples/paper.csv huge.npy --dt 1", &["limit"]);
    folder.write("long.csv", format!("a,y\n{},1\n2,0", "7".repeat(5000)));
    folder.write("wide.csv", "1,".repeat(200_000) + "1");
    folder.write(
        "fractions.csv",
        (1..5000).map(|i| format!("1/{},0.5\n", 1_000_003 + 2 * i)).collect::<String>(),
    );
    for line in [
        "kernel long.csv",
        "kernel wide.csv",
        "kernel fractions.csv",
        "verify examples/iris.csv --hidden 100000,100000",
        "simulate examples/iris.csv --steps 99999999999",
        "simulate examples/iris.csv --steps 9999999 --save a.npz",
        "simulate examples/iris.csv --steps 99999 --save a.json",
        "drift examples/iris.csv --steps 9999999",
        "compare examples/xor.csv --epochs 999999999",
    ] {
        folder.refuses(line, &["limit"]);
    }
}

/// A sound file with some bytes replaced, and perhaps cut short.
fn damaged(sound: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), proptest::sample::select(&b",;.\"\n\r\t #-e/019[]()"[..])];
    (proptest::collection::vec((any::<usize>(), byte), 0..6), 0..2 * sound.len()).prop_map(
        move |(edits, length)| {
            let mut bytes = sound.clone();
            edits.into_iter().for_each(|(place, byte)| bytes[place % sound.len()] = byte);
            bytes.truncate(length);
            bytes
        },
    )
}

fn archive() -> Vec<u8> {
    let json = br#"{"X": [[1], [2]], "y": [0, 1], "t": [0, 1], "W1": [[[1]], [[2]]], "b1": [[0], [1]], "mean": [1], "scale": [2]}"#;
    let mut bytes = std::io::Cursor::new(Vec::new());
    Arrays::from_json(json).unwrap().write_npz(&mut bytes).unwrap();
    bytes.into_inner()
}

fn sound(path: &str) -> Vec<u8> {
    std::fs::read(repository(path)).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: proptest::test_runner::RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_reader_panics(
        (name, bytes) in prop_oneof![
            (Just("a.csv"), damaged(CLEAN.into())),
            (Just("a.csv"), "[0-9a,;.\"\n\t #e/-]{0,40}".prop_map(String::into_bytes)),
            (Just("a.csv"), damaged(sound("tests/cases/09_inf_padding.traj.csv"))),
            (Just("a.csv.gz"), proptest::collection::vec(any::<u8>(), 0..40)),
            (Just("a.dt"), damaged(b"bool_in=0\nreal_in=1\nbool_out=1\nreal_out=0\ntraining_examples=1\nvalidation_examples=1\ntest_examples=0\n1 0\n2 1\n".into())),
            (Just("a.npy"), damaged(sound("tests/cases/14_layout_fortran.npy"))),
            (Just("a.npz"), damaged(archive())),
            (Just("a.json"), damaged(sound("examples/parity3-plateau.json"))),
            (Just("a.json"), damaged(sound("proofs/paper.json"))),
        ]
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        let times = (name == "a.npy").then_some(overfly::state::Times::Every(1.0));
        let errors = [
            TrainingSet::read(&path, &Default::default()).err(),
            StateFile::read(&path).err(),
            Trajectory::read(&path, &overfly::state::TrajectoryOptions { times, ..Default::default() }).err(),
            overfly::report::Baseline::read(&path).err(),
            overfly::certify::read(&path).map(|certificate| overfly::check::check(&certificate)).err(),
        ];
        prop_assert!(errors.iter().flatten().all(|error| error.to_string().contains(name)));
    }
}
