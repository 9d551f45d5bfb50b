//! Arguments, files, progress and exit codes. Nothing else in the crate prints.

mod bar;
mod baseline;
mod commands;
mod files;
mod inputs;
mod invocation;
mod signals;
mod sink;
mod spelling;

use anyhow::{Context, Result};
use clap::Parser;
use commands::Command;
use files::Files;
use overfly::Progress;
use overfly::report::{Format, Report, Verdict};
use spelling::choice;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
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

#[derive(clap::Args)]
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

/// What a command is given besides its arguments.
pub struct Job {
    progress: Progress,
    files: Files,
    timings: bool,
    /// Notes on the inputs, which join the report's opening.
    notes: Vec<String>,
}

pub fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(Verdict::Failed) => ExitCode::from(1),
        Ok(Verdict::Inconclusive) => ExitCode::from(3),
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(anstream::stderr(), "overfly: {}", spelling::explain(&error));
            ExitCode::from(2)
        }
    }
}

fn run(Arguments { command, output }: Arguments) -> Result<Verdict> {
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
    let mut job = Job {
        progress: Progress::default(),
        files: Files::default(),
        timings: output.timings,
        notes: Vec::new(),
    };
    let format = output.format();
    let out = job.files.claim_text(&output.out, endings(format))?;
    let plot = job.files.claim(&output.plot, &["svg"])?;
    let bar = bar::show(&job.progress);
    let outcome = command.run(&mut job);
    drop(bar);
    let mut report: Report = outcome?;
    report.notes.append(&mut job.notes);
    report.invocation = Some(invocation::invocation(std::env::args_os()));
    if output.timings {
        report.timings = job.progress.timings();
    }
    match out {
        Some(out) => out.write_text(&report.render(format))?,
        // What reads the other output from a pipe must get nothing else.
        None if job.files.has_standard_output() => {
            io::stderr().write_all(report.render(format).as_bytes())?
        }
        None if format == Format::Text => print(report.render_coloured().as_bytes())?,
        None => print(report.render(format).as_bytes())?,
    }
    if let Some(plot) = plot {
        let empty = overfly::report::Figure {
            title: "This report has nothing to draw".into(),
            ..Default::default()
        };
        plot.write_text(&report.figures.first().unwrap_or(&empty).to_svg())?;
    }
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
