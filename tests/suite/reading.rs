//! Files as people save them give the clean file's result, or a message with the place and the cause.

use crate::common::*;
use overfly::ErrorKind::{self, Ambiguous, Format, Io, Limit, Mismatch};
use overfly::data::DataNote::{ClassTarget, Features, MergedLabels, PossibleIndex, Table};
use overfly::data::{Arrays, Coding, ReadOptions, TableNote, TrainingSet};
use overfly::state::{Digits, RecordingNote, StateFile, Trajectory};
use overfly::{Error, Setting, Spelling};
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
    let title = |line, text: &str| Table(TableNote::Title { line, text: text.into() });
    let merged = |label: &str| MergedLabels { label: label.into(), variant: "cat".into() };
    let index = || vec![Table(TableNote::RowIndex)];
    let comments = |count| vec![Table(TableNote::Comments { count, first_line: 1 })];
    let commas = Table(TableNote::DecimalCommas);
    let savetxt = body.replace(',', " ").replace("1.5", "1.500000000000000000e+00");
    let texts = [
        (CLEAN.replace(',', "\t"), vec![]),
        (CLEAN.replace(',', "   "), vec![]),
        (CLEAN.replace(',', " , "), vec![]),
        (CLEAN.replace('\n', "\r\n"), vec![]),
        (CLEAN.replace('\n', "\r"), vec![]),
        (CLEAN.replace('\n', ",,\n,,,,\n\n"), vec![]),
        (CLEAN.replace('-', "\u{2212}"), vec![]),
        (CLEAN.replace("0.25", "\"0.25\"").replace("dog", "\"dog\""), vec![]),
        (CLEAN.replacen("cat", " CAT ", 1), vec![merged("CAT")]),
        (CLEAN.replacen("cat", "ｃａｔ", 1), vec![merged("ｃａｔ")]),
        (continental.clone(), vec![commas.clone()]),
        (
            format!("sep=;\nTiere 2026;;\n\n{continental}"),
            vec![title(1, "sep="), title(2, "Tiere 2026"), commas],
        ),
        (format!("Pets, 2026\n{CLEAN}"), vec![title(1, "Pets 2026")]),
        (format!("My pets\n{body}"), vec![title(1, "My pets")]),
        (format!("3,2\n{body}"), vec![Table(TableNote::CountsLine(1))]),
        (format!("# made today\n{CLEAN}# the end\n"), comments(2)),
        (format!("# width height kind\n{savetxt}"), comments(1)),
        (
            r#""","width","height","kind"|"1",1.5,-2,"cat"|"2",0.25,3.75,"dog"|"3",4,0.5,"cat""#
                .replace('|', "\n"),
            index(),
        ),
        (
            r#""width" "height" "kind"|"1" 1.5 -2 "cat"|"2" 0.25 3.75 "dog"|"3" 4 0.5 "cat""#
                .replace('|', "\n"),
            index(),
        ),
        (",0,1,2\n0,1.5,-2,cat\n1,0.25,3.75,dog\n2,4,0.5,cat".into(), index()),
        (",width,0,kind\n0,1.5,-2,cat\n1,0.25,3.75,dog\n2,4,0.5,cat".into(), index()),
        (
            CLEAN.lines().map(|line| format!(",{line}\n")).collect(),
            vec![Table(TableNote::EmptyColumn(1))],
        ),
    ];
    let utf16 = [0xfeff]
        .into_iter()
        .chain(CLEAN.replace(',', "\t").encode_utf16().collect::<Vec<_>>())
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin = [b"Gr\xf6\xdfe,H\xf6he,Tier\n", body.as_bytes()].concat();
    let files = texts.map(|(text, notes)| (text.into_bytes(), notes));
    for (bytes, notes) in files.into_iter().chain([(utf16, vec![]), (latin, vec![])]) {
        let text = String::from_utf8_lossy(&bytes);
        let found =
            read(&bytes, &Default::default()).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(found.digest(), set(CLEAN).digest(), "{text}");
        let mut unusual = found.reading_notes().to_vec();
        unusual.retain(|note| !matches!(note, Features(_) | ClassTarget { .. }));
        assert_eq!(unusual, notes, "{text}");
    }
    assert_eq!(
        set(&format!("# width height kind\n{savetxt}")).feature_names(),
        ["width", "height"]
    );
}

#[test]
fn notes_spell_their_settings_as_the_front_end_does() {
    let found = set("id,y\n1,3\n1,5");
    let coding = Coding::Binary { zero: "3".into(), one: "5".into() };
    let target = ClassTarget { column: "y".into(), coding, could_be_numeric: true };
    assert_eq!(
        found.reading_notes(),
        [target, Features(vec!["id".into()]), PossibleIndex("id".into())]
    );
    let notes = found.notes(Spelling {
        mention: |mention| mention.setting.name().to_uppercase(),
        separator: " ",
    });
    assert!(notes[0].ends_with("NUMERIC_TARGET would keep the numbers."), "{notes:?}");
    assert!(notes[2].ends_with("give DROP."), "{notes:?}");
}

fn settings(error: &Error) -> Vec<Setting> {
    error.settings().map(|mention| mention.setting).collect()
}

#[test]
fn a_bad_table_gives_its_kind_its_place_and_the_settings_that_help() {
    use Setting::{Decimal, Drop, DropIncomplete, Header, Separator, Skip, Target};
    for (text, kind, line, column, helping) in [
        ("", Format, 1, 1, &[][..]),
        ("a,b,y\n", Format, 1, 1, &[Separator]),
        ("1\n2\n", Format, 1, 2, &[Separator]),
        ("a,b,y\n1,2,0\n\n3,,1\n", Format, 4, 2, &[DropIncomplete]),
        ("a,b,y\r1,2,0\r3,1\r4,4,1", Format, 3, 3, &[Separator]),
        ("1.5x,2,0\n3,4,1\n5,6,0\n", Format, 1, 1, &[Header, Drop, Target]),
        ("9,2\n3,4,1\n5,6,0\n7,8,1", Format, 1, 1, &[Skip]),
        ("a,y\n1,\"cat\n2,dog\n3,cat", Format, 2, 2, &[]),
        ("a,y\n1/0,1\n2,0", Format, 2, 1, &[]),
        ("a,y\n1e999,1\n2,0", Limit, 2, 1, &[]),
        ("0,1,2\n0.5,0.1,1\n0.7,0.2,0", Ambiguous, 1, 1, &[Header, Header]),
        ("a;y\n1,250;0\n2,500;1", Ambiguous, 2, 1, &[Decimal, Decimal]),
        ("a;b;y\n1.5;2,5;0\n3;4;1", Ambiguous, 2, 2, &[Decimal]),
        ("a,b,y\nn.d.,n.d.,pending\n3,4,no\n4,1,yes", Ambiguous, 2, 1, &[Skip]),
    ] {
        let error = read(text.as_bytes(), &Default::default()).unwrap_err();
        let place = error.location();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(place.file.as_ref().unwrap().ends_with("a.csv"), "{error}");
        assert_eq!(place.line, Some(line), "{error}");
        assert_eq!(place.column, Some(column), "{error}");
        assert_eq!(settings(&error), helping, "{error}");
    }
    let wide =
        read(format!("\n{}1", "1,".repeat(200_000)).as_bytes(), &Default::default()).unwrap_err();
    assert_eq!(wide.kind(), Limit);
    assert_eq!(wide.location().line, Some(2));
}

#[test]
fn a_choice_of_columns_that_the_table_does_not_allow_gives_its_kind() {
    let refusal = |text, options| TrainingSet::parse(text, &options).unwrap_err();
    let target = |name: &str| ReadOptions { targets: vec![name.into()], ..Default::default() };
    assert_eq!(refusal(CLEAN, target("colour")).kind(), ErrorKind::Setting);
    assert_eq!(refusal("a,a,y\n1,2,3\n4,5,6", target("a")).kind(), Ambiguous);
    let unknown =
        refusal(CLEAN, ReadOptions { positive: Some("cow".into()), ..Default::default() });
    assert_eq!(unknown.kind(), ErrorKind::Setting);
    assert_eq!(unknown.location().column_name.as_deref(), Some("kind"));
    assert_eq!(settings(&unknown), [Setting::Positive]);
}

#[test]
fn a_missing_file_and_a_damaged_one_differ_in_kind() {
    let folder = Folder::new();
    let refusal = |name| TrainingSet::read(folder.path(name), &Default::default()).unwrap_err();
    assert_eq!(refusal("missing.csv").kind(), Io);
    for name in ["a.npz", "a.csv.gz", "a.xlsx", "a.dt"] {
        folder.write(name, CLEAN);
        assert_eq!(refusal(name).kind(), Format, "{name}");
        assert_eq!(refusal(name).location().file, Some(folder.path(name)));
    }
    folder.write("a.dt", "bool_in=0\n\nreal_in=x\n");
    assert_eq!(refusal("a.dt").location().line, Some(3));
    assert_eq!(Arrays::from_json(b"{\n\n]").unwrap_err().location().line, Some(3));
}

#[test]
fn a_bad_array_gives_its_kind_and_its_name() {
    let refusal = |json: &str| {
        let file = Arrays::from_json(json.as_bytes()).and_then(StateFile::from_arrays);
        file.and_then(|file| file.recording.shape(&set(CLEAN))).unwrap_err()
    };
    for (json, kind, array) in [
        (r#"{"W1": [[1, 2], [3]]}"#, Format, "W1"),
        (r#"{"W1": ["a"]}"#, Format, "W1"),
        (r#"{"W1": [[[1]]]}"#, Format, "W1"),
        (r#"{"W1": [1, 2], "W3": [1]}"#, Format, "W3"),
        (r#"{"W1": [1, 2], "version": 3}"#, Format, "version"),
        (r#"{"W1": [1, 2], "mean": [0], "scale": [0]}"#, Format, "scale"),
        (r#"{"W1": [1, 2], "b1": [1, 2]}"#, Mismatch, "b1"),
        (r#"{"W1": [1, 2, 3]}"#, Mismatch, "W1"),
        (r#"{"W1": [1, 2], "W2": [[1], [2]]}"#, Mismatch, "W2"),
        (r#"{"W1": [1, 2], "labels": ["cat", "cow"]}"#, Mismatch, "labels"),
        (r#"{"W1": [1, 2], "features": ["height", "width"]}"#, Mismatch, "features"),
        (r#"{"logits": [1, 2]}"#, Mismatch, "logits"),
        (r#"{"logits": [[1, 2, 3]], "t": [0, 1]}"#, Mismatch, "logits"),
    ] {
        let error = refusal(json);
        assert_eq!(error.kind(), kind, "{error}");
        assert_eq!(error.location().array.as_deref(), Some(array), "{error}");
    }
}

#[test]
fn a_trajectory_keeps_its_digits_and_what_was_passed_over() {
    let run = Trajectory::parse("t,a\n0,0.25\n1,0.0375\ninf,inf\n", &Default::default()).unwrap();
    assert_eq!(run.times(), [0.0, 1.0]);
    assert_eq!(run.precision().digits, Some(Digits { significant: 3, decimals: 4 }));
    assert_eq!(run.recording().reading_notes(), [RecordingNote::Padding(1)]);
    let error = Trajectory::parse("t,a\n0,0.25\n1,x\n", &Default::default()).unwrap_err();
    assert_eq!(error.location().line, Some(3));
    assert_eq!(error.location().column_name.as_deref(), Some("a"));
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
    assert_eq!(chosen.feature_names(), ["height"]);
    assert_eq!(chosen.targets()[0].to_f64(), [1.5, 0.25, 4.0]);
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
            (Just("a.arff"), damaged(b"@relation r\n@attribute 'a' real\n@attribute y {p,q}\n@data\n1,p\n2,'q'\n".into())),
            (Just("a.svm"), damaged(b"1 1:0.5 3:2\n-1 2:1\n".into())),
            (Just("a.csv"), damaged(b"id,label,b,c\n1,p,True,\"x\ny\"\n2,q,False,\n".into())),
            (Just("a.csv.gz"), proptest::collection::vec(any::<u8>(), 0..40)),
            (Just("a.dt"), damaged(b"bool_in=0\nreal_in=1\nbool_out=1\nreal_out=0\ntraining_examples=1\nvalidation_examples=1\ntest_examples=0\n1 0\n2 1\n".into())),
            (Just("a.npy"), damaged(sound("tests/cases/14_layout_fortran.npy"))),
            (Just("a.npz"), damaged(archive())),
            (Just("a.safetensors"), damaged(crate::checkpoints::small_safetensors())),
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
            TrainingSet::read(&path, &ReadOptions { one_hot: true, drop_incomplete: true, ..Default::default() }).err(),
            StateFile::read(&path).err(),
            Trajectory::read(&path, &overfly::state::TrajectoryOptions { times, ..Default::default() }).err(),
            overfly::report::Baseline::read(&path).err(),
            overfly::certify::read(&path).map(|certificate| overfly::check::check(&certificate)).err(),
        ];
        prop_assert!(errors.iter().flatten().all(|error| error.to_string().contains(name)));
    }
}
