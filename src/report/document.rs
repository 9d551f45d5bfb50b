//! The report itself.

use super::{Check, Figure};
use crate::base::words::{brief, counted};
use crate::io::baseline::Measure;
use crate::jobs::verdict::Verdict;
use crate::model::Model;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};
use strum::VariantArray;

/// The version of the program that writes a report.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What was read.
#[derive(Clone, Debug, Serialize)]
pub struct DataSummary {
    /// The training set's name.
    pub name: String,
    /// N.
    pub samples: usize,
    /// n, counting the bias.
    pub features: usize,
    /// Whether the last of those is the bias.
    pub bias: bool,
    /// The network's outputs.
    pub outputs: usize,
    /// The exact rank of D.
    pub rank: usize,
    /// N - rank.
    pub integrals: usize,
    /// The widths of the layers, as `4-6-3`.
    pub network: String,
    /// [`TrainingSet::digest`](crate::data::TrainingSet::digest), as a certificate has it.
    pub digest: String,
    /// Its activations, loss and decay, or `None` if the report holds for every model.
    #[serde(serialize_with = "as_settings")]
    pub model: Option<Model>,
}

fn as_settings<S: Serializer>(model: &Option<Model>, serializer: S) -> Result<S::Ok, S::Error> {
    model.as_ref().map(Model::settings).serialize(serializer)
}

impl DataSummary {
    fn sentence(&self) -> String {
        let features = counted(self.features - usize::from(self.bias), "feature");
        let sizes = [
            counted(self.samples, "sample"),
            features + if self.bias { " and a bias" } else { "" },
            counted(self.outputs, "output"),
        ];
        let model = match &self.model {
            Some(model) => format!("network {}: {model}", self.network),
            None => "any network and loss, since only the features and the bias count".into(),
        };
        format!(
            "{}: {}; rank {}, {}; {model}.",
            self.name,
            sizes.join(", "),
            self.rank,
            counted(self.integrals, "integral"),
        )
    }
}

/// Results for a person to read; the JSON has them as numbers under keys of their own.
#[derive(Clone, Debug)]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// The heading of each column.
    pub columns: Vec<String>,
    /// The cells.
    pub rows: Vec<Vec<String>>,
}

/// Everything that a job found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The command that makes this kind of report.
    pub command: String,
    /// The command line or the call that made this one, if a front end gives it.
    pub invocation: Option<String>,
    /// What was read.
    pub data: Option<DataSummary>,
    /// How it was read, and what was chosen.
    pub notes: Vec<String>,
    /// The claims and their verdicts.
    pub checks: Vec<Check>,
    /// Results for reading.
    pub tables: Vec<Table>,
    /// Results for scripts: further keys of the JSON.
    pub results: Map<String, Value>,
    /// Pictures, the main one first.
    pub figures: Vec<Figure>,
    /// The figures that a baseline watches.
    pub measures: Vec<Measure>,
    /// Seconds in each stage, if they were asked for.
    pub timings: Vec<(&'static str, f64)>,
}

impl Report {
    pub(crate) fn new(command: &str) -> Self {
        Self { command: command.into(), ..Self::default() }
    }

    pub(crate) fn set(&mut self, key: &str, value: impl Serialize) {
        self.results.insert(key.into(), json!(value));
    }

    pub(crate) fn add_table<const COLUMNS: usize>(
        &mut self,
        title: &str,
        columns: [&str; COLUMNS],
        rows: impl IntoIterator<Item = [String; COLUMNS]>,
    ) {
        let rows: Vec<Vec<String>> = rows.into_iter().map(Vec::from).collect();
        if !rows.is_empty() {
            self.tables.push(Table {
                title: title.into(),
                columns: columns.map(String::from).into(),
                rows,
            });
        }
    }

    /// The check with this id.
    pub fn check(&self, id: &str) -> Option<&Check> {
        self.checks.iter().find(|check| check.id == id)
    }

    /// Failed if any check failed, else inconclusive if any is, else passed.
    pub fn verdict(&self) -> Verdict {
        Verdict::overall(self.checks.iter().map(|check| check.verdict))
    }

    /// The verdict in a heading. Results that were held to nothing have not passed.
    pub(super) fn headline(&self) -> Verdict {
        let is_summary = |check: &Check| check.verdict == Verdict::Summary;
        let has_no_check = !self.checks.is_empty() && self.checks.iter().all(is_summary);
        if has_no_check { Verdict::Summary } else { self.verdict() }
    }

    /// What it takes to make the report again, each under its name.
    pub(super) fn provenance(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("version", Some(VERSION.into())),
            ("command", self.invocation.clone()),
            ("data digest", self.data.as_ref().map(|data| data.digest.clone())),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// As in `3 proved, 1 failed`.
    pub(super) fn tally(&self) -> String {
        if self.headline() == Verdict::Summary {
            return "nothing was checked".into();
        }
        let part = |&verdict: &Verdict| {
            let count = self.checks.iter().filter(|check| check.verdict == verdict).count();
            (count > 0).then(|| format!("{count} {}", verdict.word()))
        };
        Verdict::VARIANTS.iter().filter_map(part).collect::<Vec<_>>().join(", ")
    }

    /// What was read and how, in sentences.
    pub(super) fn opening(&self) -> Vec<String> {
        self.data.iter().map(DataSummary::sentence).chain(self.notes.iter().cloned()).collect()
    }

    /// The tables, and last the timings.
    pub(super) fn all_tables(&self) -> Vec<Table> {
        let mut shown = Self { tables: self.tables.clone(), ..Self::default() };
        shown.add_table(
            "Timings",
            ["stage", "seconds"],
            self.timings.iter().map(|&(stage, seconds)| [stage.into(), brief(seconds)]),
        );
        shown.tables
    }

    /// The report as JSON, schema 1.
    pub fn to_json(&self) -> Value {
        let head = [
            ("schema", json!(1)),
            ("version", json!(VERSION)),
            ("command", json!(self.command)),
            ("invocation", json!(self.invocation)),
            ("verdict", json!(self.verdict())),
            ("data", json!(self.data)),
            ("notes", json!(self.notes)),
            ("checks", json!(self.checks)),
        ];
        let mut object: Map<String, Value> = head
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .chain(self.results.clone())
            .collect();
        if !self.timings.is_empty() {
            object.insert("timings".into(), self.timings.iter().copied().collect());
        }
        object.into()
    }
}
