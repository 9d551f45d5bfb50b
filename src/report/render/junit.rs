//! The report as JUnit XML, with a test for each check.

use super::text;
use crate::report::{Check, Report, Verdict, printable};
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

pub fn render(report: &Report) -> String {
    let name = format!("overfly.{}", report.command);
    let mut suite = TestSuite::new(&name);
    suite.add_test_cases(report.checks.iter().map(|check| test_case(check, &name)));
    suite.add_properties(
        report.provenance().into_iter().map(|(name, value)| Property::new(name, printable(&value))),
    );
    suite.set_system_out(text::render(report, false));
    let skipped = format!(r#" skipped="{}""#, suite.skipped);
    let mut document = quick_junit::Report::new("overfly");
    let xml =
        document.add_test_suite(suite).to_string().expect("writing to a string does not fail");
    // The schema of Jenkins' xUnit has no such attribute on the root.
    xml.replacen(&skipped, "", 1)
}

fn test_case(check: &Check, suite: &str) -> TestCase {
    let mut status = match check.verdict {
        Verdict::Proved | Verdict::Passed => TestCaseStatus::success(),
        Verdict::Vacuous | Verdict::Summary => TestCaseStatus::skipped(),
        // A skipped test would show green, and the exit status says otherwise.
        Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    let message = printable(format!("{} {}", check.size(), check.detail).trim());
    status.set_type(check.verdict.word()).set_message(&message).set_description(&message);
    let mut case = TestCase::new(&check.id, status);
    case.set_classname(suite).set_system_out(format!("{}: {message}", check.verdict.word()));
    case
}
