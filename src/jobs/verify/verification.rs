//! The job: the proofs, and then the measured runs.

use super::identities::{self, Proofs};
use super::{Evidence, Production, Subject, Unmeasured, measure};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::base::range::require_positive;
use crate::base::setting::Setting;
use crate::dynamics::Problem;
use crate::jobs::examples::Examples;
use crate::jobs::verdict::Verdict;

/// The proofs run the network on dual numbers, which doubles it.
const NETWORK_COPIES: usize = 2;

/// How to verify.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The observer's rate in the measured runs. `None` chooses one that suits the data.
    pub k: Option<f64>,
    /// For the random states.
    pub seed: u64,
    /// Where progress is reported.
    pub progress: Progress,
}

/// What became of the theorems.
#[derive(Clone, Debug)]
pub struct Verification {
    /// The identities, for all states.
    pub proofs: Proofs,
    /// The same along runs in `f64`.
    pub evidence: std::result::Result<Evidence, Unmeasured>,
    /// The simplest integrals and laws.
    pub examples: Examples,
}

impl Verification {
    /// Failed if any check failed, else inconclusive if any is, else passed.
    pub fn verdict(&self) -> Verdict {
        let measured = self.evidence.as_ref().map_or(Verdict::Inconclusive, Evidence::verdict);
        Verdict::overall([self.proofs.verdict(), measured])
    }
}

/// Proves and measures the theorems for this crate's field.
pub fn run(problem: &Problem, settings: &Settings) -> Result<Verification> {
    run_subject(problem, &Production, settings)
}

/// The same for any variant of the field.
pub fn run_subject(
    problem: &Problem,
    subject: &impl Subject,
    settings: &Settings,
) -> Result<Verification> {
    require_positive(Setting::K, settings.k)?;
    problem.require_flow(None, settings.k.is_some())?;
    problem.require_memory(NETWORK_COPIES, "verifying")?;
    let progress = &settings.progress;
    progress.begin("prove", 0);
    let proofs = identities::prove(problem, subject, settings.seed, progress);
    progress.proceed()?;
    let evidence = measure::measure(problem, subject, settings.k, settings.seed, progress);
    progress.proceed()?;
    Ok(Verification { proofs, evidence, examples: Examples::of(problem) })
}
