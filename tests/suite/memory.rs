//! Large input under a cap on the address space: it is done in little memory, or refused with a message.
#![cfg(target_os = "linux")]

use crate::common::*;
use overfly::Random;
use overfly::data::{Array, Arrays, TrainingSet};
use overfly::kernel::Reduction;
use serde_json::Value;

/// Runs the program in this many MiB of address space, on two threads.
fn capped(folder: &Folder, mebibytes: u64, line: &str) -> Outcome {
    let script = format!(r#"ulimit -v {}; exec "$0" {line} --format json"#, mebibytes << 10);
    let output = std::process::Command::new("sh")
        .current_dir(folder.path(""))
        .args(["-c", &script, env!("CARGO_BIN_EXE_overfly")])
        .env("RAYON_NUM_THREADS", "2")
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let Some(status) = output.status.code() else { panic!("{line} in {mebibytes} MiB: {stderr}") };
    Outcome { status, stdout, stderr }
}

#[track_caller]
fn report_within(folder: &Folder, mebibytes: u64, line: &str) -> Value {
    let outcome = capped(folder, mebibytes, line);
    assert_eq!(outcome.status, 0, "{line}: {}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

/// Writes a set whose feature in each sample and column is `value`.
fn write_set(
    folder: &Folder,
    name: &str,
    [samples, features]: [usize; 2],
    mut value: impl FnMut(usize, usize) -> f64,
) {
    let cells = (0..samples * features).map(|cell| value(cell / features, cell % features));
    let labels = (0..samples).map(|sample| (sample % 2) as f64);
    let mut arrays = Arrays::default();
    arrays.insert("X", Array::new(&[samples, features], cells.collect()));
    arrays.insert("y", Array::new(&[samples], labels.collect()));
    arrays.write_npz(std::fs::File::create(folder.path(name)).unwrap()).unwrap();
}

#[test]
fn wide_standardised_data_needs_no_relations_among_its_features() {
    let folder = Folder::new();
    let mut random = Random::new(0, 0);
    write_set(&folder, "wide.npz", [100, 20_000], |_, _| random.normal());
    let trained = report_within(&folder, 850, "train wide.npz --standardize --epochs 5");
    assert_eq!(trained["data"]["rank"], 99);
    let explained = report_within(&folder, 850, "kernel wide.npz --standardize");
    assert_eq!(explained["dependent_columns"].as_array().unwrap().len(), 20_000 - 99);
}

#[test]
fn rare_pixels_are_related_among_themselves() {
    let folder = Folder::new();
    let mut random = Random::new(1, 0);
    // Each of the first 20 images lights three pixels of its own, over a background that is not zero.
    write_set(&folder, "images.npz", [3000, 784], |image, pixel| {
        let is_lit = if pixel < 60 { pixel / 3 == image } else { random.uniform(0.0, 1.0) < 0.2 };
        let level = if is_lit { random.uniform(1.0, 256.0).floor() } else { 0.0 };
        level / 255.0 - 0.1307
    });
    let set =
        TrainingSet::read(folder.path("images.npz"), &Default::default()).unwrap().with_bias();
    let reduction = Reduction::try_of(&set.rows()).unwrap();
    assert_eq!(reduction.rank(), 785 - 40);
    let relations = reduction.relations(&set.rows());
    assert_eq!(relations.len(), 40);
    assert!(relations.iter().all(|relation| relation.multiple.bits() < 2000));
}

#[test]
fn repeated_samples_prove_the_rank_although_they_outnumber_the_features() {
    let folder = Folder::new();
    write_set(&folder, "repeats.npz", [900, 800], |sample, feature| {
        Random::new((sample % 200) as u64, feature as u64).normal()
    });
    assert_eq!(report_within(&folder, 550, "train repeats.npz --epochs 1")["data"]["rank"], 200);
}

#[test]
fn timings_ask_for_no_basis() {
    let folder = Folder::new();
    let mut random = Random::new(2, 0);
    write_set(&folder, "tall.npz", [2000, 384], |_, _| random.normal());
    let mut timed = report_within(&folder, 650, "kernel tall.npz --timings");
    let mut plain = report_within(&folder, 650, "kernel tall.npz");
    assert!(timed["timings"].take()["kernel"].is_number());
    plain["timings"].take();
    plain["invocation"] = timed["invocation"].clone();
    assert_eq!(timed, plain);
    let refusal = capped(&folder, 650, "kernel tall.npz --basis k.json");
    assert_eq!(refusal.status, 2);
    assert!(refusal.stderr.contains("memory for the basis"), "{}", refusal.stderr);
}

/// A table with 1e400 and 1e-400 in each column, and ones or zeros elsewhere.
fn extreme_table(samples: usize, features: usize) -> String {
    let mut random = Random::new(3, 0);
    let mut cell = |sample: usize, feature: usize| match (sample + features - feature) % features {
        0 => "1e400,",
        1 => "1e-400,",
        _ => ["0,", "1,"][(random.bits() % 2) as usize],
    };
    let row =
        |sample| (0..features).map(|feature| cell(sample, feature)).collect::<String>() + "0.5\n";
    (0..samples).map(row).collect()
}

#[test]
fn determinants_past_the_limit_are_refused() {
    let folder = Folder::new();
    folder.write("tall.csv", extreme_table(1111, 1110));
    folder.refuses("kernel tall.csv --basis k.json", &["determinants", "limit"]);
    let wide = set(&extreme_table(200, 201));
    let refusal = Reduction::of(&wide.rows()).require_relations(&wide.rows()).unwrap_err();
    assert_eq!(refusal.kind(), overfly::ErrorKind::Limit, "{refusal}");
}

#[test]
fn what_cannot_fit_is_refused_and_never_aborted_on() {
    let folder = Folder::new();
    let mut random = Random::new(4, 0);
    folder.write("cells.csv", ("1,".repeat(99) + "0\n").repeat(200_000));
    folder.write("digits.csv", "1e400,1e-400,0\n1e-400,1e400,1\n".repeat(200_000));
    folder.write("long.csv", ("1/3,".repeat(99) + "0\n").repeat(30_000));
    let labels = (0..50_000).map(|row| format!("{row},class{}\n", row % 1000));
    folder.write("classes.csv", labels.collect::<String>());
    folder.write("state.json", format!(r#"{{"W1": [{}0]}}"#, "0,".repeat(5_000_000)));
    write_set(&folder, "floats.npz", [50_000, 100], |_, _| random.uniform(1.0, 2.0));
    let mut archive = zip::ZipWriter::new(std::fs::File::create(folder.path("bytes.npz")).unwrap());
    archive.start_file("X.npy", zip::write::SimpleFileOptions::default()).unwrap();
    let header =
        b"\x93NUMPY\x01\x00\x3e\x00{'descr':'|u1','fortran_order':False,'shape':(400000,100)}   \n";
    std::io::Write::write_all(&mut archive, &[&header[..], &vec![0; 40_000_000]].concat()).unwrap();
    archive.finish().unwrap();
    for (line, what) in [
        ("kernel cells.csv", "a table"),
        ("kernel digits.csv", "the exact values"),
        ("kernel long.csv", "cells"),
        ("kernel classes.csv --keep 1", "the outputs"),
        ("kernel bytes.npz", "its entries"),
        ("kernel floats.npz --standardize", "standardising"),
        ("train examples/xor.csv --init state.json", "its values"),
        ("simulate examples/iris.csv --hidden 4000,4000", "the network"),
        ("train examples/xor.csv --hidden 700,700", "training"),
    ] {
        let refusal = capped(&folder, 460, line);
        let says = |words| refusal.stderr.contains(words);
        assert!(refusal.status == 2 && says("memory") && says(what), "{line}: {}", refusal.stderr);
    }
}
