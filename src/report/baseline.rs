//! A report against a baseline, and as one.

use super::{Check, Report, Verdict};
use crate::base::error::{Result, refuse, require};
use crate::base::words::{brief, counted};
use crate::dynamics::Problem;
use crate::io::baseline::{Baseline, Growth, Origin};

impl Origin {
    /// Of a command's run on this problem.
    pub fn new(command: &str, problem: &Problem) -> Self {
        Self {
            command: command.into(),
            data: problem.set().digest(),
            network: problem.shape().to_string(),
            model: problem.model().settings(),
        }
    }
}

impl Report {
    /// Adds the check `baseline`, which fails if a measure has grown past `ratio` times its baseline,
    /// and past rounding. `origin` is this report's own.
    pub fn hold_to(&mut self, baseline: &Baseline, origin: &Origin, ratio: f64) -> Result<()> {
        baseline.require_same(origin)?;
        require!(ratio >= 1.0, Setting, "{Ratio} must be at least 1"; Ratio);
        let check = match baseline.growth(&self.measures) {
            Growth::Nothing => {
                Check::new("baseline", Verdict::Vacuous, "the baseline holds no measure")
            }
            Growth::Missing(measure) if self.verdict() != Verdict::Passed => Check::new(
                "baseline",
                Verdict::Inconclusive,
                format!("this run did not measure {}", measure.name),
            ),
            Growth::Missing(measure) => refuse!(
                Mismatch,
                "the baseline has {:?}, and this run does not; use its settings, or make a new one with {SaveBaseline}",
                measure.name;
                SaveBaseline
            ),
            Growth::Largest { factor, before, now } => {
                let detail = format!(
                    "largest growth among {}: {} is {}, and was {} (rounding floor {})",
                    counted(baseline.measures().len(), "measure"),
                    now.name,
                    brief(now.value),
                    brief(before.value),
                    brief(before.floor)
                );
                Check::measured("baseline", factor, ratio, detail)
            }
        };
        self.checks.push(check);
        Ok(())
    }

    /// The baseline of this report if it passed. One that did not gets a note instead.
    pub fn make_baseline(&mut self, origin: Origin) -> Option<Baseline> {
        if self.verdict() != Verdict::Passed {
            self.notes.push("No baseline was written, as this run did not pass.".into());
            return None;
        }
        Some(Baseline::new(origin, &self.measures))
    }
}
