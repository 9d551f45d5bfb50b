//! Whether a candidate explains a failure: first on a few windows, and then on the whole run.

use super::predict::{Hypothesis, Predictor};
use super::sweep::{Finding, sweep};
use super::window::Window;
use super::{Case, Rule, Scheme};
use crate::math::linalg::slices;
use std::ops::Range;

/// A cause must leave less than this share of the mismatch. Any free number can shave a little off.
pub(super) const EXPLAINED: f64 = 0.2;

pub(super) struct Diagnosis<'a> {
    pub case: &'a Case<'a>,
    pub rule: Rule,
    pub findings: &'a [Finding],
    pub failing: Vec<&'a Finding>,
    pub probes: Vec<Window>,
    /// The probes' mismatch under the declared field.
    pub misfit: f64,
}

impl Diagnosis<'_> {
    pub(super) fn misfit_under(&self, predictor: &mut Predictor, rule: Rule) -> f64 {
        let misfit = |window: &Window| {
            window
                .mismatch(predictor, rule.scheme())
                .map_or(f64::INFINITY, |left| slices::max_norm(&left))
        };
        slices::largest(self.probes.iter().map(misfit))
    }

    /// Whether the windows that failed now hold, and none of the others fails.
    pub(super) fn confirms(&self, hypothesis: &Hypothesis, rule: Rule) -> bool {
        let mut predictor = Predictor::new(self.case, hypothesis.clone());
        let holds = |window: &Window| {
            window.compare(&mut predictor, rule, false).is_ok_and(|found| found.holds())
        };
        if !(self.probes.iter().all(holds)
            && self.misfit_under(&mut predictor, rule) <= EXPLAINED * self.misfit)
        {
            return false;
        }
        let windows: Vec<Range<usize>> =
            self.findings.iter().map(|finding| finding.rows.clone()).collect();
        let is_mended = |(after, before): (&Finding, &Finding)| {
            if before.fails(self.rule) { after.holds() } else { !after.fails(rule) }
        };
        sweep(self.case, rule, hypothesis, &windows).iter().zip(self.findings).all(is_mended)
    }

    /// The rules that a candidate may pass under. The budget of a step is too wide to confirm anything.
    pub(super) fn rules(&self) -> Vec<Rule> {
        match self.rule {
            Rule::Replay(_) => vec![self.rule],
            _ => Scheme::all(self.case).map(Rule::Replay).chain([Rule::Tolerance]).collect(),
        }
    }
}
