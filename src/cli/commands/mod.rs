//! The commands: each turns its arguments into library calls and files.

mod flows;
mod proofs;
mod theorems;
mod training;

use super::{Arguments, Job};
use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use overfly::report::Report;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Job(Box<JobCommand>),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  overfly completions bash")]
    Completions(Completions),
    /// Print the manual page, in roff
    #[command(alias = "man", after_help = "Example:\n  overfly manual")]
    Manual,
}

#[derive(Subcommand)]
pub enum JobCommand {
    /// Audit the paper's theorems and printed figures
    #[command(after_help = "Example:\n  overfly paper --out paper.html")]
    Paper(theorems::Paper),
    /// Prove and measure the theorems on your training set and network
    #[command(
        after_help = "Example:\n  overfly verify examples/iris.csv --standardize --bias --hidden 6,3"
    )]
    Verify(theorems::Verify),
    /// Find Ker G exactly, and say why the rank is what it is
    #[command(after_help = "Example:\n  overfly kernel examples/iris.csv --basis basis.json")]
    #[command(mut_arg("seed", hidden))]
    Kernel(theorems::Kernel),
    /// Run a flow under an integrator
    #[command(
        after_help = "Example:\n  overfly simulate examples/iris.csv --k 0.5 --method rk4 --save run.npz"
    )]
    Simulate(flows::Simulate),
    /// Check a run that your own code produced
    #[command(
        after_help = "Example:\n  overfly audit examples/paper.csv examples/paper-run.csv --k 0.1"
    )]
    #[command(mut_arg("seed", hidden))]
    Audit(flows::Audit),
    /// Compare the integrators in drift, error and order
    #[command(after_help = "Example:\n  overfly drift examples/paper.csv --k 0.1")]
    Drift(flows::Drift),
    /// Find the minima of E, with a guarantee
    #[command(
        after_help = "Example:\n  overfly minima examples/paper.csv --digits 30 --certificate minima.json"
    )]
    Minima(proofs::Minima),
    /// Re-establish a certificate's claims without trusting the code that found them
    #[command(after_help = "Example:\n  overfly check proofs/paper.json --data examples/paper.csv")]
    Check(proofs::Check),
    /// Train by overfly, DCBP or a baseline
    #[command(
        after_help = "Example:\n  overfly train examples/xor.csv --hidden 2 --bias --method overfly --save xor.npz"
    )]
    Train(training::Train),
    /// Find out whether a method really helps, at equal cost
    #[command(
        after_help = "Example:\n  overfly compare examples/parity3.csv --hidden 3 --bias --starts 50"
    )]
    Compare(training::Compare),
    /// Find redundant hidden units, and how fast the network will leave their flat minimum
    #[command(
        after_help = "Example:\n  overfly plateau examples/parity3.csv --init examples/parity3-plateau.json"
    )]
    #[command(mut_arg("seed", hidden))]
    Plateau(training::Plateau),
}

/// For a shared option that a command only knows in order to refuse it.
fn hidden(option: clap::Arg) -> clap::Arg {
    option.hide(true)
}

impl JobCommand {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        match self {
            Self::Paper(command) => command.run(job),
            Self::Verify(command) => command.run(job),
            Self::Kernel(command) => command.run(job),
            Self::Simulate(command) => command.run(job),
            Self::Audit(command) => command.run(job),
            Self::Drift(command) => command.run(job),
            Self::Minima(command) => command.run(job),
            Self::Check(command) => command.run(job),
            Self::Train(command) => command.run(job),
            Self::Compare(command) => command.run(job),
            Self::Plateau(command) => command.run(job),
        }
    }
}

#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn script(&self) -> Vec<u8> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "overfly", &mut script);
        script
    }
}

/// One page, with a section for each command.
pub fn manual_page() -> Result<Vec<u8>> {
    let mut page = Vec::new();
    let mut whole = Arguments::command().disable_help_subcommand(true);
    let commands: Vec<clap::Command> = whole.get_subcommands().cloned().collect();
    whole.build();
    let top = clap_mangen::Man::new(whole);
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    page.extend(
        format!(
            ".SH EXIT STATUS\n{}\n",
            super::EXIT_STATUS.rsplit(": ").next().unwrap_or_default()
        )
        .bytes(),
    );
    for command in commands {
        let name = format!("overfly {}", command.get_name());
        let manual = clap_mangen::Man::new(command.bin_name(&name));
        let mut section = Vec::new();
        manual.render_description_section(&mut section)?;
        manual.render_synopsis_section(&mut section)?;
        manual.render_options_section(&mut section)?;
        manual.render_extra_section(&mut section)?;
        page.extend(
            format!(
                ".SH {}\n{}",
                name.to_uppercase(),
                String::from_utf8(section)?.replace(".SH ", ".SS ")
            )
            .bytes(),
        );
    }
    Ok(page)
}
