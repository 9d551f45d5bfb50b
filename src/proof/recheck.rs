//! The checker as a job: with the crate's errors and cancelling, and the digest of the data.

use super::certificate::{Certificate, Model};
use super::check::{self, Finding, Question, Refusal};
use super::model;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::progress::Progress;
use crate::base::range::require_positive;
use crate::base::setting::Setting;
use crate::jobs::setup::Setup;
use crate::jobs::verdict::Verdict;
use crate::model::{Column, TrainingSet};
use num_traits::One;

/// How to check a certificate.
#[derive(Clone, Debug)]
pub struct Settings {
    /// A certificate that takes more operations is refused.
    pub work: f64,
    /// Where progress is reported.
    pub progress: Progress,
}

impl Default for Settings {
    fn default() -> Self {
        Self { work: check::WORK, progress: Progress::default() }
    }
}

/// What the checker made of a certificate.
#[derive(Clone, Debug)]
pub struct Recheck {
    /// One for each question of each claim.
    pub findings: Vec<Finding>,
    /// The certificate's model, unless it is the paper's.
    pub model: Option<Model>,
    /// The samples of the certificate's data.
    pub samples: usize,
    /// Its features, with any bias.
    pub features: usize,
    /// Whether it has a bias: a last feature, after others, that is 1 on every sample.
    pub bias: bool,
    /// Its outputs.
    pub outputs: usize,
    /// Its digest.
    pub digest: String,
    /// The set that the claims should be about, if one was given.
    pub expected: Option<Expected>,
    /// The questions that it must settle.
    pub required: Vec<Question>,
}

/// A training set that is compared with a certificate's data.
#[derive(Clone, Debug)]
pub struct Expected {
    /// Its name.
    pub name: String,
    /// Its digest.
    pub digest: String,
}

impl Finding {
    /// Failed if the claim is rejected, and inconclusive if it holds but leaves its question open.
    pub fn verdict(&self) -> Verdict {
        match &self.answer {
            Ok(statement) if statement.settles() => Verdict::Proved,
            Ok(_) => Verdict::Inconclusive,
            Err(_) => Verdict::Failed,
        }
    }
}

impl Recheck {
    /// Whether the claims are about the expected set, if one was given.
    pub fn data_verdict(&self) -> Option<Verdict> {
        let is_same = self.expected.as_ref()?.digest == self.digest;
        Some(if is_same { Verdict::Proved } else { Verdict::Failed })
    }

    /// The same, but failed unless some claim settles each of these questions.
    pub fn requiring(self, questions: &[Question]) -> Self {
        Self { required: questions.into(), ..self }
    }

    /// The required questions that no claim settles.
    pub fn unsettled(&self) -> impl Iterator<Item = &Question> {
        self.required.iter().filter(|&&question| {
            let mut answers = self.findings.iter().filter(|finding| finding.question == question);
            !answers.any(|finding| finding.verdict() == Verdict::Proved)
        })
    }

    /// Whether all required questions are settled, if there are any.
    pub fn required_verdict(&self) -> Option<Verdict> {
        let verdict =
            if self.unsettled().next().is_none() { Verdict::Proved } else { Verdict::Failed };
        (!self.required.is_empty()).then_some(verdict)
    }

    /// The verdict on the whole certificate.
    pub fn verdict(&self) -> Verdict {
        Verdict::overall(
            self.findings
                .iter()
                .map(Finding::verdict)
                .chain(self.data_verdict())
                .chain(self.required_verdict()),
        )
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        use Refusal::*;
        let kind = match refusal {
            Version | Model | NoClaims | NoData | Column { .. } | Number(_) | FirstLayerBiases => {
                ErrorKind::Format
            }
            Work { .. } | ExtraordinaryWork { .. } | Memory | BoxWeights(_) | PointWeights(_) => {
                ErrorKind::Limit
            }
            Interrupted => ErrorKind::Cancelled,
        };
        Self::new(kind, refusal.to_string())
    }
}

/// A set as `setup` prepares it, with its targets coded as the certificate's model needs them.
pub fn prepare(set: TrainingSet, setup: &Setup, certificate: &Certificate) -> Result<TrainingSet> {
    let mut model = certificate.model.as_ref().map(model::coding).unwrap_or_default();
    // An unbounded last layer may have had an output for each class, and then they stayed classes.
    if set.labels().len() == certificate.data.targets.len() {
        model.output = None;
    }
    Ok(Setup { model, ..setup.clone() }.prepare(set, None)?.0)
}

/// Checks each claim. With `expected`, also whether they are about that set.
pub fn recheck(
    certificate: &Certificate,
    expected: Option<&TrainingSet>,
    settings: &Settings,
) -> Result<Recheck> {
    require_positive(Setting::Work, settings.work)?;
    settings.progress.begin("check", 0);
    let findings =
        check::check_within(certificate, settings.work, &|| settings.progress.interrupted())?;
    let columns = |columns: Vec<check::Column>| {
        columns
            .into_iter()
            .map(|column| Column::of_parts(column.unit, column.integers.into()))
            .collect()
    };
    let data = check::Set::read(&certificate.data)?;
    let is_ones = |column: &check::Column| {
        let first = &column.integers[0];
        column.value(0).is_one() && column.integers.iter().all(|integer| integer == first)
    };
    let bias = data.features[1..].last().is_some_and(is_ones);
    let set = TrainingSet::new(columns(data.features), columns(data.targets))?;
    Ok(Recheck {
        findings,
        required: Vec::new(),
        model: certificate.model.clone(),
        samples: set.samples(),
        features: set.features().len(),
        bias,
        outputs: set.targets().len(),
        digest: set.digest(),
        expected: expected.map(|set| Expected { name: set.name().into(), digest: set.digest() }),
    })
}
