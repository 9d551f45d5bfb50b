//! `minima` and `check`, and the proof files that several commands write.

use super::training::{self, Loaded};
use crate::cli::Job;
use crate::cli::files::Destination;
use crate::cli::inputs::{Data, Reading, positive};
use crate::cli::spelling::choice;
use anyhow::{Context, Result};
use num_rational::BigRational;
use overfly::certificate::Claim;
use overfly::check::Question;
use overfly::data::parse_number;
use overfly::flow::Problem;
use overfly::minima::Witness;
use overfly::report::Report;
use overfly::state::state_arrays;
use overfly::{certify, coq, minima};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Proofs")]
pub struct ProofFiles {
    /// Write a certificate that `overfly check` re-establishes
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    /// Write a Coq script of the kernel, with the theorems on it (verify) or any one-weight enclosures
    #[arg(long, value_name = "FILE.v")]
    coq: Option<PathBuf>,
}

pub struct Proofs {
    certificate: Option<Destination>,
    coq: Option<Destination>,
    /// Whether the Coq script applies the theorems to the kernel.
    has_theorems: bool,
}

impl ProofFiles {
    pub fn claim(&self, job: &mut Job) -> Result<Proofs> {
        Ok(Proofs {
            certificate: job.files.claim_text(&self.certificate, &["json"])?,
            coq: job.files.claim_text(&self.coq, &["v"])?,
            has_theorems: false,
        })
    }
}

impl Proofs {
    pub fn with_theorems(self) -> Self {
        Self { has_theorems: true, ..self }
    }

    /// Refuses data that is too large for these files, before the work begins.
    pub fn admit(&self, problem: &Problem) -> Result<()> {
        self.certificate.iter().try_for_each(|_| certify::require_room(problem))?;
        Ok(self.coq.iter().try_for_each(|_| coq::require_small(problem))?)
    }

    /// Writes the kernel's claim and those of these witnesses. A file that cannot be written is an
    /// inconclusive check of `report`, which is worth delivering without it.
    pub fn deliver(self, problem: &Problem, witnesses: &[Witness], job: &Job, report: &mut Report) {
        let script = || match self.has_theorems {
            true => coq::theorems(problem),
            false => coq::script(problem, witnesses),
        };
        if let Some(Err(cause)) = self.coq.map(|file| file.write_text(&script()?)) {
            report.checks.push(certify::not_written("coq", format_args!("{cause:#}")));
        }
        let written =
            self.certificate.map(|file| write_certificate(&file, problem, witnesses, job));
        if let Some(Err(cause)) = written {
            report.checks.push(certify::not_written("certificate", format_args!("{cause:#}")));
        }
    }
}

fn write_certificate(
    file: &Destination,
    problem: &Problem,
    witnesses: &[Witness],
    job: &Job,
) -> Result<()> {
    job.progress.begin("write", 0);
    let mut claims = vec![Claim::Kernel(certify::kernel_claim(problem))];
    claims.extend(certify::claims(problem, witnesses));
    file.write_text(&certify::to_json(&certify::certificate(problem, claims))?)
}

#[derive(clap::Args)]
pub struct Minima {
    /// Decimals in each enclosure, up to 1000
    #[arg(long, default_value_t = 20)]
    digits: u32,
    /// With several weights, search each in [-R, R]
    #[arg(long = "box", value_name = "R", default_value = "10", value_parser = parse_number)]
    radius: BigRational,
    /// How far apart the bounds of the least cost may stay
    #[arg(long, default_value = "1e-6", value_parser = positive)]
    gap: f64,
    /// With several weights, list every critical point in the box
    #[arg(long, conflicts_with = "init")]
    all: bool,
    /// The most boxes to examine [default: about half a minute's worth]
    #[arg(long, value_name = "BOXES")]
    budget: Option<u64>,
    /// Prove that a critical point lies near these weights, for any smooth model
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    /// Leave out the samples that `train` held out with this share and the same --seed
    #[arg(long, value_name = "SHARE", value_parser = positive, requires = "init")]
    validation: Option<f64>,
    /// Write the best weights, or the point near --init, as .npz or .json
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    proofs: ProofFiles,
}

impl Minima {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        let save = job.files.claim(&self.save, &["npz", "json"])?;
        let proofs = self.proofs.claim(job)?;
        let (problem, start) = match self.init.as_deref() {
            // Trained weights are near a critical point only of the samples that they were trained on.
            Some(init) => {
                let Loaded { problem, start, .. } =
                    training::load(&self.data, Some(init), self.validation, job)?;
                (problem, start)
            }
            None => (self.data.load(None, job)?.0, None),
        };
        job.given.require_effect_on_minima(&problem)?;
        proofs.admit(&problem)?;
        let Self { digits, gap, all, budget, .. } = *self;
        let radius = self.radius.clone();
        let witnesses = proofs.certificate.is_some();
        let progress = job.progress.clone();
        let settings = minima::Settings {
            digits,
            radius,
            gap,
            all,
            budget,
            witnesses,
            seed: self.data.seed,
            progress,
        };
        let found = match start {
            Some(start) => minima::near(&problem, &start, &settings)?,
            None => minima::minima(&problem, &settings)?,
        };
        let mut report = found.report(&problem, job.spelling);
        match (save, found.weights()) {
            (Some(save), Some(weights)) => {
                save.write_arrays(&state_arrays(problem.set(), problem.model(), &weights))?
            }
            (Some(_), None) => {
                report.checks.push(certify::not_written("save", "no one point was proved"))
            }
            (None, _) => {}
        }
        proofs.deliver(&problem, &found.witnesses, job, &mut report);
        Ok(report)
    }
}

#[derive(clap::Args)]
pub struct Check {
    /// The certificate
    certificate: PathBuf,
    /// Confirm that the claims are about this training set, read with the options below
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Fail unless the certificate settles these claims
    #[arg(long, value_name = "CLAIM", value_delimiter = ',', value_parser = choice::<Question>())]
    require: Vec<Question>,
    /// Refuse a certificate that takes more operations to check; 1e7 are about a second
    #[arg(long, value_name = "OPERATIONS", default_value = "5e10", value_parser = positive)]
    work: f64,
    #[command(flatten)]
    reading: Reading,
}

impl Check {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        anyhow::ensure!(
            self.data.is_some() || !self.reading.is_given(),
            "the options for reading a training set have no effect without --data; give it, or leave them out"
        );
        job.progress.begin("read", 0);
        let certificate = certify::read(job.files.input(&self.certificate)?)?;
        let expected = self
            .data
            .as_ref()
            .map(|path| {
                let set = self.reading.read(path, job)?;
                anyhow::Ok(certify::prepare(set, &self.reading.setup(), &certificate)?)
            })
            .transpose()?;
        let settings = certify::Settings { work: self.work, progress: job.progress.clone() };
        let checked = certify::recheck(&certificate, expected.as_ref(), &settings)
            .with_context(|| self.certificate.display().to_string())?;
        Ok(checked.requiring(&self.require).report(job.spelling))
    }
}
