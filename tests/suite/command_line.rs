//! Reports and output files.

use crate::common::*;
use quick_junit::{NonSuccessKind, TestCaseStatus};

const EVERY_COMMAND: [&str; 10] = [
    "verify examples/iris.csv --hidden 2",
    "kernel examples/iris.csv",
    "simulate examples/paper.csv --k 0.1",
    "audit cases/06_interp.csv cases/06_interp.traj.csv",
    "drift examples/paper.csv --halvings 1",
    "minima examples/paper.csv --bias --box 3",
    "check proofs/paper.json",
    "train examples/xor.csv --hidden 2 --bias --eigenvalues --epochs 99",
    "compare examples/xor.csv --hidden 2 --bias --starts 4 --sweep",
    "plateau examples/parity3.csv --init examples/parity3-plateau.json",
];

/// A check as one format shows it.
#[derive(Debug, PartialEq)]
struct Shown {
    id: String,
    verdict: String,
}

fn shown(id: &str, verdict: &str) -> Shown {
    Shown { id: id.into(), verdict: verdict.into() }
}

fn checks_in_json(json: &str) -> Vec<Shown> {
    let report: serde_json::Value = serde_json::from_str(json).unwrap();
    let checks = report["checks"].as_array().unwrap().iter();
    checks
        .map(|check| shown(check["id"].as_str().unwrap(), check["verdict"].as_str().unwrap()))
        .collect()
}

/// Also holds each test's status to its verdict.
fn checks_in_junit(xml: &str) -> Vec<Shown> {
    let report = quick_junit::Report::deserialize_from_str(xml).unwrap();
    let check = |case: &quick_junit::TestCase| {
        let (verdict, _) = case.system_out.as_deref().unwrap().split_once(':').unwrap();
        let fitting: &[&str] = match case.status {
            TestCaseStatus::Success { .. } => &["proved", "passed"],
            TestCaseStatus::Skipped { .. } => &["vacuous", "summary"],
            TestCaseStatus::NonSuccess { kind: NonSuccessKind::Failure, .. } => &["failed"],
            TestCaseStatus::NonSuccess { kind: NonSuccessKind::Error, .. } => &["inconclusive"],
        };
        assert!(fitting.contains(&verdict), "{case:?}");
        shown(&case.name, verdict)
    };
    report.test_suites.iter().flat_map(|suite| &suite.test_cases).map(check).collect()
}

/// The second paragraph holds the checks. Lines that are indented further continue a detail.
fn checks_in_text(text: &str) -> Vec<Shown> {
    let rows = text.split("\n\n").nth(1).unwrap().lines().filter(|line| !line.starts_with("  "));
    let check = |row: &str| {
        let mut cells = row.split("  ").map(str::trim).filter(|cell| !cell.is_empty());
        let verdict = cells.next().unwrap();
        shown(cells.next().unwrap(), verdict)
    };
    rows.map(check).collect()
}

fn checks_in_markdown(markdown: &str) -> Vec<Shown> {
    let table = markdown.lines().skip_while(|line| !line.starts_with("| check | verdict |"));
    let check = |row: &str| {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        shown(&cells[1].replace('\\', ""), cells[2])
    };
    table.skip(2).take_while(|line| !line.is_empty()).map(check).collect()
}

fn checks_in_html(html: &str) -> Vec<Shown> {
    let (_, rest) = html.split_once(r#"<table class="checks">"#).unwrap();
    let (table, _) = rest.split_once("</table>").unwrap();
    let check = |row: &str| {
        let cells: Vec<&str> =
            row.split("</td>").map(|cell| cell.rsplit('>').next().unwrap()).collect();
        shown(cells[0], cells[1])
    };
    table.lines().filter(|line| line.starts_with("<tr><td>")).map(check).collect()
}

#[test]
fn every_format_shows_every_check_with_its_verdict() {
    let folder = Folder::new();
    for line in EVERY_COMMAND {
        let fails = line.starts_with("audit");
        let render = |format: &str| {
            let outcome = folder.run(&format!("{line} --format {format} --plot {format}.svg"));
            assert_eq!(outcome.stderr, "", "{line} as {format}");
            assert_eq!(outcome.status, i32::from(fails), "{line} as {format}");
            assert!(!outcome.stdout.contains('\x1b'), "{line} as {format} has colours");
            assert!(folder.read(&format!("{format}.svg")).starts_with("<svg"), "{line}");
            std::fs::remove_file(folder.path(&format!("{format}.svg"))).unwrap();
            outcome.stdout
        };
        let checks = checks_in_json(&render("json"));
        assert!(!checks.is_empty(), "{line}");
        assert_eq!(checks.iter().any(|check| check.verdict == "failed"), fails, "{line}");
        assert_eq!(checks_in_junit(&render("junit")), checks, "{line}");
        assert_eq!(checks_in_text(&render("text")), checks, "{line}");
        assert_eq!(checks_in_markdown(&render("markdown")), checks, "{line}");
        let html = render("html");
        assert_eq!(checks_in_html(&html), checks, "{line}");
        assert_eq!(html.contains("<svg"), !line.starts_with("check"), "{line}");
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let folder = Folder::new();
    let mut random = overfly::Random::new(0, 0);
    folder.write(
        "tall.csv",
        (0..3000)
            .map(|_| {
                (0..12).map(|_| format!("{:.3},", random.normal())).collect::<String>() + "0.5\n"
            })
            .collect::<String>(),
    );
    for line in EVERY_COMMAND.into_iter().chain(["simulate tall.csv --hidden 5 --k 1 --steps 5"]) {
        let output = |threads| {
            folder
                .command(&format!("{line} --format json"))
                .env("RAYON_NUM_THREADS", threads)
                .output()
                .unwrap()
                .stdout
        };
        assert!(output("1") == output("3"), "{line}");
    }
}

#[test]
fn users_text_stays_text() {
    let folder = Folder::new();
    folder.write("odd.csv", "\"<script>a|b*]]>\u{1b}[31m\",\"(* x *)\",y\n0,1,<i>\n0,2,&b\n");
    for format in ["html", "junit", "markdown", "text"] {
        let output = folder.run(&format!("kernel odd.csv --format {format} --coq odd.v")).stdout;
        assert!(output.contains("script"), "{format}");
        assert!(!output.contains('\x1b'), "{format}");
        assert!(
            format == "text"
                || !["<script>", "<i>", "]]>"].iter().any(|markup| output.contains(markup)),
            "{format}"
        );
        assert!(format != "markdown" || output.contains("a\\|b\\*"));
    }
    assert!(!folder.read("odd.v").contains("(* x *)"));
}

#[test]
fn outputs_are_tried_first_and_never_replace_an_input() {
    let folder = Folder::new();
    folder.refuses("verify missing.csv --out nowhere/report.txt", &["nowhere/report.txt"]);
    folder.write("iris.txt", folder.read("examples/iris.csv"));
    folder.refuses("verify iris.txt --out ./examples/../iris.txt", &["is an input"]);
    folder.refuses("kernel examples/iris.csv --out twice --basis twice", &["two outputs"]);
    folder.write("kept.txt", "kept");
    folder.refuses("verify missing.csv --out kept.txt", &["missing.csv"]);
    assert_eq!(folder.read("kept.txt"), "kept");
    assert_eq!(folder.read("iris.txt"), folder.read("examples/iris.csv"));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder.command("verify examples/iris.csv").stdout(writer).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(output.stderr, b"");
}

#[test]
fn colour_is_used_only_when_wanted() {
    let folder = Folder::new();
    let is_coloured = |no_color| {
        folder
            .command("kernel examples/xor.csv")
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color)
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert!(is_coloured(""));
    assert!(!is_coloured("1"));
}
