//! What every command says, in text and in JSON; each renderer once; and the help.
//!
//! Floats are cut to the digits that hold on any processor, and those at the level of rounding stand as 0.

use crate::common::*;
use serde_json::Value;

/// Below this a measurement is rounding, or a budget that follows it.
const ROUNDING: f64 = 1e-7;
const DIGITS: usize = 3;
const DIGEST_LENGTH: usize = 64;

const COMMANDS: [(&str, &str); 30] = [
    ("paper", "paper"),
    ("verify", "verify examples/iris.csv --standardize --bias --hidden 3"),
    ("verify-vacuous", "verify cases/x4_no_integrals.csv"),
    ("kernel", "kernel cases/01_decimal_sum.csv"),
    ("simulate", "simulate examples/paper.csv --k 0.1 --method rk4 --step 0.1 --steps 20"),
    ("simulate-outside", "simulate examples/iris.csv --method euler --chart outputs --step 1"),
    ("audit", "audit examples/paper.csv examples/paper-run.csv --k 0.1"),
    ("audit-rate", "audit examples/paper.csv examples/paper-run.csv --k 0.11"),
    ("audit-nan", "audit cases/09_inf_padding.csv cases/09_nan_inside.traj.csv"),
    (
        "audit-accumulated",
        "audit cases/audits/data.npz cases/audits/no_zero_grad.npz --method euler --step 0.05",
    ),
    (
        "drift-baseline",
        "drift examples/paper.csv --method euler --chart outputs --halvings 1 --baseline baseline.json",
    ),
    ("drift", "drift examples/paper.csv --k 0.1 --halvings 1 --method euler,heun --steps 4"),
    ("minima-line", "minima examples/paper.csv --digits 10"),
    ("minima-open", "minima cases/proofs/attainment_open.csv --numeric-target --digits 5"),
    ("minima-undecided", "minima cases/10_double_root.csv --digits 5"),
    ("minima-box", "minima examples/paper.csv --bias --box 3"),
    ("minima-all", "minima examples/paper.csv --bias --box 5 --all"),
    ("minima-dependent", "minima cases/proofs/wide.csv --all --budget 1000"),
    ("minima-far", "minima examples/iris.csv --init cases/released/weights.json"),
    ("check-line", "check cases/released/line.json"),
    ("check-box", "check cases/released/box.json"),
    ("check-data", "check proofs/paper.json --data examples/xor.csv"),
    (
        "train",
        "train examples/xor.csv --hidden 2 --bias --method backprop --epochs 4 --eigenvalues",
    ),
    (
        "train-goal",
        "train examples/iris.csv --standardize --bias --method rprop --epochs 10 --validation 0.2 --cost 0",
    ),
    (
        "compare",
        "compare examples/xor.csv --hidden 2 --bias --starts 3 --epochs 30 --method backprop,rprop --cost 0.499",
    ),
    (
        "compare-sweep",
        "compare examples/paper.csv --starts 2 --epochs 10 --method rprop --cost 3 --sweep",
    ),
    ("plateau", "plateau examples/parity3.csv --init examples/parity3-plateau.json"),
    ("plateau-none", "plateau examples/iris.csv --init cases/released/weights.json"),
    ("kernel-text", "kernel cases/x2_index_and_labels.csv --standardize --bias"),
    ("kernel-wide", "kernel cases/proofs/wide.csv"),
];

const REFUSALS: [&str; 20] = [
    "verify missing.csv",
    "verify examples/iris.csv --target nope",
    "verify examples/iris.csv --positive nope",
    "verify examples/iris.csv --target 1 --drop 1",
    "verify examples/iris.csv --target 1",
    "verify examples/iris.csv --hidden 0",
    "simulate examples/paper.csv --step 1 --steps 2 --until 3",
    "simulate examples/paper.csv --system gradient --k 1",
    "simulate examples/paper.csv --every 0",
    "audit cases/14_layout.csv cases/14_layout_c.npy",
    "audit cases/01_decimal_sum.csv cases/06_interp.traj.csv",
    "audit examples/paper.csv examples/paper-run.csv --method rk4 --step 1000",
    "drift examples/paper.csv --bits 1",
    "drift examples/paper.csv --baseline cases/released/audit-baseline.json",
    "minima examples/iris.csv",
    "minima examples/paper.csv --bias --box 0",
    "check examples/parity3-plateau.json",
    "train examples/paper.csv --method dcbp",
    "train examples/iris.csv --init cases/released/weights.json --hidden 7",
    "compare examples/xor.csv --starts 0",
];

/// A number as it stands in a snapshot.
fn steady(token: &str) -> String {
    let is_float = token.contains(['.', 'e']);
    match token.parse::<f64>() {
        Ok(value) if value < ROUNDING => "0".into(),
        Ok(value) if is_float && token.len() > DIGITS + 2 => format!("{value:.*e}", DIGITS - 1),
        _ => token.into(),
    }
}

/// The text with each number made [`steady`].
fn steadied(text: &str) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, number) = rest.split_at(start);
        let is_hex = |letter: &char| letter.is_ascii_hexdigit();
        let hex = number.chars().take_while(is_hex).count();
        if before.chars().rev().take_while(is_hex).count() + hex == DIGEST_LENGTH {
            result += &rest[..start + hex];
            rest = &number[hex..];
            continue;
        }
        let is_part = |(index, c): &(usize, char)| match c {
            '.' | 'e' => number[index + 1..]
                .trim_start_matches('-')
                .starts_with(|c: char| c.is_ascii_digit()),
            '-' => number[..*index].ends_with('e'),
            _ => c.is_ascii_digit(),
        };
        let length = number.char_indices().take_while(is_part).count();
        let shown = steady(&number[..length]);
        result += if shown == "0" { before.trim_end_matches('-') } else { before };
        result += &shown;
        rest = &number[length..];
    }
    result + rest
}

/// A line of text for each paragraph of the report, since the digits of a number move its line breaks.
fn unwrapped(text: &str) -> String {
    let lines = text.replace("\n    ", " ");
    lines.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

/// One line for each top-level key, and for each item of a list of objects.
fn json_lines(report: &Value) -> String {
    let lines = |(key, value): (&String, &Value)| match value.as_array() {
        Some(items) if items.first().is_some_and(Value::is_object) => {
            items.iter().map(|item| format!("{key}[]: {item}\n")).collect()
        }
        _ => format!("{key}: {value}\n"),
    };
    report.as_object().unwrap().iter().map(lines).collect()
}

#[test]
fn every_command_in_text_and_json() {
    let folder = Folder::new();
    folder.json("drift examples/paper.csv --method euler --chart outputs --halvings 1 --save-baseline baseline.json", 0);
    for (name, line) in COMMANDS {
        let text = folder.run(line);
        assert_eq!(text.stderr, "", "{line}");
        let json = json_lines(&folder.json(line, text.status));
        let page = folder.run(&format!("{line} --format html")).stdout;
        let figures = page.matches("<svg").count();
        let said = steadied(&format!("{}\n{json}", unwrapped(&text.stdout)));
        assert_snapshot(
            &format!("command-{name}"),
            &format!("$ overfly {line}\nexit {}, {figures} figures\n\n{said}", text.status),
        );
    }
}

#[test]
fn every_renderer() {
    let folder = Folder::new();
    for format in ["text", "json", "junit", "markdown", "html"] {
        let outcome = folder
            .run(&format!("check proofs/paper.json --data examples/xor.csv --format {format}"));
        assert_snapshot(&format!("format-{format}"), &outcome.stdout);
    }
    folder.run("minima examples/paper.csv --plot figure.svg");
    assert_snapshot("format-svg", &folder.read("figure.svg"));
}

#[test]
fn refusals() {
    let folder = Folder::new();
    let refusal = |line| {
        let outcome = folder.run(line);
        assert_eq!(outcome.status, 2, "{line}");
        format!("$ overfly {line}\n{}\n", outcome.stderr)
    };
    assert_snapshot("refusals", &REFUSALS.map(refusal).concat());
}

#[test]
fn the_help() {
    let folder = Folder::new();
    let commands = [
        "", "paper", "verify", "kernel", "simulate", "audit", "drift", "minima", "check", "train",
        "compare", "plateau",
    ];
    assert_snapshot(
        "help",
        &commands.map(|command| folder.run(&format!("{command} --help")).stdout).concat(),
    );
}
