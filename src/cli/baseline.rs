//! `--baseline` and `--save-baseline`.

use super::Job;
use super::files::Destination;
use super::inputs::positive;
use anyhow::{Context, Result};
use overfly::flow::Problem;
use overfly::report::{Baseline, Origin, Report};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Baselines")]
pub struct Baselines {
    /// Fail if drift or error grew since this baseline
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Keep this run's drift and error as a baseline, if it passes
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// The growth that --baseline allows
    #[arg(long, default_value = "2", value_parser = positive, requires = "baseline")]
    ratio: f64,
}

pub struct Opened {
    earlier: Option<(Baseline, String)>,
    destination: Option<Destination>,
    ratio: f64,
}

impl Baselines {
    pub fn open(&self, job: &mut Job) -> Result<Opened> {
        let destination = job.files.claim_text(&self.save_baseline, &["json"])?;
        let read = |path: &PathBuf| {
            anyhow::Ok((Baseline::read(job.files.input(path)?)?, path.display().to_string()))
        };
        Ok(Opened {
            earlier: self.baseline.as_ref().map(read).transpose()?,
            destination,
            ratio: self.ratio,
        })
    }
}

impl Opened {
    pub fn allowed_drift(&self, k: f64) -> Option<f64> {
        self.earlier.as_ref().and_then(|(earlier, _)| earlier.allowed_drift(k, self.ratio))
    }

    /// Runs the job between the refusal of a foreign baseline and the comparison with a fitting one.
    pub fn around(
        self,
        command: &str,
        problem: &Problem,
        job: impl FnOnce() -> overfly::Result<Report>,
    ) -> Result<Report> {
        if self.earlier.is_none() && self.destination.is_none() {
            return Ok(job()?);
        }
        let origin = Origin::new(command, problem);
        if let Some((earlier, name)) = &self.earlier {
            earlier.require_same(&origin).context(name.clone())?;
        }
        let mut report = job()?;
        if let Some((earlier, name)) = self.earlier {
            report.hold_to(&earlier, &origin, self.ratio).context(name)?;
        }
        if let Some(destination) = self.destination
            && let Some(baseline) = report.make_baseline(origin)
        {
            destination.write_text(&baseline.to_json())?;
        }
        Ok(report)
    }
}
