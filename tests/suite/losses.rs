//! Nothing that the user has is lost: logs, protected files, baselines, and a training that is stopped.
#![cfg(target_os = "linux")]

use crate::common::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

const SIGNALS: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP];
/// A training that does not end by itself.
const ENDLESS: &str = "train examples/iris.csv --bias --method backprop --epochs 1000000000";

/// A shell in the folder, in which `overfly` replaces the shell with the program.
fn shell(folder: &Folder, script: &str) -> std::process::Command {
    let mut command = std::process::Command::new("sh");
    let script = format!(r#"overfly() {{ exec "$0" "$@"; }}; {script}"#);
    command.current_dir(folder.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_overfly")]);
    command
}

fn status(folder: &Folder, script: &str) -> i32 {
    shell(folder, script).output().unwrap().status.code().unwrap()
}

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

fn wait_until(child: &mut Child, mut condition: impl FnMut(&Child) -> bool) {
    while !condition(child) {
        assert_eq!(child.try_wait().unwrap(), None, "the program ended too early");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

/// Hundredths of a second of processor time. Reading iris takes less than one.
fn ticks(child: &Child) -> u64 {
    let statistics = fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
    statistics.split(' ').nth(13).unwrap().parse().unwrap()
}

/// The sizes of the temporary files in the folder.
fn drafts(folder: &Folder) -> Vec<u64> {
    let entries = fs::read_dir(folder.path("")).unwrap().map(Result::unwrap);
    let drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with('.'));
    drafts.filter_map(|entry| Some(entry.metadata().ok()?.len())).collect()
}

#[test]
fn an_output_to_a_descriptor_adds_to_the_log_behind_it() {
    let folder = Folder::new();
    symlink("/dev/stdout", folder.path("link")).unwrap();
    let outputs = [
        ("kernel examples/xor.csv --out", "Ker G"),
        ("kernel examples/xor.csv --basis", "numerators"),
        ("kernel examples/xor.csv --certificate", "adjugate"),
        ("kernel examples/xor.csv --coq", "Qed"),
        ("kernel examples/xor.csv --plot", "<svg"),
        ("drift examples/paper.csv --halvings 1 --save-baseline", "overfly-baseline"),
        ("train examples/xor.csv --epochs 9 --save", "W1.npy"),
    ];
    for (line, mark) in outputs {
        for target in ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/7 7>>", "link >>", "log >>"] {
            folder.write("log", "earlier\n");
            assert_eq!(status(&folder, &format!("overfly {line} {target} log")), 0, "{line}");
            let log = fs::read(folder.path("log")).unwrap();
            let log = String::from_utf8_lossy(&log);
            assert!(log.starts_with("earlier\n") && log.contains(mark), "{line} {target}");
        }
    }
}

#[test]
fn a_stream_keeps_its_order_and_takes_a_whole_archive() {
    let folder = Folder::new();
    let script = "{ echo a; (overfly kernel examples/xor.csv --out /dev/stdout); echo z; } > log";
    assert_eq!(status(&folder, script), 0);
    let report = folder.run("kernel examples/xor.csv").stdout;
    assert_eq!(folder.read("log"), format!("a\n{report}z\n"));
    assert_eq!(status(&folder, "overfly train examples/xor.csv --save /dev/fd/3 3>> w.npz"), 0);
    assert!(overfly::data::Arrays::read(&folder.path("w.npz")).unwrap().get("W1").is_some());
}

#[test]
fn a_descriptor_never_leads_into_an_input() {
    let folder = Folder::new();
    let before = folder.read("examples/xor.csv");
    for line in [
        "overfly kernel examples/xor.csv --out /dev/stdout >> examples/xor.csv",
        "overfly kernel examples/iris.csv --out /dev/stdin < examples/xor.csv",
    ] {
        assert_eq!(status(&folder, line), 2, "{line}");
        assert_eq!(folder.read("examples/xor.csv"), before);
    }
}

#[test]
fn a_read_only_file_is_refused_and_a_link_is_followed() {
    let folder = Folder::new();
    folder.write("kept.json", "kept");
    symlink("kept.json", folder.path("link.json")).unwrap();
    fs::set_permissions(folder.path("kept.json"), Permissions::from_mode(0o444)).unwrap();
    for option in ["--out kept.json", "--basis link.json", "--certificate kept.json"] {
        folder.refuses(&format!("kernel examples/xor.csv {option}"), &[".json", "read-only"]);
    }
    assert_eq!(folder.read("kept.json"), "kept");
    fs::set_permissions(folder.path("kept.json"), Permissions::from_mode(0o640)).unwrap();
    assert_eq!(folder.run("kernel examples/xor.csv --basis link.json").status, 0);
    assert!(folder.read("kept.json").contains("pivots"));
    assert!(folder.path("link.json").is_symlink());
    assert_eq!(fs::metadata(folder.path("kept.json")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_name_never_promises_another_format() {
    let folder = Folder::new();
    for (line, name) in [
        ("kernel examples/xor.csv --basis", "k.npy"),
        ("kernel examples/xor.csv --basis", "k.json.GZ"),
        ("kernel examples/xor.csv --out", "r.pdf"),
        ("kernel examples/xor.csv --format json --out", "r.html"),
        ("kernel examples/xor.csv --plot", "p.png"),
        ("drift examples/paper.csv --save-baseline", "b.csv"),
        ("train examples/xor.csv --save", "w.pt"),
    ] {
        folder.refuses(&format!("{line} {name}"), &[name, "end"]);
        assert!(!folder.path(name).exists());
    }
    for options in ["--basis k --out r.log", "--basis k.txt --format json --out r.txt"] {
        assert_eq!(folder.run(&format!("kernel examples/xor.csv {options}")).status, 0);
    }
}

#[test]
fn a_run_that_does_not_pass_leaves_the_baseline_alone() {
    let folder = Folder::new();
    folder.write("base.json", "kept");
    let line = "audit cases/06_interp.csv cases/06_interp.traj.csv --save-baseline base.json";
    assert!(folder.json(line, 1)["notes"].to_string().contains("No baseline was written"));
    assert_eq!(folder.read("base.json"), "kept");
}

#[test]
fn a_signal_during_a_write_leaves_the_old_file_and_no_other() {
    let folder = Folder::new();
    let mut random = overfly::Random::new(0, 0);
    let row = |_| (0..30).map(|_| format!("{},", random.normal())).collect::<String>() + "0.5\n";
    folder.write("tall.csv", (0..20_000).map(row).collect::<String>());
    folder.write("k.json", "kept");
    for signal in SIGNALS {
        let mut child = folder.command("kernel tall.csv --basis k.json").spawn().unwrap();
        wait_until(&mut child, |_| drafts(&folder).iter().any(|&size| size > 0));
        send(&child, signal);
        assert_eq!(child.wait().unwrap().signal(), Some(signal as i32));
        assert!(drafts(&folder).is_empty(), "{signal}");
        assert_eq!(folder.read("k.json"), "kept", "{signal}");
    }
    assert_eq!(status(&folder, "ulimit -f 1; overfly kernel examples/iris.csv --basis k.json"), 2);
    assert!(drafts(&folder).is_empty());
    assert_eq!(folder.read("k.json"), "kept");
}

#[test]
fn a_signal_keeps_the_best_weights_of_a_training() {
    let folder = Folder::new();
    for signal in SIGNALS {
        let line = format!("{ENDLESS} --save {signal}.npz --format json");
        let mut child = folder.command(&line).stdout(Stdio::piped()).spawn().unwrap();
        wait_until(&mut child, |child| ticks(child) >= 20);
        // Twice, as `timeout` sends it.
        send(&child, signal);
        send(&child, signal);
        let mut report = String::new();
        child.stdout.take().unwrap().read_to_string(&mut report).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(3), "{signal}");
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        let resumed = format!("train examples/iris.csv --init {signal}.npz --epochs 1");
        assert_eq!(report["stop"], "interrupted");
        assert_eq!(folder.json(&resumed, 0)["cost"], report["cost"]);
    }
}

#[test]
fn a_training_under_nohup_outlives_the_hang_up() {
    let folder = Folder::new();
    let script = format!("trap '' HUP; overfly {ENDLESS} > report");
    let mut child = shell(&folder, &script).spawn().unwrap();
    wait_until(&mut child, |child| ticks(child) >= 10);
    send(&child, Signal::SIGHUP);
    let then = ticks(&child);
    wait_until(&mut child, |child| ticks(child) >= then + 20);
    send(&child, Signal::SIGTERM);
    assert_eq!(child.wait().unwrap().code(), Some(3));
}
