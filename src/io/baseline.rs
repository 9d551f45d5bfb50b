//! Drifts and errors kept from an earlier run, for CI to compare against.

use super::source;
use crate::base::error::{Result, in_file, require};
use crate::base::limits;
use crate::base::words::name;
use crate::jobs::audit::Scheme;
use crate::model::ModelSettings;
use serde::{Deserialize, Serialize};
use std::path::Path;

const FORMAT: &str = "overfly-baseline";
const VERSION: u32 = 2;
/// A reader of this version takes any baseline for one of the paper's model, so only those have it.
const PAPERS_VERSION: u32 = 1;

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

/// The name of an audit's drift.
pub fn drift_name(k: f64) -> String {
    format!("drift at k = {k}")
}

/// The name of an audit's error against a scheme, or else against the true flow.
pub fn error_name(scheme: Option<Scheme>) -> String {
    match scheme {
        Some(Scheme { method, chart }) => {
            format!("error against --method {} --chart {}", name(&method), name(&chart))
        }
        None => "error against the true flow".into(),
    }
}

/// What a baseline is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The command that measured it.
    pub command: String,
    /// The [`digest`](crate::data::TrainingSet::digest) of the training set.
    pub data: String,
    /// The widths of the layers, as `4-6-3`.
    pub network: String,
    /// Its model. A file that names none is about the paper's.
    #[serde(default)]
    pub model: ModelSettings,
}

/// The measures of one run, and what it ran on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    format: String,
    version: u32,
    #[serde(flatten)]
    origin: Origin,
    measures: Vec<Measure>,
}

/// What became of a baseline's measures in a later run.
pub enum Growth<'a> {
    /// The baseline has none.
    Nothing,
    /// The run lacks this one.
    Missing(&'a Measure),
    /// The one that has grown most.
    Largest { factor: f64, before: &'a Measure, now: &'a Measure },
}

impl Baseline {
    pub(crate) fn new(origin: Origin, measures: &[Measure]) -> Self {
        let is_finite = |measure: &&Measure| measure.value.is_finite() && measure.floor.is_finite();
        let measures = measures.iter().filter(is_finite).cloned().collect();
        let version = if origin.model.is_papers() { PAPERS_VERSION } else { VERSION };
        Self { format: FORMAT.into(), version, origin, measures }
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

    /// Its measures.
    pub fn measures(&self) -> &[Measure] {
        &self.measures
    }

    /// The drift that an audit at this k may show before it has grown past `ratio` times this baseline's.
    pub fn allowed_drift(&self, k: f64, ratio: f64) -> Option<f64> {
        let name = drift_name(k);
        Some(ratio * self.measures.iter().find(|measure| measure.name == name)?.value)
    }

    /// Refuses a baseline that another command made, or that was made from other data or under another model.
    pub fn require_same(&self, origin: &Origin) -> Result<()> {
        require!(
            self.origin.command == origin.command,
            Mismatch,
            "the baseline was made by {:?}, not by {}; make one with {SaveBaseline}",
            self.origin.command,
            origin.command;
            SaveBaseline
        );
        require!(
            self.origin.data == origin.data && self.origin.network == origin.network,
            Mismatch,
            "the baseline was made from other data or another network; make one with {SaveBaseline}";
            SaveBaseline
        );
        let own = &self.origin.model;
        require!(
            *own == origin.model || own.is_papers() && origin.model.is_papers(),
            Mismatch,
            "the baseline was made under another model; make one with {SaveBaseline}";
            SaveBaseline
        );
        Ok(())
    }

    pub(crate) fn growth<'a>(&'a self, later: &'a [Measure]) -> Growth<'a> {
        let mut largest = Growth::Nothing;
        for before in &self.measures {
            let Some(now) = later.iter().find(|now| now.name == before.name) else {
                return Growth::Missing(before);
            };
            // The floor is the baseline's: a run that turns coarser must not excuse itself.
            let factor = now.value / before.value.max(before.floor).max(f64::MIN_POSITIVE);
            let is_larger = match largest {
                Growth::Largest { factor: most, .. } => factor > most || factor.is_nan(),
                _ => true,
            };
            if is_larger {
                largest = Growth::Largest { factor, before, now };
            }
        }
        largest
    }
}
