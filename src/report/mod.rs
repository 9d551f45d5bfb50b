//! The one value that every command produces, and its renderings.

mod baseline;
mod figure;
pub(crate) mod of;
mod render;

pub use crate::jobs::verdict::{Measured, Verdict};
pub use baseline::{Baseline, Measure};
pub use figure::{Axis, Figure, Series, Style};

use crate::base::words::{brief, counted, significant};
use render::{html, junit, markdown, text};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// One claim and what became of it.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The name that scripts look for.
    pub id: String,
    /// The finding.
    pub verdict: Verdict,
    /// What was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// The most that `value` may be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<f64>,
    /// The finding in words; for a failure, where first and by how much.
    pub detail: String,
    /// Further keys of the JSON.
    #[serde(flatten)]
    pub extra: Map<String, Value>,
}

impl Check {
    pub(crate) fn new(id: &str, verdict: Verdict, detail: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            verdict,
            value: None,
            limit: None,
            detail: detail.into(),
            extra: Map::new(),
        }
    }

    /// Passes if `value` is within `limit`, which NaN never is.
    pub(crate) fn measured(id: &str, value: f64, limit: f64, detail: impl Into<String>) -> Self {
        Self::new(id, Measured { value, limit }.verdict(), detail).sized(value, limit)
    }

    pub(crate) fn sized(self, value: f64, limit: f64) -> Self {
        Self { value: Some(value), limit: Some(limit), ..self }
    }

    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.extra.insert(key.into(), json!(value));
        self
    }

    /// The value against the limit, as in `3e-12 ≤ 1e-8`.
    pub(crate) fn size(&self) -> String {
        match (self.value, self.limit) {
            (Some(value), Some(limit)) => {
                let digits = (3..17)
                    .find(|&digits| significant(value, digits) != significant(limit, digits))
                    .unwrap_or(3);
                format!(
                    "{} {} {}",
                    significant(value, digits),
                    if value <= limit { "≤" } else { ">" },
                    significant(limit, digits)
                )
            }
            _ => String::new(),
        }
    }
}

/// What was read.
#[derive(Clone, Debug, Serialize)]
pub struct DataSummary {
    /// The training set's name.
    pub name: String,
    /// N.
    pub samples: usize,
    /// n, counting the bias.
    pub features: usize,
    /// The network's outputs.
    pub outputs: usize,
    /// The exact rank of D.
    pub rank: usize,
    /// N - rank.
    pub integrals: usize,
    /// The widths of the layers, as `4-6-3`.
    pub network: String,
}

impl DataSummary {
    fn sentence(&self) -> String {
        let sizes = [
            counted(self.samples, "sample"),
            counted(self.features, "feature"),
            counted(self.outputs, "output"),
        ];
        format!(
            "{}: {}; rank {}, {}; network {}.",
            self.name,
            sizes.join(", "),
            self.rank,
            counted(self.integrals, "integral"),
            self.network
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

/// How a report is written out.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// For scripts
    Json,
    /// For a CI server's list of tests
    Junit,
    /// For a CI summary or a pull request
    Markdown,
    /// One self-contained page with pictures
    Html,
}

/// Everything that a job found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The command that makes this kind of report.
    pub command: String,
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

    /// Panics with the whole report unless it passed: the assertion for a `#[test]`.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.verdict() == Verdict::Passed, "{}", self.render(Format::Text));
    }

    /// As in `3 proved, 1 failed`.
    fn tally(&self) -> String {
        let all = [
            Verdict::Proved,
            Verdict::Passed,
            Verdict::Vacuous,
            Verdict::Inconclusive,
            Verdict::Failed,
        ];
        let counts = all.map(|verdict| {
            (self.checks.iter().filter(|check| check.verdict == verdict).count(), verdict.word())
        });
        counts
            .iter()
            .filter(|count| count.0 > 0)
            .map(|(count, word)| format!("{count} {word}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// What was read and how, in sentences.
    fn opening(&self) -> Vec<String> {
        self.data.iter().map(DataSummary::sentence).chain(self.notes.iter().cloned()).collect()
    }

    /// The tables, and last the timings.
    fn all_tables(&self) -> Vec<Table> {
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
            ("command", json!(self.command)),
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

    /// The report in this format.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => text::render(self, false),
            Format::Json => format!("{:#}\n", self.to_json()),
            Format::Junit => junit::render(self),
            Format::Markdown => markdown::render(self),
            Format::Html => html::render(self),
        }
    }

    /// The text, with the verdicts in a terminal's colours.
    pub fn render_coloured(&self) -> String {
        text::render(self, true)
    }
}

/// Users' text without control characters, which could drive a terminal or break XML.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
