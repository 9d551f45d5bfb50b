//! Checking a certificate, claim by claim.

use super::finding::{Finding, Question, Statement};
use super::model::Model;
use super::read::{Set, Stop};
use super::refusal::{Refusal, WORK};
use super::rejection::{Checked, Rejection, ensure};
use super::work::admit;
use super::{boxes, convex, kernel, line, point};
use crate::proof::certificate::{Certificate, Claim, FORMAT, PAPER_VERSION, VERSION};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Checks each claim. `Err` if the certificate cannot be read, claims nothing, or is not admitted.
pub fn check(certificate: &Certificate) -> Result<Vec<Finding>, Refusal> {
    check_within(certificate, WORK, &|| false)
}

/// The same, with another limit on the work than [`WORK`], and given up once `stop` returns true.
pub fn check_within(
    certificate: &Certificate,
    work: f64,
    stop: &(dyn Fn() -> bool + Sync),
) -> Result<Vec<Finding>, Refusal> {
    let version = if certificate.model.is_some() { VERSION } else { PAPER_VERSION };
    ensure!(certificate.format == FORMAT && certificate.version == version, Refusal::Version);
    ensure!(!certificate.claims.is_empty(), Refusal::NoClaims);
    admit(certificate, work)?;
    let set = Set::read(&certificate.data)?;
    let named = certificate.model.as_ref();
    let model =
        named.map(|named| Model::read(named, set.samples, set.targets.len())).transpose()?;
    // Remembered, so that no answer of a loop that ended early is returned, whatever `stop` says later.
    let stopped = AtomicBool::new(false);
    let stop = || {
        if stop() {
            stopped.store(true, Relaxed);
        }
        stopped.load(Relaxed)
    };
    let mut findings = Vec::new();
    for (index, claim) in certificate.claims.iter().enumerate() {
        let answers = answers(&set, model.as_ref(), claim, &stop).into_iter();
        findings.extend(answers.map(|(question, answer)| Finding {
            claim: index,
            question,
            answer,
        }));
        ensure!(!stop(), Refusal::Interrupted);
    }
    Ok(findings)
}

/// `model` is `None` for the paper's.
fn answers(
    set: &Set,
    model: Option<&Model>,
    claim: &Claim,
    stop: Stop,
) -> Vec<(Question, Checked<Statement>)> {
    let named = model.ok_or(Rejection::NotConvex);
    match claim {
        Claim::Kernel(claim) => vec![(Question::Kernel, kernel::check(set, claim, stop))],
        Claim::Line(_) | Claim::BoxPoints(_) if model.is_some() => {
            vec![(Question::CriticalPoints, Err(Rejection::OtherModel))]
        }
        Claim::BoxMinimum(_) if model.is_some() => {
            vec![(Question::Global, Err(Rejection::OtherModel))]
        }
        Claim::Line(claim) => line::check(set, claim, stop),
        Claim::BoxMinimum(claim) => {
            vec![(Question::Global, boxes::check_minimum(set, claim, stop))]
        }
        Claim::BoxPoints(claim) => {
            vec![(Question::CriticalPoints, boxes::check_points(set, claim, stop))]
        }
        Claim::ConvexMinimum(claim) => {
            vec![(
                Question::Global,
                named.and_then(|model| convex::check_minimum(set, model, claim, stop)),
            )]
        }
        Claim::Separation(claim) => {
            vec![(
                Question::Global,
                named.and_then(|model| convex::check_separation(set, model, claim, stop)),
            )]
        }
        Claim::Point(claim) => {
            let paper = Model::of_paper();
            let point = point::check(set, model.unwrap_or(&paper), claim, stop);
            vec![(Question::Point, point.map(Statement::Point))]
        }
    }
}
