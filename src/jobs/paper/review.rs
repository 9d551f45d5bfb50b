//! The job: the theorems on the paper's set, its figures, and its errata.

use super::errata::Erratum;
use super::escapes::{Escape, escapes};
use super::evidence::errata;
use super::printed::printed_start;
use super::section_5::{Figures, Minimum, roots};
use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::dynamics::Problem;
use crate::jobs::minima::{self, Minima};
use crate::jobs::verdict::Verdict;
use crate::jobs::verify::{self, Verification};

/// How to audit the paper.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Count the known errata as failures.
    pub strict: bool,
    /// For `verify` on the paper's set. Its progress is that of the whole job.
    pub verify: verify::Settings,
}

/// What became of the paper's claims.
#[derive(Clone, Debug)]
pub struct Review {
    /// The theorems on its set.
    pub verification: Verification,
    /// Every critical point of E on the line.
    pub minima: Minima,
    /// Its example, unless E lacks the three critical points that this needs.
    pub example: Option<Example>,
}

/// The example of section 5, computed again.
#[derive(Clone, Debug)]
pub struct Example {
    /// Its numbers.
    pub figures: Figures,
    /// Where overfly ends, for each k tried.
    pub escapes: Vec<Escape>,
    /// The known errata.
    pub errata: Vec<Erratum>,
    /// Whether they count as failures.
    pub strict: bool,
}

impl Example {
    /// The first erratum that its computation does not confirm.
    pub fn unconfirmed(&self) -> Option<&Erratum> {
        self.errata.iter().find(|erratum| erratum.confirmed() == Some(false))
    }

    /// Failed if an erratum is not confirmed or the errata count as failures, and else passed.
    pub fn errata_verdict(&self) -> Verdict {
        if self.strict || self.unconfirmed().is_some() { Verdict::Failed } else { Verdict::Passed }
    }

    /// Failed if the figures or the errata are, and else passed.
    pub fn verdict(&self) -> Verdict {
        Verdict::overall([self.figures.verdict(), self.errata_verdict()])
    }
}

impl Review {
    /// Failed if any check failed, else inconclusive if any is, else passed.
    pub fn verdict(&self) -> Verdict {
        let example = self.example.as_ref().map_or(Verdict::Failed, Example::verdict);
        Verdict::overall([self.verification.verdict(), self.minima.verdict(), example])
    }
}

/// Verifies the theorems on the paper's set, recomputes its figures, and confirms its errata.
pub fn run(problem: &Problem, settings: &Settings) -> Result<Review> {
    let samples = printed_start().len();
    require!(
        problem.shape().weights() == 1 && problem.set().samples() == samples,
        Unsupported,
        "the paper's example has one weight and {samples} samples"
    );
    let progress = &settings.verify.progress;
    let verification = verify::run(problem, &settings.verify)?;
    let minima = minima::minima(
        problem,
        &minima::Settings { progress: progress.clone(), ..Default::default() },
    )?;
    let example = example(problem, &minima, settings.strict, progress)?;
    Ok(Review { verification, minima, example })
}

fn example(
    problem: &Problem,
    minima: &Minima,
    strict: bool,
    progress: &Progress,
) -> Result<Option<Example>> {
    progress.begin("runs", 0);
    let [x_a, maximum, x_b] = roots(problem)[..] else { return Ok(None) };
    let [a, _, b] = &minima.points[..] else { return Ok(None) };
    let figures =
        Figures::of(problem, &Minimum { x: x_a, proved: a }, &Minimum { x: x_b, proved: b })?;
    let escapes = escapes(problem, x_a, maximum, progress)?;
    let errata = errata(problem, &figures, &escapes)?;
    Ok(Some(Example { figures, escapes, errata, strict }))
}
