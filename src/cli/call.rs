//! The commands as functions, for Python.

use super::commands::Command;
use super::files::{Files, ending};
use super::held::{Held, Input};
use super::keywords::{self, KEYWORDS, Value};
use super::{Arguments, Delivery, Job, Output, Product, given, spelling};
use anyhow::{Result, bail, ensure};
use overfly::report::{Format, Report};
use overfly::{ErrorKind, Progress, limits};
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

/// A command with its options as keywords, and perhaps its inputs in memory.
#[derive(Default)]
pub struct Call {
    /// The command's name.
    pub command: String,
    /// Its arguments that are no options.
    pub paths: Vec<OsString>,
    /// Its options, under names such as `max_drift`.
    pub keywords: Vec<(String, Value)>,
    /// What is read in place of a file wherever its name is given as a path.
    pub inputs: HashMap<PathBuf, Input>,
    /// The call as its caller wrote it, for the report.
    pub invocation: String,
    /// Sentences for the report's opening.
    pub notes: Vec<String>,
    /// Whether `simulate` returns its states.
    pub keeps_states: bool,
}

/// What a [`Call`] returns.
pub struct Outcome {
    /// The report, which names settings as keywords.
    pub report: Report,
    /// What else the command made.
    pub product: Option<Product>,
}

/// Why a [`Call`] cannot be done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The message, which names settings as keywords.
    pub message: String,
    /// The kind of the library's error behind it, if there is one.
    pub kind: Option<ErrorKind>,
}

impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        let error = error.into();
        let kind = error.downcast_ref::<overfly::Error>().map(overfly::Error::kind);
        Self { message: spelling::explain(&error, KEYWORDS), kind }
    }
}

impl Call {
    /// Runs the command on the current pool of threads. It leaves signals alone, and writes only
    /// what its options name.
    pub fn run(self, progress: &Progress) -> Result<Outcome, Refusal> {
        Ok(self.outcome(progress)?)
    }

    fn outcome(self, progress: &Progress) -> Result<Outcome> {
        let mut words = vec!["overfly".into(), OsString::from(&self.command)];
        words.extend(keywords::options(&self.command, &self.keywords)?);
        words.push("--".into());
        words.extend(self.paths);
        let (Arguments { command, output }, given) =
            given::parse(&words).map_err(|error| keywords::reworded(&error))?;
        ensure!(
            output.format.is_none() || output.out.is_some(),
            "`format` has no effect without `out`; leave it out, and call the report's render"
        );
        let Command::Job(command) = command else { bail!("{} makes no report", self.command) };
        let mut job = Job {
            progress: progress.clone(),
            held: Held::new(self.inputs),
            given,
            spelling: KEYWORDS,
            timings: output.timings,
            room_for_states: self.keeps_states.then_some(limits::CELLS),
            notes: self.notes,
            ..Job::default()
        };
        let delivery = Delivery::claim(&output, &mut job.files)?;
        let report = Report { invocation: Some(self.invocation), ..job.run(&command)? };
        delivery.write(&report)?;
        Ok(Outcome { report, product: job.product })
    }
}

/// Writes a report as the option `out` does, or to a name that ends in `.svg`, its main figure.
pub fn save(report: &Report, path: PathBuf, format: Option<Format>) -> Result<(), Refusal> {
    let output = match ending(&path).as_str() {
        "svg" if format.is_none() => Output { plot: Some(path), ..Output::default() },
        _ => Output { format, out: Some(path), ..Output::default() },
    };
    Ok(Delivery::claim(&output, &mut Files::default())?.write(report)?)
}
