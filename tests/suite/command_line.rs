//! Reports and output files.

use crate::common::*;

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

#[test]
fn every_command_renders_in_every_format() {
    let folder = Folder::new();
    for line in EVERY_COMMAND {
        let failing = i32::from(line.starts_with("audit"));
        for (format, start) in [
            ("text", "overfly "),
            ("json", "{"),
            ("junit", "<?xml"),
            ("markdown", "## overfly"),
            ("html", "<!DOCTYPE html>"),
        ] {
            let outcome = folder.run(&format!("{line} --format {format} --plot figure.svg"));
            assert!(
                outcome.status == failing
                    && outcome.stdout.starts_with(start)
                    && outcome.stderr.is_empty(),
                "{line} as {format}: {}",
                outcome.stderr
            );
            assert!(
                !outcome.stdout.contains('\x1b') && folder.read("figure.svg").starts_with("<svg")
            );
            assert_eq!(outcome.stdout.contains("<failure"), format == "junit" && failing == 1);
            assert_eq!(
                outcome.stdout.contains("<svg"),
                format == "html" && !line.starts_with("check"),
                "{line}"
            );
        }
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
        assert!(output.contains("script") && !output.contains('\x1b'), "{format}");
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
    assert_eq!(
        (folder.read("kept.txt"), folder.read("iris.txt").lines().count()),
        ("kept".into(), 151)
    );
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder.command("verify examples/iris.csv").stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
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
    assert!(is_coloured("") && !is_coloured("1"));
}
