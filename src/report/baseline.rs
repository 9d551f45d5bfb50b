//! Drifts and errors kept from an earlier run, for CI to compare against.

use super::{Check, Report, Verdict};
use crate::base::error::{Result, in_file, refuse, require};
use crate::base::limits;
use crate::base::words::{brief, counted};
use crate::io::source;
use serde::{Deserialize, Serialize};
use std::path::Path;

const FORMAT: &str = "overfly-baseline";
const VERSION: u32 = 1;

/// One figure that should not grow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measure {
    /// What was measured, and under which settings.
    pub name: String,
    /// Its size.
    pub value: f64,
    /// The size up to which it is rounding.
    pub floor: f64,
}

/// The measures of one run, and the data that it ran on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    format: String,
    version: u32,
    command: String,
    data: String,
    network: String,
    measures: Vec<Measure>,
}

impl Baseline {
    /// The baseline of a report on the set with this [`crate::model::TrainingSet::digest`].
    pub fn of(report: &Report, digest: &str) -> Self {
        let network = report.data.as_ref().map(|data| data.network.clone()).unwrap_or_default();
        let measures = report
            .measures
            .iter()
            .filter(|measure| measure.value.is_finite() && measure.floor.is_finite())
            .cloned()
            .collect();
        Self {
            format: FORMAT.into(),
            version: VERSION,
            command: report.command.clone(),
            data: digest.into(),
            network,
            measures,
        }
    }

    /// Reads a baseline file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        in_file(path.as_ref(), || {
            source::versioned(&source::bytes(path.as_ref(), limits::JSON_BYTES)?, FORMAT, VERSION)
        })
    }

    /// The text of a baseline file.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// Refuses a baseline that another command made, or that was made from other data.
    pub fn require_same(&self, command: &str, digest: &str, network: &str) -> Result<()> {
        require!(
            self.command == command,
            Mismatch,
            "the baseline was made by {:?}, not by {command}; make one with {SaveBaseline}",
            self.command;
            SaveBaseline
        );
        require!(
            self.data == digest && self.network == network,
            Mismatch,
            "the baseline was made from other data or another network; make one with {SaveBaseline}";
            SaveBaseline
        );
        Ok(())
    }

    /// A check that fails if a measure has grown past `ratio` times its baseline, and past rounding.
    pub fn compare(&self, report: &Report, digest: &str, ratio: f64) -> Result<Check> {
        self.require_same(&report.command, digest, &Self::of(report, digest).network)?;
        require!(ratio >= 1.0, Setting, "{Ratio} must be at least 1"; Ratio);
        let mut worst: Option<(f64, &Measure, &Measure)> = None;
        for before in &self.measures {
            let Some(now) = report.measures.iter().find(|now| now.name == before.name) else {
                if report.verdict() != Verdict::Passed {
                    return Ok(Check::new(
                        "baseline",
                        Verdict::Inconclusive,
                        format!("this run did not measure {}", before.name),
                    ));
                }
                refuse!(
                    Mismatch,
                    "the baseline has {:?}, and this run does not; use its settings, or make a new one with {SaveBaseline}",
                    before.name;
                    SaveBaseline
                );
            };
            // The floor is the baseline's: a run that turns coarser must not excuse itself.
            let growth = now.value / before.value.max(before.floor).max(f64::MIN_POSITIVE);
            if worst.is_none_or(|worst| growth > worst.0 || growth.is_nan()) {
                worst = Some((growth, before, now));
            }
        }
        let Some((growth, before, now)) = worst else {
            return Ok(Check::new("baseline", Verdict::Vacuous, "the baseline holds no measure"));
        };
        let count = counted(self.measures.len(), "measure");
        let name = &now.name;
        let detail = format!(
            "largest growth among {count}: {name} is {}, and was {} (rounding floor {})",
            brief(now.value),
            brief(before.value),
            brief(before.floor)
        );
        Ok(Check::measured("baseline", growth, ratio, detail))
    }
}
