//! Arguments, files, progress and exit codes. Nothing else in the crate prints.
//!
//! [`main`] is the command. A [`Call`] runs the same commands for another language.

mod bar;
mod baseline;
mod call;
mod commands;
mod files;
mod given;
mod held;
mod inputs;
mod invocation;
mod keywords;
mod signals;
mod sink;
mod spelling;

pub use call::{Call, Outcome, Refusal, save};
pub use held::Input;
pub use keywords::{Keyword, Kind, Signature, Value, options, signatures};

use anyhow::{Context, Result};
use clap::Parser;
use commands::{Command, JobCommand};
use files::{Destination, Files};
use held::Held;
use overfly::data::Arrays;
use overfly::flow::Problem;
use overfly::network::Weights;
use overfly::report::{Figure, Format, Report, Verdict};
use overfly::setup::Given;
use overfly::{Progress, Spelling};
use spelling::{FLAGS, choice};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use strum::VariantArray;

const EXIT_STATUS: &str = "Example:\n  overfly paper\n\n\
    Exit status: 0 nothing failed, 1 a check failed, 2 bad input or usage, 3 inconclusive.";

/// Verify the dynamics of neural-network training: exact first integrals, audited integrators, certified minima
#[derive(Parser)]
#[command(name = "overfly", version, after_help = EXIT_STATUS, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Report")]
struct Output {
    /// How to write the report [default: what the name of --out ends in, or text]
    #[arg(long, global = true, value_parser = choice::<Format>())]
    format: Option<Format>,
    /// Write the report to FILE, not to standard output
    #[arg(long, global = true, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the main figure as SVG
    #[arg(long, global = true, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Add the seconds that each stage took
    #[arg(long, global = true)]
    timings: bool,
}

impl Output {
    /// The format that was asked for, or else the one that the name of --out promises.
    fn format(&self) -> Format {
        let ending = self.out.as_deref().map(files::ending).unwrap_or_default();
        let mut formats = Format::VARIANTS.iter().copied();
        let promised = formats.find(|&format| endings(format).contains(&ending.as_str()));
        self.format.or(promised).unwrap_or_default()
    }
}

fn endings(format: Format) -> &'static [&'static str] {
    match format {
        Format::Text => &["txt"],
        Format::Json => &["json"],
        Format::Junit => &["xml"],
        Format::Markdown => &["md"],
        Format::Html => &["html", "htm"],
    }
}

/// The files that `--out` and `--plot` name.
struct Delivery {
    format: Format,
    out: Option<Destination>,
    plot: Option<Destination>,
}

impl Delivery {
    fn claim(output: &Output, files: &mut Files) -> Result<Self> {
        let format = output.format();
        let out = files.claim_text(&output.out, endings(format))?;
        Ok(Self { format, out, plot: files.claim(&output.plot, &["svg"])? })
    }

    fn write(&self, report: &Report) -> Result<()> {
        if let Some(out) = &self.out {
            out.write_text(&report.render(self.format))?;
        }
        let Some(plot) = &self.plot else { return Ok(()) };
        let empty =
            Figure { title: "This report has nothing to draw".into(), ..Default::default() };
        plot.write_text(&report.figures.first().unwrap_or(&empty).to_svg())
    }
}

/// What a command makes besides its report.
pub enum Product {
    /// Of `kernel`: the data with its exact reduction.
    Kernel(Problem),
    /// Of `train`.
    Network {
        /// What it was trained on.
        problem: Problem,
        /// The best weights.
        weights: Weights,
    },
    /// Of `simulate`, if its states were asked for: the arrays of a trajectory file.
    Run(Arrays),
}

/// What a command is given besides its arguments.
#[derive(Default)]
pub(crate) struct Job {
    progress: Progress,
    files: Files,
    held: Held,
    given: Given,
    spelling: Spelling,
    timings: bool,
    /// The most numbers of a simulation to keep, where no file asks for them.
    room_for_states: Option<usize>,
    /// Notes on the inputs, which join the report's opening.
    notes: Vec<String>,
    product: Option<Product>,
}

impl Job {
    fn run(&mut self, command: &JobCommand) -> Result<Report> {
        let mut report = command.run(self)?;
        report.notes.append(&mut self.notes);
        if self.timings {
            report.timings = self.progress.timings();
        }
        Ok(report)
    }
}

/// Runs a command line, whose first word is the program's name, and returns the exit status. It takes
/// over the process's signals, so call it before any thread is started.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    match run(words.into_iter().collect()) {
        Ok(Verdict::Failed) => 1,
        Ok(Verdict::Inconclusive) => 3,
        Ok(_) => 0,
        Err(error) => {
            let _ = writeln!(anstream::stderr(), "overfly: {}", spelling::explain(&error, FLAGS));
            2
        }
    }
}

fn run(words: Vec<OsString>) -> Result<Verdict> {
    let (Arguments { command, output }, given) =
        given::parse(&words).unwrap_or_else(|error| error.exit());
    let command = match command {
        Command::Job(command) => command,
        Command::Completions(arguments) => {
            return print(&arguments.script()).map(|()| Verdict::Passed);
        }
        Command::Manual => return print(&commands::manual_page()?).map(|()| Verdict::Passed),
    };
    signals::watch().context("cannot watch for signals")?;
    // As a member of the pool, this thread hands out work without going to sleep.
    let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    let mut job = Job { given, spelling: FLAGS, timings: output.timings, ..Job::default() };
    let delivery = Delivery::claim(&output, &mut job.files)?;
    let bar = bar::show(&job.progress);
    let outcome = job.run(&command);
    drop(bar);
    let report = Report { invocation: Some(invocation::invocation(words)), ..outcome? };
    match delivery.format {
        _ if delivery.out.is_some() => {}
        // What reads the other output from a pipe must get nothing else.
        format if job.files.has_standard_output() => {
            io::stderr().write_all(report.render(format).as_bytes())?
        }
        Format::Text => print(report.render_coloured().as_bytes())?,
        format => print(report.render(format).as_bytes())?,
    }
    delivery.write(&report)?;
    Ok(report.verdict())
}

/// Colours reach only a terminal that wants them. A reader that has gone is no error.
fn print(bytes: &[u8]) -> Result<()> {
    let mut stream = anstream::stdout().lock();
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}
