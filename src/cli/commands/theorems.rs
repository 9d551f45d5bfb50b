//! `paper`, `verify` and `kernel`.

use super::proofs::ProofFiles;
use crate::cli::inputs::{Data, positive};
use crate::cli::{Job, Product};
use anyhow::Result;
use overfly::kernel::Basis;
use overfly::report::Report;
use overfly::{paper, rank, verify};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Paper {
    /// Count the known errata as failures
    #[arg(long)]
    strict: bool,
    /// For the random states of the verification
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    proofs: ProofFiles,
}

impl Paper {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        let proofs = self.proofs.claim(job)?;
        let problem = paper::problem()?;
        let verify = verify::Settings { k: None, seed: self.seed, progress: job.progress.clone() };
        let review = paper::run(&problem, &paper::Settings { strict: self.strict, verify })?;
        let mut report = review.report(&problem, job.spelling);
        proofs.deliver(&problem, &review.minima.witnesses, job, &mut report);
        Ok(report)
    }
}

#[derive(clap::Args)]
pub struct Verify {
    /// The observer's rate in the measured runs [default: chosen from the data]
    #[arg(long, value_parser = positive)]
    k: Option<f64>,
    /// Take the network's shape from this state file
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    proofs: ProofFiles,
}

impl Verify {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        let proofs = self.proofs.claim(job)?.with_theorems();
        let (problem, _) = self.data.load(self.init.as_deref(), job)?;
        proofs.admit(&problem)?;
        let settings =
            verify::Settings { k: self.k, seed: self.data.seed, progress: job.progress.clone() };
        let mut report = verify::run(&problem, &settings)?.report(&problem, job.spelling);
        proofs.deliver(&problem, &[], job, &mut report);
        Ok(report)
    }
}

#[derive(clap::Args)]
pub struct Kernel {
    /// Write the reduced-echelon basis as JSON
    #[arg(long, value_name = "FILE")]
    basis: Option<PathBuf>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    proofs: ProofFiles,
}

impl Kernel {
    pub fn run(&self, job: &mut Job) -> Result<Report> {
        job.given.require_effect_on_kernel()?;
        let destination = job.files.claim_text(&self.basis, &["json"])?;
        let proofs = self.proofs.claim(job)?;
        let (problem, _) = self.data.load(None, job)?;
        proofs.admit(&problem)?;
        if let Some(destination) = destination {
            let basis = Basis::of(&problem.set().rows(), problem.reduction())?;
            job.progress.begin("write", 0);
            destination.write(|writer| basis.write_json(writer))?;
        }
        job.progress.begin("explain", 0);
        let mut report = rank::run(&problem).report(&problem, job.spelling);
        proofs.deliver(&problem, &[], job, &mut report);
        job.product = Some(Product::Kernel(problem));
        Ok(report)
    }
}
