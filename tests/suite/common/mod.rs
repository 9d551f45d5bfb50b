//! What the integration tests share.

pub mod awkward;
pub mod plain;

use overfly::Random;
pub use overfly::audit::Unweighted;
use overfly::data::{Column, TrainingSet};
use overfly::flow::Problem;
use overfly::number::ratio;
use overfly::report::{Report, Verdict};
use serde_json::Value;
use std::path::{Path, PathBuf};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn set(text: &str) -> TrainingSet {
    TrainingSet::parse(text, &Default::default()).unwrap()
}

pub fn example(name: &str) -> TrainingSet {
    TrainingSet::read(repository("examples").join(name), &Default::default()).unwrap()
}

/// Features of two decimals in (-2, 2), and targets in (0, 1).
pub fn random_set(
    random: &mut Random,
    samples: usize,
    features: usize,
    outputs: usize,
) -> TrainingSet {
    let mut column = |low: f64, high: f64| {
        let values: Vec<_> =
            (0..samples).map(|_| ratio(random.uniform(low, high) as i64, 100)).collect();
        Column::of_ratios("x", &values).unwrap()
    };
    let features = (0..features).map(|_| column(-200.0, 200.0)).collect();
    TrainingSet::new(features, (0..outputs).map(|_| column(1.0, 99.0)).collect()).unwrap()
}

/// Logits off Γ₀, and upper weights.
pub fn random_state(problem: &Problem, random: &mut Random) -> Vec<f64> {
    (0..problem.layer_size() + problem.shape().upper_weights()).map(|_| random.normal()).collect()
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().chain(b).all(|x| x.is_finite()));
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

pub fn with_verdict(report: &Report, verdict: Verdict) -> Vec<&str> {
    report
        .checks
        .iter()
        .filter(|check| check.verdict == verdict)
        .map(|check| check.id.as_str())
        .collect()
}

/// A scratch folder that holds `examples/` and `cases/`, in which the program runs.
pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            std::fs::copy(entry.path(), copy).unwrap();
        }
    }
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (from, to) in [("examples", "examples"), ("tests/cases", "cases"), ("proofs", "proofs")]
        {
            copy_folder(&repository(from), &folder.path(to));
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_overfly"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// The JSON report of a command that must end with `status`.
    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        let outcome = self.run(&format!("{line} --format json"));
        assert_eq!(outcome.status, status, "{line}\n{}{}", outcome.stdout, outcome.stderr);
        serde_json::from_str(&outcome.stdout).unwrap()
    }

    /// A command that must be refused, with each of `words` in its message.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let outcome = self.run(line);
        assert_eq!(outcome.status, 2, "{line}\n{}{}", outcome.stdout, outcome.stderr);
        assert!(
            words.iter().all(|word| outcome.stderr.contains(word)),
            "{line}: {words:?} in {}",
            outcome.stderr
        );
    }
}

#[track_caller]
pub fn check<'a>(report: &'a Value, id: &str) -> &'a Value {
    report["checks"].as_array().unwrap().iter().find(|check| check["id"] == id).unwrap()
}

#[track_caller]
pub fn says(check: &Value, words: &str) {
    assert!(check["detail"].as_str().unwrap().contains(words), "{words:?} in {check}");
}

/// The files with this extension in a folder and below it.
pub fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    entries
        .flat_map(within)
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}
