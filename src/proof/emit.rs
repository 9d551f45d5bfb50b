//! Making certificates, and reporting on their check.

use crate::base::error::error;
use crate::base::error::{Result, in_file, require};
use crate::base::limits;
use crate::base::words::{counted, listed};
use crate::dynamics::Problem;
use crate::io::source;
use crate::math::exact;
use crate::model::{Column, TrainingSet};
use crate::proof::certificate::{self, Certificate, Claim, Data, FORMAT, Kernel, VERSION, Values};
use crate::proof::check;
use crate::proof::check::{Answer, Finding, Question};
use crate::report::{Check, Report, Verdict};
use std::path::Path;

/// Refuses a set whose certificate would pass the limit, before any work is spent on it.
pub fn require_room(problem: &Problem) -> Result<()> {
    let set = problem.set();
    let rank = problem.reduction().rank() as u64;
    let bytes = |column: &Column| column.integers().bits() * 3 / 10 + 4;
    let sample = set.features().iter().chain(set.targets()).map(bytes).sum::<u64>();
    let determinant = problem
        .reduction()
        .features()
        .iter()
        .map(|&feature| bytes(&set.features()[feature]))
        .sum::<u64>();
    let size = sample * set.samples() as u64 + rank * rank * determinant;
    require!(
        size <= limits::JSON_BYTES,
        Limit,
        "a certificate for this data would take about {} MiB, past the limit of {}",
        size >> 20,
        limits::JSON_BYTES >> 20
    );
    if problem.integrals() > 0 {
        problem.reduction().require_relations(&set.rows())?;
    }
    Ok(())
}

/// The rank of the problem's data, with its witnesses.
pub fn kernel_claim(problem: &Problem) -> Kernel {
    // A rank of N needs no relations, and on wide data they are costly.
    rank_claim(problem, if problem.integrals() == 0 { &[] } else { problem.relations() })
}

/// The same with every relation, which a search on the independent features rests on.
pub(crate) fn reduction_claim(problem: &Problem) -> Kernel {
    rank_claim(problem, problem.relations())
}

fn rank_claim(problem: &Problem, relations: &[exact::Relation]) -> Kernel {
    let reduction = problem.reduction();
    let (adjugate, denominator) = exact::adjugate(&reduction.block(&problem.set().rows()));
    let relation = |relation: &exact::Relation| certificate::Relation {
        feature: relation.feature,
        multiple: relation.multiple.to_string(),
        terms: relation
            .terms
            .iter()
            .map(|(other, coefficient)| (*other, coefficient.to_string()))
            .collect(),
    };
    Kernel {
        rank: reduction.rank(),
        integrals: problem.integrals(),
        features: reduction.matched.clone(),
        pivots: reduction.pivots().into(),
        denominator: denominator.to_string(),
        adjugate: (0..adjugate.rows())
            .map(|row| adjugate.row(row).iter().map(ToString::to_string).collect())
            .collect(),
        relations: relations.iter().map(relation).collect(),
    }
}

/// A certificate of these claims about this set.
pub fn certificate(set: &TrainingSet, claims: Vec<Claim>) -> Certificate {
    let values = |column: &Column| Values {
        unit: column.unit().to_string(),
        integers: column.integers().iter().map(|value| value.to_string()).collect(),
    };
    let data = Data {
        features: set.features().iter().map(values).collect(),
        targets: set.targets().iter().map(values).collect(),
    };
    Certificate { format: FORMAT.into(), version: VERSION, data, claims }
}

/// The text of a certificate file: indented if it is short enough to be read, and else compact.
/// `Err` if `check` would refuse it.
pub fn to_json(certificate: &Certificate) -> Result<String> {
    let compact = serde_json::to_string(certificate).map_err(|cause| error!(Format, "{cause}"))?;
    require!(
        compact.len() as u64 <= limits::JSON_BYTES,
        Limit,
        "it would take {} MiB, and the limit is {}",
        compact.len().div_ceil(1 << 20),
        limits::JSON_BYTES >> 20
    );
    check::admit(certificate, check::WORK).map_err(|cause| error!(Format, "{cause}"))?;
    Ok(if compact.len() < 1 << 20 {
        serde_json::to_string_pretty(certificate).map_err(|cause| error!(Format, "{cause}"))?
    } else {
        compact
    } + "\n")
}

/// The check that a report gains when the proof file `id` was asked for and could not be written.
pub fn not_written(id: &str, cause: impl std::fmt::Display) -> Check {
    Check::new(id, Verdict::Inconclusive, format!("the file was not written: {cause}"))
}

/// Reads a certificate file.
pub fn read(path: impl AsRef<Path>) -> Result<Certificate> {
    in_file(path.as_ref(), || {
        source::versioned(&source::bytes(path.as_ref(), limits::JSON_BYTES)?, FORMAT, VERSION)
    })
}

/// The report of `check`. With `expected`, also whether the claims are about that set.
pub fn report(certificate: &Certificate, expected: Option<&TrainingSet>) -> Result<Report> {
    report_within(certificate, expected, check::WORK)
}

fn check_of(finding: Finding) -> Check {
    let id = match finding.question {
        Question::Kernel => "kernel",
        Question::CriticalPoints => "critical-points",
        Question::Global => "global",
        Question::Point => "point",
    };
    match finding.answer {
        Answer::Settled(statement) => Check::new(id, Verdict::Proved, statement),
        Answer::Open(statement) => Check::new(id, Verdict::Inconclusive, statement),
        Answer::Rejected(reason) => Check::new(id, Verdict::Failed, reason),
    }
}

/// The same report, refused past so many operations.
pub fn report_within(
    certificate: &Certificate,
    expected: Option<&TrainingSet>,
    work: f64,
) -> Result<Report> {
    let findings =
        check::check_within(certificate, work).map_err(|cause| error!(Format, "{cause}"))?;
    let mut report = Report::new("check");
    let columns = check::columns(&certificate.data).map_err(|cause| error!(Format, "{cause}"))?;
    let [features, targets] = columns.map(|columns| {
        columns
            .into_iter()
            .map(|column| Column::of_parts(column.unit, column.integers.into()))
            .collect()
    });
    let set = TrainingSet::new(features, targets)?;
    let digest = set.digest();
    let sizes = [set.samples(), set.features().len(), set.targets().len()];
    let described =
        sizes.iter().zip(["sample", "feature", "output"]).map(|(size, noun)| counted(size, noun));
    report.notes.push(format!("The certificate's data: {}.", listed(described)));
    report.notes.push(format!("Its digest: {digest}"));
    let mut data =
        serde_json::json!({"samples": sizes[0], "features": sizes[1], "outputs": sizes[2]});
    for finding in findings {
        if let (Claim::Kernel(kernel), Answer::Settled(_)) =
            (&certificate.claims[finding.claim], &finding.answer)
        {
            data["rank"] = kernel.rank.into();
            data["integrals"] = kernel.integrals.into();
        }
        report.checks.push(check_of(finding));
    }
    report.checks.extend(expected.map(|expected| match expected.digest() {
        same if same == digest => Check::new("data", Verdict::Proved, format!("the claims are about {}", expected.name())),
        other => Check::new("data", Verdict::Failed, format!("{} is other data, with the digest {other}; was it read with the same --bias, --standardize and --target?", expected.name())),
    }));
    report.set("data", data);
    report.set("digest", digest);
    Ok(report)
}
